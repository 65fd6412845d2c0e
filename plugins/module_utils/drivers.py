"""What the vendors' driver installs share."""

from __future__ import annotations

import platform
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils import pci, systemd
from ansible_collections.aictl.cluster.plugins.module_utils.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.files import read_text, write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.package_manager import REBOOT_FLAGS
from ansible_collections.aictl.cluster.plugins.module_utils.readings import fields
from ansible_collections.aictl.cluster.plugins.module_utils.work import RUN_FOLDER, Changes, HostError

UNIT = "aictl-drivers"
ASCEND = Path("/usr/local/Ascend")
# Not in /tmp, which is often mounted noexec, and too small for CANN.
WORK = Path("/var/cache/aictl-drivers")
# Apart from the OS's flags, so that a new kernel does not make `apply` reboot a host.
REBOOT_FLAG = RUN_FOLDER / "driver-needs-reboot"
CANN_UNFINISHED = Path("/var/lib/aictl/cann-unfinished")


def _stated(key: str, *files: str) -> str | None:
    return next(filter(None, (fields(read_text(ASCEND / file), "=").get(key) for file in files)), None)


def ascend_versions() -> dict[str, str | None]:
    toolkit = [
        f"{home}/{platform.machine()}-linux/ascend_toolkit_install.info" for home in ("cann", "ascend-toolkit/latest")
    ]
    runtime = _stated("version", "Ascend-Docker-Runtime/ascend_docker_runtime_install.info")
    return {
        "driver": _stated("Version", "driver/version.info"),
        "firmware": _stated("Version", "firmware/version.info"),
        "cann": None if CANN_UNFINISHED.exists() else _stated("version", *toolkit),
        "runtime": runtime and runtime.removeprefix("v"),
    }


def versions(devices: Sequence[pci.Device]) -> dict[str, dict[str, str | None]]:
    """NVIDIA's is that of the module in the kernel."""
    bound = [pci.DEVICES / device.bus_id for device in devices if device.driver == "nvidia"]
    loaded = read_text(bound[0] / "driver/module/version").strip() if bound else ""
    return {"nvidia": {"driver": loaded or None}, "ascend": ascend_versions()}


def ask_for_reboot() -> None:
    for flag in (REBOOT_FLAG, REBOOT_FLAGS[-1]):
        write_atomically(flag, "")


def run_installer(
    installer: Mapping[str, str],
    arguments: Sequence[str],
    mirrors: Sequence[str],
    before: Sequence[str] = (),
    properties: Sequence[str] = (),
) -> None:
    """`before` is a command that the installer is given to."""
    systemd.wait_until_idle(UNIT)
    shutil.rmtree(WORK, ignore_errors=True)
    Mirrors(mirrors).fetch(installer["digest"], path := WORK / installer["name"], 0o700)
    settings = [f"WorkingDirectory={WORK}", f"Environment=TMPDIR={WORK}", "User=root"]  # For $HOME.
    systemd.run_uncut(UNIT, [*before, str(path), *arguments], [*settings, *properties])
    shutil.rmtree(WORK)


def install_other(
    changes: Changes, installer: Mapping[str, str], arguments: Sequence[str], creates: str, mirrors: Sequence[str]
) -> dict[str, Any]:
    if not Path(creates).exists() and changes.make(f"run {installer['name']}"):
        run_installer(installer, arguments, mirrors)
        if not Path(creates).exists():
            raise HostError(f"{installer['name']} ended well, and did not make {creates}", "Check the profile.")
    return {"reboot_required": False}
