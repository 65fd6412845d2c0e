"""A small client of the Kubernetes API. A class roster is a thousand requests, so it keeps its connections."""

import base64
import copy
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

from aictl.errors import AictlError, Refused

if TYPE_CHECKING:
    from httpx import Response

Item = dict[str, Any]
_TIMEOUT_S = 60
# As many as kubectl makes.
_RETRIES = 10
_PAUSE_S = 1
_POLICY = re.compile(
    r".*ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request: "
    r'|.*admission webhook "tenancy.aictl.cluster" denied the request: '
)


class Conflict(AictlError):
    """The object exists already, or has changed since it was read."""

    code = "conflict"


class Missing(AictlError):
    code = "not_found"


def path_of(item: Mapping[str, Any], named: bool = True) -> str:
    version = item["apiVersion"]
    own = item["metadata"]
    plural = re.sub("y$", "ie", re.sub("s$", "se", item["kind"].lower())) + "s"
    scope = f"/namespaces/{own['namespace']}" if own.get("namespace") else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural}" + (f"/{own['name']}" if named else "")


def manifest(kind: str, name: str, namespace: str = "", labels: Mapping[str, str] | None = None, **body: Any) -> Item:
    """`kind` is like `Pod` or `batch/v1/Job`."""
    version, _, kind = kind.rpartition("/")
    metadata = {"name": name, "namespace": namespace, "labels": dict(labels or {})}
    return {"apiVersion": version or "v1", "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **body}


def encoded(files: Mapping[str, str | bytes]) -> dict[str, str]:
    return {
        name: base64.b64encode(text.encode() if isinstance(text, str) else text).decode()
        for name, text in files.items()
    }


def without_policy_name(message: str) -> str:
    """What is left of a refusal by one of aictl's policies is a sentence for the user."""
    return _POLICY.sub("", message)


def split_lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """Not httpx's `iter_lines`, which would also split a progress bar at each carriage return."""
    unfinished: list[bytes] = []
    for chunk in chunks:
        *finished, rest = chunk.split(b"\n")
        for line in finished:
            yield b"".join([*unfinished, line]).decode(errors="replace")
            unfinished = []
        unfinished.append(rest)
    if any(unfinished):
        yield b"".join(unfinished).decode(errors="replace")


def _error_of(response: "Response") -> AictlError:
    if response.status_code == HTTPStatus.UNAUTHORIZED:
        return Refused("these credentials have expired or been revoked. Ask for new ones.", "credentials_expired")
    text = response.read().decode(errors="replace")
    message = without_policy_name(json.loads(text).get("message", text) if text.startswith("{") else text)
    kind = {403: Refused, 404: Missing, 409: Conflict}.get(response.status_code, AictlError)
    return kind("{reason}.", reason=message.strip())


class Api:
    def __init__(self, cluster: Mapping[str, str], user: Mapping[str, str]) -> None:
        """Both as a kubeconfig has them, with their data embedded."""
        from aictl.clients import https

        self.cluster = cluster
        self.token = user.get("token")
        self.ca = base64.b64decode(cluster["certificate-authority-data"]).decode()
        url = urlsplit(cluster["server"])
        address = (url.hostname or "", url.port or 443)
        self.name = cluster.get("tls-server-name") or address[0]
        pair = [base64.b64decode(user[key]) for key in ("client-certificate-data", "client-key-data") if key in user]
        context = https.tls_context(self.ca, b"\n".join(pair))
        self._server = https.Server(address, https.verifying(context, self.name, _TIMEOUT_S), _TIMEOUT_S)
        # It may raise, and so keep a request that changes something from being sent.
        self.before_write: Callable[[], None] = lambda: None

    def guarded(self, before_write: Callable[[], None]) -> "Api":
        """The same client, with a check that comes before each change."""
        other = copy.copy(self)
        other.before_write = before_write
        return other

    def _headers(self, kind: str) -> dict[str, str]:
        login = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return {"Content-Type": f"application/{kind}"} | login

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = "the cluster at {name} does not answer: {cause}. Check the network, and try again."
            raise AictlError(message, "cluster_unreachable", name=self.name, cause=error) from error

    @contextmanager
    def _request(
        self, method: str, path: str, query: Mapping[str, str], body: Any = None, kind: str = "json"
    ) -> Iterator["Response"]:
        target = f"{path}?{urlencode({key: value for key, value in query.items() if value})}".removesuffix("?")
        headers = self._headers(kind)
        content = None if body is None else json.dumps(body).encode()
        # A busy API server answers 429, and does nothing of the request. To an eviction, that is the budget's answer.
        retries = 0 if path.endswith("/eviction") else _RETRIES
        with self._reaching():
            for attempt in range(retries + 1):
                with self._server.request(method, target, headers, content, bool(query.get("follow"))) as response:
                    if response.is_success:
                        yield response
                        return
                    if response.status_code != HTTPStatus.TOO_MANY_REQUESTS or attempt == retries:
                        raise _error_of(response)
                time.sleep(_PAUSE_S)

    def ask(self, method: str, path: str, body: Any = None, kind: str = "json", **query: str) -> Item:
        if method != "GET" and not query.get("dryRun"):
            self.before_write()
        with self._request(method, path, query, body, kind) as response:
            return dict(json.loads(response.read()))

    def lines(self, path: str, **query: str) -> Iterator[str]:
        with self._request("GET", path, query) as response:
            yield from split_lines(response.iter_bytes())

    def exchange(self, path: str, content: Iterable[bytes] | None, **query: str) -> Iterator[bytes]:
        """Posts a stream of any length, and gives the answer as it comes."""
        target, headers = f"{path}?{urlencode(query)}", self._headers("octet-stream")
        with self._reaching(), self._server.request("POST", target, headers, content, endless=True) as response:
            if not response.is_success:
                raise _error_of(response)
            yield from response.iter_bytes()

    def find(self, path: str) -> Item | None:
        try:
            return self.ask("GET", path)
        except Missing:
            return None

    def items(self, path: str, selector: str = "") -> list[Item]:
        """Of a kind that the cluster does not know, there are none."""
        try:
            found = self.ask("GET", path, labelSelector=selector)
        except Missing:
            return []
        head = {"apiVersion": found["apiVersion"], "kind": found["kind"].removesuffix("List")}
        return [head | item for item in found["items"] or []]

    def create(self, item: Item, dry_run: bool = False) -> Item:
        return self.ask("POST", path_of(item, named=False), item, dryRun="All" if dry_run else "", fieldManager="aictl")

    def apply(self, item: Item, dry_run: bool = False, manager: str = "aictl") -> Item:
        query = {"fieldManager": manager, "force": "true", "dryRun": "All" if dry_run else ""}
        return self.ask("PATCH", path_of(item), item, "apply-patch+yaml", **query)

    def delete(self, item: Item, dry_run: bool = False) -> None:
        try:
            self.ask("DELETE", path_of(item), {"propagationPolicy": "Background", "dryRun": ["All"] if dry_run else []})
        except Missing:
            return
