"""A user's own work with files, and the reading of jobs' logs."""

from __future__ import annotations

from collections.abc import Iterator

from ansible_collections.aictl.cluster.plugins.module_utils.services.files import places
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.callers import Caller
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError, Record, result_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import uploads

# `job logs` asks first, and must go on with the pods' logs when the share is down.
_LOGS_SILENT_S = 10


def list_files(caller: Caller, path: str, recursive: bool) -> Iterator[Record]:
    return places.ask(caller.place(path), "list", recursive=recursive)


def look(caller: Caller, path: str) -> Iterator[Record]:
    return places.ask(caller.place(path), "look")


def read(caller: Caller, path: str) -> Iterator[Record]:
    return places.ask(caller.place(path), "read")


def check_write(caller: Caller, path: str, size: int) -> Iterator[Record]:
    """So that a client hears of a refusal before it has sent anything."""
    caller.place(path, to_change=True)
    if size > (room := caller.room()[0]):
        message = f"it has {size >> 20} MiB, and your disk limit leaves {max(room, 0) >> 20} MiB. Delete some files"
        raise FilesError(message, "too_large")
    yield {"result": {}}


def write(caller: Caller, path: str, replace: bool, records: Iterator[Record]) -> Iterator[Record]:
    yield {"result": places.write(caller.place(path, to_change=True), records, replace=replace, room=caller.room())}


def copy(caller: Caller, source: str, path: str, replace: bool) -> Iterator[Record]:
    return write(caller, path, replace, read(caller, source))


def remove(caller: Caller, path: str) -> Iterator[Record]:
    place = caller.place(path, to_change=True)
    result = result_of(places.ask(place, "remove", silent_s=30 * places.SILENT_S))
    uploads.note(place.uid)
    yield {"result": result}


def list_logs(caller: Caller, owner: str, job: str) -> Iterator[Record]:
    """With no `job`, of them all."""
    return places.ask(caller.job_logs(owner).below(job), "list", silent_s=_LOGS_SILENT_S, recursive=True)


def read_log(caller: Caller, owner: str, path: str) -> Iterator[Record]:
    return places.ask(caller.job_logs(owner).below(path), "read")
