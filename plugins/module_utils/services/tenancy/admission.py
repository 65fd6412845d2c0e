"""The admission webhook: what one person may keep in etcd, how fast they may write, and what is not theirs."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from urllib.parse import quote

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import limits
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    HOMES,
    OWNER,
    TENANT_OWNER,
    collection,
    members_of,
    owner_of,
    reserved_for,
    user_of,
)

# On a PVC or a pod that its owner opens to the whole tenant.
SHARED = "aictl.cluster/shared"
_TENANT_PVCS = {"files", "public", "cache", HOMES}
KIB, MIB = 1 << 10, 1 << 20
# By group. All that users can make, and what controllers make of it.
COUNTED = {
    "": ["pods", "secrets", "services", "persistentvolumeclaims"],
    "apps": ["deployments", "replicasets"],
    "batch": ["jobs"],
    "batch.volcano.sh": ["jobs"],
}
# Of each kind, for each person. A job can have a pod on each of 250 hosts.
MOST_OBJECTS = 300
_MOST_BYTES, _MOST_BYTES_OF = 4 * MIB, {"pods": 16 * MIB, "secrets": 16 * MIB}
# Each change of an object's status stores it whole again. The API server holds a Secret to 1 MiB.
_LARGEST = 128 * KIB
# etcd keeps each revision for up to ten minutes.
BUDGET, REFILL_S, _LEAST_COST = 16 * MIB, 600, 8 * KIB


class WriteBudgets:
    """A token bucket for each person, on this API server."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._left: dict[str, tuple[float, float]] = {}

    def spend(self, user: str, size: int) -> bool:
        cost = max(size, _LEAST_COST)
        with self._lock:
            now = self._clock()
            left, since = self._left.get(user, (BUDGET, now))
            left = min(BUDGET, left + (now - since) * BUDGET / REFILL_S)
            if cost > left:
                return False
            self._left[user] = (left - cost, now)
            return True


def _size(item: Item) -> int:
    return len(json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))


def _has_ended(item: Item) -> bool:
    """A job keeps its failed pods, for their logs."""
    return item.get("status", {}).get("phase") in ENDED


def _taken_name(request: Item, namespace: Item, owner: str) -> str | None:
    """A Service with the name of a classmate's model would be sent that model's requests, and its keys."""
    reserved = reserved_for(request["object"]["metadata"]["name"], members_of(namespace))
    if reserved and owner not in reserved:
        return f"that name is kept for the work of {min(reserved)}. Choose another"
    return None


def _foreign_pvc(api: Api, request: Item, owner: str) -> str | None:
    volumes = request["object"]["spec"].get("volumes", [])
    names = {volume["persistentVolumeClaim"]["claimName"] for volume in volumes if "persistentVolumeClaim" in volume}
    for name in sorted(names - _TENANT_PVCS):
        path = collection("", "v1", request["namespace"], "persistentvolumeclaims")
        # The pod would wait, and get the PVC that a classmate makes later.
        if not (pvc := api.find(f"{path}/{quote(name, safe='')}")):
            return f"there is no claim {name}. Make it first"
        if owner_of(pvc) in (owner, TENANT_OWNER) or pvc["metadata"].get("labels", {}).get(SHARED) == "true":
            continue
        # With no label it is the admin's gift to the tenant, unless Kubernetes made it for a pod's ephemeral volume.
        if owner_of(pvc) or pvc["metadata"].get("ownerReferences"):
            return f"the claim {name} belongs to {owner_of(pvc) or 'another pod'}, and lacks the label {SHARED}=true"
    return None


def _excess(api: Api, request: Item, owner: str) -> str | None:
    kind, item = request["resource"], request["object"]
    resource = kind["resource"]
    path = collection(kind["group"], kind["version"], request["namespace"], resource)
    owned = api.items(f"{path}?labelSelector={OWNER}%3D{owner}&resourceVersion=0")
    others = [other for other in owned if other["metadata"]["name"] != item["metadata"]["name"]]
    advice = "Clear jobs that have ended with `aictl job cancel`, or delete what you no longer need"
    if request["operation"] == "CREATE" and sum(not _has_ended(other) for other in others) >= MOST_OBJECTS:
        return f"{owner} has {MOST_OBJECTS} {resource}, which is the most for one person. {advice}"
    most = _MOST_BYTES_OF.get(resource, _MOST_BYTES)
    has_grown = _size(item) > _size(request.get("oldObject") or {}) + KIB
    if (request["operation"] == "CREATE" or has_grown) and sum(map(_size, [*others, item])) > most:
        return f"the {resource} of {owner} would be more than {most // MIB} MiB, the most for one person. {advice}"
    return None


def refusal(api: Api, budgets: WriteBudgets, request: Item) -> str | None:
    item, user = request["object"], user_of(request["userInfo"]["username"])
    owner = owner_of(item)
    # The policy aictl-ownership refuses this, and nobody may spend a classmate's budget.
    if not owner or (user and user != owner):
        return None
    if request["resource"]["resource"] != "secrets" and _size(item) > _LARGEST:
        return f"it is larger than {_LARGEST // KIB} KiB. Put data in files, and not in its spec"
    namespace = api.get(f"/api/v1/namespaces/{request['namespace']}")
    if request["operation"] == "CREATE" and (denial := _taken_name(request, namespace, owner)):
        return denial
    if request["resource"]["resource"] == "pods" and (denial := _foreign_pvc(api, request, owner)):
        return denial
    if denial := _excess(api, request, owner) or limits.refusal(api, request, namespace, owner):
        return denial
    if not request.get("dryRun") and not budgets.spend(owner, _size(item)):
        return f"{owner} has made too many changes in the last minutes. Wait a little, and try again"
    return None
