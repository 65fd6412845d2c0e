"""The unit aictl-tenancy: this host's API server asks it about users' requests. Only root can reach its port."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import itertools
import json
import re
import socketserver
import ssl
import sys
import tempfile
import threading
import time
from functools import lru_cache
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlencode

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube import served_certificates
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api, ApiSession
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import PKI
from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import members, routes, stream
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import (
    admission,
    authorization,
    homes,
    kueue,
    objects,
    summaries,
    waits,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.controller import Controller
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import user_of

_ROOT = f"/apis/{summaries.GROUP}/{summaries.VERSION}"
_LIST = re.compile(rf"{re.escape(_ROOT)}/namespaces/([a-z0-9-]+)/([a-z]+)")
_FILES = re.compile(rf"{re.escape(_ROOT)}/namespaces/([a-z0-9-]+)/files/([a-z-]+)/proxy\?(.*)")
# The API server logs an error for as long as it finds none.
_NO_SCHEMAS: dict[str, Item] = {
    "/openapi/v2": {"swagger": "2.0", "info": {"title": "aictl-tenancy", "version": "1"}, "paths": {}},
    "/openapi/v3": {"paths": {}},
}
_FRONT_PROXY = (("commonName", "front-proxy-client"),)
_DIGEST = "aictl.cluster/digest"
_REGISTER_S, _DAY_S = 5, 86400


def _authorize(api: Api, review: Item) -> Item:
    reason = authorization.denial(api, review["spec"])
    return {**review, "status": {"allowed": False, "denied": bool(reason), "reason": reason or ""}}


def _admit(api: Api, budgets: admission.WriteBudgets, review: Item) -> Item:
    response: dict[str, Any] = {"uid": review["request"]["uid"], "allowed": True}
    if reason := admission.refusal(api, budgets, review["request"]):
        response |= {"allowed": False, "status": {"code": 403, "reason": "Forbidden", "message": reason}}
    return {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}


def _patched(review: Item, steps: list[Item]) -> Item:
    patch = base64.b64encode(json.dumps(steps).encode()).decode()
    response = {"uid": review["request"]["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch}
    return {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}


def _failure(code: int, message: str) -> tuple[int, Item]:
    return code, {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message}


def _waits(api: Api, namespace: str, selector: str) -> tuple[int, Item]:
    try:
        owner, limits = waits.selected(selector)
    except (ValueError, ArithmeticError):
        return _failure(400, "the field selector gives a new pod's limits. Write it like owner=ann,cpu=2")
    return 200, summaries.as_list(summaries.WAITS, waits.listing(api, namespace, owner, limits))


class _Handler(BaseHTTPRequestHandler):
    server: Service
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # Longer than an API server keeps an idle connection, so that it never finds one closed.
    timeout = 300

    @property
    def _is_from_api_server(self) -> bool:
        """That has authenticated and authorized the user whom it names."""
        return _FRONT_PROXY in (self.connection.getpeercert() or {}).get("subject", ())

    @property
    def _user(self) -> str | None:
        return user_of(self.headers.get("X-Remote-User", ""))

    def _decide(self, api: Api) -> tuple[int, Item]:
        path, _unused, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/authorize":
            return 200, _authorize(api, json.loads(body))
        if path == "/admit":
            return 200, _admit(api, self.server.budgets, json.loads(body))
        if path == "/mutate":
            review = json.loads(body)
            return 200, _patched(review, kueue.patch_for(api, review["request"]))
        if path == "/homes":
            review = json.loads(body)
            return 200, _patched(review, homes.patch_for(review["request"]["object"]))
        if path == _ROOT:
            return 200, summaries.discovery()
        if path in _NO_SCHEMAS:
            return 200, _NO_SCHEMAS[path]
        if not self._is_from_api_server:
            return _failure(403, "only the API server may ask")
        if path == f"{_ROOT}/{summaries.MEMBERSHIPS}":
            return 200, summaries.as_list(summaries.MEMBERSHIPS, members.memberships(api, self._user))
        found = _LIST.fullmatch(path)
        if not found or found[2] not in (*summaries.LISTS, summaries.WAITS) or self.command != "GET":
            return _failure(404, "there is no such list")
        options = dict(parse_qsl(query))
        if found[2] == summaries.WAITS:
            return _waits(api, found[1], options.get("fieldSelector", ""))
        selector = urlencode({"labelSelector": options.get("labelSelector", "")})
        return 200, summaries.listing(api, found[1], found[2], selector, self._user)

    def do_GET(self) -> None:
        try:
            with contextlib.closing(ApiSession(self.server.api_address)) as api:
                status, answer = self._decide(api)
        except HostError as error:
            status, answer = _failure(503, str(error))
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _serve_files(self, tenant: str, action: str, query: str) -> None:
        body = routes.body_of(self.rfile, self.headers["Content-Length"], "Transfer-Encoding" in self.headers)
        arguments = dict(parse_qsl(query)).get("arguments", "{}")
        records = routes.answer(Api(self.server.api_address), self._user, tenant, action, arguments, body)
        first = next(records)
        # The API server passes no answer on while the request is still being sent.
        for _unused in body:
            pass
        self.send_response(200)
        self.send_header("Content-Type", "application/octet-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in itertools.chain(stream.encoded(itertools.chain([first], records)), [b""]):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def do_POST(self) -> None:
        if (found := _FILES.fullmatch(self.path)) and self._is_from_api_server:
            self._serve_files(*found.groups())
        else:
            self.do_GET()

    def log_message(self, *_: Any) -> None:
        pass


@lru_cache(maxsize=1)
def _tls(_ca: str, _day: int) -> ssl.SSLContext:
    """A new certificate each day, and when a restore has brought another CA."""
    pair = served_certificates.issue(objects.ADDRESS, "aictl-tenancy", more=[objects.SERVICE_NAME], days=30)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_OPTIONAL
    context.load_verify_locations(PKI / "front-proxy-ca.crt")
    with tempfile.NamedTemporaryFile("w", dir="/run") as file:
        print(pair["tls.key"], pair["tls.crt"], sep="", file=file, flush=True)
        context.load_cert_chain(file.name)
    return context


class Service(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 512

    def __init__(self, api_address: str) -> None:
        super().__init__((objects.ADDRESS, objects.PORT), _Handler)
        self.api_address, self.budgets = api_address, admission.WriteBudgets()
        self._issuing = threading.Lock()

    def finish_request(self, request: Any, client_address: Any) -> None:
        # The host has no CA before it has joined, and a caller may give up.
        with contextlib.suppress(OSError):
            with self._issuing:
                context = _tls(read_text(PKI / "ca.crt"), int(time.time() // _DAY_S))
            request.settimeout(_Handler.timeout)
            with context.wrap_socket(request, server_side=True) as connection:
                super().finish_request(connection, client_address)


def register(api: Api, ca: str) -> None:
    for path, item in objects.registrations(base64.b64encode(ca.encode()).decode()).items():
        digest = hashlib.sha256(json.dumps(item, sort_keys=True).encode()).hexdigest()[:16]
        live = api.find(path)
        if not live or live["metadata"].get("annotations", {}).get(_DIGEST) != digest:
            api.apply(path, item | {"metadata": {"name": path.rpartition("/")[2], "annotations": {_DIGEST: digest}}})


def _keep_registered(api_address: str) -> None:
    """By the service itself, so that no API server is sent to one that is not installed, and after any restore."""
    while True:
        with logging_errors("not registered yet"):
            register(Api(api_address), read_text(PKI / "ca.crt"))
        time.sleep(_REGISTER_S)


if __name__ == "__main__":
    service = Service(sys.argv[1])
    threading.Thread(target=service.serve_forever, daemon=True).start()
    threading.Thread(target=_keep_registered, args=[sys.argv[1]], daemon=True).start()
    # A fault here ends the service, so that systemd starts it anew.
    Controller(sys.argv[1]).run()
