"""What the cards lose at a reboot. The playbooks and the unit aictl-cards both set it through here."""

from __future__ import annotations

import json
import platform
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import (
    ascend_state,
    cards,
    drivers,
    nvidia_driver,
    partitions,
    rdma,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge_text
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    attempt,
    retry,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.common.parsing import Card
from ansible_collections.aictl.cluster.plugins.module_utils.hardware import pci
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd

SETTINGS = Path("/etc/aictl/cards.json")
_KEPT = ["vendor", "layouts", "plugin", "tasks_per_card", "power_cap_w", "acs_off", "peer_memory", "rdma", "hccn"]
_ALLOCATIONS = Path("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint")
_HCCN_TOOL = str(ascend_state.HOME / "driver/tools/hccn_tool")
_CDI_REFRESH = "nvidia-cdi-refresh.service"
_DEVICE_NODES = ["nvidia-ctk", "system", "create-device-nodes", "--control-devices", "--load-kernel-modules"]


class Hccn(TypedDict):
    cidr: str
    gateway: str | None
    addresses: list[str]


class Settings(TypedDict, total=False):
    """Before the first run, none are stored."""

    vendor: str
    count: int
    # By the card's number.
    layouts: dict[str, list[str]]
    plugin: str | None
    tasks_per_card: int
    power_cap_w: float | None
    acs_off: bool
    peer_memory: bool
    rdma: bool
    hccn: Hccn | None


class Pending(TypedDict):
    minors: list[int | None]
    # The uids of the pods on other cards.
    spared: list[str]


class Result(TypedDict):
    pending: Pending | None
    problem: str | None


def _tune_nvidia(changes: Changes, found: Sequence[Card], wanted: Settings, earlier: Settings) -> None:
    def limit(card: Card) -> float | None:
        """A limit that aictl never set is left alone."""
        return wanted["power_cap_w"] or (card.default_power_limit_w if earlier.get("power_cap_w") else None)

    if not all(card.persistent for card in found) and changes.make("switch persistence on"):
        cards.ask("nvidia-smi", "-pm", "1")
    for card in (off := [card for card in found if limit(card) and card.power_limit_w != limit(card)]):
        if changes.make(f"limit card {card.index} to {limit(card):g} W"):
            cards.ask("nvidia-smi", "-i", str(card.index), "-pl", f"{limit(card):g}")
    if off and not changes.check_mode and any(c.power_limit_w != limit(c) for c in cards.read("nvidia").accelerators):
        raise HostError("nvidia-smi reported success, but a card has not taken its power limit")
    if wanted["peer_memory"] and "nvidia_peermem" not in nvidia_driver.loaded_modules():
        if not changes.prepare("load nvidia-peermem") or attempt("modprobe", "nvidia-peermem").returncode:
            changes.warnings.append(
                f"{platform.node()}: nvidia-peermem is not loaded; it needs the adapters' own driver"
            )
        else:
            changes.make("load nvidia-peermem")


def _address_chips(changes: Changes, found: Sequence[Card], hccn: Hccn) -> None:
    """The chips are asked, as /etc/hccn.conf can drift from them."""
    mask = str(IPv4Network(hccn["cidr"]).netmask)
    for card, address in zip(found, hccn["addresses"]):
        tool = [_HCCN_TOOL, "-i", str(card.minor)]
        settings = {"-ip": ({address, mask}, ["address", address, "netmask", mask])}
        if hccn["gateway"]:
            settings["-gateway"] = ({hccn["gateway"]}, ["gateway", hccn["gateway"]])
        for option, (values, words) in settings.items():

            def is_set() -> bool:
                return values <= set(re.findall(r"[\d.]+", attempt(*tool, option, "-g").stdout))  # noqa: B023

            if not is_set() and changes.make(f"give chip {card.minor} the {' '.join(words[:2])}"):
                run(*tool, option, "-s", *words)
                if not is_set():
                    raise HostError(f"chip {card.minor} has not taken the {' '.join(words[:2])}")


def pods_elsewhere(checkpoint: str, others: Sequence[Card]) -> list[str]:
    """The uids of the pods to which kubelet has given nothing but these cards, or slices of them."""
    names = {name for card in others for name in (card.uuid, *(part.get("uuid") for part in card.slices))}
    chips = {card.minor for card in others if card.vendor == "ascend"}

    def is_elsewhere(device: str) -> bool:
        """An NPU's id, and a vNPU's, ends in the number of its chip."""
        chip = device.rpartition("-")[2]
        return device.partition("::")[0] in names or (chip.isdigit() and int(chip) in chips)

    held: dict[str, list[str]] = {}
    for entry in json.loads(checkpoint or "{}").get("Data", {}).get("PodDeviceEntries") or []:
        if entry["ResourceName"].startswith(("nvidia.com/", "huawei.com/")):
            held.setdefault(entry["PodUID"], []).extend(key for ids in entry["DeviceIDs"].values() for key in ids)
    return sorted(uid for uid, devices in held.items() if all(map(is_elsewhere, devices)))


def _refresh_cdi() -> None:
    """The toolkit does not notice a new layout."""
    if systemd.show(_CDI_REFRESH)["LoadState"] == "loaded":
        attempt("systemctl", "reset-failed", _CDI_REFRESH)
        run("systemctl", "restart", _CDI_REFRESH)


def _sharing(settings: Settings) -> tuple[bool, int]:
    """While this stays, one device plugin can take another's place under running jobs."""
    return settings["plugin"] == "hami", settings["tasks_per_card"]


def _stored() -> Settings:
    stored: Settings = json.loads(read_text(SETTINGS) or "{}")
    return stored


def converge(changes: Changes, wanted: Settings, may_partition: bool) -> Result:
    """What would disturb a job is done only if `may_partition`. Else `pending` says which jobs it would not."""
    earlier = _stored()
    if drivers.REBOOT_FLAG.exists():
        return {"pending": None, "problem": "its driver needs a reboot. Run `aictl node reboot`, and then this again"}
    try:
        found = cards.read(wanted["vendor"]).accelerators
    except HostError as error:
        if changes.check_mode and not earlier:  # The driver is still to be installed.
            changes.make("set up the cards")
            return {"pending": None, "problem": None}
        if may_partition:
            raise HostError(str(error), error.advice or "Run `aictl hardware check`.") from error
        return {"pending": None, "problem": str(error)}
    # The tool numbers what it finds, so with a card gone a layout or an address could land on the wrong one.
    counted = f"{cards.TOOLS[wanted['vendor']]} finds {len(found)} cards, and its profile has {wanted['count']}"
    short = counted if len(found) != wanted["count"] else None
    if wanted["vendor"] == "nvidia":
        if not Path("/dev/nvidia-uvm").exists() and changes.make("make the driver's device nodes"):
            run(*_DEVICE_NODES)
            _refresh_cdi()
        _tune_nvidia(changes, found, wanted, earlier)
        if wanted.get("rdma"):
            rdma.converge(changes)
    elif wanted["hccn"] and not short:
        _address_chips(changes, found, wanted["hccn"])
    bridges = pci.acs_in_the_way(pci.scan()) if wanted["acs_off"] else []
    if bridges and changes.make(f"switch ACS off at {', '.join(bridges)}"):
        for bridge in bridges:
            pci.switch_acs_off(bridge)
    numbered, layouts = {str(number): card for number, card in enumerate(found)}, wanted["layouts"]
    present = {number: partitions.layout_of(card) for number, card in numbered.items()}
    chosen = {n: card for n, card in numbered.items() if partitions.differs(card, present[n], layouts.get(n, []))}
    if short and chosen:
        return {"pending": None, "problem": short}
    reshared = bool(earlier) and _sharing(earlier) != _sharing(wanted)
    if (chosen or reshared) and not may_partition:
        others = [] if reshared else [card for number, card in numbered.items() if number not in chosen]
        minors = [card.minor for card in found if card not in others]
        return {
            "pending": {"minors": minors, "spared": pods_elsewhere(read_text(_ALLOCATIONS), others)},
            "problem": short,
        }
    steps = [f"make card {number} {' + '.join(layouts.get(number, [])) or 'whole'}" for number in chosen]
    if steps and changes.make(", ".join(steps)):
        try:
            partitions.change(chosen, present, layouts)
        finally:
            _refresh_cdi()
    kept = {"format": 1, "count": wanted["count"], **{key: value for key, value in wanted.items() if key in _KEPT}}
    converge_text(changes, SETTINGS, json.dumps(kept, indent=2, sort_keys=True) + "\n")
    return {"pending": None, "problem": short}


def report(changes: Changes, vendor: str) -> dict[str, Any]:
    reading = cards.read(vendor)
    listed = [
        {**asdict(card), "card": number, "layout": partitions.layout_of(card)}
        for number, card in enumerate(reading.accelerators)
    ]
    return {"cards": {"driver_version": reading.driver_version, "accelerators": listed}}


def main() -> None:
    if not (wanted := _stored()):
        return
    changes = Changes()
    try:
        retry(lambda: cards.read(wanted["vendor"]), 120, pause=2)  # Ascend's chips boot after their host.
        problem = converge(changes, wanted, may_partition=True)["problem"]
    except (HostError, OSError) as error:
        problem = str(error)
    print(*changes.by_host.get("", []), *changes.warnings, sep="\n")
    sys.exit(problem)


if __name__ == "__main__":
    main()
