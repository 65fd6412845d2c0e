"""Mounts a host's shares. One whose server is dead is reported, and holds up nothing else."""

from __future__ import annotations

import json
import platform
import re
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.component import converge_mode, converge_text
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    Refusal,
    attempt,
    last_lines,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import HEADER, read_text
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd
from ansible_collections.aictl.cluster.plugins.module_utils.storage import mount_units, path_users, share_health
from ansible_collections.aictl.cluster.plugins.module_utils.storage.mount_units import UNITS
from ansible_collections.aictl.cluster.plugins.module_utils.storage.share_health import RecordedMount

SECRETS = Path("/etc/aictl/mounts")
MOUNT_S = 20
_FIRST_KERNEL_WITH_NCONNECT = [5, 3]
# After a power cut the NAS is often the last to be up.
_RETRY_UNIT = f"""{HEADER}[Unit]
Description=Tries a mount again until its server answers

[Service]
ExecStart=/bin/sh -c 'until sleep 10; systemctl start -- "$$0"; do :; done' %i.mount
"""


class Mount(RecordedMount):
    kind: str
    source: str
    options: list[str]
    user: str | None
    lnet: str | None


def unit_text(mount: Mount, kernel: str) -> str:
    kind, source, options, own = mount["kind"], mount["source"], list(mount["options"]), SECRETS / mount["name"]
    order = "Wants=network-online.target\nAfter=network-online.target"
    if kind == "nfs":
        is_new_enough = [int(part) for part in re.findall(r"\d+", kernel)[:2]] >= _FIRST_KERNEL_WITH_NCONNECT
        if is_new_enough and not any(o.startswith("nconnect=") for o in options):
            options.append("nconnect=8")
    elif kind == "cifs":
        options.append(f"credentials={own}.secret" if mount["user"] else "guest")
    elif kind == "beegfs":
        source, options = "beegfs_nodev", [*options, f"cfgFile={own}.conf"]
    elif kind == "hdfs":
        kind, source = "fuse", f"hadoop-fuse-dfs#dfs://{source}"
    elif kind == "bind":
        kind, order = "none", f'RequiresMountsFor="{source}"'
    order += "\nBefore=kubelet.service\nOnFailure=aictl-remount@%N.service"
    listed = ",".join([*options, "_netdev", "nofail"])
    return mount_units.unit_text(source, mount["path"], kind, listed, order, "WantedBy=remote-fs.target", MOUNT_S)


def _client_files(changes: Changes, mount: Mount, secret: str | None) -> None:
    """With no secret at hand, the host keeps the one that it has."""
    own = SECRETS / f"{mount['name']}.secret"
    if mount["kind"] == "beegfs":
        text = f"{HEADER}sysMgmtdHost = {mount['source']}\nconnAuthFile = {own}\n"
        converge_text(changes, own.with_suffix(".conf"), text)
    if mount["lnet"]:
        converge_text(
            changes, Path("/etc/modprobe.d/aictl-lnet.conf"), f'{HEADER}options lnet networks="{mount["lnet"]}"\n'
        )
    if secret and mount["user"]:
        converge_text(changes, own, f"username={mount['user']}\npassword={secret}\n", 0o600, secret=True)
    elif secret:  # BeeGFS hashes the whole file, so it must be the servers' to the byte.
        converge_text(changes, own, secret.replace("\\n", "\n"), 0o400, secret=True)
    elif own.exists():
        converge_mode(changes, own, 0o600 if mount["user"] else 0o400)
    elif mount["user"] or mount["kind"] == "beegfs":
        raise HostError(f"the secret mounts.{mount['name']}.password is not at hand; see `aictl secrets list`")


