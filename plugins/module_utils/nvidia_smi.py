"""Reads what nvidia-smi prints."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from ansible_collections.aictl.cluster.plugins.module_utils.readings import (
    Card,
    Reading,
    bus_id,
    cut_off,
    number,
    whole_number,
)
from ansible_collections.aictl.cluster.plugins.module_utils.work import HostError

TOOL = "nvidia-smi"
_MODES = {"Enabled": True, "Disabled": False}
_COMPLAINT = re.compile(
    r"(?m)^(NVIDIA-SMI (has failed|couldn't find)|Failed to initialize NVML|No devices were found"
    r"|Unable to determine the device handle).*"
)
# Where each value is in the XML and in the text of `-q`. The first that exists counts.
_PLACES = {
    "model": ["product_name", "Product Name"],
    "bus": ["pci/pci_bus_id", "PCI/Bus Id"],
    "pci": ["pci/pci_device_id", "PCI/Device Id"],
    "uuid": ["uuid", "GPU UUID"],
    "minor": ["minor_number", "Minor Number"],
    "total": ["fb_memory_usage/total", "FB Memory Usage/Total"],
    "used": ["fb_memory_usage/used", "FB Memory Usage/Used"],
    "celsius": ["temperature/gpu_temp", "Temperature/GPU Current Temp"],
    "persistent": ["persistence_mode", "Persistence Mode"],
    "mig": ["mig_mode/current_mig", "MIG Mode/Current"],
    "pending": ["mig_mode/pending_mig", "MIG Mode/Pending"],
    "limit": [
        "gpu_power_readings/current_power_limit",
        "power_readings/power_limit",
        "GPU Power Readings/Current Power Limit",
        "Power Readings/Power Limit",
    ],
    "default_limit": [
        "gpu_power_readings/default_power_limit",
        "power_readings/default_power_limit",
        "GPU Power Readings/Default Power Limit",
        "Power Readings/Default Power Limit",
    ],
}


def raise_complaint(text: str) -> None:
    if found := _COMPLAINT.search(text):
        raise HostError(f"{TOOL} reports an error: {found[0].strip()}")


def _version(text: str | None) -> str | None:
    """From R610, a notice follows the number, or stands in its place."""
    found = re.match(r"\s*(\d+(?:\.\d+)+)", text or "")
    return found[1] if found else None


def _stated_version(text: str, *labels: str) -> str | None:
    found = re.search(rf"(?:{'|'.join(labels)}) Version *: *(\d+(?:\.\d+)+)", text)
    return found[1] if found else None


def _text_reading(text: str, cards: list[Card]) -> Reading:
    return Reading(_stated_version(text, "KMD", "Driver"), cards, _stated_version(text, "CUDA UMD", "CUDA"))


def _pci_id(text: str) -> str | None:
    found = re.fullmatch(r"(?:0x)?([0-9a-f]{4})([0-9a-f]{4})", text.lower())
    return f"{found[2]}:{found[1]}" if found else None


def _card(index: int, look_up: Callable[[str], str | None], slice_sizes: list[str | None]) -> Card:
    found = {key: next(filter(None, map(look_up, places)), "").strip() for key, places in _PLACES.items()}
    if not (found["model"] and ":" in found["bus"] and number(found["total"]) is not None):
        raise HostError(f"{TOOL} does not give the name, bus id and memory of GPU {index} {found['bus']}".strip())
    return Card(
        "nvidia",
        found["model"],
        bus_id(found["bus"]),
        whole_number(found["total"]),
        index,
        _pci_id(found["pci"]),
        found["uuid"] or None,
        whole_number(found["minor"]),
        used_mib=whole_number(found["used"]),
        celsius=whole_number(found["celsius"]),
        power_limit_w=number(found["limit"]),
        default_power_limit_w=number(found["default_limit"]),
        persistent=_MODES.get(found["persistent"]),
        mig=_MODES.get(found["mig"]),
        mig_pending=_MODES.get(found["pending"]),
        slices=[{"memory_mib": whole_number(size)} for size in slice_sizes],
    )


def parse_xml(text: str) -> Reading:
    """`nvidia-smi -q -x`"""
    # From the root on, so that a shell's prompt and the DTD are passed over.
    if not (document := re.search(r"(?s)<nvidia_smi_log>.*</nvidia_smi_log>", text)):
        raise cut_off(TOOL)
    try:
        root = ElementTree.fromstring(document[0])
    except ElementTree.ParseError as error:
        raise HostError(f"the XML of {TOOL} is damaged: {error}") from error
    cards = [
        _card(index, gpu.findtext, [part.findtext("fb_memory_usage/total") for part in gpu.iter("mig_device")])
        for index, gpu in enumerate(root.findall("gpu"))
    ]
    if not cards:
        raise HostError(f"{TOOL} lists no GPU")
    attached = whole_number(root.findtext("attached_gpus"))
    return Reading(
        _version(root.findtext("kmd_version")) or _version(root.findtext("driver_version")),
        cards,
        _version(root.findtext("cuda_umd_version")) or _version(root.findtext("cuda_version")),
        None if attached == len(cards) else f"{TOOL} counts {attached} GPUs, and describes {len(cards)}",
    )


def _indented(block: str) -> list[tuple[str, str]]:
    """Each value, with the headings above it joined as a path."""
    above: list[tuple[int, str]] = []
    found = []
    for indent, key, value in re.findall(r"(?m)^([ \t]+)(\S.*?)(?: +: (.*))?[ \t]*$", block):
        above = [*(entry for entry in above if entry[0] < len(indent)), (len(indent), key)]
        found.append(("/".join(name for _, name in above), value))
    return found


def parse_query(text: str) -> Reading:
    """`nvidia-smi -q`. Of several runs in one file, the first counts."""
    head, *blocks = re.split(r"(?m)^GPU [0-9A-Fa-f]+:[0-9A-Fa-f:.]+ *$", text.split("NVSMI LOG")[1])
    attached = re.search(r"Attached GPUs *: (\d+)", head)
    entries = [_indented(block) for block in blocks]
    if not attached or int(attached[1]) != len(blocks) or not blocks or "Processes" not in dict(entries[-1]):
        raise cut_off(TOOL)
    cards = [
        _card(index, dict(own).get, [v for key, v in own if re.fullmatch("MIG Device/.*FB Memory Usage/Total", key)])
        for index, own in enumerate(entries)
    ]
    return _text_reading(head, cards)


def parse_table(text: str) -> Reading:
    """`nvidia-smi` with no argument. It shortens long names."""
    table, *rest = re.split(r"\| (?=MIG devices:|Processes:)", text)
    rows = re.findall(
        r"(?m)^\| +(\d+) +(\S.*?) +(?:On|Off|N/A) *\| *(\w+:\w\w:\w\w\.\w).*\n"
        r"\|.*\| +(\S+?)(?:MiB)? */ *(\d+)MiB.*\n(?:\|[ |]*(Enabled|Disabled))?",
        table,
    )
    if not rest or not rows or len(rows) != len(re.findall(r"\w:\w\w:\w\w\.\w", table)):
        raise cut_off(TOOL)
    slices = re.findall(r"(?m)^\| +(\d+) +\d+ +\d+ +\d+ +\| +\d+MiB */ *(\d+)MiB", rest[0])
    cards = [
        Card("nvidia", name, bus_id(bus), int(total), int(index), used_mib=whole_number(used), mig=_MODES.get(mig))
        for index, name, bus, used, total, mig in rows
    ]
    for card in cards:
        card.slices = [{"memory_mib": int(size)} for index, size in slices if int(index) == card.index]
    return _text_reading(table, cards)


def parse_list(text: str) -> Reading:
    """`nvidia-smi -L`"""
    cards: list[Card] = []
    for line in text.splitlines():
        if found := re.fullmatch(r"GPU (\d+): (.+) \(UUID: (\S+)\)\s*", line):
            cards.append(Card("nvidia", found[2], None, index=int(found[1]), uuid=found[3]))
        elif cards and (found := re.fullmatch(r"\s+MIG (\S+) +Device +\d+: \(UUID: (\S+)\)\s*", line)):
            cards[-1].slices.append({"profile": found[1], "uuid": found[2]})
        elif re.match(r"GPU \d|\s+MIG ", line):
            raise cut_off(TOOL)
    if not cards:
        raise HostError(f"{TOOL} lists no GPU")
    return Reading(None, cards)


def parse_csv(text: str) -> Reading:
    """`nvidia-smi --query-gpu=name,... --format=csv`"""
    head, *rows = csv.reader(text.strip().splitlines(), skipinitialspace=True)
    if not rows or any(len(row) != len(head) for row in rows):
        raise cut_off(TOOL)
    entries = [dict(zip((name.partition(" [")[0] for name in head), row)) for row in rows]
    cards = [
        Card(
            "nvidia",
            entry.get("name"),
            bus_id(entry["pci.bus_id"]) if ":" in entry.get("pci.bus_id", "") else None,
            whole_number(entry.get("memory.total")),
            whole_number(entry.get("index", str(place))),
            uuid=entry.get("uuid"),
        )
        for place, entry in enumerate(entries)
    ]
    return Reading(_version(entries[0].get("kmd_version") or entries[0].get("driver_version")), cards)


def name_slices(reading: Reading, listed: Reading) -> Reading:
    """Only the list has the slices' names and UUIDs."""
    for card, named in zip(reading.accelerators, listed.accelerators):
        card.slices = [{**sized, **own} for sized, own in zip(card.slices, named.slices)]
    return reading


