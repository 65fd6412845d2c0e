"""What a container's stand-in for mount.nfs asks: which folder of the lab holds an export, and whether it may write."""

import hashlib
import socketserver
from pathlib import Path

from aictl.lab.devices.array import Array

PORT = 2049


class _Handler(socketserver.StreamRequestHandler):
    server: "Mountd"

    def handle(self) -> None:
        path, array = self.rfile.readline().decode(errors="replace").strip().rstrip("/"), self.server.array
        if not path:  # Someone who only looks whether the port is open.
            return
        if not (access := array.access(path, self.client_address[0]) if array else {"ACCESSVAL": "1"}):
            self.wfile.write(b"denied\n")
            return
        folder = self.server.shares / hashlib.sha256(f"{self.server.server_address}{path}".encode()).hexdigest()[:16]
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        self.wfile.write(f"{'rw' if access['ACCESSVAL'] == '1' else 'ro'} {folder.name}\n".encode())


class Mountd(socketserver.ThreadingTCPServer):
    """With no array behind it, it exports any path to anyone."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, address: str, shares: Path, array: Array | None) -> None:
        self.shares, self.array = shares, array
        super().__init__((address, PORT), _Handler)
