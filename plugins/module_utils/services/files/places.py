"""A path on the share with the identity that works there, and the starting of a worker for it."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import PATH
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import worker
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import (
    BLOCK,
    FilesError,
    Record,
    decoded,
    encoded,
    parts_of,
    result_of,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import uploads

# How long a worker may make no progress, as on a share that has died.
SILENT_S = 120


class Place(NamedTuple):
    root: str
    uid: int
    gid: int
    # As its user knows it.
    shown: str
    path: str = ""
    umask: int = 0o022

    def below(self, path: str) -> Place:
        parts = parts_of(path)
        return self._replace(path="/".join([self.path, *parts]), shown="/".join([self.shown, *parts]))


class _Worker:
    """It is ended when it keeps us waiting for too long. Waiting for our own caller does not count."""

    def __init__(self, place: Place, action: str, options: dict[str, Any], silent_s: float) -> None:
        identity = [f"--reuid={place.uid}", f"--regid={place.gid}", "--clear-groups", "--no-new-privs"]
        command = ["setpriv", *identity, sys.executable, "-B", "-s", "-m", worker.__name__]
        environment = {"PATH": PATH, "PYTHONUTF8": "1", "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, cwd="/", umask=place.umask
        )
        if self._process.stdin is None or self._process.stdout is None:
            raise AssertionError("both are pipes")
        self._input, self._output = self._process.stdin, self._process.stdout
        self._silent_s, self._ended = silent_s, threading.Event()
        self._deadline: float | None = None
        self._was_silent = False
        threading.Thread(target=self._watch, daemon=True).start()
        request = {"root": place.root, "path": place.path, "shown": place.shown, "action": action, "options": options}
        self.send(json.dumps(request).encode() + b"\n")

    def _watch(self) -> None:
        while not self._ended.wait(1):
            if (deadline := self._deadline) and time.monotonic() > deadline:
                self._was_silent = True
                self._process.kill()

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        self._deadline = time.monotonic() + self._silent_s
        try:
            yield
        finally:
            self._deadline = None

    def send(self, chunk: bytes) -> bool:
        """Says whether it still listens."""
        with self._waiting(), contextlib.suppress(BrokenPipeError):
            self._input.write(chunk)
            return True
        return False

    def _receive(self) -> bytes:
        with self._waiting():
            chunk = os.read(self._output.fileno(), BLOCK)
        if self._was_silent:
            raise FilesError("the share does not answer. Try again later, or tell the admin", "share_unavailable")
        return chunk

    def _close_input(self) -> None:
        with self._waiting(), contextlib.suppress(BrokenPipeError):
            self._input.close()

    def answer(self) -> Iterator[Record]:
        self._close_input()
        return decoded(iter(self._receive, b""))

    def close(self) -> None:
        """With its input closed, it clears away what it has begun."""
        self._close_input()
        self._output.close()
        with self._waiting():
            self._process.wait()
        self._ended.set()


def ask(place: Place, action: str, silent_s: float = SILENT_S, **options: Any) -> Iterator[Record]:
    with contextlib.closing(_Worker(place, action, options, silent_s)) as running:
        yield from running.answer()


def write(place: Place, records: Iterable[Record], whole: bool = False, **options: Any) -> Any:
    """Returns the worker's result."""
    with contextlib.closing(_Worker(place, "write_whole" if whole else "write", options, SILENT_S)) as running:
        try:
            for chunk in encoded(records):
                uploads.note(place.uid)
                if not running.send(chunk):
                    break
            return result_of(running.answer())
        finally:
            uploads.note(place.uid)


def exists(place: Place) -> bool:
    try:
        result_of(ask(place, "look"))
    except FilesError as error:
        if error.code != "not_found":
            raise
        return False
    return True