def _unmount(point: str) -> None:
    run("systemctl", "stop", "--", f"aictl-remount@{mount_units.unit_of(point).removesuffix('.mount')}.service")
    if not mount_units.is_mounted(point):
        return
    if share_health.probe([point])[point]["state"] != "mounted":  # Nobody uses it, and a plain unmount would hang.
        attempt("umount", "--no-canonicalize", "--internal-only", "--lazy", point, timeout=MOUNT_S)
    attempt("systemctl", "stop", "--", mount_units.unit_of(point), timeout=3 * MOUNT_S)
    if mount_units.is_mounted(point):
        raise Refusal(f"{point} is busy", "Run this again when nothing uses it.")


def _remove(changes: Changes, mount: RecordedMount, node: str) -> None:
    path_users.require_unused(mount["path"], node)
    if changes.make(f"unmount {mount['name']} from {mount['path']}, and leave its files"):
        _unmount(mount["path"])
        mount_units.uninstall(mount["path"])
        for file in SECRETS.glob(f"{mount['name']}.*"):
            file.unlink()


def require_unused(changes: Changes, node: str, names: Sequence[str]) -> None:
    for mount in share_health.recorded():
        if mount["name"] in names:
            path_users.require_unused(mount["path"], node)


def _set_up(changes: Changes, mount: Mount, node: str, secret: str | None) -> str:
    point, text = mount["path"], unit_text(mount, platform.release())
    _client_files(changes, mount, secret)
    if mount_units.is_mounted(point) and read_text(UNITS / mount_units.unit_of(point)) != text:
        path_users.require_unused(point, node)
        if changes.make(f"mount {mount['name']} anew"):
            _unmount(point)
    mount_units.protect(changes, point)
    return mount_units.install(changes, point, text)


def _record(changes: Changes, mounts: Sequence[RecordedMount]) -> None:
    listed = [RecordedMount(name=mount["name"], path=mount["path"]) for mount in mounts]
    if listed != share_health.recorded():
        converge_text(changes, share_health.RECORD, json.dumps({"format": 1, "mounts": listed}, indent=2) + "\n")


def _why_not(unit: str) -> str:
    lines = systemd.journal(unit)
    return last_lines("\n".join(line for line in lines.splitlines() if re.match("mount|.*timed out", line)), 1)


def converge(changes: Changes, node: str, wanted: Sequence[Mount], secrets: Mapping[str, str]) -> dict[str, list[str]]:
    problems, units, kept = [], {}, []
    for earlier in share_health.recorded():
        if not any((earlier["name"], earlier["path"]) == (other["name"], other["path"]) for other in wanted):
            try:
                _remove(changes, earlier, node)
            except Refusal as error:
                problems.append(f"the mount {earlier['name']} stays: {error}")
                kept.append(earlier)
    _record(changes, [*kept, *wanted])
    if wanted:
        converge_text(changes, UNITS / "aictl-remount@.service", _RETRY_UNIT)
    for mount in wanted:
        try:
            mount_units.require_free(mount["path"])
            units[mount["path"]] = _set_up(changes, mount, node, secrets.get(mount["name"]))
        except HostError as error:
            problems.append(f"the mount {mount['name']} is not as in the site: {error}. {error.advice}".rstrip(". "))
    ready = [mount for mount in wanted if mount["path"] in units]
    absent = [mount for mount in ready if not mount_units.is_mounted(mount["path"])]
    if absent and changes.make(", ".join("mount {name} on {path}".format(**mount) for mount in absent)):
        attempt("systemctl", "start", "--", *(units[mount["path"]] for mount in absent), timeout=4 * MOUNT_S)
    states = share_health.probe(list(units))
    for mount in ready:
        if (state := states[mount["path"]]["state"]) != "mounted" and not (changes.check_mode and mount in absent):
            why = _why_not(units[mount["path"]]) if mount in absent else ""
            problems.append(f"the mount {mount['name']} of {mount['source']} is {state}{f' ({why})' if why else ''}")
    if changes.check_mode:
        changes.warnings += [f"{socket.gethostname()}: {problem}" for problem in problems]
    return {"problems_left": problems}
