"""A lab host's BMC: plain Redfish, as far as aictl uses it. It switches the real lab host."""

import json
import secrets
import urllib.request
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from aictl.errors import AictlError
from aictl.lab import network
from aictl.lab.devices.account import Account
from aictl.lab.devices.controller import TlsServer
from aictl.lab.host import Host

_ROOT = "/redfish/v1"
_SYSTEM, _SESSIONS = f"{_ROOT}/Systems/1", f"{_ROOT}/SessionService/Sessions"
_DRIVE, _RESET = f"{_SYSTEM}/VirtualMedia/1", f"{_SYSTEM}/Actions/ComputerSystem.Reset"


def _to(path: str) -> dict[str, str]:
    return {"@odata.id": path}


class Bmc(TlsServer):
    def __init__(self, address: tuple[str, int], host: Host, account: Account, certificate: Path) -> None:
        super().__init__(address, _Handler, certificate)
        self.host, self.account = host, account
        self.tokens: set[str] = set()
        self.image: str | None = None

    def resources(self) -> dict[str, Any]:
        host, order = self.host, self.host.boot_order
        system = {
            **{"Manufacturer": "aictl", "Model": "Simulated server", "SerialNumber": host.id},
            **{"PowerState": "On" if host.is_on() else "Off", "Status": {"Health": "OK"}},
            "Boot": {"BootSourceOverrideTarget": order.read_text() if order.exists() else "None"},
            "Actions": {
                "#ComputerSystem.Reset": {
                    "target": _RESET,
                    "ResetType@Redfish.AllowableValues": ["On", "ForceOff", "PowerCycle"],
                }
            },
            **{name: _to(f"{_SYSTEM}/{name}") for name in ("EthernetInterfaces", "VirtualMedia")},
        }
        actions = {f"#VirtualMedia.{name}": {"target": f"{_DRIVE}/{name}"} for name in ("InsertMedia", "EjectMedia")}
        ports = [{"Id": p["name"], "MACAddress": p["mac"], "Name": "Port"} for p in network.ports(host.lab, host.name)]
        return {
            f"{_ROOT}/Systems": {"Members": [_to(_SYSTEM)]},
            _SYSTEM: system,
            f"{_SYSTEM}/EthernetInterfaces": {"Members": ports},
            f"{_SYSTEM}/VirtualMedia": {"Members": [_to(_DRIVE)]},
            _DRIVE: {"MediaTypes": ["CD"], "Inserted": bool(self.image), "Image": self.image, "Actions": actions},
        }

    def change(self, path: str, body: dict[str, Any]) -> bool:
        host = self.host
        if path == _SYSTEM:
            host.boot_order.write_text(body["Boot"]["BootSourceOverrideTarget"])
        elif path == _RESET:
            if body["ResetType"] != "On":
                host.power_off()
            if body["ResetType"] != "ForceOff":
                host.power_on()
        elif path.startswith(f"{_DRIVE}/"):
            host.media.unlink(missing_ok=True)
            if image := body.get("Image"):
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(image, timeout=20) as source:
                    host.media.write_bytes(source.read())
            self.image = image
        else:
            return False
        return True


class _Handler(BaseHTTPRequestHandler):
    server: Bmc

    def _decide(self, path: str, body: dict[str, Any]) -> tuple[int, Any, dict[str, str]]:
        bmc, token = self.server, self.headers.get("X-Auth-Token", "")
        if path == _ROOT:
            return 200, {"Systems": _to(f"{_ROOT}/Systems"), "Links": {"Sessions": _to(_SESSIONS)}}, {}
        if path == _SESSIONS and body and bmc.account.admits(body["UserName"], body["Password"]):
            bmc.tokens.add(token := secrets.token_hex())
            return 201, {}, {"X-Auth-Token": token, "Location": f"{_SESSIONS}/own"}
        if token not in bmc.tokens:
            return 401, {}, {}
        if self.command == "DELETE":
            bmc.tokens.remove(token)
        elif self.command == "GET":
            return (200, found, {}) if (found := bmc.resources().get(path)) else (404, {}, {})
        elif not bmc.change(path, body):
            return 404, {}, {}
        return 200, {}, {}

    def _answer(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        try:
            status, answer, headers = self._decide(self.path.rstrip("/"), body)
        except (AictlError, OSError) as error:
            status, answer, headers = 500, {"error": {"message": str(error)}}, {}
        content = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = _answer

    def log_message(self, *_: Any) -> None:
        pass
