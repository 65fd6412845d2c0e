"""Serves a bundle, read-only: files by digest, and images by the pull half of the OCI distribution API.

It also answers two questions about the cluster that must not depend on the API: whether a host has been removed, and
whether this host's API server should get requests. It needs only Python, so it runs before any package is on the host.
Its one port takes both plain HTTP and TLS. Hosts ask what a tag names over TLS, and fetch the rest by digest.
Usage: bundle_server.py STORE ADDRESS PORT <KEY_PAIR
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import ssl
import sys
import tempfile
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

BLOB = re.compile(r"/(?:files/|v2/.+/blobs/sha256:)([0-9a-f]{64})")
MANIFEST = re.compile(r"/v2/(.+)/manifests/([^/]+)")
REMOVED = re.compile(r"/removed/([^/]+)/([^/]+)/(\d{1,18})")
API_WITHDRAWN = Path("/run/aictl/api-withdrawn")
WITHDRAWAL_LAPSES_S = 1800
TLS_HANDSHAKE = b"\x16"


def _api_is_withdrawn() -> bool:
    try:
        return time.time() - API_WITHDRAWN.stat().st_mtime < WITHDRAWAL_LAPSES_S
    except OSError:
        return False


class Handler(BaseHTTPRequestHandler):
    server: BundleServer
    protocol_version = "HTTP/1.1"
    timeout = 60
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path in ("/v2", "/v2/"):
            self._send_json(HTTPStatus.OK, {})
        elif blob := BLOB.fullmatch(url.path):
            self._send_blob(blob[1], "application/octet-stream")
        elif manifest := MANIFEST.fullmatch(url.path):
            # containerd tells a mirror which registry it stands in for.
            self._send_manifest("/".join([*parse_qs(url.query).get("ns", []), manifest[1]]), manifest[2])
        elif url.path == "/balance":
            # HAProxy's agent check wants one bare word.
            self.wfile.write(b"maint\n" if _api_is_withdrawn() else b"ready\n")
            self.close_connection = True
        elif asked := REMOVED.fullmatch(url.path):
            listed = self.server.read("removed.json")
            gone = listed.get("id") == asked[1] and listed["removed"].get(asked[2], 0) > int(asked[3])
            self._send_json(HTTPStatus.GONE if gone else HTTPStatus.OK, {})
        else:
            self._send_missing("UNSUPPORTED")

    def do_HEAD(self) -> None:
        self.do_GET()

    def _send_manifest(self, name: str, reference: str) -> None:
        bundle = self.server.manifest()
        digest = bundle["images"].get(f"{name}:{reference}") or reference.partition("sha256:")[2]
        if digest in bundle["media_types"]:
            self._send_blob(digest, bundle["media_types"][digest])
        else:
            self._send_missing("MANIFEST_UNKNOWN")

    def _send_blob(self, digest: str, media_type: str) -> None:
        path = self.server.store / "blobs" / "sha256" / digest
        if not path.is_file():
            self._send_missing("BLOB_UNKNOWN")
            return
        with path.open("rb") as blob:
            size = os.fstat(blob.fileno()).st_size
            resume = re.fullmatch(r"bytes=(\d{1,18})-", self.headers.get("Range", ""))
            start = int(resume[1]) if resume and int(resume[1]) < size else 0
            self.send_response(HTTPStatus.PARTIAL_CONTENT if start else HTTPStatus.OK)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
            self.send_header("Docker-Content-Digest", f"sha256:{digest}")
            self._end_headers(media_type, size - start)
            if self.command == "GET":
                self.connection.sendfile(blob, start)

    def _send_missing(self, code: str) -> None:
        self._send_json(HTTPStatus.NOT_FOUND, {"errors": [{"code": code, "message": "not in the bundle"}]})

    def _send_json(self, status: HTTPStatus, document: Any) -> None:
        body = json.dumps(document).encode()
        self.send_response(status)
        self._end_headers("application/json", len(body))
        if self.command == "GET":
            self.wfile.write(body)

    def _end_headers(self, media_type: str, length: int) -> None:
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(length))
        self.end_headers()


class BundleServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, store: Path, address: str, port: int, tls: ssl.SSLContext | None = None) -> None:
        self.store, self.tls = store, tls
        super().__init__((address, port), Handler)

    def server_bind(self) -> None:
        # HTTPServer's own looks the host's name up, which takes long where DNS is dead.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)

    def finish_request(self, request: Any, client_address: Any) -> None:
        request.settimeout(Handler.timeout)
        with contextlib.suppress(OSError):  # A client that hangs up, or does not trust the certificate.
            if self.tls and request.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
                with self.tls.wrap_socket(request, server_side=True) as secured:
                    super().finish_request(secured, client_address)
            else:
                super().finish_request(request, client_address)

    def read(self, name: str) -> Any:
        try:
            return json.loads((self.store / name).read_bytes())
        except FileNotFoundError:
            return {}

    def manifest(self) -> Any:
        earlier, current = self.read("earlier.json"), self.read("manifest.json")
        return {key: {**earlier.get(key, {}), **current.get(key, {})} for key in ("images", "media_types")}


def tls_context(key_pair: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile(buffering=0) as file:  # ssl reads only from a path.
        file.write(key_pair)
        context.load_cert_chain(file.name)
    return context


def main() -> None:
    server = BundleServer(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), tls_context(sys.stdin.buffer.read()))
    if systemd := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(b"READY=1", re.sub("^@", "\0", systemd))
    server.serve_forever()


if __name__ == "__main__":
    main()
