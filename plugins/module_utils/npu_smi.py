"""Reads what npu-smi prints."""

from __future__ import annotations

import re

from ansible_collections.aictl.cluster.plugins.module_utils.readings import (
    Card,
    Reading,
    bus_id,
    cut_off,
    fields,
    number,
    whole_number,
)
from ansible_collections.aictl.cluster.plugins.module_utils.work import HostError

TOOL = "npu-smi"


def raise_complaint(text: str) -> None:
    if found := re.search(r"(?m)^(dcmi .*failed|.*ret is -\d+|npu get board type failed).*", text):
        busy = "Another container may hold the chips, or the driver is not loaded." if "-8005" in text else ""
        raise HostError(f"{TOOL} reports an error: {found[0].strip()}", busy)


def _chip(upper: list[str], lower: list[str]) -> Card:
    named, ids = re.fullmatch(r"(\d+) +(\S.*)", upper[0]), lower[0].split()
    usage = re.findall(r"(\d+) */ *(\d+)", lower[2])
    if not (named and usage and ids and all(map(str.isdigit, ids))):
        raise HostError(f"{TOOL} has a row that cannot be read: {' | '.join(upper)}")
    power, celsius, *_ = [*upper[2].split(), "", ""]
    return Card(
        "ascend",
        named[2],
        bus_id(lower[1]) if re.fullmatch(r"[0-9A-Fa-f]+:\w\w:\w\w\.\w", lower[1]) else None,
        # The HBM comes last. A 310 has none, and works from its DDR.
        int(usage[-1][1]),
        int(named[1]),
        minor=int(ids[1] if len(ids) > 1 else named[1]),
        chip=int(ids[0]),
        health=upper[1],
        used_mib=int(usage[-1][0]),
        celsius=whole_number(celsius),
        power_w=number(power),
    )


def parse_info(text: str) -> Reading:
    """`npu-smi info`, which has two rows for each chip."""
    version = re.search(r"npu-smi \S+ +Version: *(\S+) *\|", text)
    chips, *processes = re.split(r"(?m)^.*Process id", text)
    lines = [line.strip() for line in chips.splitlines() if line.lstrip().startswith(("|", "+"))]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if re.match(r"\| *\d", line)]
    if not version or not rows or len(rows) % 2 or any(len(row) != 3 for row in rows) or lines[-1] in "|+":
        raise cut_off(TOOL)
    if lines[-1][0] != lines[-1][-1] or len(lines[-1]) < len(lines[0]) * 0.9:
        raise cut_off(TOOL)
    cards = [_chip(upper, lower) for upper, lower in zip(rows[::2], rows[1::2])]
    closed = processes or lines[-1].startswith("+=")
    return Reading(version[1], cards, partial=None if closed else f"{TOOL}'s table has no end, so chips may be missing")


def parse_mapping(text: str) -> Reading:
    """`npu-smi info -m`. A card's MCU has no logic id, and is no accelerator."""
    rows = re.findall(r"(?m)^\s*(\d+)\s+(\d+)\s+(\d+)\s+(?:\d+\s+)?(Ascend.*?)\s*$", text)
    if not rows:
        raise cut_off(TOOL)
    return Reading(
        None,
        [
            Card("ascend", name.removeprefix("Ascend "), None, index=int(card), chip=int(chip), minor=int(logic))
            for card, chip, logic, name in rows
        ],
    )


def parse_board(text: str) -> dict[str, str]:
    """`npu-smi info -t board`"""
    found = fields(text)
    if not {"Software Version", "Firmware Version", "PCIe Bus Info", "PCI Device ID"} <= found.keys():
        raise cut_off(TOOL)
    return found


def parse_slices(text: str) -> dict[int, str]:
    """`npu-smi info -t info-vnpu`: the template of each vNPU, by its id."""
    total = re.search(r"Total number of vnpu: *(\d+)", text)
    rows = re.findall(r"(?m)^\| *(\d+) *\|.*\| *(vir\w+) *\|", text)
    if not total or int(total[1]) != len(rows):
        raise HostError(f"{TOOL} did not list the vNPUs: {text.strip()[-200:]}")
    return {int(key): template for key, template in rows}
