"""The backups that a control host makes and keeps."""

from __future__ import annotations

import json
import os
import pwd
import re
import shutil
import socket
import tempfile
import time
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils import archive, etcd, record
from ansible_collections.aictl.cluster.plugins.module_utils.endpoints import PKI
from ansible_collections.aictl.cluster.plugins.module_utils.files import read_text, write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, HostError

SLOT = Path("/var/lib/aictl/backup-slot.json")
# All that is the cluster's own. Every other certificate can be issued again from these.
AUTHORITIES = [
    *(f"{name}.{kind}" for name in ("ca", "front-proxy-ca", "etcd/ca") for kind in ("crt", "key")),
    "sa.key",
    "sa.pub",
]
BACKUP_NAME = re.compile(r"(\d{8}-\d{6})-([a-z]+)-([^/]+)\.backup")


def own_key() -> bytes:
    return archive.cluster_key((PKI / "ca.key").read_bytes())


def _own(folder: str) -> list[tuple[Path, archive.Head]]:
    """Oldest first. The folder may be a share that other hosts and clusters write to."""
    found, site = [], record.summary() or {}
    for path in sorted(Path(folder).glob("*.backup")):
        if (name := BACKUP_NAME.fullmatch(path.name)) and name[3] == socket.gethostname():
            try:
                with path.open("rb") as stream:
                    head = archive.read_head(stream)
            except HostError:
                continue
            if head.facts["id"] == site.get("id"):
                found.append((path, head))
    return found


def create(changes: Changes, address: str, folder: str, keep: int, reason: str) -> dict[str, Any]:
    """Retention is by reason, so that the timer never pushes out the backup from before an upgrade."""
    now = time.gmtime()
    path = Path(folder, f"{time.strftime('%Y%m%d-%H%M%S', now)}-{reason}-{socket.gethostname()}.backup")
    if not changes.make(f"back up to {path}"):
        return {"name": path.name}
    if not (site := record.summary()):
        raise HostError(f"{record.PATH} is missing", "Run `aictl apply`.")
    # Cut off from the others, a member would hand out old data as if it were today's.
    if reason != "recovery" and not etcd.is_healthy(address):
        raise HostError("its etcd member is not healthy", "Run `aictl status`.")
    facts = {key: site[key] for key in ("id", "name", "kubernetes", "generation")}
    facts |= {"created": time.strftime("%Y-%m-%dT%H:%M:%SZ", now), "host": socket.gethostname(), "reason": reason}
    with tempfile.NamedTemporaryFile(dir=record.PATH.parent, prefix="snapshot.") as snapshot:
        etcd.copy_database(snapshot) if reason == "recovery" else etcd.write_snapshot(address, snapshot)
        snapshot.flush()
        files = {"etcd.db": Path(snapshot.name), "site.json": record.PATH}
        files |= {f"pki/{name}": PKI / name for name in AUTHORITIES}
        archive.write(path, own_key(), facts, json.loads(read_text(SLOT) or "{}"), files)
    with archive.opened(path, own_key()):  # Read back, before an older one makes way for it.
        pass
    alike = [old for old, head in _own(folder) if head.facts["reason"] == reason and old != path]
    for old in alike[: max(0, len(alike) + 1 - keep)]:
        old.unlink()
    return {"name": path.name}


def listing(changes: Changes, folder: str) -> dict[str, Any]:
    keys = ("created", "host", "reason", "kubernetes")
    return {
        "backups": [
            {"name": path.name, "bytes": path.stat().st_size, **{key: head.facts[key] for key in keys}}
            for path, head in _own(folder)
        ]
    }


def hand_over(changes: Changes, folder: str, name: str, user: str, salt: str, stretched: str) -> dict[str, Any]:
    """A copy that the login user can read, and the key locked with the controller's passphrase."""
    descriptor, copy = tempfile.mkstemp(prefix="aictl-backup.", dir="/var/tmp")
    with open(descriptor, "wb") as target, Path(folder, name).open("rb") as source:
        shutil.copyfileobj(source, target)
        os.fchown(descriptor, pwd.getpwnam(user).pw_uid, -1)
    return {"copy": copy, "slot": archive.lock(own_key(), bytes.fromhex(stretched), salt)}


def keep_slot(changes: Changes, slot: dict[str, str]) -> None:
    """From now on, the passphrase also opens the backups that this host makes by itself."""
    if not changes.check_mode:
        write_atomically(SLOT, json.dumps(slot), 0o600)
