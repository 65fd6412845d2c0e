"""Files on the user's own computer, as a stream for the file service and from one."""

import errno
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from aictl.errors import AictlError, BadInput
from aictl.teaching.user.file_service import BLOCK, Record, left_out_warnings, printable

_NOT_ON_WINDOWS = re.compile(r'[\\:*?"<>|\x00-\x1f]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)

# As systems say that a path is too long for them, or has a letter that they do not take.
_OF_THE_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ, errno.ENOENT)


@contextmanager
def _naming_the_file() -> Iterator[None]:
    """On its way through the client, an OSError would pass for a fault of the network."""
    try:
        yield
    except OSError as error:
        where, cause = error.filename or "this computer", error.strerror
        raise AictlError("{file}: {cause}.", "file_error", file=printable(str(where)), cause=cause) from None


class Upload(NamedTuple):
    top: Path
    # With the size of each file, and None for a folder.
    sizes: dict[Path, int | None]
    left_out: list[Record]

    @classmethod
    def of(cls, top: Path) -> "Upload":
        """A link to a file counts as that file. A link to a folder may lead anywhere, and is left out."""
        if not top.exists():
            raise BadInput("there is no {file}. Check the path.", "file_not_found", file=top)
        upload, waiting = cls(top, {}, []), [top]
        with _naming_the_file():
            for path in waiting:
                if path.is_file():
                    upload.sizes[path] = path.stat().st_size
                elif path.is_dir() and (path == top or not path.is_symlink()):
                    upload.sizes[path] = None
                    waiting += sorted(path.iterdir())
                elif path == top:
                    raise BadInput("{file} is neither a file nor a folder.", "invalid_value", file=top)
                else:
                    why = "it is a link" if path.is_symlink() else "it is no plain file"
                    upload.left_out.append({"path": upload._name(path), "why": why})
        return upload

    @property
    def name(self) -> str:
        return os.path.basename(os.path.abspath(self.top))

    @property
    def size(self) -> int:
        return sum(filter(None, self.sizes.values()))

    @property
    def files(self) -> set[str]:
        return {self._name(path) for path, size in self.sizes.items() if size is not None}

    def without(self, files: Set[str]) -> "Upload":
        return self._replace(sizes={path: size for path, size in self.sizes.items() if self._name(path) not in files})

    def _name(self, path: Path) -> str:
        return "/".join(path.relative_to(self.top).parts)

    def records(self, advance: Callable[[int], None]) -> Iterator[Record]:
        with _naming_the_file():
            for path, size in self.sizes.items():
                if size is None:
                    yield {"folder": self._name(path)}
                    continue
                with path.open("rb") as file:
                    facts = os.fstat(file.fileno())
                    is_executable = bool(facts.st_mode & stat.S_IXUSR)
                    yield {"file": self._name(path), "executable": is_executable, "modified": facts.st_mtime}
                    for block in iter(partial(file.read, BLOCK), b""):
                        advance(len(block))
                        yield {"bytes": block}
        yield {"result": {}}


def local_name(name: str, platform: str = sys.platform) -> str:
    """Students choose these names, and to Windows `..\\x` and `C:x` lead elsewhere."""
    if platform != "linux":
        name = name.encode(errors="replace").decode()
    if platform == "win32":
        name = _NOT_ON_WINDOWS.sub("_", name)
    return "_" if name in ("", ".", "..") else name


class _Download:
    def __init__(self, top: Path) -> None:
        self.folders, self.top = {"": top}, top
        self.warnings: list[str] = []

    def place(self, path: str) -> Path:
        """Always a new one, though this computer may take `A.py` and `a.py` for the same."""
        if not path:
            return self.top
        outer, _, name = path.rpartition("/")
        own = self.folders[outer] / local_name(name)
        others = (own.with_name(f"{own.stem} ({number}){own.suffix}") for number in count(2))
        if os.path.lexists(own):
            own = next(other for other in others if not os.path.lexists(other))
        if own.name != name:
            self.warnings.append(printable(f"{path} is named {own.name} here."))
        return own

    def _begin(self, record: Record, closing: ExitStack) -> BinaryIO | None:
        """Returns the file, unless it is a folder or is left out."""
        name: str = record["folder"] if "folder" in record else record["file"]
        if name.rpartition("/")[0] not in self.folders:
            return None
        try:
            path = self.place(name)
            if "folder" in record:
                path.mkdir()
                self.folders[name] = path
                return None
            opener = partial(os.open, mode=0o777 if record["executable"] else 0o666)
            file = open(path, "xb", opener=opener)  # noqa: SIM115
        except OSError as error:
            if error.errno not in _OF_THE_NAME:
                raise
            self.warnings += left_out_warnings([{"path": name, "why": str(error.strerror).lower()}])
            return None
        closing.callback(os.utime, path, (max(record["modified"], 0),) * 2)
        return closing.enter_context(file)

    def write(self, records: Iterable[Record], advance: Callable[[int], None]) -> None:
        file = None
        with ExitStack() as closing:
            for record in records:
                if "bytes" in record:
                    advance(len(record["bytes"]))
                    if file:
                        file.write(record["bytes"])
                    continue
                closing.close()
                if "left_out" in record:
                    self.warnings += left_out_warnings([{"path": record["left_out"], "why": record["why"]}])
                elif "result" not in record:
                    file = self._begin(record, closing)


def target_for(name: str, given: Path) -> Path:
    """As `cp` takes it, but nothing is ever replaced."""
    target = given / local_name(name) if given.is_dir() else given
    if os.path.lexists(target):
        raise BadInput("{file} exists. Delete it, or name another place.", "file_exists", file=target)
    if not target.parent.is_dir():
        raise BadInput("there is no folder {folder}. Make it first.", "file_not_found", folder=target.parent)
    return target


def download(records: Iterable[Record], target: Path, advance: Callable[[int], None]) -> list[str]:
    """It appears whole or not at all. Returns the warnings."""
    with _naming_the_file(), tempfile.TemporaryDirectory(prefix=".aictl-", dir=target.parent) as scratch:
        own = _Download(Path(scratch, target.name))
        own.write(records, advance)
        if not own.top.exists():
            raise BadInput(" ".join(own.warnings), "invalid_path")
        own.top.rename(target)
    return own.warnings
