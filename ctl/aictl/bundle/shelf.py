"""The offline bundles that a site has loaded. While there are any, nothing is downloaded."""

import shutil
from collections.abc import Sequence
from typing import Any

from aictl.bundle.listing import FORMAT, Need
from aictl.errors import BadInput, Refused
from aictl.files import write_atomically
from aictl.site.model import BUNDLES, Site
from aictl.site.wording import listed


class Shelf:
    def __init__(self, listings: Sequence[dict[str, Any]]) -> None:
        if any(listing["format"] > FORMAT for listing in listings):
            raise BadInput("this site's bundle was loaded by a newer aictl. Use that version.")
        self.listings = listings

    @classmethod
    def of(cls, site: Site) -> "Shelf | None":
        return cls(site.bundles) if site.bundles else None

    def find(self, need: Need) -> dict[str, Any]:
        """The smallest part that will do, and of equal ones the latest."""
        wanted = set(need.covers)
        named = [p for own in self.listings for p in own["parts"] if (p["kind"], p["name"]) == (need.kind, need.name)]
        # All of a driver's packages get installed, so more will not do.
        fitting = [p for p in named if wanted == (has := set(p["covers"])) or (wanted < has and need.kind != "drivers")]
        if fitting:
            return dict(min(fitting, key=lambda part: len(part["covers"]))["made"])
        lacking = min((sorted(wanted - set(part["covers"])) for part in named), key=len, default=[])
        raise Refused(
            f"the loaded bundle lacks the {need.kind} {need.name}{f' with {listed(lacking)}' if lacking else ''}. "
            "Build a delta for the site as it is now, with `aictl bundle build --base`, and load it."
        )

    def require_none(self, spoilt: Sequence[str]) -> None:
        if spoilt:
            names = {digest: blob["name"] for listing in self.listings for digest, blob in listing["blobs"].items()}
            said = "; ".join(f"{names.get(digest)} ({digest[:12]})" for digest in spoilt[:10])
            more = f"; and {len(spoilt) - 10} more" * (len(spoilt) > 10)
            raise Refused(f"missing or corrupt in the loaded bundle: {said}{more}. Run `aictl bundle load` again.")


def shelve(site: Site, bundle_id: str, listing: bytes) -> None:
    """Loading one again leaves its place in the order."""
    folder = site.folder / BUNDLES
    known = next(folder.glob(f"*-{bundle_id[:12]}.json"), None)
    write_atomically(known or folder / f"{len(list(folder.glob('[0-9]*'))):04}-{bundle_id[:12]}.json", listing)


def clear(site: Site) -> None:
    shutil.rmtree(site.folder / BUNDLES, ignore_errors=True)
