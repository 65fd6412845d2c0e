"""Backups on the controller: the passphrase, and opening an archive."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aictl.cluster.generation import Record
from aictl.cluster.upgrades import numbers
from aictl.engine.runner import PASSPHRASE, PASSPHRASE_FILE, ask_hosts
from aictl.errors import AictlError, BadInput, Refused, with_advice
from aictl.site.intent import read_backup_head
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils import archive
from ansible_collections.aictl.cluster.plugins.module_utils.backups import AUTHORITIES
from ansible_collections.aictl.cluster.plugins.module_utils.work import HostError


class Opened(NamedTuple):
    facts: dict[str, Any]
    key: bytes
    site: Record


def given_passphrase() -> str | None:
    if path := os.environ.get(PASSPHRASE_FILE):
        with Path(path).open("rb") as stream:
            return os.fsdecode(stream.readline().rstrip(b"\r\n")) or None
    return os.environ.get(PASSPHRASE) or None


def require_passphrase() -> str:
    if not (passphrase := given_passphrase()):
        raise BadInput(f"a backup needs a passphrase. Set {PASSPHRASE}, or name a file in {PASSPHRASE_FILE}.")
    return passphrase


def open_backup(file: str, passphrase: str) -> Opened:
    """Reads the whole archive. Raises Refused unless all of it is there, and is as it was written."""
    head = read_backup_head(file)
    try:
        key = archive.unlock(head.slot, passphrase)
        with archive.opened(Path(file), key) as tar:
            for name in ("etcd.db", *(f"pki/{name}" for name in AUTHORITIES)):
                archive.member(tar, name)
            return Opened(head.facts, key, json.load(archive.member(tar, "site.json")))
    except HostError as error:
        raise Refused(with_advice(f"{file}: {error}", error.advice)) from None


def backups_on_hosts(site: Site) -> tuple[list[dict[str, Any]], list[str]]:
    """Oldest first, and why some hosts did not say."""
    outcome = ask_hosts(site, "backup_list.yml")
    found = [backup for result in outcome.results.values() for backup in result.get("backups", [])]
    silent = [f"{failure.host}: {failure.cause}" for failure in outcome.failures]
    if len(silent) == len(site.with_role("control")):
        raise AictlError("no control host answers. " + " ".join(silent))
    return sorted(found, key=lambda backup: backup["name"]), silent


def made_before_upgrade(site: Site, backups: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The newest of an earlier version. A resumed upgrade makes one too, and that carries the new version."""
    present = numbers(site.settings.kubernetes.version)
    older = [backup for backup in backups if backup["reason"] == "upgrade" and numbers(backup["kubernetes"]) < present]
    if not older:
        raise Refused("no control host has a backup from before an upgrade of Kubernetes. See `aictl backup list`.")
    return older[-1]
