"""`aictl class passwd`."""

from typing import Annotated

from aictl.command import Argument, Operation
from aictl.results import ChangeReport, one_change
from aictl.teaching import passwords
from aictl.teaching.names import checked
from aictl.teaching.user import file_service
from aictl.teaching.user.access import UserCommand, UserContext


class NewPassword(ChangeReport):
    # By user.
    passwords: dict[str, str]


class ResetPassword(Operation, UserCommand):
    """As a teacher, give a student a new password, and print it. It ends the student's browser sessions.

    Example: aictl class passwd 2026001
    """

    words = "class passwd"
    name: Annotated[str, Argument(metavar="USER")]

    def run(self, context: UserContext) -> NewPassword:
        name, password = checked("user", self.name), passwords.Made.new()
        body = [{"result": passwords.hashed(password)}]
        with context.access.session() as session:
            file_service.result(session, "reset-password", body, name=name, dry_run=True)
            context.confirm(f"Reset the password of {name}?")
            file_service.result(session, "reset-password", body, name=name, dry_run=context.dry_run)
        made = {} if context.dry_run else {name: str(password)}
        return NewPassword(**one_change(f"user {name}", "change the password"), passwords=made)
