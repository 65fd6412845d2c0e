"""One piece of work on files. It runs under their owner's UID with no privilege, so the kernel is the guard.

Its input is a line of JSON that says what to do, and for `write` then a stream. Its output is a stream.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import resource
import secrets
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.services.files.selection import within_limits
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import (
    BLOCK,
    FilesError,
    Record,
    decoded,
    encoded,
    parts_of,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.tree import DEEPEST, Entry, Tree, reason

_MOST_MEMORY = 2 << 30
# Of the files that were kept or left out, a result names so many.
_MOST_NAMED = 100
_NOT_SENT = {"link": "it is a link", "special": "it is no plain file"}
_CODES = {errno.ENOENT: "not_found", errno.EACCES: "forbidden", errno.EPERM: "forbidden"}
_CODES |= {errno.ELOOP: "invalid_path", errno.ENOTDIR: "invalid_path", errno.ENAMETOOLONG: "invalid_path"}
# These concern one file. After any other, such as a full disk, the next file would fare no better.
_OF_ONE_FILE = (errno.ELOOP, errno.ENOTDIR, errno.EISDIR, errno.EACCES, errno.EPERM, errno.ENAMETOOLONG)


def list_entries(tree: Tree, top: Sequence[str], recursive: bool = False) -> Iterator[Record]:
    is_one_level = tree.kind(top) == "folder" and not recursive
    for entry in tree.children(top) if is_one_level else tree.walk(top):
        with contextlib.suppress(FileNotFoundError):  # It has gone meanwhile.
            facts = tree.facts([*top, *entry.parts])
            size = facts.st_size if entry.kind == "file" else 0
            yield {"entry": {"path": entry.path, "kind": entry.kind, "size": size, "modified": int(facts.st_mtime)}}
    yield {"result": {}}


def _content(tree: Tree, top: Sequence[str], entry: Entry) -> Iterator[Record]:
    try:
        descriptor = tree.open_file([*top, *entry.parts])
    except OSError as error:
        yield {"left_out": entry.path, "why": reason(error)}
        return
    with open(descriptor, "rb", buffering=0) as file:
        facts = os.fstat(descriptor)
        head = {"file": entry.path, "size": facts.st_size, "executable": bool(facts.st_mode & 0o100)}
        # Its owner can set the first of these times, and not the second.
        yield head | {"modified": facts.st_mtime, "changed": facts.st_ctime}
        # No further than it was, or a file that a job appends to would never end.
        left = facts.st_size
        while left and (block := file.read(min(BLOCK, left))):
            left -= len(block)
            yield {"bytes": block}


def read(tree: Tree, top: Sequence[str], room: Sequence[int] | None = None) -> Iterator[Record]:
    """`room` has the most bytes and the most files."""
    for entry in within_limits(tree, top, *room) if room else tree.walk(top):
        if entry.problem or entry.kind in _NOT_SENT:
            yield {"left_out": entry.path, "why": entry.problem or _NOT_SENT[entry.kind]}
        elif entry.kind == "folder":
            yield {"folder": entry.path}
        else:
            yield from _content(tree, top, entry)
    yield {"result": {}}


class _Writer:
    """Each file appears whole, or not at all."""

    def __init__(self, tree: Tree, top: Sequence[str], replace: bool, room: Sequence[int] | None) -> None:
        self.tree, self.top, self.replace, self.room = tree, top, replace, room
        self.files = self.folders = self.size = 0
        self.kept: list[str] = []
        self.left_out: list[Record] = []

    def _require_room(self) -> None:
        if self.room and (self.size > self.room[0] or self.files + self.folders > self.room[1]):
            raise FilesError("there is no room for all of it within the disk limit. Delete some files", "too_large")

    def _place(self, path: str) -> list[str]:
        if len(parts := parts_of(path)) > DEEPEST:
            raise FilesError(f"{path} lies more than {DEEPEST} folders deep", "invalid_path")
        return [*self.top, *parts]

    def _write_file(self, head: Record, blocks: Iterable[bytes]) -> None:
        if not (parts := self._place(head["file"])):
            raise FilesError("a file cannot take the place of this folder", "invalid_path")
        with self.tree.folder(parts[:-1], make=True) as folder:
            if not self.replace and self.tree.has(parts):
                self.kept.append(head["file"])
                return
            partial_name, mode = f".aictl-{secrets.token_hex(8)}.partial", 0o777 if head.get("executable") else 0o666
            try:
                with open(
                    os.open(partial_name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb"
                ) as file:
                    for block in blocks:
                        self.size += len(block)
                        self._require_room()
                        file.write(block)
                if "modified" in head:
                    os.utime(partial_name, (head["modified"],) * 2, dir_fd=folder, follow_symlinks=False)
                os.rename(partial_name, parts[-1], src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(partial_name, dir_fd=folder)
        self.files += 1

    def _take(self, head: Record, blocks: Iterable[bytes]) -> None:
        if "left_out" in head:
            self.left_out.append({"path": str(head["left_out"]), "why": str(head["why"])})
        elif "file" in head:
            self._write_file(head, blocks)
        elif "folder" in head:
            self.folders += 1
            with self.tree.folder(self._place(head["folder"]), make=True):
                pass
        self._require_room()

    def write(self, records: Iterator[Record]) -> Record:
        coming = next(records)

        def blocks() -> Iterator[bytes]:
            nonlocal coming
            while "bytes" in (coming := next(records)):
                yield coming["bytes"]

        while "result" not in coming:
            head, content = coming, blocks()
            try:
                self._take(head, content)
            except OSError as error:
                path = head.get("file", head.get("folder"))
                if error.errno not in _OF_ONE_FILE or not path:
                    raise
                self.left_out.append({"path": path, "why": reason(error)})
            for _unused in content:  # Of a file that was not written.
                pass
        named = {"kept": self.kept[:_MOST_NAMED], "left_out": self.left_out[:_MOST_NAMED]}
        counts = {"kept_count": len(self.kept), "left_out_count": len(self.left_out)}
        return {"files": self.files, "size": self.size, **named, **counts}


def write(
    tree: Tree, top: Sequence[str], records: Iterator[Record], replace: bool = False, room: Sequence[int] | None = None
) -> Iterator[Record]:
    yield {"result": _Writer(tree, top, replace, room).write(records)}


def write_whole(
    tree: Tree, top: Sequence[str], records: Iterator[Record], replace: bool = False, room: Sequence[int] | None = None
) -> Iterator[Record]:
    """The folder appears with all its files, or not at all. Where it is there already and stays, the result is None."""
    if not replace and tree.has(top):
        yield {"result": None}
        return
    draft = [*top[:-1], f".{top[-1]}.{secrets.token_hex(8)}.partial"]
    try:
        with tree.folder(draft, make=True):
            result = _Writer(tree, draft, False, room).write(records)
        if replace and tree.has(top):
            tree.remove(top)
        with tree.folder(top[:-1]) as folder:
            os.rename(draft[-1], top[-1], src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        if tree.has(draft):
            tree.remove(draft)
    yield {"result": result}


def remove(tree: Tree, top: Sequence[str]) -> Iterator[Record]:
    if not top:
        raise FilesError("the whole folder cannot be deleted. Name something in it", "invalid_path")
    tree.remove(top)
    yield {"result": {}}


def answer(request: dict[str, Any], chunks: Iterable[bytes]) -> Iterator[Record]:
    shown, action, options = request["shown"], request["action"], request["options"]
    try:
        tree, top = Tree(request["root"]), parts_of(request["path"])
        if action in ("write", "write_whole"):
            yield from (write if action == "write" else write_whole)(tree, top, decoded(chunks), **options)
        elif action == "read":
            yield from read(tree, top, **options)
        elif action == "look":
            yield {"result": {"kind": tree.kind(top)}}
        elif action == "list":
            yield from list_entries(tree, top, **options)
        else:
            yield from remove(tree, top)
    except FilesError as error:
        yield error.record()
    except OSError as error:
        yield FilesError(f"{shown}: {reason(error)}", _CODES.get(error.errno or 0, "failed")).record()
    except (LookupError, TypeError, ValueError, OverflowError):
        yield FilesError("that is no stream of files", "invalid_value").record()
    except RecursionError:
        yield FilesError(f"{shown}: it has too many folders within each other", "invalid_path").record()


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # A class's downloads must not slow this control host's own work.
    os.nice(10)
    request = json.loads(sys.stdin.buffer.readline())
    sys.stdout.buffer.writelines(encoded(answer(request, iter(partial(sys.stdin.buffer.read, BLOCK), b""))))


if __name__ == "__main__":
    main()
