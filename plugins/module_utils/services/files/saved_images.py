"""Saves a workspace as an image: the one that it runs, and a layer with what `pip install` has put in its home.

A workspace has no root, so that is all which can be installed in it.
"""

from __future__ import annotations

import hashlib
import json
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Conflict
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import image_registry, places
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.callers import Caller
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.image_registry import (
    MANIFEST,
    Registry,
    Source,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError, Record
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import owner_of

FORMAT = 1
# On a tenant's namespace: the images that the hub offers to it.
OFFERED = "aictl.cluster/workspace-images"
_MOST_OFFERED = 20
_ROOT = "opt/aictl/saved"
# Of ~/.local. The rest of it holds Jupyter's and VS Code's secrets.
_SAVED = ("lib", "bin", "share/jupyter/labextensions")
_LAYER = "application/vnd.oci.image.layer.v1.tar"
_TOKEN_S = 6 * 3600
_USERCUSTOMIZE = f'''"""Puts the saved packages before the image's own, and behind those that the user installs."""
import glob, site, sys

_at = min((sys.path.index(path) for path in site.getsitepackages() if path in sys.path), default=len(sys.path))
for _folder in sorted(glob.glob("/{_ROOT}/*/lib/python%d.%d/site-packages" % sys.version_info[:2])):
    sys.path.insert(_at, _folder)
    site.addsitedir(_folder)
'''.encode()


def _header(path: str, size: int | None = None, executable: bool = True, modified: float = 0) -> bytes:
    """With no size, of a folder."""
    info = tarfile.TarInfo(path.rstrip("/"))
    info.type, info.size = (tarfile.DIRTYPE, 0) if size is None else (tarfile.REGTYPE, size)
    info.mode, info.mtime = 0o755 if executable else 0o644, int(modified)
    return info.tobuf(tarfile.PAX_FORMAT, "utf-8")


def _members(prefix: str, records: Iterable[Record], left_out: list[Record]) -> Iterator[bytes]:
    size = missing = 0
    for record in records:
        if "bytes" in record:
            missing -= len(record["bytes"])
            yield record["bytes"]
            continue
        if missing:
            raise FilesError("a file changed while it was saved. Wait until pip has ended, and run this again")
        yield bytes(-size % tarfile.BLOCKSIZE)
        size = missing = record["size"] if "file" in record else 0
        if "file" in record:
            yield _header(f"{prefix}/{record['file']}", size, record["executable"], record["modified"])
        elif "folder" in record:
            yield _header(f"{prefix}/{record['folder']}")
        elif "left_out" in record:
            left_out.append({"path": record["left_out"], "why": record["why"]})


def layer(local: places.Place, folder: str, left_out: list[Record]) -> Iterator[bytes]:
    """A tar file."""
    yield _header(f"{_ROOT}/usercustomize.py", len(_USERCUSTOMIZE), executable=False)
    yield _USERCUSTOMIZE + bytes(-len(_USERCUSTOMIZE) % tarfile.BLOCKSIZE)
    for part in _SAVED:
        if places.exists(local.below(part)):
            yield from _members(f"{folder}/{part}", places.ask(local.below(part), "read"), left_out)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _gzipped(chunks: Iterable[bytes], see: Callable[[bytes], None]) -> Iterator[bytes]:
    packer = zlib.compressobj(1, wbits=31)
    for chunk in chunks:
        see(chunk)
        yield packer.compress(chunk)
    yield packer.flush()


def _document(source: Source, kind: str, reference: str) -> Item:
    return dict(json.loads(b"".join(source(kind, reference))))


def _base(image: str, architecture: str, address: str, registry: Registry) -> tuple[Source, Item]:
    """Where the image's blobs are, and its manifest."""
    source: Source
    if found := re.fullmatch(rf"{re.escape(address)}/([^:@]+)(?::([^@]+))?(?:@(.+))?", image):
        source, reference = partial(registry.content, found[1]), found[3] or found[2] or "latest"
    elif digest := image_registry.digest_in_bundle(image):
        source, reference = image_registry.bundle_content, digest
    else:
        raise FilesError(f"the workspace's image {image} is neither in the bundle nor in the registry", "not_found")
    document = _document(source, "manifests", reference)
    for own in document.get("manifests", []):
        if own.get("platform", {}).get("architecture") == architecture:
            return source, _document(source, "manifests", own["digest"])
    if "layers" not in document:
        raise FilesError(f"{image} has no build for {architecture}", "not_found")
    return source, document


def extended(config: Item, folder: str, diff_id: str, by: str) -> Item:
    own = config.get("config") or {}
    variables = dict(text.partition("=")[::2] for text in own.get("Env") or [])
    variables.setdefault("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
    first = {"PATH": f"/{folder}/bin", "PYTHONPATH": f"/{_ROOT}", "JUPYTER_PATH": f"/{folder}/share/jupyter"}
    for name, path in first.items():
        variables[name] = ":".join(dict.fromkeys(filter(None, [path, *variables.get(name, "").split(":")])))
    changes: Item = {
        "config": own | {"Env": [f"{name}={value}" for name, value in variables.items()]},
        "rootfs": config["rootfs"] | {"diff_ids": [*config["rootfs"]["diff_ids"], diff_id]},
    }
    if "history" in config:
        changes["history"] = [*config["history"], {"created_by": f"aictl workspace save, by {by}"}]
    return config | changes


def _offered(namespace: Item) -> list[Item]:
    return list(json.loads(namespace["metadata"]["annotations"].get(OFFERED, "{}")).get("images", []))


def _offer(caller: Caller, name: str, entries: list[Item]) -> None:
    """In place of what had that name."""
    path = f"/api/v1/namespaces/{caller.tenant.name}"
    while True:
        live = caller.api.get(path)
        images = [*entries, *(own for own in _offered(live) if own["name"] != name)][:_MOST_OFFERED]
        notes = {OFFERED: json.dumps({"format": FORMAT, "images": images}) if images else None}
        with suppress(Conflict):
            version = live["metadata"]["resourceVersion"]
            caller.api.patch(path, {"metadata": {"resourceVersion": version, "annotations": notes}})
            return


def _workspace(caller: Caller) -> tuple[str, str]:
    """Its image and its architecture."""
    pod = caller.api.find(f"/api/v1/namespaces/{caller.tenant.name}/pods/workspace-{caller.name}")
    if not pod or owner_of(pod) != caller.name or pod["status"].get("phase") != "Running":
        raise FilesError(f"you have no running workspace in {caller.tenant.name}. Start it first", "not_found")
    node = caller.api.get(f"/api/v1/nodes/{pod['spec']['nodeName']}")
    return pod["spec"]["containers"][0]["image"], node["status"]["nodeInfo"]["architecture"]


def save(caller: Caller, name: str, tag: str, dry_run: bool) -> Iterator[Record]:
    caller.tenant.require_open()
    if not re.fullmatch(r"[a-z0-9._-]{1,100}:\w[\w.-]{0,127}", f"{name}:{tag}", re.ASCII) or ".." in name:
        raise FilesError("that cannot name an image. Write NAME:TAG, with a lower-case NAME", "invalid_value")
    image, architecture = _workspace(caller)
    local = caller.tenant.home(caller.user).below(".local")
    if not places.exists(local.below("lib")):
        raise FilesError("there is nothing to save. Install packages in the workspace with pip first", "not_found")
    address = caller.tenant.namespace["metadata"]["annotations"]["aictl.cluster/registry"]
    asked = {"spec": {"expirationSeconds": _TOKEN_S}}
    granted = caller.api.post(f"/api/v1/namespaces/aictl-users/serviceaccounts/{caller.name}/token", asked)
    registry, repository = Registry(address, granted["status"]["token"]), f"{caller.tenant.name}/{caller.name}/{name}"
    source, manifest = _base(image, architecture, address, registry)
    if dry_run:
        yield {"result": {"digest": "", "left_out": [], "exists": registry.has(repository, "manifests", tag)}}
        return
    layers = []
    for number, own in enumerate(manifest["layers"], 1):
        if not registry.has(repository, "blobs", own["digest"]):
            yield {"progress": f"copying part {number} of {len(manifest['layers'])}"}
            registry.push_blob(repository, source("blobs", own["digest"]))
        kind = f"{_LAYER}+gzip" if own["mediaType"].endswith("gzip") else own["mediaType"]
        layers.append({"mediaType": kind, "digest": own["digest"], "size": own["size"]})
    yield {"progress": "saving the packages"}
    folder, plain, left_out = f"{_ROOT}/{len(layers):03}", hashlib.sha256(), list[Record]()
    digest, size = registry.push_blob(repository, _gzipped(layer(local, folder, left_out), plain.update))
    layers.append({"mediaType": f"{_LAYER}+gzip", "digest": digest, "size": size})
    config = _document(source, "blobs", manifest["config"]["digest"])
    config = extended(config, folder, f"sha256:{plain.hexdigest()}", caller.name)
    digest, size = registry.push_blob(repository, [json.dumps(config).encode()])
    described = {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": digest, "size": size}
    document = {"schemaVersion": 2, "mediaType": MANIFEST, "config": described, "layers": layers}
    digest = registry.push_manifest(repository, tag, json.dumps(document).encode())
    # What a student has saved would run under each classmate's UID.
    if caller.role == "admin":
        base = next((own["base"] for own in _offered(caller.tenant.namespace) if own["image"] == image), image)
        # By its digest, as a node keeps what it has once pulled under a tag.
        entry = {"name": f"{caller.name}/{name}:{tag}", "image": f"{address}/{repository}@{digest}"}
        _offer(caller, entry["name"], [entry | {"architectures": [architecture], "base": base}])
    yield {"result": {"digest": digest, "left_out": left_out}}


def withdraw(caller: Caller, name: str, tag: str) -> Iterator[Record]:
    """One of the caller's own, which has been removed from the registry."""
    if f"{caller.name}/{name}:{tag}" in [own["name"] for own in _offered(caller.tenant.namespace)]:
        _offer(caller, f"{caller.name}/{name}:{tag}", [])
    yield {"result": {}}
