"""Keeps a set of files, and the systemd unit that reads them, in their desired state."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common import service_code
from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import RUN_FOLDER, Changes, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import (
    mode_of,
    read_text,
    sha256_of,
    write_atomically,
)
from ansible_collections.aictl.cluster.plugins.module_utils.os import selinux, systemd


class File(TypedDict, total=False):
    """It has its `content`, or its `digest` in the bundle. `restart` says whether the unit reads it."""

    path: str | Path
    content: str
    digest: str | None
    mode: str
    restart: bool


def converge_mode(changes: Changes, path: Path, mode: int) -> None:
    if mode_of(path) not in (mode, None) and changes.make(f"set the mode of {path} to {mode:04o}"):
        path.chmod(mode)


def converge_text(changes: Changes, path: Path, wanted: str, mode: int | None = 0o644, secret: bool = False) -> None:
    """No mode is for a file of the host's own that aictl only edits. It keeps the mode that it has."""
    found = read_text(path)
    if found == wanted and path.exists():
        if mode:
            converge_mode(changes, path, mode)
        return
    if not secret:
        before, after = (text.encode(errors="surrogateescape").decode(errors="replace") for text in (found, wanted))
        changes.diffs.append({"before_header": str(path), "after_header": str(path), "before": before, "after": after})
    if changes.make(f"{'rewrite' if path.exists() else 'write'} {path}"):
        write_atomically(path, wanted, mode or mode_of(path) or 0o644)
        selinux.relabel(path)


def restart_marker(unit: str) -> Path:
    """It exists while the unit has yet to read a file that has changed."""
    return RUN_FOLDER / "stale" / unit


def _converge_file(changes: Changes, file: File, mirrors: Mirrors, stale_marker: Path | None) -> bool:
    """Says whether the unit must read the file again."""
    path, mode, digest = Path(file["path"]), int(file["mode"], 8), file.get("digest")
    if sha256_of(path) == digest if digest else path.exists() and read_text(path) == file["content"]:
        converge_mode(changes, path, mode)
        return False
    # Marked before the write, so the restart is not lost if the run is killed. A reboot clears the marker.
    if stale_marker and changes.prepare(f"write {path}"):
        write_atomically(stale_marker, "")
    if not digest:
        converge_text(changes, path, file["content"], mode)
    elif changes.make(f"{'replace' if path.exists() else 'install'} {path}"):
        mirrors.fetch(digest, path, mode)
        selinux.relabel(path)
    return stale_marker is not None


def _converge_unit(
    changes: Changes, unit: str, differed: bool, start: bool, on_change: str, health_url: str | None
) -> None:
    marker = restart_marker(unit)
    needs_restart = differed or marker.exists()
    state = systemd.show(unit)
    outdated = state["NeedDaemonReload"] == "yes" or state["LoadState"] == "not-found"
    # A timer's state does not say that its service's file has changed.
    outdated = outdated or (needs_restart and unit.endswith(".timer"))
    if state["UnitFileState"] != "enabled" and changes.make(f"enable {unit}"):
        if state["LoadState"] == "masked":
            run("systemctl", "unmask", "--no-reload", unit)
        run("systemctl", "enable", "--no-reload", unit)
        outdated = True
    if outdated and not changes.check_mode:
        run("systemctl", "daemon-reload")
    if systemd.is_running(state):
        if needs_restart and changes.make(f"{on_change} {unit}"):
            systemd.act(on_change, unit, health_url)
    elif start and changes.make(f"start {unit}"):
        systemd.act("restart", unit, health_url)
    if not changes.check_mode:
        marker.unlink(missing_ok=True)


def converge(
    changes: Changes,
    files: Sequence[File],
    unit: str | None,
    start: bool,
    on_change: str,
    health_url: str | None,
    mirrors: Sequence[str],
    code: service_code.Code | None = None,
) -> None:
    """New code is there before a file names it, and old code goes only after the unit has left it."""
    if code:
        service_code.install(changes, code)
    marker = restart_marker(unit) if unit else None
    source = Mirrors(mirrors)
    differed = [_converge_file(changes, file, source, marker if file["restart"] else None) for file in files]
    if unit:
        _converge_unit(changes, unit, any(differed), start, on_change, health_url)
    if code and not changes.check_mode:
        service_code.remove_unused(service_code.service_of(code))
