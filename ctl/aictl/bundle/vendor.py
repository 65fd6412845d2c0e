"""A vendor's package repositories, to read beside the system's own."""

import http.client
from typing import NamedTuple

from aictl.bundle.store import Store
from aictl.errors import AictlError

NAME_PARTS = ("nv", "cuda")


class Vendor(NamedTuple):
    # The address of each, and of its key. Only one on this machine's disk may lack a key.
    repositories: list[tuple[str, str | None]]
    # More of the system's own archive.
    components: list[str]
    # A package of the vendor's that exists in one of these versions is taken in no other.
    versions: list[str]

    def couples(self, name: str, version: str) -> bool:
        upstream = version.rpartition(":")[2].partition("-")[0]
        return upstream in self.versions and any(part in name for part in NAME_PARTS)


def fetch_key(store: Store, url: str) -> bytes:
    """It is trusted as its address is, which is how the vendors say to install it."""
    try:
        return store.upstream.read(store.upstream.file_url(url))
    except (OSError, http.client.HTTPException) as error:
        raise AictlError(f"cannot read {url}: {error}. Check this machine's network, proxy and mirror.") from error
