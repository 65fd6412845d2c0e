"""Reads the options that limit what one user may run."""

from collections.abc import Callable, Collection, Sequence

from aictl.errors import BadInput
from aictl.teaching import quantities
from aictl.teaching.names import SLICE_MEMORY
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import JOBS, UNLIMITED

_NO_CARDS = ("", "cpu", "memory", "storage", "scratch", "disk", "files", JOBS)


def _count(option: str, text: str) -> str:
    if not (text.isascii() and text.isdigit() and len(text) <= 6):
        raise BadInput(
            "{option}: {text} is not a whole number. Write it like 2, or write none.",
            "invalid_value",
            option=option,
            text=shown(text),
        )
    return text


def read_limits(
    prefix: str,
    cpu: str | None,
    memory: str | None,
    jobs: str | None,
    card_memory: str | None,
    cards: Sequence[str],
    words: Collection[str] = (),
) -> dict[str, str]:
    """Those that are given, with cards as they were named. `prefix` is the options', and `words` are further values."""

    def value(option: str, text: str, read: Callable[[str, str], str]) -> str:
        return text.lower() if text.lower() in (UNLIMITED, *words) else read(prefix + option, text)

    stated = (("cpu", cpu, quantities.cores), ("memory", memory, quantities.size), (JOBS, jobs, _count))
    limits = {key: value(key, text, read) for key, text, read in stated if text is not None}
    if card_memory is not None:
        limits[SLICE_MEMORY] = value("card-memory", card_memory, quantities.card_mib)
    for card, _unused, text in (pair.rpartition("=") for pair in cards):
        if card in _NO_CARDS:
            raise BadInput(
                "{option} takes a card and a number. Write it like L40S=1.", "invalid_value", option=f"{prefix}cards"
            )
        limits[card] = value("cards", text, _count)
    return limits
