"""The file service's requests. They come through the API server, which has checked the caller's token.

Each is `POST .../namespaces/TENANT/files/ACTION/proxy?arguments=JSON`. The API server sets no time limit on a `proxy`,
and its audit log has the arguments. The body and the answer are streams.
"""

from __future__ import annotations

import contextlib
import inspect
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import (
    assignments,
    members,
    own_files,
    saved_images,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.callers import Caller
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import (
    BLOCK,
    FilesError,
    Record,
    decoded,
)

ACTIONS: dict[str, Callable[..., Iterator[Record]]] = {
    "list": own_files.list_files,
    "look": own_files.look,
    "read": own_files.read,
    "check-write": own_files.check_write,
    "write": own_files.write,
    "copy": own_files.copy,
    "remove": own_files.remove,
    "list-logs": own_files.list_logs,
    "read-log": own_files.read_log,
    "list-assignments": assignments.list_assignments,
    "check-hand-out": assignments.check_hand_out,
    "hand-out": assignments.hand_out,
    "set-due": assignments.set_due,
    "collect": assignments.collect_now,
    "remove-assignment": assignments.remove,
    "list-members": members.list_members,
    "reset-password": members.reset_password,
    "save-image": saved_images.save,
    "withdraw-image": saved_images.withdraw,
}
# By the annotations of the actions' parameters.
_TYPES = {"str": (str,), "bool": (bool,), "int": (int,), "float": (int, float), "None": (type(None),)}
_OF_ONE_USER, _OF_ALL = 4, 32


class _Turns:
    """Each request may start workers, and this host also runs etcd."""

    def __init__(self) -> None:
        self._lock, self._all, self._of = threading.Lock(), threading.Semaphore(_OF_ALL), Counter[str]()

    @contextlib.contextmanager
    def of(self, user: str) -> Iterator[None]:
        with self._lock:
            if self._of[user] >= _OF_ONE_USER:
                raise FilesError(f"you have {_OF_ONE_USER} transfers under way. Wait until one has ended", "busy")
            self._of[user] += 1
        try:
            with self._all:
                yield
        finally:
            with self._lock:
                self._of[user] -= 1


_turns = _Turns()


def body_of(stream: BufferedIOBase, length: str | None, is_chunked: bool) -> Iterator[bytes]:
    def part(size: int) -> Iterator[bytes]:
        while size:
            if not (block := stream.read(min(size, BLOCK))):
                raise ConnectionResetError("the request was cut short")
            size -= len(block)
            yield block

    if not is_chunked:
        yield from part(int(length or 0))
        return
    while size := int(stream.readline(100).strip() or b"0", 16):
        yield from part(size)
        stream.readline(100)
    stream.readline(100)


def _arguments(action: Callable[..., Any], text: str, body: Iterable[bytes]) -> dict[str, Any]:
    wanted = {name: own.annotation for name, own in inspect.signature(action).parameters.items() if name != "caller"}
    records = {"records": decoded(body)} if wanted.pop("records", None) else {}
    with contextlib.suppress(ValueError, RecursionError):
        given = json.loads(text)
        is_whole = isinstance(given, dict) and given.keys() == wanted.keys()
        if is_whole and all(any(type(given[n]) in _TYPES[t] for t in kind.split(" | ")) for n, kind in wanted.items()):
            return {**given, **records}
    raise FilesError(f"this action takes {', '.join(f'{n} ({kind})' for n, kind in wanted.items())}", "invalid_value")


def answer(
    api: Api, user: str | None, tenant: str, action: str, arguments: str, body: Iterable[bytes]
) -> Iterator[Record]:
    try:
        if action not in ACTIONS:
            raise FilesError("the cluster's aictl is older than yours, and cannot do that", "invalid_value")
        given, caller = _arguments(ACTIONS[action], arguments, body), Caller.of(api, tenant, user)
        with _turns.of(caller.name):
            yield from ACTIONS[action](caller, **given)
    except FilesError as error:
        yield error.record()
    except HostError as error:
        yield FilesError(f"{error}. Run this again").record()
