"""A host's side of the bundle: fetching by digest, and the control hosts' store."""

from __future__ import annotations

import hashlib
import http.client
import json
import os
import shutil
import time
import urllib.request
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import (
    CHUNK,
    make_folders,
    replacing,
    sha256_of,
    write_atomically,
)

STORE = Path("/var/lib/aictl/bundle")
TIMEOUT_S = 10
SHORT_DIGEST = 10
_MOST_HASHERS = 16
# Longer than a term, so that a course ends with the images that it began with.
EARLIER_IMAGES_S = 180 * 24 * 3600


class Mirrors:
    """Addresses that give a blob once its digest is appended. One that fails goes to the back of the line."""

    def __init__(self, addresses: Sequence[str], durable: bool = True) -> None:
        self.addresses, self.durable = list(addresses), durable
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def _copy(self, url: str, digest: str, target: Path, mode: int) -> None:
        found = hashlib.sha256()
        with self.opener.open(url, timeout=TIMEOUT_S) as source, replacing(target, mode, self.durable) as stream:
            while chunk := source.read(CHUNK):
                found.update(chunk)
                stream.write(chunk)
            if found.hexdigest() != digest:
                raise HostError("its copy is corrupt")

    def fetch(self, digest: str, target: Path, mode: int = 0o644) -> None:
        for left_by_a_kill in target.parent.glob(f".{target.name}.*.partial"):
            left_by_a_kill.unlink(missing_ok=True)
        failures = []
        for address in list(self.addresses):
            try:
                return self._copy(address + digest, digest, target, mode)
            except (OSError, http.client.HTTPException, HostError) as error:
                failures.append(f"{address}: {error}")
                self.addresses.remove(address)
                self.addresses.append(address)
        raise HostError(
            f"cannot fetch {target} from the bundle: {'; '.join(failures)}",
            "Check this host's free space, and that it can reach the control hosts on that port.",
        )


def stored_blobs() -> list[str]:
    """The start of each digest, which is enough to tell how much of a bundle is here."""
    return sorted(path.name[:SHORT_DIGEST] for path in STORE.glob("blobs/sha256/*"))


def _missing_or_corrupt(folder: Path, digests: Sequence[str]) -> list[str]:
    # Every `plan` waits for this. A server's memory holds the bundle, so its cores set the pace.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_HASHERS)) as pool:
        found = pool.map(sha256_of, [folder / digest for digest in digests])
    return [digest for digest, real in zip(digests, found) if real != digest]


def _adopt(uploaded: Path, folder: Path, digests: Sequence[str]) -> None:
    if corrupt := _missing_or_corrupt(uploaded, digests):
        raise HostError(f"uploaded files are corrupt: {', '.join(corrupt)}")
    make_folders(folder)
    for digest in digests:
        os.chown(uploaded / digest, os.getuid(), os.getgid())
        (uploaded / digest).chmod(0o644)
        shutil.move(uploaded / digest, folder / digest)
    shutil.rmtree(uploaded)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}


def _keep_earlier_images(store: Path) -> None:
    """During an upgrade, hosts that have not had their turn still pull the old ones, and so do jobs that restart."""
    earlier, outgoing, now = _read_json(store / "earlier.json"), _read_json(store / "manifest.json"), int(time.time())
    served = {name: earlier.get("last_served", {}).get(name, now) for name in earlier.get("images", {})}
    served.update(dict.fromkeys(outgoing.get("images", {}), now))
    served = {name: when for name, when in served.items() if now - when < EARLIER_IMAGES_S}
    images = {**earlier.get("images", {}), **outgoing.get("images", {})}
    if images:
        kept = {
            "format": 1,
            "images": {name: images[name] for name in served},
            "media_types": {**earlier.get("media_types", {}), **outgoing.get("media_types", {})},
            "last_served": served,
        }
        write_atomically(store / "earlier.json", json.dumps(kept))


def _parts_of_image(folder: Path, digest: str) -> set[str]:
    digest = digest.removeprefix("sha256:")
    document = _read_json(folder / digest)
    found = {digest}
    for manifest in document.get("manifests", []):
        found |= _parts_of_image(folder, manifest["digest"])
    for part in filter(None, [document.get("config"), *document.get("layers", [])]):
        found.add(part["digest"].removeprefix("sha256:"))
    return found


def _prune(store: Path, wanted: Sequence[str], outgoing: Mapping[str, Any]) -> None:
    """Leaves what is `wanted`, the bundle before it, and the earlier images."""
    folder, kept = store / "blobs" / "sha256", {*wanted, *outgoing.get("blobs", [])}
    for digest in _read_json(store / "earlier.json").get("images", {}).values():
        kept |= _parts_of_image(folder, digest)
    for path in folder.iterdir():
        if path.name not in kept:
            path.unlink()


def fill_store(
    changes: Changes,
    manifest: str,
    blobs: Sequence[str],
    mirrors: Sequence[str],
    uploaded: str | None = None,
    prune: bool = False,
    store: Path = STORE,
) -> dict[str, list[str]]:
    """The manifest goes in last, so the server never offers what the store lacks. With no source, only reports."""
    folder = store / "blobs" / "sha256"
    missing = _missing_or_corrupt(folder, [*blobs, manifest])
    if missing and changes.make(f"store {len(missing)} of the bundle's {len(blobs) + 1} files"):
        if uploaded:
            _adopt(Path(uploaded), folder, missing)
        elif mirrors:
            # A blob that a power cut spoils is refused by its readers, and fetched again by the next run.
            source = Mirrors(mirrors, durable=False)
            for digest in missing:
                source.fetch(digest, folder / digest)
        else:
            return {"missing": missing}
    if sha256_of(store / "manifest.json") != manifest and changes.make("publish the bundle's manifest"):
        outgoing = _read_json(store / "manifest.json")
        _keep_earlier_images(store)
        write_atomically(store / "manifest.json", (folder / manifest).read_bytes())
        if prune:
            _prune(store, [*blobs, manifest], outgoing)
    return {"missing": []}
