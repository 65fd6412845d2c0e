"""`aictl assignment hand-out`, `due`, `collect` and `remove`: a teacher's commands."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from aictl.command import Argument, Operation, Option
from aictl.errors import BadInput
from aictl.queries.assignment import Assignment, AssignmentName, assignment_of
from aictl.queries.files import last_part
from aictl.results import ChangeEntry, ChangeReport, Notice, general_notices, one_change
from aictl.sheets.words import cleaned
from aictl.teaching.user import file_service
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.deadlines import read_deadline
from aictl.teaching.user.local_files import Upload
from aictl.wording import counted

_DUE = "Like '2027-03-01 18:00', by this computer's time zone."
_NO_DEADLINE = "none"


def _in_words(due: datetime | None) -> str:
    return f"collect at {due:%Y-%m-%d %H:%M:%S %z}" if due else "have no deadline"


def _handed_out(name: str, done: Mapping[str, Any], due: datetime | None) -> ChangeReport:
    changes = [ChangeEntry(host=f"assignment {name}", what=_in_words(due))] if due else []
    errors, warnings = [], file_service.left_out_warnings(done["left_out"])
    for user, own in done["students"].items():
        if own["files"]:
            what = f"put {counted(own['files'], 'file')} in ~/{done['folder']}"
            changes.append(ChangeEntry(host=f"user {user}", what=what))
        if own["problem"]:
            errors.append(Notice(where=user, message=file_service.printable(own["problem"])))
    if kept := sum(bool(own["kept"]) for own in done["students"].values()):
        warnings.append(
            f"{counted(kept, 'student')} had some of these files already, and keep their own. "
            "Give a corrected file a new name."
        )
    if not done["students"]:
        warnings.append("the class has no students yet. Run this again when it has.")
    return ChangeReport(changes=changes, errors=errors, warnings=general_notices(warnings))


class HandOut(Operation, UserCommand):
    """Put a copy of a folder in each student's home. Run again, it adds what is missing, and replaces nothing.

    Example: aictl assignment hand-out week3 --due '2027-03-01 18:00'
    """

    words = "assignment hand-out"
    folder: Annotated[str, Argument("On this computer, unless --from-cluster.")]
    name: Annotated[str | None, Option("In any language. At first the folder's name.", "TEXT")] = None
    due: Annotated[str | None, Option(f"When to collect it. {_DUE}", "TIME")] = None
    from_cluster: Annotated[bool, Option("The folder is in your home on the cluster, or in /shared.")] = False

    def run(self, context: UserContext) -> ChangeReport:
        due = read_deadline(self.due) if self.due is not None else None
        upload = None if self.from_cluster else Upload.of(Path(self.folder))
        if upload and not upload.top.is_dir():
            raise BadInput("only a folder can be handed out. Put {file} in one.", "invalid_value", file=self.folder)
        name = cleaned(self.name or (upload.name if upload else last_part(self.folder)))
        given: dict[str, Any] = {"name": name, "due": due and due.timestamp()}
        with context.access.session() as session:
            students = file_service.result(session, "check-hand-out", size=upload.size if upload else 0, **given)
            if not upload and file_service.kind_of(session, self.folder) != "folder":
                raise BadInput("there is no folder {folder} on the cluster.", "not_found", folder=self.folder)
            if context.dry_run:
                return one_change(f"assignment {name}", f"hand out to {counted(len(students['students']), 'student')}")
            if upload:
                with context.transfer(f"Handing out {name}", upload.size) as advance:
                    done = file_service.result(session, "hand-out", upload.records(advance), source=None, **given)
                done["left_out"] += upload.left_out
            else:
                done = file_service.result(session, "hand-out", source=self.folder, **given)
        return _handed_out(name, done, due)


class SetDeadline(Operation, UserCommand):
    """Set or move an assignment's deadline. What has been collected stays.

    Example: aictl assignment due week3 '2027-03-08 18:00'
    """

    words = "assignment due"
    name: AssignmentName
    due: Annotated[str, Argument(f"{_DUE} Or `{_NO_DEADLINE}`.", "TIME")]

    def run(self, context: UserContext) -> ChangeReport:
        name, due = cleaned(self.name), None if self.due == _NO_DEADLINE else read_deadline(self.due)
        with context.access.session() as session:
            done = file_service.result(
                session, "set-due", name=name, due=due and due.timestamp(), dry_run=context.dry_run
            )
        return one_change(f"assignment {name}", _in_words(due), done["is_change"])


class Collection(ChangeReport):
    assignment: Assignment


class Collect(Operation, UserCommand):
    """Take a copy of each student's folder now. Earlier copies stay, and so does the deadline.

    Example: aictl assignment collect week3
    """

    words = "assignment collect"
    name: AssignmentName

    def run(self, context: UserContext) -> Collection:
        with context.access.session() as session:
            own = assignment_of(
                file_service.result(session, "collect", name=cleaned(self.name), dry_run=context.dry_run)
            )
        failed = [one for one in own["submissions"] if one["state"] == "failed" and not context.dry_run]
        errors = [Notice(where=one["user"], message=file_service.printable(one["problem"])) for one in failed]
        return Collection(
            changes=[ChangeEntry(host=f"assignment {own['name']}", what="collect")], errors=errors, assignment=own
        )


class RemoveAssignment(Operation, UserCommand):
    """Take an assignment off the list, with its deadline. The students' folders and all collected copies stay.

    Example: aictl assignment remove week3
    """

    words = "assignment remove"
    name: AssignmentName

    def run(self, context: UserContext) -> ChangeReport:
        context.confirm(f"Remove the assignment {self.name}?")
        with context.access.session() as session:
            file_service.result(session, "remove-assignment", name=cleaned(self.name), dry_run=context.dry_run)
        return one_change(f"assignment {self.name}", "remove")
