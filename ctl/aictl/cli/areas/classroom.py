"""`aictl files`, `assignment` and `class`."""

from datetime import datetime

from aictl.cli.area import Area
from aictl.cli.changes import show_changes, show_files
from aictl.cli.output import print_table
from aictl.context import Context
from aictl.operations import assignment, classes, files
from aictl.queries.assignment import (
    Assignment,
    AssignmentList,
    GetAssignment,
    ListAssignments,
    ShowAssignment,
    Submission,
)
from aictl.queries.classes import ClassList, ListClasses, ListMembers, MemberList
from aictl.queries.files import FileList, GetFiles, ListFiles
from aictl.teaching.user.file_service import printable
from aictl.wording import size

area = Area()


def _local(time: str | None) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}" if time else ""


@area.shows(ListFiles)
def _files(result: FileList) -> None:
    rows = [
        [printable(own["name"]), size(own["size"]) if own["kind"] == "file" else own["kind"], _local(own["modified"])]
        for own in result["files"]
    ]
    print_table(["Name", "Size", "Modified"], rows, "No files.")


area.add(GetFiles, show_files)
area.add(files.PutFiles)
area.add(files.CopyFiles)
area.add(files.RemoveFiles)
area.add(assignment.HandOut)


@area.shows(ListAssignments)
def _assignments(result: AssignmentList) -> None:
    rows = [
        [own["name"], f"~/{own['folder']}", _local(own["due"]), _local(own["collected"])]
        for own in result["assignments"]
    ]
    print_table(["Assignment", "Folder", "Due", "Collected"], rows, "No assignments.")


def _remarks(own: Submission) -> str:
    remarks = [own["problem"]] if own["problem"] else []
    if own["late"]:
        remarks.append(f"{own['late']} changed after the deadline ({', '.join(own['late_files'])})")
    if own["left_out"]:
        remarks.append(f"{own['left_out']} left out ({'; '.join(own['left_out_files'])})")
    return printable("; ".join(remarks))


@area.shows(ShowAssignment)
def _submissions(result: Assignment) -> None:
    if not result["collected"]:
        print("It has not been collected." + (f" It is due {_local(result['due'])}." if result["due"] else ""))
        return
    print(f"Collected {_local(result['collected'])}, into {result['collected_in']}")
    rows = []
    for own in result["submissions"]:
        amounts = ["", ""] if own["size"] is None else [str(own["files"]), size(own["size"])]
        rows.append([own["user"], own["state"], *amounts, _remarks(own)])
    print_table(["User", "State", "Files", "Size", "Remarks"], rows, "No students.")


area.add(assignment.SetDeadline)


@area.shows(assignment.Collect)
def _collected(result: assignment.Collection, context: Context) -> None:
    if context.dry_run:
        show_changes(result)
    else:
        _submissions(result["assignment"])


area.add(GetAssignment, show_files)
area.add(assignment.RemoveAssignment)


@area.shows(ListClasses)
def _classes(result: ClassList) -> None:
    rows = [
        [own["name"], own["role"], "archived" if own["archived"] else "open", own["title"]] for own in result["classes"]
    ]
    print_table(["Class", "Role", "State", "Title"], rows, "No classes.")


@area.shows(ListMembers)
def _members(result: MemberList) -> None:
    rows = [[own["name"], own["role"], own["email"], own["full_name"]] for own in result["members"]]
    print_table(["User", "Role", "Email", "Name"], rows, "No members.")


@area.shows(classes.ResetPassword)
def _password(result: classes.NewPassword) -> None:
    show_changes(result)
    for name, password in result["passwords"].items():
        print(f"The password of {name} is {password}")
