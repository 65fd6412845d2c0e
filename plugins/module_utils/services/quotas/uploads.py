"""Whose files the file service on this host has just changed. With no pod and no login, nothing else would tell."""

from __future__ import annotations

import time
from pathlib import Path

FOLDER = Path("/run/aictl/uploads")
# Long enough for a report and a walk to follow.
_RECENT_S = 30


def note(uid: int) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / str(uid)).touch()


def recent() -> set[int]:
    return {int(mark.name) for mark in FOLDER.glob("*") if time.time() - mark.stat().st_mtime < _RECENT_S}
