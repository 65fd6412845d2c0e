"""`aictl files list` and `get`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TypedDict

from aictl.command import Argument, Query
from aictl.results import Notice, WrittenFiles, general_notices
from aictl.teaching.user import file_service, local_files
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.session import UserSession

ClusterPath = Annotated[str, Argument("In your home, or below /shared or /public.")]


class FileEntry(TypedDict):
    name: str
    # `folder`, `file`, `link` or `special`.
    kind: str
    size: int
    modified: str


class FileList(TypedDict):
    files: list[FileEntry]


class Download(WrittenFiles):
    warnings: list[Notice]


def last_part(path: str) -> str:
    name = path.rstrip("/").rpartition("/")[2]
    return "home" if name in ("", ".", "~") else name


def as_time(seconds: float) -> str:
    return datetime.fromtimestamp(min(max(seconds, 0), 2**33), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def fetch(context: UserContext, session: UserSession, path: str, target: Path) -> Download:
    with context.transfer(f"Fetching {path}") as advance:
        warnings = local_files.download(file_service.records(session, "read", path=path), target, advance)
    return Download(files=[str(target)], warnings=general_notices(warnings))


class ListFiles(Query, UserCommand):
    """List a folder on the cluster. It needs no workspace.

    Example: aictl files list /shared
    """

    words = "files list"
    path: ClusterPath = "."

    def run(self, context: UserContext) -> FileList:
        with context.access.session() as session:
            entries = file_service.entries(session, "list", path=self.path, recursive=False)
        files = []
        for own in entries:
            name = own["path"] or last_part(self.path)
            files.append(FileEntry(name=name, kind=own["kind"], size=own["size"], modified=as_time(own["modified"])))
        return FileList(files=files)


class GetFiles(Query, UserCommand):
    """Fetch a file or a folder from the cluster. It replaces nothing.

    Example: aictl files get jobs/first
    """

    words = "files get"
    path: ClusterPath
    target: Annotated[Path, Argument("A folder to put it in, or its new name.")] = Path()

    def run(self, context: UserContext) -> Download:
        target = local_files.target_for(last_part(self.path), self.target)
        with context.access.session() as session:
            return fetch(context, session, self.path, target)
