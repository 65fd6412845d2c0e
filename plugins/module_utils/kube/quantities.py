"""Reads and writes Kubernetes quantities, such as 500m and 100Gi. The students' distribution has this file too."""

from __future__ import annotations

import re
from decimal import Decimal, InvalidOperation
from fractions import Fraction

_QUANTITY = re.compile(r"([+-]?[\d.]+(?:[eE][+-]?\d+)?)(\w*)")
_LARGEST = Decimal(2**63)
_FACTORS = {"": Decimal(1), "m": Decimal("1e-3"), "u": Decimal("1e-6"), "n": Decimal("1e-9")}
_FACTORS |= {letter: Decimal(1000**power) for power, letter in enumerate("kMGTPE", 1)}
_FACTORS |= {f"{letter}i": Decimal(1024**power) for power, letter in enumerate("KMGTPE", 1)}


def exact_amount(quantity: str) -> Fraction:
    if not (found := _QUANTITY.fullmatch(quantity)) or found[2] not in _FACTORS:
        raise ValueError(f"{quantity} is no quantity")
    # Kubernetes' own range and precision, which also bound the work for an exponent of any size.
    number = max(min(Decimal(found[1]), _LARGEST), -_LARGEST)
    return Fraction(number.quantize(_FACTORS["n"])) * Fraction(_FACTORS[found[2]])


def amount(quantity: str) -> float:
    """For metrics, where what cannot be read counts as 0."""
    try:
        return float(exact_amount(quantity))
    except (ValueError, InvalidOperation):
        return 0


def count_of(quantity: str) -> int:
    return int(exact_amount(quantity))


def in_words(resource: str, count: Fraction) -> str:
    if resource.endswith("/gpumem"):
        return f"{float(count / 1024):.4g}Gi"
    is_bytes = resource.endswith(("memory", "storage"))
    return f"{float(count / 2**30):.4g}Gi" if is_bytes else f"{float(count):g}"
