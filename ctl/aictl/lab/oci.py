"""Writes OCI image layouts from plain files."""

import gzip
import hashlib
import io
import json
import os
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aictl.bundle.store import Store, canonical_json
from aictl.clients.oci import INDEX, MANIFEST


def _descriptor(store: Store, media_type: str, digest: str) -> dict[str, Any]:
    return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": store.path(digest).stat().st_size}


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


class Layer(NamedTuple):
    digest: str
    unpacked_digest: str


def write_tar(path: Path, contents: Mapping[str, Path | str]) -> None:
    """A path is copied with all below it; text becomes an executable."""
    with tarfile.open(path, "w") as layer:
        for name, content in contents.items():
            if isinstance(content, Path):
                layer.add(content, name, filter=_anonymous)
            else:
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(content.encode()), 0o755
                layer.addfile(member, io.BytesIO(content.encode()))


def add_layer(store: Store, contents: Mapping[str, Path | str]) -> Layer:
    """Compressed, like the layers of real images."""
    plain, packed = store.scratch / "layer", store.scratch / "layer.gz"
    write_tar(plain, contents)
    with plain.open("rb") as tar, gzip.GzipFile(packed, "wb", compresslevel=1, mtime=0) as target:
        shutil.copyfileobj(tar, target, 1 << 20)
        tar.seek(0)
        unpacked_digest = hashlib.file_digest(tar, "sha256").hexdigest()
    plain.unlink()
    return Layer(store.add_file(packed), unpacked_digest)


def write_layout(
    store: Store,
    folder: Path,
    layers: Sequence[Layer],
    entrypoint: Sequence[str] = (),
    architecture: str = "amd64",
    env: Sequence[str] = ("PATH=/usr/local/bin:/usr/sbin:/usr/bin",),
    user: str = "",
) -> None:
    """A layout that is there already gains this architecture."""
    platform = {"architecture": architecture, "os": "linux"}
    config = platform | {
        "config": {"Env": list(env), "Entrypoint": list(entrypoint)} | ({"User": user} if user else {}),
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{layer.unpacked_digest}" for layer in layers]},
    }
    config_digest = store.add_bytes(canonical_json(config))
    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": _descriptor(store, "application/vnd.oci.image.config.v1+json", config_digest),
        "layers": [_descriptor(store, "application/vnd.oci.image.layer.v1.tar+gzip", layer.digest) for layer in layers],
    }
    manifest_digest = store.add_bytes(canonical_json(manifest))
    blobs = folder / "blobs" / "sha256"
    blobs.mkdir(parents=True, exist_ok=True)
    for digest in (manifest_digest, config_digest, *(layer.digest for layer in layers)):
        os.link(store.path(digest), blobs / digest)
    index = folder / "index.json"
    listed = json.loads(index.read_bytes())["manifests"] if index.exists() else []
    listed.append(_descriptor(store, MANIFEST, manifest_digest) | {"platform": platform})
    index.write_bytes(canonical_json({"schemaVersion": 2, "mediaType": INDEX, "manifests": listed}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion":"1.0.0"}')
