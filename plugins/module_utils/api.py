"""The API server without kubectl, whose start costs many times more than a small request."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import os
import re
import ssl
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.endpoints import API_PORT, context_for
from ansible_collections.aictl.cluster.plugins.module_utils.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kubectl import ADMIN_CONF
from ansible_collections.aictl.cluster.plugins.module_utils.work import HostError

TIMEOUT_S = 30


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

    def _ask(self, method: str, path: str, body: Any = None, kind: str = "json") -> dict[str, Any]:
        headers = {"Content-Type": f"application/{kind}", "User-Agent": "aictl"}
        try:
            connection = http.client.HTTPSConnection(self.address, self.port, timeout=TIMEOUT_S, context=self._context)
            with contextlib.closing(connection):
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                response = connection.getresponse()
                answer = dict(json.load(response))
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise HostError(f"the API server at {self.address} does not answer: {error}") from error
        if response.status >= http.HTTPStatus.MULTIPLE_CHOICES:
            raise HostError(f"the API server answers {response.status}: {answer.get('message')}")
        return answer

    def get(self, path: str) -> dict[str, Any]:
        return self._ask("GET", path)

    def items(self, path: str) -> list[dict[str, Any]]:
        return list(self.get(path)["items"] or [])

    def patch(self, path: str, merge_patch: dict[str, Any]) -> dict[str, Any]:
        return self._ask("PATCH", path, merge_patch, "merge-patch+json")
