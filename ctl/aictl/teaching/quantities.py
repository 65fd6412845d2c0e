"""Kubernetes' quantities as users type and read them."""

import re
from fractions import Fraction

from aictl.errors import BadInput
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import exact_amount as exact_amount
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import in_words as in_words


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


def file_count(option: str, text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{0,11}", text):
        raise BadInput(
            "{option}: {text} is not a number of files. Write it like 2000000.",
            "invalid_value",
            option=option,
            text=shown(text),
        )
    return text
