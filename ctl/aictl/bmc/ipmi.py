"""A BMC without Redfish, through ipmitool."""

import os
import re
import shutil
import subprocess
from typing import Any

from aictl.bmc.board import Board, Device, Login, Power
from aictl.bmc.session import printable
from aictl.errors import AictlError

_REFUSED = re.compile(r"RAKP \d (HMAC is invalid|message indicates an error)|unauthorized name", re.IGNORECASE)


def _fields(output: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^ *(\S.*?) *: (.*)$", output))


class Ipmi(Board):
    def __init__(self, login: Login) -> None:
        if not shutil.which("ipmitool"):
            raise AictlError("this BMC needs ipmitool on this machine. Install it.")
        self.login, self.password = login, login.password()

    def _run(self, *words: str, optional: bool = False) -> str:
        reading, writing = os.pipe()  # So that the password is in no argument, variable or file.
        with open(reading, "rb"):
            with open(writing, "wb") as pipe:
                pipe.write(self.password.encode() + b"\n")
            login = self.login
            command = ["ipmitool", "-v", "-I", "lanplus", "-H", login.address, "-R", "1", "-N", "3", "-U", login.user]
            command += ["-p", str(login.site.settings.bmc.ipmi_port), "-f", f"/dev/fd/{reading}"]
            if words[0] == "sel":  # Its list would be a page for each event.
                command.remove("-v")
            done = subprocess.run(
                [*command, *words],
                pass_fds=[reading],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                env=os.environ | {"LC_ALL": "C"},
            )
        if done.returncode and _REFUSED.search(done.stdout + done.stderr):
            raise login.refused()
        if done.returncode and not optional:
            cause = printable(done.stderr.strip().rpartition("\n")[2])
            raise AictlError(f"`ipmitool {' '.join(words)}` failed for {login.address}: {cause}")
        return done.stdout

    def power(self) -> str:
        return self._run("chassis", "power", "status").strip().rpartition(" ")[2]

    def status(self) -> dict[str, Any]:
        power = self.power()
        said = _fields(self._run("mc", "info")) | _fields(self._run("fru", "print", "0", optional=True))
        names = {"vendor": "Product Manufacturer", "model": "Product Name", "serial": "Product Serial"}
        names |= {"firmware": "Firmware Revision"}
        found = {key: printable(said.get(name)) for key, name in names.items()}
        return {"protocol": "ipmi", "power": power, "health": None, **found}

    def _press(self, action: Power) -> None:
        self._run("chassis", "power", action.replace("shutdown", "soft"))

    def boot_once(self, device: Device, uefi: bool = False) -> None:
        target = {"cd": "cdrom", "setup": "bios"}.get(device, device)
        said = self._run("chassis", "bootdev", target, *["options=efiboot"] * uefi)
        if "Set Boot Device to" not in said:  # It exits 0 all the same.
            raise AictlError("the BMC did not take the boot device.")

    def events(self, limit: int) -> list[dict[str, Any]]:
        self.power()  # Only there does a refused login show as one.
        rows = [[cell.strip() for cell in line.split("|")] for line in self._run("sel", "elist").splitlines()]
        return [
            {"time": printable(" ".join(row[1:3])), "severity": None, "message": printable(": ".join(row[3:]))}
            for row in reversed(rows)
            if len(row) > 3
        ][:limit]
