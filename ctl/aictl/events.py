"""What an operation tells its caller while it runs."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

StepState = Literal["running", "ok", "changed", "skipped", "failed", "unreachable"]


class Message(NamedTuple):
    text: str
    is_warning: bool = False


class Change(NamedTuple):
    host: str
    what: str


class Step(NamedTuple):
    """A playbook's task, on one host."""

    host: str
    phase: str
    name: str
    state: StepState
    changes: list[Change]
    news: Sequence[str] = ()


class PlaybookStarted(NamedTuple):
    playbook: str


class PlaybookEnded(NamedTuple):
    playbook: str


class Waiting(NamedTuple):
    """A query still waits for these hosts."""

    hosts: Sequence[str]
    # Its result from the others' answers, if it has a row for each.
    result_so_far: Mapping[str, object] | None


class WaitingEnded(NamedTuple):
    pass


class TransferStarted(NamedTuple):
    what: str
    total_bytes: int | None


class TransferAdvanced(NamedTuple):
    """It may come from any thread."""

    added_bytes: int


class TransferEnded(NamedTuple):
    what: str


class Preview(NamedTuple):
    """What the question that follows is about."""

    result: Mapping[str, object]


class EarlyResult(NamedTuple):
    """The result, where the operation must know that it has arrived before it goes on."""

    result: Mapping[str, object]


Event = (
    Message
    | Step
    | PlaybookStarted
    | PlaybookEnded
    | Waiting
    | WaitingEnded
    | TransferStarted
    | TransferAdvanced
    | TransferEnded
    | Preview
    | EarlyResult
)
