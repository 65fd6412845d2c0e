"""A folder and what is below it, reached without following any link.

A user can put a link anywhere in their files, and it would lead to this host's own.
"""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError

DEEPEST = 64
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_KINDS = {stat.S_IFDIR: "folder", stat.S_IFREG: "file", stat.S_IFLNK: "link"}


class Entry(NamedTuple):
    # Below where the walk began.
    parts: tuple[str, ...]
    # `folder`, `file`, `link` or `special`.
    kind: str
    # Why the content of a folder is not there.
    problem: str = ""

    @property
    def path(self) -> str:
        return "/".join(self.parts)


def reason(error: OSError) -> str:
    if error.errno in (errno.ELOOP, errno.ENOTDIR):
        return "a link or a file stands where a folder should be"
    return str(error.strerror).lower()


def _kind_of(item: os.DirEntry[str]) -> str:
    if item.is_symlink():
        return "link"
    if item.is_dir():
        return "folder"
    return "file" if item.is_file() else "special"


class Tree:
    def __init__(self, root: str) -> None:
        """Only root can change the way to `root`, so it may hold links."""
        try:
            self._root = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            message = "the share is not mounted on a control host, or lacks a folder. The admin can run `aictl apply`"
            raise FilesError(message, "share_unavailable") from None

    @contextlib.contextmanager
    def folder(self, parts: Sequence[str], make: bool = False) -> Iterator[int]:
        descriptor = os.dup(self._root)
        try:
            for part in parts:
                if make:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(part, dir_fd=descriptor)
                outer, descriptor = descriptor, os.open(part, _FOLDER, dir_fd=descriptor)
                os.close(outer)
            yield descriptor
        finally:
            os.close(descriptor)

    def facts(self, parts: Sequence[str]) -> os.stat_result:
        with self.folder(parts[:-1]) as folder:
            return os.stat(parts[-1] if parts else ".", dir_fd=folder, follow_symlinks=False)

    def kind(self, parts: Sequence[str]) -> str:
        return _KINDS.get(stat.S_IFMT(self.facts(parts).st_mode), "special")

    def has(self, parts: Sequence[str]) -> bool:
        try:
            self.facts(parts)
        except FileNotFoundError:
            return False
        return True

    def open_file(self, parts: Sequence[str]) -> int:
        with self.folder(parts[:-1]) as folder:
            # A pipe may have taken its place, and opening that would wait for ever.
            descriptor = os.open(parts[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "it is no plain file")
        return descriptor

    def children(self, top: Sequence[str], parts: tuple[str, ...] = ()) -> list[Entry]:
        with self.folder([*top, *parts]) as folder, os.scandir(folder) as listing:
            return sorted(Entry((*parts, item.name), _kind_of(item)) for item in listing)

    def walk(self, top: Sequence[str]) -> Iterator[Entry]:
        """Level by level, and each folder before what is in it."""
        own = Entry((), self.kind(top))
        if own.kind != "folder":
            yield own
            return
        waiting = deque([own])
        while waiting:
            folder = waiting.popleft()
            try:
                if len(folder.parts) >= DEEPEST:
                    raise OSError(errno.E2BIG, f"it lies more than {DEEPEST} folders deep")
                children = self.children(top, folder.parts)
            except OSError as error:
                yield folder._replace(problem=reason(error))
                continue
            yield folder
            waiting.extend(entry for entry in children if entry.kind == "folder")
            yield from (entry for entry in children if entry.kind != "folder")

    def remove(self, parts: Sequence[str]) -> None:
        """It stops at another file system, such as a share that is mounted below."""
        with self.folder(parts[:-1]) as folder:
            _remove(folder, parts[-1], os.fstat(folder).st_dev)


def _remove(folder: int, name: str, device: int) -> None:
    facts = os.stat(name, dir_fd=folder, follow_symlinks=False)
    if not stat.S_ISDIR(facts.st_mode):
        os.unlink(name, dir_fd=folder)
        return
    if facts.st_dev != device:
        raise OSError(errno.EXDEV, "another file system is mounted there")
    inner = os.open(name, _FOLDER, dir_fd=folder)
    try:
        for child in os.listdir(inner):
            _remove(inner, child, device)
    finally:
        os.close(inner)
    os.rmdir(name, dir_fd=folder)
