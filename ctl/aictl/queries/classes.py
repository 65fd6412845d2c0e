"""`aictl class list` and `members`."""

from typing import TypedDict

from aictl.command import Query
from aictl.teaching.user import file_service
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.session import Membership, memberships


class ClassList(TypedDict):
    classes: list[Membership]


class Member(TypedDict):
    name: str
    full_name: str
    email: str
    role: str


class MemberList(TypedDict):
    members: list[Member]


class ListClasses(Query, UserCommand):
    """List your classes, with your role in each. Other commands take one with --tenant.

    Example: aictl class list
    """

    words = "class list"

    def run(self, context: UserContext) -> ClassList:
        with context.access.session() as session:
            return ClassList(classes=memberships(session.api))


class ListMembers(Query, UserCommand):
    """As a teacher, list the people in your class.

    Example: aictl class members --tenant 人工智能2401班
    """

    words = "class members"

    def run(self, context: UserContext) -> MemberList:
        with context.access.session() as session:
            return MemberList(members=file_service.entries(session, "list-members"))
