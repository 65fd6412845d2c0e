"""Runs probes side by side, so that one that fails or hangs costs only its own answer."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any


def gather(probes: Mapping[str, Callable[[], Any]], seconds: float) -> tuple[dict[str, Any], dict[str, str]]:
    """The answers that have come in time, and for each other probe why it gave none."""
    found: dict[str, Any] = {}
    unread = dict.fromkeys(probes, f"no answer in {seconds:g} s")

    def take(name: str) -> None:
        try:
            found[name] = probes[name]()
            del unread[name]
        except Exception as error:
            unread[name] = str(error)

    threads = [threading.Thread(target=take, args=[name], daemon=True) for name in probes]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return dict(found), dict(unread)
