"""Decides whether a bundle's listing is to be believed. The listing then vouches for every other file, by digest."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from aictl.bundle import shelf, trusted_keys
from aictl.bundle.carrier import Carrier
from aictl.bundle.listing import LISTING, SIGNATURE
from aictl.bundle.minisign import PublicKey, Signature
from aictl.errors import BadInput, Refused

_CONFIRM = "If that is the id that `aictl bundle build` printed for it, run again with `--confirm-id ID`."


class Trust(NamedTuple):
    """Why a bundle is believed."""

    basis: Literal["signature", "id", "loaded"]
    key_id: str | None = None


def _signature(carrier: Carrier) -> Signature | None:
    try:
        return None if carrier.signature is None else Signature.parse(carrier.signature)
    except ValueError as error:
        raise Refused(f"cannot read {SIGNATURE} of {carrier.path}: {error}. Copy the bundle again.") from None


def _require_id(carrier: Carrier, confirmed_id: str) -> None:
    # aictl 0.1.0 printed twelve digits.
    if not re.fullmatch(r"[0-9a-f]{12,64}", digits := confirmed_id.strip().lower()):
        raise BadInput("--confirm-id takes a bundle's id, or at least its first 12 digits.")
    if not carrier.id.startswith(digits):
        raise Refused(
            f"the id of {carrier.path} does not begin with {digits}: it is another bundle, or it has been changed. "
            "Check what you typed, or get the bundle again."
        )


def _why_unknown(carrier: Carrier, signature: Signature | None, site_folder: Path | None) -> tuple[str, str]:
    """The cause, and the advice."""
    if signature is None:
        cause = f"{carrier.path} is not signed: aictl 0.1.0 built it, or its signature has been removed"
        return cause, f"{_CONFIRM} If not, get the bundle again."
    cause = f"{carrier.path} is signed with the key {signature.key_id}"
    if site_folder is None:
        advice = "Or name with -C a site that trusts the key and lies outside the bundle."
        return f"{cause}, and no site here can vouch for that", f"{_CONFIRM} {advice}"
    advice = "Or get the key from its owner, and not from the bundle's disk, and run `aictl bundle trust KEY`."
    return f"{cause}, which this site does not trust", f"{_CONFIRM} {advice}"


def establish(
    carrier: Carrier,
    site_folder: Path | None,
    more_keys: Sequence[PublicKey],
    confirmed_id: str | None,
    ask: Callable[[str], bool],
) -> Trust:
    """Refuses the bundle unless something from outside it vouches for it. `ask` lets a person compare its id."""
    if site_folder and site_folder.resolve().is_relative_to(carrier.path.resolve()):
        site_folder = None  # Whoever could change the bundle could change that site's keys.
    if confirmed_id is not None:
        _require_id(carrier, confirmed_id)
    if signature := _signature(carrier):
        keys = [*more_keys, *(trusted_keys.read(site_folder) if site_folder else [])]
        if named := [key for key in keys if key.id == signature.key_id]:
            if any(key.has_signed(carrier.raw, signature) for key in named):
                return Trust("signature", signature.key_id)
            raise Refused(
                f"{LISTING} of {carrier.path} does not match its signature: one of them has been changed since the "
                "build. Use nothing from this copy, and get the bundle again."
            )
    if site_folder and shelf.is_loaded(site_folder, carrier.id):
        return Trust("loaded")
    cause, advice = _why_unknown(carrier, signature, site_folder)
    facts = f"{cause}. Its id is {carrier.id}."
    if confirmed_id is not None or ask(facts):
        return Trust("id")
    raise Refused(f"{facts} {advice}")
