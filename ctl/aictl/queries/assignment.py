"""`aictl assignment list`, `show` and `get`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypedDict

from aictl.command import Argument, Query
from aictl.errors import Refused
from aictl.queries.files import Download, as_time, fetch
from aictl.sheets.words import cleaned
from aictl.teaching.user import file_service, local_files
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.session import UserSession
from aictl.wording import unknown_name

AssignmentName = Annotated[str, Argument()]


class Submission(TypedDict):
    user: str
    # `collected`; `missing` if there was no folder to take; `failed` if the cluster could not take it.
    state: str
    problem: str
    # None where a collection was cut short after it had taken the copy.
    files: int | None
    size: int | None
    # How many files were changed after the deadline, and how many could not be taken. The lists name the first.
    late: int | None
    late_files: list[str]
    left_out: int | None
    left_out_files: list[str]


class Assignment(TypedDict):
    name: str
    # In each student's home.
    folder: str
    by: str
    handed_out: str
    due: str | None
    # These are of the last collection. A student sees only their own submission.
    collected: str | None
    collected_in: str | None
    submissions: list[Submission]


class AssignmentList(TypedDict):
    assignments: list[Assignment]


def _submission(user: str, told: Mapping[str, Any]) -> Submission:
    return Submission(
        user=user,
        state=told["state"],
        problem=told.get("problem", ""),
        files=told.get("files"),
        size=told.get("size"),
        late=told.get("late"),
        late_files=told.get("late_files", []),
        left_out=told.get("left_out"),
        left_out_files=told.get("left_out_files", []),
    )


def assignment_of(record: Mapping[str, Any]) -> Assignment:
    collection = record["collection"] or {"students": {}}
    return Assignment(
        name=record["name"],
        folder=record["folder"],
        by=record["by"],
        handed_out=as_time(record["handed_out"]),
        due=record["due"] and as_time(record["due"]),
        collected=record["collection"] and as_time(collection["time"]),
        collected_in=record["collection"] and f"/assignments/{collection['folder']}",
        submissions=[_submission(user, told) for user, told in sorted(collection["students"].items())],
    )


def _all(session: UserSession) -> list[Assignment]:
    return list(map(assignment_of, file_service.entries(session, "list-assignments")))


def _named(session: UserSession, name: str) -> Assignment:
    known = {own["name"]: own for own in _all(session)}
    if cleaned(name) not in known:
        raise unknown_name("assignment", name, known)
    return known[cleaned(name)]


class ListAssignments(Query, UserCommand):
    """List the class's assignments, with their deadlines.

    Example: aictl assignment list
    """

    words = "assignment list"

    def run(self, context: UserContext) -> AssignmentList:
        with context.access.session() as session:
            return AssignmentList(assignments=_all(session))


class ShowAssignment(Query, UserCommand):
    """Show what was last collected from each student. A student sees only their own.

    Example: aictl assignment show week3
    """

    words = "assignment show"
    name: AssignmentName

    def run(self, context: UserContext) -> Assignment:
        with context.access.session() as session:
            return _named(session, self.name)


class GetAssignment(Query, UserCommand):
    """As a teacher, fetch what was last collected, with a folder for each student.

    Example: aictl assignment get week3
    """

    words = "assignment get"
    name: AssignmentName
    target: Annotated[Path, Argument("A folder to put it in, or its new name.")] = Path()

    def run(self, context: UserContext) -> Download:
        target = local_files.target_for(cleaned(self.name), self.target)
        with context.access.session() as session:
            assignment = _named(session, self.name)
            is_empty = all(own["state"] != "collected" for own in assignment["submissions"])
            if not (path := assignment["collected_in"]) or is_empty:
                message = "nothing of {name} has been collected. `aictl assignment collect` does it now."
                raise Refused(message, "not_collected", name=assignment["name"])
            return fetch(context, session, path, target)
