"""Tenants, their pods and their volumes, as the disk limits read them from the cluster's objects."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import count_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import (
    DEFAULTS,
    DISK,
    FILES,
    QUOTA_OF,
    Account,
    Use,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.walks import Area
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import TENANT, UID_OF, record_of

# On a Node: what only that host can see.
REPORT = "aictl.cluster/disk-use"
# As mkfs.ext4 gives.
_BYTES_PER_FILE, _FEWEST_FILES = 16384, 10000


class Report(TypedDict, total=False):
    """What is empty is left out."""

    # The UIDs that are logged in, or whose files the file service has just changed.
    sessions: list[int]
    # The minutes for which each workspace has not used its card, by its uid.
    idle_cards: dict[str, int]
    # By UID, the deleted files that are still open: their Use on the shares, and their bytes on the node.
    deleted: Mapping[str, Sequence[int]]
    deleted_scratch: dict[str, int]
    # The Use of each local volume.
    volumes: Mapping[str, Sequence[int]]
    free_bytes: int


def volume_limit(quantity: str) -> Use:
    size = count_of(quantity)
    return Use(size, max(size // _BYTES_PER_FILE, _FEWEST_FILES))


def user_limit(stated: Mapping[str, str]) -> Use:
    limits = {**DEFAULTS, **stated}
    return Use(count_of(limits[DISK]), int(limits[FILES]))


class Tenant:
    def __init__(self, namespace: Item) -> None:
        self.metadata = namespace["metadata"]
        self.name: str = self.metadata["name"]
        self.annotations: dict[str, str] = self.metadata["annotations"]
        record = record_of(namespace)
        self.is_archived = bool(record.get("archived"))
        self.gid: int = record["gid"]
        self.folder: str | None = record["folder"]
        self.quota: dict[str, str] = record["quota"]
        self.share = os.path.dirname(os.path.dirname(self.folder or ""))
        self.uids = {key[len(UID_OF) :]: int(uid) for key, uid in self.annotations.items() if key.startswith(UID_OF)}

    @property
    def predates_limits(self) -> bool:
        return DISK not in self.quota

    def limit_of(self, user: str) -> tuple[Use, bool]:
        """And whether nobody has chosen its size, so that what the user already holds comes on top."""
        stated = self.quota | json.loads(self.annotations.get(QUOTA_OF + user, "{}"))
        return user_limit(stated), DISK not in stated


def tenants_in(namespaces: Iterable[Item]) -> dict[str, Tenant]:
    return {
        own["name"]: Tenant(namespace)
        for namespace in namespaces
        if "aictl.cluster/record" in (own := namespace["metadata"]).get("annotations", {})
        and TENANT in own.get("labels", {})
        and "deletionTimestamp" not in own
    }


class Volume(NamedTuple):
    name: str
    namespace: str
    # None once the PVC has been deleted. On a share, the files then stay.
    pvc: str | None
    storage_class: str
    area: Area
    limit: Use
    # Of a local one.
    node: str | None


def volumes_in(items: Iterable[Item], classes: Mapping[str, str]) -> list[Volume]:
    found = []
    for item in items:
        own, spec = item["metadata"], item["spec"]
        folder, pvc = classes.get(spec.get("storageClassName")), spec.get("claimRef")
        path = os.path.normpath(spec.get("hostPath", {}).get("path", "/"))
        if folder and pvc and os.path.dirname(os.path.dirname(path)) == folder:
            name = None if item.get("status", {}).get("phase") == "Released" else pvc["name"]
            area, limit = Area(path, os.path.dirname(folder)), volume_limit(spec["capacity"]["storage"])
            node = own.get("labels", {}).get("aictl.cluster/volume-node")
            found.append(Volume(own["name"], pvc["namespace"], name, spec["storageClassName"], area, limit, node))
    return found


def is_live(pod: Item) -> bool:
    return pod["status"].get("phase") not in ENDED


def writable_pvcs(pod: Item) -> list[str]:
    names = []
    for volume in pod["spec"].get("volumes", []):
        if "ephemeral" in volume:
            names.append(f"{pod['metadata']['name']}-{volume['name']}")
        elif (pvc := volume.get("persistentVolumeClaim")) and not pvc.get("readOnly"):
            names.append(pvc["claimName"])
    return names


def report_of(node: Item) -> Report:
    report: Report = json.loads(node["metadata"].get("annotations", {}).get(REPORT, "{}"))
    return report


def accounts_in(config_map: Item) -> dict[str, Account]:
    """By `user/UID`, `images/UID`, `claim/VOLUME`, and `volumes` for all of a tenant's together."""
    stored = json.loads(config_map.get("data", {}).get("accounts.json", "{}"))
    return {key: Account.of(fields) for key, fields in stored.items()}
