"""What the processes of one run tell each other. It is a file with no name, so it ends with them."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict


class Run(TypedDict):
    """As the lock and the history name a run."""

    id: str
    command: str
    user: str
    started: str
    # Only as the lock's holder. The hosts are those whose alerts are silenced meanwhile.
    hosts: NotRequired[list[str]]
    broke_lock: NotRequired[bool]


class LockRequest(TypedDict):
    """What the process that holds the lock is started with."""

    # By address, the ssh command that runs lock.sh there.
    commands: Mapping[str, list[str]]
    password: str | None
    holder: Run
    # Of ansible-playbook, and of the aictl that started it, or 0.
    pid: int
    caller: int
    # The descriptor.
    run_state: int
    # What ssh and sudo say when they refuse a login.
    refusals: Sequence[str]


class RunState:
    def __init__(self, descriptor: int) -> None:
        """The descriptor must be open for appending."""
        self.descriptor = descriptor

    def add(self, **facts: Any) -> None:
        os.write(self.descriptor, json.dumps(facts).encode() + b"\n")

    def size(self) -> int:
        """It only grows."""
        return os.fstat(self.descriptor).st_size

    def read(self) -> dict[str, Any]:
        """Of two entries with one name, the later counts."""
        content = os.pread(self.descriptor, self.size(), 0)
        return {name: value for line in content.split(b"\n")[:-1] for name, value in json.loads(line).items()}
