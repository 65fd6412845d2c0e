"""Takes stock of a host's hardware. It installs nothing, so a part whose tool is missing is unknown."""

from __future__ import annotations

import json
import platform
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils import cards, dmi, pci
from ansible_collections.aictl.cluster.plugins.module_utils.readings import whole_number
from ansible_collections.aictl.cluster.plugins.module_utils.system import ARCHITECTURES
from ansible_collections.aictl.cluster.plugins.module_utils.work import PATH, Changes, HostError, attempt, run


def parse_disks(text: str) -> list[dict[str, Any]]:
    """Of `lsblk --json --bytes`. An old lsblk gives every value as text."""
    return [
        {
            "name": disk["name"],
            "kind": "nvme" if disk["name"].startswith("nvme") else "hdd" if disk["rota"] in (True, "1") else "ssd",
            "bytes": int(disk["size"]),
            "model": (disk["model"] or "").strip(),
        }
        for disk in json.loads(text or "{}").get("blockdevices", [])
        if disk["type"] == "disk" and disk["rm"] in (False, "0") and not re.match(r"zram|fd\d|nbd", disk["name"])
    ]


def parse_ethtool(text: str) -> dict[str, Any]:
    """The port's best speed, which is known even with no cable."""
    modes = re.search(r"(?s)Supported link modes:(.*?)Supported pause", text)
    speeds = [int(speed) for speed in re.findall(r"(\d+)base", modes[1] if modes else "")]
    medium = "optical" if re.search(r"Supported ports:.*FIBRE", text) else "copper" if "[ TP" in text else None
    return {"gbit_per_s": max(speeds) / 1000 if speeds else None, "medium": medium}


def _speed(path: Path) -> int | None:
    try:
        return whole_number(path.read_text())
    except OSError:  # It has none while it is down.
        return None


def _ports(devices: Sequence[pci.Device]) -> list[dict[str, Any]]:
    ports = []
    for device in devices:
        folder, adapter = pci.DEVICES / device.bus_id, {"adapter": device.bus_id[:-2]}
        if (folder / "physfn").exists():
            continue
        for link in sorted(folder.glob("net/*")) if device.kind == "0200" else ():
            port = parse_ethtool(attempt("ethtool", link.name).stdout)
            port["gbit_per_s"] = port["gbit_per_s"] or (_speed(link / "speed") or 0) / 1000 or None
            ports.append({"name": link.name, "fabric": "ethernet", **adapter, **port})
        if device.kind == "0207":
            rate = next(map(_speed, folder.glob("infiniband/*/ports/1/rate")), None)
            ports.append({"name": device.bus_id, "fabric": "infiniband", **adapter, "gbit_per_s": rate, "medium": None})
    return ports


def discover(changes: Changes) -> dict[str, Any]:
    unknown: dict[str, str] = {}

    def read(tool: str, reader: Callable[[], Any]) -> Any:
        try:
            if shutil.which(tool, path=PATH):
                return reader()
            unknown[tool] = f"{tool} is not installed"
        except HostError as error:
            unknown[tool] = str(error)
        return None

    devices = pci.scan()
    board = read("dmidecode", lambda: dmi.parse_dmidecode(run("dmidecode"))) or {}
    processors = board.get("processors")
    if not processors or not processors[0]["cores"]:
        processors = read("lscpu", lambda: dmi.parse_lscpu(run("lscpu")))
    listing = ["lsblk", "--json", "--bytes", "--nodeps", "--output=NAME,TYPE,SIZE,ROTA,RM,MODEL"]
    readings = {vendor: read(tool, lambda: asdict(cards.read(vendor))) for vendor, tool in cards.TOOLS.items()}  # noqa: B023
    return {
        "hardware": {
            **board,
            "architecture": "arm64" if processors and processors[0]["arm"] else ARCHITECTURES.get(platform.machine()),
            "processors": processors,
            "disks": read("lsblk", lambda: parse_disks(run(*listing))),
            "raid": any(device.kind == "0104" for device in devices),
            "ports": _ports(devices),
            "cards": [asdict(device) for device in devices if device.is_card],
            "nvswitches": sum(device.is_nvswitch for device in devices),
            "acs": pci.acs_in_the_way(devices),
            "readings": readings,
            "unknown": unknown,
        }
    }
