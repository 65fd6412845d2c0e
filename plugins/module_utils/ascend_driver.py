"""Ascend's driver, firmware, CANN and container runtime, from Huawei's installers."""

from __future__ import annotations

import grp
import platform
import pwd
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils import cards, drivers, npu_smi, pci
from ansible_collections.aictl.cluster.plugins.module_utils.files import write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.packages import install_missing
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, HostError, run

USER = "HwHiAiUser"
# What Huawei's images give that user.
USUAL_ID = 1000
_UNATTENDED = ["--quiet", "--nox11"]
# systemd turns $$ into $.
_WITH_TOOLKIT = ["bash", "-c", f'. {drivers.ASCEND}/ascend-toolkit/set_env.sh; exec "$$0" "$$@"']
_ACCEPTING_THE_LICENCE = ["bash", "-c", 'echo y | "$$0" "$$@"']
# The runtime's installer insists on editing a config, and containerd's has another owner.
_SCRATCH_CONFIG = Path("/var/lib/aictl/ascend-runtime.toml")


def _converge_user(changes: Changes) -> None:
    users, groups = pwd.getpwall(), grp.getgrall()
    if any(user.pw_name == USER for user in users) or not changes.make(f"add the user {USER}"):
        return
    taken = {user.pw_uid for user in users} | {group.gr_gid for group in groups if group.gr_name != USER}
    if USUAL_ID in taken:
        changes.warnings.append(
            f"{platform.node()}: id {USUAL_ID} is taken, so {USER} has another than in Huawei's images"
        )
    run("groupadd", "--force", *([] if USUAL_ID in taken else [f"--gid={USUAL_ID}"]), USER)
    number = [] if USUAL_ID in taken else [f"--uid={USUAL_ID}"]
    run("useradd", *number, f"--gid={USER}", "--create-home", "--shell=/bin/bash", USER)


def _install(part: str, upgrade: bool, installers: Mapping[str, Any], mirrors: Sequence[str]) -> None:
    if part == "driver":
        arguments = ["--upgrade"] if upgrade else ["--full", "--install-for-all"]
        if upgrade:
            drivers.ask_for_reboot()  # First, as the installer outlives a run that is killed.
        drivers.run_installer(installers[part], [*arguments, *_UNATTENDED], mirrors)
    elif part == "firmware":
        arguments = ["--upgrade" if upgrade else "--full", *_UNATTENDED]
        drivers.run_installer(installers[part], arguments, mirrors, properties=["SuccessExitStatus=2"])
    elif part == "cann":
        write_atomically(drivers.CANN_UNFINISHED, "")
        for name in (name for name in ("toolkit", "kernels", "nnal") if name in installers):
            before = _WITH_TOOLKIT if name == "nnal" else []
            drivers.run_installer(installers[name], ["--quiet", "--install", "--install-for-all"], mirrors, before)
        drivers.CANN_UNFINISHED.unlink()
    else:
        write_atomically(_SCRATCH_CONFIG, "version = 2\n", 0o600)
        first = ["--install", "--install-scene=containerd", f"--config-file-path={_SCRATCH_CONFIG}"]
        drivers.run_installer(installers[part], ["--upgrade"] if upgrade else first, mirrors, _ACCEPTING_THE_LICENCE)


def _running_firmware() -> set[str]:
    boards = {card.index for card in cards.read("ascend").accelerators}
    found = [npu_smi.parse_board(cards.ask("npu-smi", "info", "-t", "board", "-i", str(board))) for board in boards]
    return {board["Firmware Version"] for board in found}


def _require_healthy() -> None:
    if ill := [f"{card.bus_id} ({card.health})" for card in cards.read("ascend").accelerators if card.health != "OK"]:
        raise HostError(f"firmware is not flashed while a chip is unwell: {', '.join(ill)}", "Have it mended first.")


def converge(
    changes: Changes,
    versions: Mapping[str, str],
    installers: Mapping[str, Any],
    packages: Sequence[str],
    index: str | None,
    mirrors: Sequence[str],
    manager: str,
    in_use: bool,
    rebooted: bool,
) -> dict[str, Any]:
    _converge_user(changes)
    found = drivers.ascend_versions()
    stale = [part for part, version in versions.items() if (found[part] or "").lower() != version.lower()]
    if in_use and any(found[part] for part in stale):
        changes.warnings.append(f"{platform.node()} keeps its {', '.join(stale)} until `aictl upgrade apply`")
        return {"reboot_required": False}
    if "driver" in stale and not any(device.is_card and device.pci_id.startswith("19e5:") for device in pci.scan()):
        raise HostError(
            "the host has no Ascend chip on its PCI bus", "Run `aictl hardware check`, and check its profile."
        )
    if index:
        install_missing(changes, packages, index, mirrors, manager)
    # Flashing needs a driver, but a new driver may not start on old firmware.
    order = ["firmware", "driver"] if found["driver"] else ["driver", "firmware"]
    for part in (part for part in (*order, "cann", "runtime") if part in stale):
        if changes.make(f"install Ascend's {part.replace('cann', 'CANN')} {versions[part]}"):
            if part == "firmware" and not drivers.REBOOT_FLAG.exists():
                _require_healthy()
            _install(part, bool(found[part]), installers, mirrors)
            if ((now := drivers.ascend_versions()[part]) or "").lower() != versions[part].lower():
                advice = "Read /var/log/ascend_seclog/ascend_install.log on the host."
                raise HostError(f"the installer ended well, but the {part} is {now or 'missing'}", advice)
    if not (changes.check_mode or drivers.REBOOT_FLAG.exists() or (in_use and not stale)):
        if (driver := cards.read("ascend").driver_version or "").lower() != versions["driver"].lower():
            raise HostError(f"npu-smi reports driver {driver}, not {versions['driver']}", "Reboot the host.")
        if "firmware" in versions and (running := _running_firmware()) != {versions["firmware"]}:
            if rebooted:
                cause = f"the chips run firmware {', '.join(sorted(running))}, not {versions['firmware']}"
                raise HostError(cause, "Power the host off and on. If that does not help, ask the vendor.")
            drivers.ask_for_reboot()
    return {"reboot_required": drivers.REBOOT_FLAG.exists()}