def parse_profiles(text: str) -> list[dict[str, Any]]:
    """`nvidia-smi mig -lgip`"""
    rows = re.findall(r"(?m)^\| +(\d+) +MIG (\S+) +(\d+) +(\d+)/(\d+) +([\d.]+)", text)
    if not rows or not text.rstrip().endswith("-+"):
        raise cut_off(TOOL)
    return [
        {"gpu": int(gpu), "name": name, "id": int(key), "free": int(free), "most": int(most), "gib": float(gib)}
        for gpu, name, key, free, most, gib in rows
    ]


def parse_placements(text: str) -> list[dict[str, Any]]:
    """`nvidia-smi mig -lgipp`"""
    rows = re.findall(r"(?m)^GPU +(\d+) Profile ID +(\d+) Placements? ?: \{([\d,]*)\}:(\d+)", text)
    if not rows or len(rows) != len(re.findall(r"(?m)^GPU", text)):
        raise cut_off(TOOL)
    return [
        {"gpu": int(gpu), "id": int(key), "starts": [int(s) for s in starts.split(",") if s], "size": int(size)}
        for gpu, key, starts, size in rows
    ]


def parse_instances(text: str) -> list[dict[str, Any]]:
    """`nvidia-smi mig -lgi`"""
    if "No GPU instances found" in text:
        return []
    rows = re.findall(r"(?m)^\| +(\d+) +MIG (\S+) +\d+ +\d+ +(\d+):\d+", text)
    if not rows or not text.rstrip().endswith("-+"):
        raise HostError(f"{TOOL} did not list the MIG instances: {text.strip()[-200:]}")
    return [{"gpu": int(gpu), "profile": name, "start": int(start)} for gpu, name, start in rows]


def parse_links(text: str) -> dict[int, list[float | None]]:
    """`nvidia-smi nvlink --status`: the GB/s of each card's links, or None for one that is down."""
    parts = re.split(r"(?m)^GPU (\d+):", text)[1:]
    return {
        int(index): [number(speed) for speed in re.findall(r"Link \d+: (.*)", block)]
        for index, block in zip(parts[::2], parts[1::2])
    }
