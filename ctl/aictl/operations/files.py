"""`aictl files put`, `copy` and `remove`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from aictl.command import Argument, Operation, Option
from aictl.errors import BadInput
from aictl.queries.files import ClusterPath, last_part
from aictl.results import ChangeEntry, ChangeReport, general_notices, one_change
from aictl.teaching.user import file_service
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.local_files import Upload
from aictl.teaching.user.session import UserSession
from aictl.wording import counted, size

Target = Annotated[str, Argument("On the cluster: a folder to put it in, or its new name.")]
Replace = Annotated[bool, Option("Replace files that are there already.")]


def _target(session: UserSession, given: str, name: str) -> str:
    """As `cp` takes it."""
    if given.endswith("/") or file_service.kind_of(session, given) == "folder":
        return f"{given.rstrip('/') or '.'}/{name}".removeprefix("./")
    return given


def _require(session: UserSession, path: str) -> None:
    if not file_service.kind_of(session, path):
        raise BadInput("there is no {path} on the cluster. See `aictl files list`.", "not_found", path=path)


def _sizes_in(session: UserSession, path: str) -> dict[str, int]:
    """Of the files that are there already."""
    if not file_service.kind_of(session, path):
        return {}
    entries = file_service.entries(session, "list", path=path, recursive=True)
    return {own["path"]: own["size"] for own in entries if own["kind"] == "file"}


def _report(path: str, written: Mapping[str, Any], earlier_warnings: Sequence[str] = ()) -> ChangeReport:
    warnings = [*earlier_warnings, *file_service.left_out_warnings(written["left_out"])]
    if unnamed := written["left_out_count"] - len(written["left_out"]):
        warnings.append(f"{unnamed} more were left out.")
    if kept := written["kept"]:
        first, count = file_service.printable(kept[0] or path), counted(written["kept_count"], "file")
        warnings.append(f"it did not replace {count}, such as {first}. For that, add --replace.")
    what = f"write {counted(written['files'], 'file')}, {size(written['size'])}"
    changes = [ChangeEntry(host=path, what=what)] if written["files"] or not kept else []
    return ChangeReport(changes=changes, warnings=general_notices(warnings))


class PutFiles(Operation, UserCommand):
    """Send a file or a folder to the cluster. After a break, run it again, and it adds what is missing.

    Example: aictl files put dataset /shared
    """

    words = "files put"
    source: Annotated[Path, Argument("On this computer.")]
    target: Target = "."
    replace: Replace = False

    def run(self, context: UserContext) -> ChangeReport:
        upload = Upload.of(self.source)
        with context.access.session() as session:
            path = _target(session, self.target, upload.name)
            sizes = _sizes_in(session, path)
            kept = [] if self.replace else sorted(sizes.keys() & upload.files)
            upload = upload.without(set(kept))
            replaced = sum(sizes[name] for name in sizes.keys() & upload.files)
            file_service.result(session, "check-write", path=path, size=max(upload.size - replaced, 0))
            if context.dry_run:
                return one_change(path, f"write {counted(len(upload.files), 'file')}, {size(upload.size)}")
            with context.transfer(f"Sending {self.source}", upload.size) as advance:
                done = file_service.result(session, "write", upload.records(advance), path=path, replace=self.replace)
        done |= {"kept": kept + done["kept"], "kept_count": len(kept) + done["kept_count"]}
        return _report(path, done, file_service.left_out_warnings(upload.left_out))


class CopyFiles(Operation, UserCommand):
    """Copy a file or a folder within the cluster.

    Example: aictl files copy /shared/examples .
    """

    words = "files copy"
    source: ClusterPath
    target: Target
    replace: Replace = False

    def run(self, context: UserContext) -> ChangeReport:
        with context.access.session() as session:
            _require(session, self.source)
            path = _target(session, self.target, last_part(self.source))
            file_service.result(session, "check-write", path=path, size=0)
            if context.dry_run:
                return one_change(path, f"be a copy of {self.source}")
            return _report(
                path, file_service.result(session, "copy", source=self.source, path=path, replace=self.replace)
            )


class RemoveFiles(Operation, UserCommand):
    """Delete a file or a whole folder on the cluster, for good.

    Example: aictl files remove jobs/first
    """

    words = "files remove"
    path: ClusterPath

    def run(self, context: UserContext) -> ChangeReport:
        with context.access.session() as session:
            _require(session, self.path)
            context.confirm(f"Delete {self.path} for good?")
            if not context.dry_run:
                file_service.result(session, "remove", path=self.path)
        return one_change(self.path, "delete")
