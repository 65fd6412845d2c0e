"""What all work on a host shares: errors, commands, waiting, and the list of changes."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

RUN_FOLDER = Path("/run/aictl")
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# For every tool whose output is read. Those in Python, such as dnf, go by LANGUAGE whatever LC_ALL says.
C_LOCALE = {"LC_ALL": "C", "LANGUAGE": "C"}


class HostError(Exception):
    """`advice` says what to do next."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause)
        self.advice = advice


class Refusal(HostError):
    """A safety gate has stopped the work."""


class WouldChange(Exception):
    """Ends a function that was only to be compared. Its text names the change."""


def attempt(*command: str | Path, stdin: str = "", timeout: float = 120) -> subprocess.CompletedProcess[str]:
    """Runs a command in the C locale, with no proxy. One that is absent or hangs is a failure like any other."""
    words = [str(word) for word in command]
    environment = {"PATH": PATH, "HOME": os.path.expanduser("~root"), **C_LOCALE}
    try:
        return subprocess.run(
            words,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=timeout,
            check=False,
        )
    except OSError as error:
        return subprocess.CompletedProcess(words, 127, "", str(error))
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(words, 124, "", f"no answer in {timeout:g} s")


def run(*command: str | Path, stdin: str = "", timeout: float = 120) -> str:
    done = attempt(*command, stdin=stdin, timeout=timeout)
    if done.returncode:
        raise HostError(f"`{' '.join(done.args)}` failed: {last_lines(done.stderr or done.stdout)}")
    return done.stdout


def last_lines(text: str, count: int = 8) -> str:
    return "\n".join(line[:400] for line in text.strip().splitlines()[-count:])


def retry(probe: Callable[[], T], seconds: float, pause: float = 0.5) -> T:
    """Calls `probe` until it raises no HostError. Past the deadline, the last error stands."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return probe()
        except HostError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(pause)


def wait_for(condition: Callable[[], object], seconds: float, pause: float) -> bool:
    """Says whether it has come true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
    return True


def _in_words(steps: list[str]) -> str:
    """Many writes to one folder are given as one."""
    said = []
    for folder, group in groupby(steps, lambda step: re.sub(r"^((?:re)?write /.*)/.*", r"\1/", step)):
        same, (verb, _unused, path) = list(group), folder.partition(" ")
        said += [f"{verb} {len(same)} files in {path}"] if len(same) > 4 and folder.endswith("/") else same
    return ", ".join(said)


class Changes:
    """Check mode and a real run take the same path: `if changes.make("..."): do it`."""

    def __init__(self, check_mode: bool = False, stops_at_first: bool = False) -> None:
        self.check_mode, self.stops_at_first = check_mode, stops_at_first
        self.by_host: dict[str, list[str]] = {}
        self.diffs: list[dict[str, str]] = []
        self.warnings: list[str] = []
        # Shown at once, where a warning waits for the end of the run.
        self.news: list[str] = []

    def make(self, what: str, host: str = "") -> bool:
        """Records a change, and says whether to carry it out. `host` names another host than this one."""
        if self.stops_at_first:
            raise WouldChange(what)
        self.by_host.setdefault(host, []).append(what)
        return not self.check_mode

    def prepare(self, what: str) -> bool:
        """Says whether to take a step that comes before a change is recorded. The step itself is not recorded."""
        if self.stops_at_first and not self.check_mode:
            raise WouldChange(what)
        return not self.check_mode

    def result(self) -> dict[str, Any]:
        return {
            "changed": bool(self.by_host),
            "changes": [{"host": host, "what": _in_words(steps)} for host, steps in self.by_host.items()],
            "diff": self.diffs,
            "notes": self.warnings,
            "news": self.news,
        }
