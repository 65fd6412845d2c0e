"""Hashing and all-or-nothing writes."""

from __future__ import annotations

import base64
import contextlib
import errno
import hashlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

CHUNK = 1 << 20
HEADER = "# Managed by aictl.\n"


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def sha256_of(path: Path) -> str | None:
    """The file's digest, or None if there is no such file."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as stream:
            while chunk := stream.read(CHUNK):
                digest.update(chunk)
    except FileNotFoundError:
        return None
    return digest.hexdigest()


def slurp(changes: object, src: str) -> dict[str, str]:
    """As Ansible's module of that name, for where the roles are compared with no Ansible."""
    return {"content": base64.b64encode(Path(src).read_bytes()).decode()}


def read_text(path: Path) -> str:
    """The file's text, or "" if there is no such file. Bytes that are not UTF-8 survive a rewrite."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return ""


def read_attribute(path: Path) -> str:
    """Of sysfs or a cgroup, where a file can exist and fail when read, such as the speed of a link that is down."""
    try:
        return read_text(path).strip()
    except OSError:
        return ""


def mode_of(path: Path) -> int | None:
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        return None


def make_folders(folder: Path) -> None:
    """Like `mkdir -p`, but readable by services whatever the umask is."""
    for missing in reversed([part for part in (folder, *folder.parents) if not part.exists()]):
        missing.mkdir(exist_ok=True)
        missing.chmod(0o755)


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o644, durable: bool = True) -> Iterator[BinaryIO]:
    """A stream that takes the place of `path` only if the block ends well."""
    if path.is_file():  # Follow a link to a file, but never one to /dev/null.
        path = path.resolve()
    make_folders(path.parent)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            yield stream
            stream.flush()
            os.fchmod(stream.fileno(), mode)
            if durable:
                os.fsync(stream.fileno())
        partial.replace(path)
    except OSError as error:
        if is_disk_full(error):  # A failed write names no file.
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    with replacing(path, mode) as stream:
        stream.write(content.encode(errors="surrogateescape") if isinstance(content, str) else content)
