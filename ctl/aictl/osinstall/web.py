"""Serves each installer its own files, and hears its reports."""

import posixpath
import re
import socket
import ssl
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import unquote, urlsplit

from aictl.osinstall.content import Content

# It holds nothing but iPXE and addresses, and a BMC may come through a router that changes its own.
BOOT_IMAGE = "boot.iso"
_MAX_REPORT = 1 << 16


@dataclass
class Client:
    address: str
    files: Content
    # Is told the name of each file that is fetched, or of a report with its text.
    hear: Callable[[str, str | None], None]


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"
    protocol_version = "HTTP/1.1"
    timeout = 300

    def _route(self) -> tuple[Client | None, str]:
        host, _, name = posixpath.normpath(unquote(urlsplit(self.path).path)).lstrip("/").partition("/")
        client = self.server.clients.get(host)
        return client if client and (name == BOOT_IMAGE or client.address == self.client_address[0]) else None, name

    def _begin(self, status: HTTPStatus, size: int = 0, **headers: str) -> None:
        self.send_response(status)
        for name, value in ({"Content_Length": str(size), "Accept_Ranges": "bytes"} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def do_GET(self) -> None:
        client, name = self._route()
        if not client or (piece := client.files.get(name)) is None:
            self._begin(HTTPStatus.NOT_FOUND)
            return
        client.hear(name, None)
        start, end = 0, (size := len(piece) if isinstance(piece, bytes) else piece.size)
        if asked := re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", self.headers.get("Range", "")):
            if (start := int(asked[1])) >= (end := min(int(asked[2] or size) + 1, size)):
                self._begin(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, Content_Range=f"bytes */{size}")
                return
            self._begin(HTTPStatus.PARTIAL_CONTENT, end - start, Content_Range=f"bytes {start}-{end - 1}/{size}")
        else:
            self._begin(HTTPStatus.OK, size)
        if self.command == "HEAD" or not size:
            return
        if isinstance(piece, bytes):
            self.wfile.write(piece[start:end])
        else:
            with piece.file.open("rb") as stream:
                self.connection.sendfile(stream, piece.offset + start, end - start)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        (client, name), size = self._route(), self.headers.get("Content-Length", "")
        self.close_connection = True
        if client and name != BOOT_IMAGE and size.isdecimal():
            client.hear(name, self.rfile.read(min(int(size), _MAX_REPORT)).decode(errors="replace"))
            self._begin(HTTPStatus.OK)
        else:
            self._begin(HTTPStatus.NOT_FOUND)

    def handle(self) -> None:
        with suppress(OSError):  # A host that restarts does not take its leave.
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingTCPServer):
    daemon_threads = True
    clients: Mapping[str, Client]


def with_tls(listener: socket.socket, work: Path) -> socket.socket:
    """For BMCs that take no plain HTTP. They have no CA to check it against."""
    pem, context = work / "certificate.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=aictl"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context.load_cert_chain(pem)
    return context.wrap_socket(listener, server_side=True, do_handshake_on_connect=False)


@contextmanager
def serving(listener: socket.socket, clients: Mapping[str, Client]) -> Iterator[None]:
    with _Server(listener.getsockname(), _Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.clients = listener, clients
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
