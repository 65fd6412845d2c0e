"""The API server without kubectl, whose start costs many times more than a small request."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import os
import re
import ssl
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError, retry
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube import api_retry
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import API_PORT, context_for
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import ADMIN_CONF

TIMEOUT_S = 30


class NotFound(HostError):
    pass


class Conflict(HostError):
    pass


def with_query(path: str, query: str) -> str:
    return f"{path}{'&' if '?' in path else '?'}{query}"


class Api:
    def __init__(self, address: str, conf: Path = ADMIN_CONF, port: int = API_PORT) -> None:
        self.address, self.conf, self.port = address, conf, port

    @cached_property
    def _context(self) -> ssl.SSLContext:
        embedded = re.findall(r"client-(?:certificate|key)-data: *(\S+)", read_text(self.conf))
        if not embedded:
            raise HostError(f"{self.conf} holds no client certificate", "Run `aictl certs renew`.")
        context = context_for("ca.crt")
        # ssl reads keys only from files, and this one should reach no disk.
        with open(os.memfd_create("client"), "wb", buffering=0) as memory:
            memory.write(b"\n".join(map(base64.b64decode, embedded)))
            context.load_cert_chain(f"/proc/self/fd/{memory.fileno()}")
        return context

    def _connection(self, timeout: int) -> contextlib.AbstractContextManager[http.client.HTTPSConnection]:
        return contextlib.closing(
            http.client.HTTPSConnection(self.address, self.port, timeout=timeout, context=self._context)
        )

    @contextlib.contextmanager
    def _answer(
        self, method: str, path: str, body: Any = None, kind: str = "json", wait: int = 0
    ) -> Iterator[http.client.HTTPResponse]:
        headers = {"Content-Type": f"application/{kind}", "User-Agent": "aictl"}
        try:
            with self._connection(TIMEOUT_S + wait) as connection:
                content = None if body is None else json.dumps(body).encode()
                response = api_retry.request(connection, method, path, content, headers)
                if response.status >= http.HTTPStatus.MULTIPLE_CHOICES:
                    if response.status == http.HTTPStatus.NOT_FOUND:
                        response.read()  # So that the connection can be used again.
                        raise NotFound(f"the API server answers 404: there is no {path}")
                    kind_of_error = Conflict if response.status == http.HTTPStatus.CONFLICT else HostError
                    raise kind_of_error(
                        f"the API server answers {response.status}: {json.load(response).get('message')}"
                    )
                yield response
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise HostError(f"the API server at {self.address} does not answer: {error}") from error

    def _ask(self, method: str, path: str, body: Any = None, kind: str = "json") -> Item:
        with self._answer(method, path, body, kind) as response:
            return dict(json.load(response))

    def get(self, path: str) -> Item:
        return self._ask("GET", path)

    def find(self, path: str) -> Item | None:
        try:
            return self.get(path)
        except NotFound:
            return None

    def items(self, path: str) -> list[Item]:
        return list(self.get(path)["items"] or [])

    def nodes(self) -> dict[str, Item]:
        """By name. An API server that is restarting gets a minute."""
        return {node["metadata"]["name"]: node for node in retry(lambda: self.items("/api/v1/nodes"), 60)}

    def patch(self, path: str, merge_patch: Item) -> Item:
        return self._ask("PATCH", path, merge_patch, "merge-patch+json")

    def apply(self, path: str, item: Item, dry_run: bool = False) -> Item:
        options = f"fieldManager=aictl&force=true{'&dryRun=All' if dry_run else ''}"
        return self._ask("PATCH", f"{path}?{options}", item, "apply-patch+yaml")

    def post(self, path: str, body: Item) -> Item:
        return self._ask("POST", path, body)

    def delete(self, path: str, options: Item) -> Item:
        return self._ask("DELETE", path, options)

    def watch(self, path: str, version: str, seconds: int) -> Iterator[tuple[str, Item]]:
        """Each change since that version, for so long."""
        options = f"watch=1&allowWatchBookmarks=true&resourceVersion={version}&timeoutSeconds={seconds}"
        with self._answer("GET", with_query(path, options), wait=seconds) as response:
            for event in map(json.loads, response):
                if event["type"] == "ERROR":
                    raise HostError(f"the API server ends the watch: {event['object'].get('message')}")
                yield event["type"], event["object"]


class ApiSession(Api):
    """For one thread's requests in a row. They share a connection, whose handshake costs more than each of them."""

    _open: http.client.HTTPSConnection | None = None

    def _connection(self, timeout: int) -> contextlib.AbstractContextManager[http.client.HTTPSConnection]:
        self._open = self._open or http.client.HTTPSConnection(
            self.address, self.port, timeout=timeout, context=self._context
        )
        return contextlib.nullcontext(self._open)

    def close(self) -> None:
        if self._open:
            self._open.close()
