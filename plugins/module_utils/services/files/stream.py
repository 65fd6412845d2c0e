"""What the file service, its workers and its clients send each other. The students' distribution has this file too.

A stream is a row of records. Each is a line of JSON, and one with `bytes` is followed by so many bytes:

    {"folder": PATH}
    {"file": PATH, "size": N, "executable": BOOL, "modified": TIME}     then its content, in any number of {"bytes": N}
    {"left_out": PATH, "why": TEXT}
    {"result": ANY} or {"error": TEXT, "code": CODE}                    the last

Unlike a tar file, it tells a stream that was cut short from a whole one, and a file may change size while it is sent.
"""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

Record = dict[str, Any]
BLOCK = 1 << 20
_LONGEST_LINE = 16 << 20
# Its codes, but for those of a failure.
BAD_INPUT = {"invalid_value", "invalid_path", "not_found", "unknown_name"}
REFUSED = {"forbidden", "too_large", "over_disk_limit", "tenant_archived", "busy"}


class FilesError(Exception):
    def __init__(self, message: str, code: str = "failed") -> None:
        super().__init__(message)
        self.code = code

    def record(self) -> Record:
        return {"error": str(self), "code": self.code}


class _Joined(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count


def encoded(records: Iterable[Record]) -> Iterator[bytes]:
    """In a record that is not yet encoded, `bytes` holds the bytes themselves."""
    for record in records:
        if "bytes" in record:
            yield b'{"bytes": %d}\n%b' % (len(record["bytes"]), record["bytes"])
        else:
            yield json.dumps(record).encode() + b"\n"


def decoded(chunks: Iterable[bytes]) -> Iterator[Record]:
    """Up to its result. It raises the stream's error."""
    stream = io.BufferedReader(_Joined(chunks))
    cut_short = FilesError("the transfer was cut short. Run this again", "cut_short")
    while True:
        if not (line := stream.readline(_LONGEST_LINE)).endswith(b"\n"):
            raise cut_short
        try:
            record = dict(json.loads(line))
        except (ValueError, TypeError, RecursionError):
            raise FilesError("that is no stream of files", "invalid_value") from None
        if "error" in record:
            raise FilesError(str(record["error"]), str(record.get("code")))
        if "bytes" in record:
            size = record["bytes"]
            if not isinstance(size, int) or not 0 <= size <= BLOCK:
                raise FilesError("that is no stream of files", "invalid_value")
            record = {"bytes": stream.read(size)}
            if len(record["bytes"]) < size:
                raise cut_short
        yield record
        if "result" in record:
            return


def result_of(records: Iterable[Record]) -> Any:
    return [record["result"] for record in records if "result" in record][-1]


def parts_of(path: object) -> list[str]:
    """Of a path that stays below its folder. The folder itself has none."""
    if not isinstance(path, str) or "\0" in path or ".." in path.split("/"):
        raise FilesError(f"the path {path!r} is not allowed. Write it without '..'", "invalid_path")
    return [part for part in path.split("/") if part not in ("", ".")]
