"""Copies OCI images into the store, from a registry or a layout folder."""

import hashlib
import http.client
import json
import re
import urllib.error
import urllib.parse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from aictl.bundle.download import download
from aictl.bundle.listing import Need
from aictl.bundle.store import Store, canonical_json
from aictl.errors import AictlError
from aictl.site.catalog import Image

INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
ACCEPTED = ", ".join(
    [
        INDEX,
        MANIFEST,
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.docker.distribution.manifest.v2+json",
    ]
)


def _hex(descriptor: dict[str, Any]) -> str:
    """The digest becomes a file name, and comes from a remote server."""
    if not (match := re.fullmatch(r"sha256:([0-9a-f]{64})", descriptor["digest"])):
        raise AictlError(f"an image refers to {descriptor['digest']!r}, which is not a SHA-256 digest.")
    return match[1]


class Source(Protocol):
    def top(self) -> bytes:
        """The index or manifest that the tag names."""

    def fetch(self, kind: str, digest: str) -> Path:
        """Brings one of the `manifests` or `blobs` into the store."""


class Layout:
    def __init__(self, store: Store, folder: Path) -> None:
        self.store, self.folder = store, folder

    def top(self) -> bytes:
        return (self.folder / "index.json").read_bytes()

    def fetch(self, kind: str, digest: str) -> Path:
        return download(self.store, (self.folder / "blobs" / "sha256" / digest).as_uri(), digest)


class Registry:
    def __init__(self, store: Store, image: Image) -> None:
        self.base = store.upstream.repository_url(image.name)
        self.store, self.tag = store, image.tag
        self.headers = {"Accept": ACCEPTED}

    def _get(self, url: str) -> bytes:
        return self.store.upstream.read(url, self.headers)

    def _log_in(self, challenge: str) -> None:
        fields = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        self.headers.pop("Authorization", None)
        answer = json.loads(self._get(f"{fields.pop('realm')}?{urllib.parse.urlencode(fields)}"))
        self.headers["Authorization"] = f"Bearer {answer.get('token') or answer['access_token']}"

    def top(self) -> bytes:
        url = f"{self.base}/manifests/{self.tag}"
        try:
            try:
                return self._get(url)
            except urllib.error.HTTPError as error:
                challenge = error.headers.get("WWW-Authenticate", "")
                if error.code != http.HTTPStatus.UNAUTHORIZED or not challenge.startswith("Bearer "):
                    raise
                self._log_in(challenge)
                return self._get(url)
        except (OSError, http.client.HTTPException) as error:
            raise AictlError(f"cannot read {url}: {error}. Check this machine's network and proxy.") from error

    def fetch(self, kind: str, digest: str) -> Path:
        # A token can lapse during one large layer; asking for the tag again renews it.
        if "Authorization" in self.headers and not self.store.path(digest).exists():
            self.top()
        return download(self.store, f"{self.base}/{kind}/sha256:{digest}", digest, self.headers)


def _platform_manifests(store: Store, source: Source) -> list[dict[str, Any]]:
    content = source.top()
    top = json.loads(content)
    if "manifests" in top:
        return list(top["manifests"])
    config = json.loads(source.fetch("blobs", _hex(top["config"])).read_bytes())
    return [
        {
            "mediaType": top.get("mediaType", MANIFEST),
            "digest": f"sha256:{store.add_bytes(content)}",
            "size": len(content),
            "platform": {"os": config["os"], "architecture": config["architecture"]},
        }
    ]


def add_image(
    store: Store, image: Image, architectures: Sequence[str], base: Path, any_will_do: bool = False
) -> dict[str, Any]:
    """Stores the image as an index of just these architectures. `base` is the catalog's folder."""
    source: Source = Layout(store, base / image.layout) if image.layout else Registry(store, image)

    def make() -> dict[str, Any]:
        by_platform = {
            (offered.get("platform", {}).get("os"), offered.get("platform", {}).get("architecture")): offered
            for offered in reversed(_platform_manifests(store, source))
        }
        chosen, blobs = [], []
        built = [architecture for architecture in architectures if ("linux", architecture) in by_platform]
        for architecture in built if built and any_will_do else architectures:
            if not (descriptor := by_platform.get(("linux", architecture))):
                raise AictlError(f"{image.name}:{image.tag} has no {architecture} build. Choose one that has.")
            manifest = json.loads(source.fetch("manifests", _hex(descriptor)).read_bytes())
            blobs += [source.fetch("blobs", _hex(part)).name for part in (manifest["config"], *manifest["layers"])]
            chosen.append(descriptor)
        index = store.add_bytes(canonical_json({"schemaVersion": 2, "mediaType": INDEX, "manifests": chosen}))
        types = {index: INDEX} | {_hex(descriptor): descriptor["mediaType"] for descriptor in chosen}
        return {"index": index, "media_types": types, "blobs": [*types, *blobs]}

    # A layout can be rebuilt under the same tag, and is cheap to ask.
    content = hashlib.sha256(source.top()).hexdigest() if image.layout and not store.shelf else None
    need = Need("image", f"{image.name}:{image.tag}", tuple(architectures))
    return store.part(["image", image.name, image.tag, content, list(architectures)], make, need)
