"""Copies OCI images into the store, from a registry or a layout folder."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from aictl.bundle.download import download
from aictl.bundle.listing import Made, Need
from aictl.bundle.registry import Registry
from aictl.bundle.store import Store, canonical_json
from aictl.clients.oci import INDEX, MANIFEST
from aictl.errors import AictlError, Refused
from aictl.site.catalog.releases import MACHINES, Image

# The digest of the manifest for each architecture, or None where the image has no such build.
Builds = dict[str, str | None]
# The type of its config. A chart suits every architecture.
HELM_CHART = "application/vnd.cncf.helm.config.v1+json"


class _Resolved(TypedDict):
    builds: Builds
    blobs: dict[str, int]


def _hex(digest: str) -> str:
    """The digest becomes a file name, and comes from a remote server."""
    if not (match := re.fullmatch(r"sha256:([0-9a-f]{64})", digest)):
        raise AictlError("it refers to {digest}, which is not a SHA-256 digest.", "digest_invalid", digest=repr(digest))
    return match[1]


def _builds_in(index: Mapping[str, Any]) -> Builds:
    found: Builds = dict.fromkeys(MACHINES)
    for entry in reversed(index["manifests"]):
        platform = entry.get("platform", {})
        if platform.get("os") == "linux" and platform.get("architecture") in found:
            found[platform["architecture"]] = f"sha256:{_hex(entry['digest'])}"
    return found


class Source:
    """Where one image comes from. `base` is the catalog's folder."""

    def __init__(self, store: Store, image: Image, base: Path) -> None:
        self.store = store
        self.image = image
        self.layout = base / image.layout if image.layout else None

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.store.upstream, self.image.name)

    def fetch(self, kind: str, digest: str) -> Path:
        """Brings one of the `manifests` or `blobs` into the store."""
        name = _hex(digest)
        if self.layout:
            return download(self.store, (self.layout / "blobs" / "sha256" / name).as_uri(), name)
        return download(self.store, f"{self.registry.url}/{kind}/{digest}", name, self.registry.open)

    def _top(self, cached: bool) -> bytes:
        digest = self.image.digest
        if self.layout:
            try:
                return (self.layout / "index.json").read_bytes()
            except OSError as error:
                message = "cannot read {file}: {cause}. Correct its `layout`."
                raise AictlError(message, "layout_unreadable", file=error.filename, cause=error.strerror) from error
        if digest and cached and self.store.holds(_hex(digest)):
            return self.store.path(_hex(digest)).read_bytes()
        content = self.registry.manifest(digest or self.image.tag)
        if digest and hashlib.sha256(content).hexdigest() != _hex(digest):
            message = "{host} gives other content for {digest}. Check the mirror and proxy."
            raise AictlError(message, "digest_mismatch", host=self.registry.host, digest=digest)
        return content

    def resolve(self, cached: bool = True) -> Builds:
        """What the catalog's digest names, or else what the tag names now."""
        content = self._top(cached)
        try:
            top = json.loads(content)
            digest = f"sha256:{self.store.add_bytes(content)}"
            if "manifests" not in top and top["config"].get("mediaType") == HELM_CHART:
                return dict.fromkeys(MACHINES, digest)
            if "manifests" not in top:
                config = json.loads(self.fetch("blobs", top["config"]["digest"]).read_bytes())
                top = {"manifests": [{"digest": digest, "platform": config}]}
            return _builds_in(top)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            message = "what came back is not an image's manifest. Check the mirror and proxy."
            raise AictlError(message, "not_a_manifest") from error

    def last_resolved(self) -> Builds:
        """For a run that may not write pins, such as `plan`. A layout can be rebuilt, and is cheap to ask."""
        if self.layout:
            return self.resolve()
        recipe = ["image builds", self.image.reference, self.image.digest]
        return self.store.cached(recipe, lambda: _Resolved(builds=self.resolve(), blobs={}))["builds"]

    def require(self, digest: str) -> None:
        """Raises AictlError unless the source has this manifest."""
        if not self.layout:
            self.registry.manifest(digest, "HEAD")
        elif not (self.layout / "blobs" / "sha256" / _hex(digest)).exists():
            message = "{layout} lacks {digest}. Copy the image there again."
            raise AictlError(message, "layout_incomplete", layout=self.layout, digest=digest)

    def copy(self, builds: Mapping[str, str]) -> Made:
        """The index is made of the digests alone, so that it is the same wherever and whenever it is built."""
        entries, blobs, types = [], [], {}
        for architecture, digest in builds.items():
            content = self.fetch("manifests", digest).read_bytes()
            manifest = json.loads(content)
            blobs += [self.fetch("blobs", part["digest"]).name for part in (manifest["config"], *manifest["layers"])]
            media_type = types[_hex(digest)] = manifest.get("mediaType", MANIFEST)
            platform = {"os": "linux", "architecture": architecture}
            entries.append({"mediaType": media_type, "digest": digest, "size": len(content), "platform": platform})
        index = self.store.add_bytes(canonical_json({"schemaVersion": 2, "mediaType": INDEX, "manifests": entries}))
        types = {index: INDEX} | types
        return Made(index=index, media_types=types, blobs=self.store.sizes([*types, *blobs]), digest=self.image.digest)


def select(builds: Builds, architectures: Sequence[str], any_will_do: bool) -> dict[str, str]:
    chosen = {name: digest for name in architectures if (digest := builds.get(name))}
    if (lacking := [name for name in architectures if name not in chosen]) and not (chosen and any_will_do):
        message = "it has no {architectures} build. Choose one that has."
        raise AictlError(message, "no_build_for_architecture", architectures=" or ".join(lacking))
    return chosen


def _take_loaded(store: Store, image: Image, need: Need, pinned: Builds) -> Made:
    made = store.loaded(need)
    held = _builds_in(json.loads(store.path(made["index"]).read_bytes()))
    moved = any(name in pinned and held[name] != pinned[name] for name in need.covers)
    if moved or (image.digest and made.get("digest") not in (None, image.digest)):
        message = (
            "the loaded bundle holds another {reference} than is pinned. "
            "Build a delta with `aictl bundle build --base`, and load it."
        )
        raise Refused(message, "image_not_as_pinned", reference=image.reference)
    return made


def add_image(
    store: Store,
    image: Image,
    architectures: Sequence[str],
    base: Path,
    any_will_do: bool = False,
    pinned: Builds | None = None,
) -> Made:
    """Stores the image as an index of just these architectures. The tag is asked only for what is not `pinned`."""
    need = Need("image", image.reference, tuple(architectures))
    builds = pinned or {}
    if store.loaded_bundles:
        return _take_loaded(store, image, need, builds)
    source = Source(store, image, base)
    try:
        if not builds.keys() >= set(architectures):
            builds = source.last_resolved() | builds
        chosen = select(builds, architectures, any_will_do)
        return store.part(["image", image.digest, chosen], lambda: source.copy(chosen), need)
    except AictlError as error:
        raise type(error)("{image}: {cause}", error.code, image=image.reference, cause=error) from error
