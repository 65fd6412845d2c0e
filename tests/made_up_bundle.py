"""An offline bundle of any files, written as `bundle build` writes one."""

from aictl.bundle import transfer
from aictl.bundle.listing import FORMAT, Listing
from aictl.files import sha256_of


def write_bundle(store, digests, target, key, base=None):
    """`digests` are in the store, by any names."""
    sizes, known = {d: store.path(d).stat().st_size for d in digests.values()}, base.listing.blobs if base else {}
    listing = Listing(
        **{"format": FORMAT, "site": "campus", "created": "2026-01-01T00:00:00+00:00", "aictl": "0.1.0"},
        **{key: [] for key in ("kubernetes", "platforms", "pythons", "wanted", "components")},
        base=base and base.id,
        setup=sha256_of(transfer.SETUP_SCRIPT),
        parts=[
            {"kind": "packages", "name": name, "covers": ["a", "b"], "made": {"blobs": {digest: sizes[digest]}}}
            for name, digest in digests.items()
        ],
        blobs={d: {"name": f"the file {name}", "size": sizes[d], "in_base": d in known} for name, d in digests.items()},
    )
    transfer.write(store, listing, key, target, lambda _: None)
    return target
