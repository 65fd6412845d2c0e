"""Kubernetes' quantities as users type and read them."""

import re
from collections.abc import Mapping
from fractions import Fraction

from aictl.errors import BadInput
from aictl.teaching.names import SLICE_MEMORY
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import exact_amount as exact_amount
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import in_words as in_words

_SLICE_SIZES = (SLICE_MEMORY, "nvidia.com/gpucores")


def cores(option: str, text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,3}|m)?", text) or not exact_amount(text):
        raise BadInput(
            "{option}: {text} is not a number of cores. Write it like 4 or 0.5.",
            "invalid_value",
            option=option,
            text=shown(text),
        )
    return text


def size(option: str, text: str) -> str:
    """With a unit, since Kubernetes takes a bare 8 for bytes and 8m for thousandths of one."""
    found = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]{1,3})?) ?([MGT])(i?)B?", text, re.IGNORECASE | re.ASCII)
    if not found or not Fraction(found[1]):
        raise BadInput(
            "{option}: {text} is not a size. Write it like 8Gi or 512Mi.",
            "invalid_value",
            option=option,
            text=shown(text),
        )
    return found[1] + found[2].upper() + found[3].lower()


def card_mib(option: str, text: str) -> str:
    """A card's GB are GiB, as on its label."""
    if not (found := re.fullmatch(r"([0-9]{1,6}) ?(gi?b?)?", text, re.IGNORECASE | re.ASCII)):
        raise BadInput(
            "{option}: {text} is not an amount of a card's memory. Give whole gigabytes, like 4 or 4G.",
            "invalid_value",
            option=option,
            text=shown(text),
        )
    return str(int(found[1]) * 1024)


def as_asked(resource: str, quantity: str) -> str:
    """The user has not typed a slice's size in MiB, as Kubernetes has it."""
    return in_words(resource, exact_amount(quantity)) if resource == SLICE_MEMORY else quantity


def cards_in(limits: Mapping[str, str], pods: int = 1) -> dict[str, int]:
    """By resource."""
    cards = {key: count for key, count in limits.items() if "/" in key and not key.startswith(_SLICE_SIZES)}
    return {key: int(exact_amount(count)) * pods for key, count in cards.items()}


def slice_gb_in(limits: Mapping[str, str]) -> float | None:
    return float(exact_amount(limits[SLICE_MEMORY]) / 1024) if SLICE_MEMORY in limits else None


def file_count(option: str, text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{0,11}", text):
        raise BadInput(
            "{option}: {text} is not a number of files. Write it like 2000000.",
            "invalid_value",
            option=option,
            text=shown(text),
        )
    return text
