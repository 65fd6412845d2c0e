"""What the simulated machine is and remembers."""

import fcntl
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

FOLDER = Path("/var/lib/simulated-cards")
CODE = Path("/usr/lib/simulated-cards")
PROCESSES = Path("/proc")
IN_CONTAINER = Path("/simulated-usr").exists()
State = dict[str, Any]


def read() -> State:
    return dict(json.loads((FOLDER / "state.json").read_bytes()))


@contextmanager
def changing() -> Iterator[State]:
    """What was done before a failure stays done."""
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        state = read()
        try:
            yield state
        finally:
            (FOLDER / "new.json").write_text(json.dumps(state))
            (FOLDER / "new.json").replace(FOLDER / "state.json")


def journal(event: str) -> None:
    with (FOLDER / "journal").open("a") as stream:
        print(event, file=stream)


def fail(message: str, status: int) -> NoReturn:
    print(message)
    sys.exit(status)


def has_fault(state: State, name: str, part: int | None = None) -> bool:
    return name in state["faults"] and (part is None or state["faults"][name] == part)


def celsius(state: State, card: State) -> int:
    return 95 if has_fault(state, "overheat", card["number"]) else 29 + (state["vendor"] == "ascend")


def fitted(state: State) -> list[State]:
    return [card for card in state["cards"] if not has_fault(state, "missing-card", card["number"])]


def names_of(card: State) -> list[str]:
    return [card["uuid"], *(instance["uuid"] for instance in card["instances"])]


def variable(uuid: str) -> str:
    """Marks a container that was given the device. A shell would drop a name with `-` in it."""
    return f"SIMULATED_{uuid.replace('-', '_')}"


def is_visible(name: str) -> bool:
    return not IN_CONTAINER or os.environ.get("NVIDIA_VISIBLE_DEVICES") == "all" or variable(name) in os.environ


def visible(state: State) -> list[State]:
    if IN_CONTAINER and state["vendor"] == "ascend" and (chips := os.environ.get("ASCEND_VISIBLE_DEVICES")):
        return [card for card in fitted(state) if str(card["number"]) in chips.split(",")]
    return [card for card in fitted(state) if any(map(is_visible, names_of(card)))]


def is_held(card: State) -> bool:
    """By a container that was given it, or by NVIDIA's device plugin, which opens every card."""
    marks = [f"{variable(name)}=".encode() for name in names_of(card)]
    for process in PROCESSES.glob("[0-9]*"):
        try:
            environment = (process / "environ").read_bytes()
            if (
                any(mark in environment for mark in marks)
                or b"\0nvidia-device-plugin\0" in (process / "cmdline").read_bytes()
            ):
                return True
        except OSError:
            continue
    return False


def option(arguments: list[str], name: str) -> str | None:
    return arguments[arguments.index(name) + 1] if name in arguments[:-1] else None
