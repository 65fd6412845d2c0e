"""One controller of a simulated array, over TLS."""

import json
import socketserver
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from aictl.lab.devices.array import Array


class _Handler(BaseHTTPRequestHandler):
    server: "Controller"

    def _answer(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        token = self.headers.get("iBaseToken", "") if self.headers.get("Cookie") == "session=simulated" else ""
        answer = json.dumps(self.server.array.answer(self.server.name, self.command, self.path, token, body)).encode()
        if self.server.fails_after_write and self.server.array.writes:
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.send_header("Set-Cookie", "session=simulated; Secure; HttpOnly")
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = do_PUT = do_DELETE = _answer

    def log_message(self, *_: Any) -> None:
        pass


class TlsServer(ThreadingHTTPServer):
    def __init__(self, address: tuple[str, int], handler: type[BaseHTTPRequestHandler], certificate: Path) -> None:
        if not certificate.exists():
            new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
            files = ["-subj", "/CN=simulated", "-keyout", str(certificate), "-out", str(certificate)]
            subprocess.run([*new, *files], check=True, capture_output=True)
        super().__init__(address, handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def server_bind(self) -> None:
        """Without HTTPServer's look-up of its own name."""
        socketserver.TCPServer.server_bind(self)


class Controller(TlsServer):
    fails_after_write = False

    def __init__(self, address: tuple[str, int], array: Array, certificate: Path) -> None:
        super().__init__(address, _Handler, certificate)
        self.array, self.name = array, str(self.socket.getsockname())
