"""The platform's registry and this host's bundle, as far as saving a workspace needs them."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import http.client
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import context_for
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import BLOCK, FilesError

BUNDLE = Path("/var/lib/aictl/bundle")
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_ACCEPTED = [
    MANIFEST,
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
]
_TIMEOUT_S = 600
# Gives the content of `manifests` or `blobs`, by a tag or a digest.
Source = Callable[[str, str], Iterator[bytes]]


class Registry:
    """With a user's own token, so that the user's rights and disk limit hold."""

    def __init__(self, address: str, token: str) -> None:
        self._address, self._login = address, base64.b64encode(f"{token}:token".encode()).decode()

    @contextlib.contextmanager
    def _ask(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None = None,
        kind: str = "application/octet-stream",
    ) -> Iterator[http.client.HTTPResponse]:
        headers = {"Authorization": f"Basic {self._login}", "Accept": ", ".join(_ACCEPTED), "Content-Type": kind}
        connection = http.client.HTTPSConnection(self._address, timeout=_TIMEOUT_S, context=context_for("ca.crt"))
        try:
            with contextlib.closing(connection):
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                if response.status in (401, 403):
                    raise FilesError("the registry refuses it. Your images may be over your disk limit", "forbidden")
                if response.status >= 300:
                    code = "not_found" if response.status == 404 else "failed"
                    raise FilesError(f"the registry answers {response.status} for {urlsplit(path).path}", code)
                yield response
        except (OSError, http.client.HTTPException) as error:
            raise FilesError(f"the registry does not answer: {error}. Run this again") from error

    def content(self, repository: str, kind: str, reference: str) -> Iterator[bytes]:
        with self._ask("GET", f"/v2/{repository}/{kind}/{reference}") as response:
            yield from iter(partial(response.read, BLOCK), b"")

    def has(self, repository: str, kind: str, reference: str) -> bool:
        try:
            with self._ask("HEAD", f"/v2/{repository}/{kind}/{reference}"):
                return True
        except FilesError as error:
            if error.code != "not_found":
                raise
            return False

    def push_blob(self, repository: str, chunks: Iterable[bytes]) -> tuple[str, int]:
        """Returns its digest and its size."""
        digest, size = hashlib.sha256(), 0

        def counted() -> Iterator[bytes]:
            nonlocal size
            for chunk in filter(None, chunks):
                digest.update(chunk)
                size += len(chunk)
                yield chunk

        with self._ask("POST", f"/v2/{repository}/blobs/uploads/") as response:
            place = urlsplit(response.headers["Location"])
        with self._ask("PATCH", f"{place.path}?{place.query}", counted()) as response:
            place = urlsplit(response.headers["Location"])
        with self._ask("PUT", f"{place.path}?{place.query}&digest=sha256:{digest.hexdigest()}"):
            return f"sha256:{digest.hexdigest()}", size

    def push_manifest(self, repository: str, tag: str, content: bytes) -> str:
        with self._ask("PUT", f"/v2/{repository}/manifests/{tag}", content, MANIFEST):
            return f"sha256:{hashlib.sha256(content).hexdigest()}"


def bundle_content(_kind: str, digest: str) -> Iterator[bytes]:
    with (BUNDLE / "blobs/sha256" / digest.removeprefix("sha256:")).open("rb") as blob:
        yield from iter(partial(blob.read, BLOCK), b"")


def digest_in_bundle(image: str) -> str | None:
    for file in filter(Path.exists, (BUNDLE / "manifest.json", BUNDLE / "earlier.json")):
        images = json.loads(file.read_bytes()).get("images", {})
        for name in (image, f"docker.io/{image}", f"docker.io/library/{image}"):
            if name in images:
                return str(images[name])
    return None
