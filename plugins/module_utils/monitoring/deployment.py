"""Keeps monitoring's account, certificate and services on a host, or takes them off. Its data always stays."""

from __future__ import annotations

import hashlib
import hmac
import os
import pwd
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common import component, service_code
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    last_lines,
    retry,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import (
    make_folders,
    read_text,
    write_atomically,
)
from ansible_collections.aictl.cluster.plugins.module_utils.kube import served_certificates
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import PKI, is_listening
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import shared
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.shared import ACCOUNT
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd

UNIT_FOLDER, PROGRAMS = Path("/usr/local/lib/systemd/system"), Path("/usr/local/lib/aictl/monitoring")
_START_S = 60
_AGENT = "agent"
GRAFANA_POD = Path("/etc/kubernetes/manifests/aictl-grafana.json")


class Service(TypedDict, total=False):
    # None for Grafana, which is a static pod.
    unit: str | None
    files: list[component.File]
    program: list[component.File]
    listens: str
    code: service_code.Code


class Secret(TypedDict):
    name: str
    path: str
    content: str | None
    unit: str | None


class Account(TypedDict):
    login: str
    # None in check mode, before the account exists.
    uid: int | None


def _account() -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(ACCOUNT)
    except KeyError:
        return None


def password(generation: int) -> str:
    """It follows from the cluster's key, so every control host knows it, also after a restore."""
    key = PKI / "ca.key"
    mark = hmac.new(key.read_bytes() if key.exists() else b"", f"monitoring {generation}".encode(), hashlib.sha256)
    return "-".join(mark.hexdigest()[start : start + 6] for start in range(0, 24, 6))


def prepare(changes: Changes, generation: int) -> Account:
    if not _account() and changes.make(f"add the account {ACCOUNT}"):
        run("useradd", "--system", "--user-group", "--no-create-home", "--home-dir=/", "--shell=/sbin/nologin", ACCOUNT)
    return {"login": password(generation), "uid": account.pw_uid if (account := _account()) else None}


def _keep_private(changes: Changes, path: Path, mode: int) -> None:
    """To monitoring's account."""
    component.converge_mode(changes, path, mode)
    if path.exists() and (account := _account()):
        found, owner = path.stat(), (account.pw_uid, account.pw_gid)
        if (found.st_uid, found.st_gid) != owner and changes.make(f"give {path} to {ACCOUNT}"):
            os.chown(path, *owner)


def _ensure_folder(changes: Changes, path: Path) -> None:
    if path.exists():
        _keep_private(changes, path, 0o700)
    elif changes.make(f"make {path}"):
        make_folders(path)
        _keep_private(Changes(), path, 0o700)


def _ensure_secret(changes: Changes, path: Path, content: str, unit: str | None) -> None:
    if path.exists() and read_text(path) == content:
        _keep_private(changes, path, 0o600)
    elif changes.make(f"write {path}"):
        if unit:
            write_atomically(component.restart_marker(unit), "")
        write_atomically(path, content, 0o600)
        _keep_private(Changes(), path, 0o600)


def _ensure_certificate(changes: Changes, address: str) -> None:
    """The services read it for each connection."""
    if shared.KEY.exists() and served_certificates.is_good(read_text(shared.CERTIFICATE), address):
        _keep_private(changes, shared.KEY, 0o600)
        component.converge_mode(changes, shared.CERTIFICATE, 0o644)
    elif changes.make("issue monitoring's certificate"):
        pair = served_certificates.issue(address, ACCOUNT, "serverAuth,clientAuth")
        _ensure_secret(Changes(), shared.KEY, pair["tls.key"], None)
        write_atomically(shared.CERTIFICATE, pair["tls.crt"])
    component.converge_text(changes, shared.CA_FILE, read_text(PKI / "ca.crt"))


def _require_listening(unit: str, endpoint: str) -> None:
    """systemd counts a service as running from the moment that it starts."""
    address, _unused, port = endpoint.partition(":")
    if not is_listening(address, int(port)):
        said = last_lines(systemd.journal(unit))
        raise HostError(f"{unit} did not start: {said}", f"Read `journalctl -u {unit}` on the host.")


def _ensure_service(changes: Changes, service: Service, mirrors: Sequence[str]) -> None:
    """Its settings are reloaded, and only a new program or flag costs a restart."""
    before = len(changes.by_host.get("", []))
    unit, usual = service["unit"], component.File(mode="0644", restart=True)
    if service["files"]:
        is_there = (UNIT_FOLDER / f"{unit}.service").exists()
        files = [usual | file for file in service["files"]]
        component.converge(changes, files, unit if is_there else None, False, "reload", None, mirrors)
    program = [usual | file for file in service["program"]]
    component.converge(changes, program, unit, True, "restart", None, mirrors, service.get("code"))
    if unit and not changes.check_mode and len(changes.by_host.get("", [])) > before:
        retry(lambda: _require_listening(unit, service["listens"]), _START_S)


def _remove_units(changes: Changes, units: Sequence[str]) -> None:
    for unit in units:
        if (file := UNIT_FOLDER / f"{unit}.service").exists() and changes.make(f"remove {unit}"):
            run("systemctl", "disable", "--now", unit, timeout=300)
            file.unlink()


def remove(changes: Changes) -> None:
    _remove_units(changes, shared.UNITS)
    if shared.FOLDER.exists() and changes.make("remove monitoring's settings and programs"):
        GRAFANA_POD.unlink(missing_ok=True)
        shutil.rmtree(PROGRAMS, ignore_errors=True)
        service_code.remove_unused(_AGENT)
        shutil.rmtree(shared.FOLDER)


def converge(
    changes: Changes,
    address: str | None,
    folders: Sequence[str],
    services: Sequence[Service],
    secrets: Sequence[Secret],
    mirrors: Sequence[str],
) -> None:
    """A secret with no content is in a vault that is closed, and stays as it is."""
    if not services:
        remove(changes)
        return
    if address:
        _ensure_certificate(changes, address)
    for folder in folders:
        _ensure_folder(changes, Path(folder))
    waiting = []
    for secret in secrets:
        if secret["content"] is not None:
            _ensure_secret(changes, Path(secret["path"]), secret["content"], secret["unit"])
        elif Path(secret["path"]).exists():
            _keep_private(changes, Path(secret["path"]), 0o600)
        else:
            waiting.append(secret["unit"])
            changes.warnings.append(
                f"monitoring lacks {secret['name']}. Run `aictl secrets list`, and `aictl -J apply`."
            )
    for service in services:
        if not service["unit"] or service["unit"] not in waiting:
            _ensure_service(changes, service, mirrors)
    kept = {service["unit"] for service in services}
    _remove_units(changes, [unit for unit in shared.UNITS if unit not in kept])
    if GRAFANA_POD.exists() and None not in kept and changes.make("remove Grafana"):
        GRAFANA_POD.unlink()
    if not changes.check_mode:  # Only now, as an earlier aictl named the agent's loose files in all of these units.
        service_code.remove_unused(_AGENT)
