"""Reads what dmidecode and lscpu print."""

from __future__ import annotations

import re
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.readings import cut_off, fields, number, whole_number
from ansible_collections.aictl.cluster.plugins.module_utils.work import HostError

_UNSTATED = {"", "unknown", "not specified", "unspecified", "other", "not provided", "to be filled by o.e.m.", "n/a"}
_GIB = {"k": 2**-20, "m": 2**-10, "g": 1, "t": 2**10}


def _records(text: str) -> dict[int, list[dict[str, str]]]:
    parts = re.split(r"(?m)^Handle 0x\w+, DMI type (\d+),.*$", text)[1:]
    found: dict[int, list[dict[str, str]]] = {}
    for kind, block in zip(parts[::2], parts[1::2]):
        stated = {key.lower(): value for key, value in fields(block).items() if value.lower() not in _UNSTATED}
        found.setdefault(int(kind), []).append(stated)
    return found


def _base_ghz(name: str | None, mhz: float | None) -> float | None:
    named = re.search(r"@ *([\d.]+) *GHz", name or "")
    return float(named[1]) if named else mhz and mhz / 1000


def _processor(record: dict[str, str]) -> dict[str, Any]:
    return {
        "slot": record.get("socket designation"),
        "vendor": record.get("manufacturer"),
        "model": record.get("version"),
        "arm": record.get("family", "").startswith("ARM"),
        "cores": whole_number(record.get("core count")),
        # "Max Speed" is the socket's limit, and this one is the speed at boot.
        "base_ghz": _base_ghz(record.get("version"), number(record.get("current speed"))),
    }


def _module(record: dict[str, str]) -> dict[str, Any]:
    size = re.fullmatch(r"(\d+) ([kmgt])i?b", record.get("size", "").lower())
    return {
        "slot": record.get("locator"),
        "bank": record.get("bank locator"),
        "gib": int(size[1]) * _GIB[size[2]] if size else 0,
        "type": record.get("type"),
        "rated_mt_per_s": whole_number(record.get("speed")),
        "configured_mt_per_s": whole_number(
            record.get("configured memory speed") or record.get("configured clock speed")
        ),
    }


def _supply(record: dict[str, str]) -> dict[str, Any]:
    status = record.get("status", "Present")
    return {
        "slot": record.get("location") or record.get("name"),
        "watts": whole_number(record.get("max power capacity")),
        "working": not re.search("Not Present|Critical", status) and record.get("plugged") != "No",
        "hot_swap": {"Yes": True, "No": False}.get(record.get("hot replaceable", "")),
    }


def parse_dmidecode(text: str) -> dict[str, Any]:
    if not (records := _records(text)):
        raise HostError(f"dmidecode gave no table: {text.strip()[-200:]}")
    counted = re.search(r"(?m)^(\d+) structures occupying", text)
    # A vendor's own records may follow the end mark, or a firmware may leave the mark out.
    if 127 not in records and not (counted and int(counted[1]) <= sum(map(len, records.values()))):
        raise cut_off("dmidecode")
    system, chassis = (records.get(kind, [{}])[0] for kind in (1, 3))
    smbios = re.search(r"SMBIOS ([\d.]+) present", text)
    modules = [_module(record) for record in records.get(17, []) if record.get("type") != "Flash"]
    names = [module["slot"] for module in modules]
    for module in modules:
        if (bank := module.pop("bank")) and len(set(names)) < len(names):  # Some boards number each channel anew.
            module["slot"] = f"{bank} {module['slot']}"
    return {
        "smbios": smbios and smbios[1],
        "manufacturer": system.get("manufacturer"),
        "product": system.get("product name"),
        "serial": system.get("serial number"),
        "rack_units": whole_number(chassis.get("height")),
        "processors": [_processor(r) for r in records.get(4, []) if r.get("status", "").startswith("Populated")],
        "memory_slots": modules,
        "free_slots": [
            f"{slot.get('designation')} ({slot.get('bus address', 'no bus id')})"
            for slot in records.get(9, [])
            if slot.get("current usage") == "Available" and "x16" in f"{slot.get('type')} {slot.get('data bus width')}"
        ],
        "supplies": [_supply(record) for record in records.get(39, [])],
    }


def parse_lscpu(text: str) -> list[dict[str, Any]]:
    """As `processors` of dmidecode. On a Kunpeng, lscpu may call the sockets clusters."""
    found = fields(text)
    sockets = whole_number(found.get("Socket(s)")) or whole_number(found.get("Cluster(s)"))
    cores = whole_number(found.get("Core(s) per socket") or found.get("Core(s) per cluster"))
    if not sockets or not cores:
        raise cut_off("lscpu")
    processor = {
        "vendor": found.get("Vendor ID"),
        "model": found.get("Model name"),
        "arm": found.get("Architecture") == "aarch64",
        "cores": cores,
        "base_ghz": _base_ghz(found.get("Model name"), None),
    }
    return [{"slot": f"socket {socket}", **processor} for socket in range(sockets)]
