"""One result of a check."""

from typing import Literal, NamedTuple


class Item(NamedTuple):
    host: str
    port: str
    check: str
    verdict: Literal["pass", "warn", "fail", "untested"]
    detail: str
    # For a cable in the wrong place: where it ends, as `switch:port`.
    found: str | None = None
