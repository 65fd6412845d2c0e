"""The registry. `library/NAME` is the admin's, for everyone; `TENANT/USER/NAME` is a user's, for the tenant."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from http import HTTPStatus
from typing import TYPE_CHECKING, TypedDict
from urllib.parse import urlsplit

from aictl.clients.kubernetes import Item, Missing
from aictl.clients.oci import ACCEPTED
from aictl.errors import AictlError, BadInput, Refused
from aictl.teaching.names import LIBRARY
from aictl.teaching.records import PlatformInfo
from aictl.teaching.user.image_files import ImageFile, digest_of
from aictl.teaching.user.session import UserSession
from aictl.wording import shown

if TYPE_CHECKING:
    from httpx import Response

    from aictl.clients.https import Server

_PART = r"[a-z0-9]+(?:[._-][a-z0-9]+)*"
_TIMEOUT_S = 600


class StoredImage(TypedDict):
    image: str
    digest: str
    architectures: list[str]


@dataclass
class Registry:
    name: str
    address: tuple[str, int]
    ca: str
    token: str
    # Where a bare name goes.
    home: str

    def reference(self, text: str) -> tuple[str, str]:
        shape = rf"((?:{LIBRARY}/|{_PART}/{_PART}/)?{_PART})(?::([A-Za-z0-9_][A-Za-z0-9._-]{{0,127}}))?"
        if not (found := re.fullmatch(shape, text.removeprefix(f"{self.name}/"))):
            message = (
                "{text} cannot name an image. "
                "Write NAME:TAG, {library}/NAME:TAG or TENANT/USER/NAME:TAG, with a lower-case NAME."
            )
            raise BadInput(message, "image_name_invalid", text=shown(text), library=LIBRARY)
        return found[1] if "/" in found[1] else f"{self.home}/{found[1]}", found[2] or "latest"

    @cached_property
    def _server(self) -> "Server":
        from aictl.clients import https

        connect = https.verifying(https.tls_context(self.ca), self.name.partition(":")[0], _TIMEOUT_S)
        return https.Server(self.address, connect, _TIMEOUT_S)

    def _ask(self, method: str, path: str, body: bytes | Iterable[bytes] | None = None, **headers: str) -> "Response":
        login = base64.b64encode(f"{self.token}:token".encode()).decode()
        headers = {key.replace("_", "-"): value for key, value in headers.items()}
        headers |= {"Authorization": f"Basic {login}", "Accept": ACCEPTED, "Host": self.name}
        try:
            with self._server.request(method, path, headers, body) as response:
                content = response.read()
        except OSError as error:
            message = "the registry at {name} does not answer: {cause}. Run this again."
            raise AictlError(message, "registry_unreachable", name=self.name, cause=error) from error
        if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            message = "these credentials do not allow that. Your own images go under {home}/, within your disk limit."
            raise Refused(message, "registry_access_denied", home=self.home)
        if not response.is_success:
            kind = Missing if response.status_code == HTTPStatus.NOT_FOUND else AictlError
            reason = content[:300].decode(errors="replace").strip()
            raise kind("the registry answers {status}: {reason}", status=response.status_code, reason=reason)
        return response

    def _manifest(self, repository: str, tag: str) -> tuple[bytes, str]:
        try:
            response = self._ask("GET", f"/v2/{repository}/manifests/{tag}")
        except Missing:
            message = "there is no image {repository}:{tag}. See `aictl image list`."
            raise BadInput(message, "image_not_found", repository=repository, tag=tag) from None
        return response.content, response.headers["Content-Type"]

    def digest(self, repository: str, tag: str) -> str | None:
        try:
            return digest_of(self._manifest(repository, tag)[0])
        except BadInput:
            return None

    def push(self, image: ImageFile, repository: str, tag: str, say: Callable[[str], None]) -> None:
        """Layers that are there already are not sent, so a second run resumes the first."""
        for number, (digest, (name, size)) in enumerate(image.blobs.items(), 1):
            try:
                self._ask("HEAD", f"/v2/{repository}/blobs/{digest}")
            except Missing:
                say(f"sending part {number} of {len(image.blobs)}")
                place = urlsplit(self._ask("POST", f"/v2/{repository}/blobs/uploads/").headers["Location"])
                with image.open(name) as stream:
                    path = f"{place.path}?{place.query}&digest={digest}"
                    chunks = iter(partial(stream.read, 1 << 16), b"")
                    self._ask("PUT", path, chunks, Content_Length=str(size), Content_Type="application/octet-stream")
        for number, (content, media_type) in enumerate(image.manifests, 1):
            name = tag if number == len(image.manifests) else digest_of(content)
            self._ask("PUT", f"/v2/{repository}/manifests/{name}", content, Content_Type=media_type)

    def tag(self, repository: str, old: str, new: str, dry_run: bool) -> None:
        content, media_type = self._manifest(repository, old)
        if not dry_run:
            self._ask("PUT", f"/v2/{repository}/manifests/{new}", content, Content_Type=media_type)

    def remove(self, repository: str, tag: str, dry_run: bool) -> None:
        """Other tags of the same image stay."""
        content, media_type = self._manifest(repository, tag)
        if not dry_run:
            # Not every release can delete a tag alone, so it is first given a manifest of its own.
            alone = json.dumps(json.loads(content) | {"annotations": {"aictl.cluster/removed": tag}}).encode()
            self._ask("PUT", f"/v2/{repository}/manifests/{tag}", alone, Content_Type=media_type)
            self._ask("DELETE", f"/v2/{repository}/manifests/{digest_of(alone)}")

    def _folders(self, path: str) -> list[str]:
        try:
            return [f"{path}/{entry['name']}" for entry in self._ask("GET", f"/folders/{path}/").json()]
        except Missing:
            return []

    def _architectures(self, repository: str, document: Item) -> list[str]:
        if "manifests" in document:
            return sorted({entry.get("platform", {}).get("architecture", "unknown") for entry in document["manifests"]})
        return [self._ask("GET", f"/v2/{repository}/blobs/{document['config']['digest']}").json()["architecture"]]

    def images(self, tenants: list[str]) -> Iterator[StoredImage]:
        owners = [LIBRARY, *(user for tenant in tenants for user in self._folders(tenant))]
        for repository in (repository for owner in owners for repository in self._folders(owner)):
            try:
                tags = self._ask("GET", f"/v2/{repository}/tags/list").json()["tags"] or []
            except Missing:  # An import was cut short.
                continue
            for tag in sorted(tags):
                content = self._manifest(repository, tag)[0]
                architectures = self._architectures(repository, json.loads(content))
                yield {"image": f"{repository}:{tag}", "digest": digest_of(content), "architectures": architectures}


def required(registry: Registry | None) -> Registry:
    if not registry:
        raise Refused(
            "the cluster has no registry. The admin adds it to platform.addons, and runs `aictl apply`.", "no_registry"
        )
    return registry


def address_of(platform_info: PlatformInfo) -> str:
    """What users dial. A cluster that an earlier aictl set up tells only the name."""
    return str(platform_info.get("registry_address") or platform_info["registry"])


def of_user(session: UserSession) -> Registry | None:
    if not (name := session.platform_info["registry"]):
        return None
    host, port = address_of(session.platform_info).split(":")
    home = f"{session.namespace}/{session.person.name}"
    return Registry(name, (host, int(port)), session.api.ca, session.api.token or "", home)
