"""A file's text, in whichever encoding an editor saved it."""

import codecs
import re
import stat
from pathlib import Path
from typing import NamedTuple

from aictl.errors import Finding, InvalidFiles

MAX_BYTES = 4 * 1024 * 1024

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8", "gb18030")
_NOT_IN_YAML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


class Text(NamedTuple):
    """`mark + content.encode(encoding)` is the file, byte for byte."""

    content: str
    encoding: str
    mark: bytes


def refusal(file: Path, line: int, message: str) -> InvalidFiles:
    return InvalidFiles([Finding(f"{file}:{line}", message)])


def read_text(file: Path) -> Text:
    text = decode(file, _read_bytes(file))
    if found := _NOT_IN_YAML.search(text.content):
        raise refusal(
            file,
            text.content.count("\n", 0, found.start()) + 1,
            f"the control character U+{ord(found[0]):04X} is not allowed. Remove it, or save the file as plain text.",
        )
    return text


def _read_bytes(file: Path) -> bytes:
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(file.stat().st_mode):
            raise refusal(file, 1, "this is a folder or a special file. Put a YAML file in its place.")
        with file.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise refusal(file, 1, f"cannot be read: {error.strerror}. Check the path and its permissions.") from None
    if len(raw) > MAX_BYTES:
        raise refusal(file, 1, f"the file is over the size limit of {MAX_BYTES >> 20} MiB. Make it smaller.")
    return raw


def _guess_encodings(raw: bytes) -> tuple[bytes, list[str]]:
    for encoding in _MARKED_ENCODINGS:
        if raw.startswith(mark := "\ufeff".encode(encoding)):
            return mark, [encoding]
    # Keys are ASCII, which UTF-16 pads with a zero byte on one side.
    even, odd = raw[::2].count(0), raw[1::2].count(0)
    if max(even, odd) * 20 > len(raw):
        return b"", ["utf-16-be" if even > odd else "utf-16-le"]
    return b"", ["utf-8", "gb18030"]


def decode(file: Path, raw: bytes) -> Text:
    mark, encodings = _guess_encodings(raw)
    body = raw[len(mark) :]
    line = 1
    for encoding in encodings:
        try:
            return Text(body.decode(encoding), encoding, mark)
        except UnicodeDecodeError as error:
            line = max(line, codecs.decode(body[: error.start], encoding, "replace").count("\n") + 1)
    raise refusal(file, line, "this is not text in UTF-8, UTF-16 or GB18030. Save the file as plain text in UTF-8.")
