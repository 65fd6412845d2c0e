"""Parses what switches print."""

import re
from collections.abc import Callable
from typing import Any

import yaml

from aictl.errors import AictlError

Rows = list[dict[str, Any]]


def version(text: str) -> dict[str, Any]:
    model = re.search(
        r"(?m)^(?:HUAWEI |Quidway |H3C |HPE )?(.+?)(?: (?:Terabit )?(?:Routing )?Switch)? uptime is", text
    )
    if model and (found := re.search(r"VRP \(R\) software, Version ((\d+)\.\d+) \(\S+ (\w+)\)", text)):
        dialect = {"8": "huawei-ce", "5": "huawei-s"}.get(found[2]) if re.match(r"CE|FM|S\d", model[1]) else None
        return {"system": "VRP", "version": found[1], "release": found[3], "model": model[1], "dialect": dialect}
    if model and (found := re.search(r"Comware Software, Version ((\d+)[\d.]+), \w+ (\S+)", text)):
        dialect = "comware" if int(found[2]) >= 7 else None
        return {"system": "Comware", "version": found[1], "release": found[3], "model": model[1], "dialect": dialect}
    raise AictlError("the switch's `display version` is neither Huawei's nor Comware's. Check its address.")


def _table(text: str, *titles: str) -> list[list[str]]:
    """By the places of the titles, as a name may hold a space."""
    head, *rows = text[re.search(rf"(?m)^.*{titles[0]}", text).start() :].splitlines()  # type: ignore[union-attr]
    starts = sorted(
        found.start() for found in re.finditer(r"Local Interface|\S+(?: (?:ID|Name|Interface|Device))?", head)
    )
    spans = [(start, next((s for s in starts if s > start), None)) for start in map(head.index, titles)]
    return [[row[start:end].strip() for start, end in spans] for row in rows if row.strip("- ")]


def neighbours(text: str) -> Rows:
    if "Neighbor Device" in text:
        rows = _table(text, "Local Interface", "Neighbor Device", "Neighbor Interface")
    elif "Chassis ID" in text and "Local Interface" in text:
        rows = _table(text, "Local Interface", "System Name", "Port ID")
    else:
        rows = [
            [port, *(found[1].strip() if (found := re.search(rf"(?m)^{key} *:(.*)", entry)) else "" for key in keys)]
            for port, block in re.findall(r"(?ms)^(\S+) has \d+ neighbor(.*?)(?=^\S+ has \d+ neighbor|\Z)", text)
            for entry in block.split("Neighbor index")[1:]
            for keys in [("System name", "Port ID")]
        ]
    return [dict(zip(("port", "neighbour", "neighbour_port"), row, strict=True)) for row in rows]


def interfaces(text: str) -> Rows:
    found = []
    for block in re.split(r"(?m)^(?=Interface +(?:PHY|Link))", text)[1:]:
        for name, state, rest in re.findall(r"(?m)^(\S*[^\s:]) +([*^]?down|up|UP|DOWN|ADM|Stby)\S* (.*)", block):
            state, words = (
                {"*down": "disabled", "ADM": "disabled", "^down": "standby", "Stby": "standby"}.get(state, state),
                rest.split(),
            )
            row: dict[str, Any] = {"port": name, "state": state.lower()}
            if "PVID" in block.partition("\n")[0]:
                row |= {"type": {"A": "access", "T": "trunk", "H": "hybrid"}.get(words[2]), "pvid": int(words[3])}
            elif "inErrors" in block:
                row |= {"errors": int(words[-2]) + int(words[-1])}
            found.append(row)
    return found


def aggregations(text: str) -> Rows:
    parts = re.split(r"(?m)^(?:(Eth-Trunk\d+)'s state information|Aggregat\w+ Interface: (\S+))", text)[1:]
    return [
        {
            "name": huawei or comware,
            "lacp": bool(re.search(r"Working ?Mode: (LACP|Static|Dynamic)|Aggregation Mode: Dynamic", block)),
            "members": {
                port: state in ("S", "Selected", "Up")
                for port, state in re.findall(r"(?m)^ *(\S+/\d+)\S* +(\w+)", re.split("Partner:|Remote:", block)[0])
            },
        }
        for huawei, comware, block in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def _ports_in(text: str) -> list[str]:
    return re.findall(r"[\w-]+[A-Za-z]\d+(?:/\d+)*", text)


def vlans(text: str) -> Rows:
    found = []
    for number, block in re.findall(r"(?ms)^ VLAN ID: (\d+)(.*?)(?=^ VLAN ID|\Z)", text):
        tagged, _, untagged = block.partition("Tagged ports:")[2].partition("Untagged ports:")
        address = re.search(r"IPv4 address: (\S+)\s+IPv4 subnet mask: (\S+)", block)
        ports = {"tagged": _ports_in(tagged), "untagged": _ports_in(untagged)}
        found.append({"vlan": int(number), **ports, "address": address and f"{address[1]}/{address[2]}"})
    for number, block in re.findall(r"(?ms)^(\d+) +\w+(.*?)(?=^\d|\Z)", re.split(r"VID +Status", text)[0]):
        lists = dict(re.findall(r"(?s)(UT|TG):(.*?)(?=UT:|TG:|\Z)", block))
        ports = {"tagged": _ports_in(lists.get("TG", "")), "untagged": _ports_in(lists.get("UT", ""))}
        found.append({"vlan": int(number), **ports, "address": None})
    return found


def port_vlans(text: str) -> Rows:
    rows = re.findall(r"(?m)^(\S+) +([a-z-]+) +(\d+) +(.*)", text)
    return [{"port": port, "type": kind, "pvid": int(pvid), "vlans": rest.split()} for port, kind, pvid, rest in rows]


def nvue(text: str) -> dict[str, Any]:
    """Cumulus Linux is read, and not configured. One key can stand for many ports, as in `eth0,swp19-22`."""
    parts = {key: value for item in yaml.safe_load(text) for key, value in item.items()}
    ports: dict[str, Any] = {}
    for key, settings in parts["set"].get("interface", {}).items():
        stem = ""
        for word in key.split(","):
            if found := re.fullmatch(r"(.*?)(\d+)(?:-(\d+))?", word):
                stem = found[1] or stem
            names = [f"{stem}{n}" for n in range(int(found[2]), int(found[3] or found[2]) + 1)] if found else [word]
            ports |= {name: ports.get(name, {}) | settings for name in names}
    return {"model": parts["header"]["model"], "version": parts["header"]["version"], "interfaces": ports}


_SIGNS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "nvue": (r"\A- header:", nvue),
    "neighbours": (r"Local Interface| has \d+ neighbor", neighbours),
    "version": (r"(?i)software, Version", version),
    "interfaces": (r"(?m)^Interface +(PHY|Link)", interfaces),
    "aggregations": (r"'s state information|Aggregat\w+ Interface:", aggregations),
    "vlans": (r"VLAN ID: |VID +Type", vlans),
    "port_vlans": (r"Link Type +PVID", port_vlans),
}


def parse(text: str) -> dict[str, Any]:
    """Any of the above, by its looks."""
    for kind, (sign, reader) in _SIGNS.items():
        if re.search(sign, text):
            try:
                if found := reader(text):
                    return {"kind": kind, kind: found}
            except (AictlError, AttributeError, LookupError, TypeError, ValueError, yaml.YAMLError):
                break
    raise AictlError("this is no whole output of a command that aictl reads. See docs/switches.md for the list.")
