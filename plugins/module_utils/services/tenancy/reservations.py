"""Keeps a member's requests from passing their limit together, when several API servers judge them at once.

Each is noted in one ConfigMap before it is allowed, and the write fails if another has come between.
"""

from __future__ import annotations

import json
import time
from fractions import Fraction
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api, Conflict
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import OWNER, collection
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import (
    Amounts,
    Shortage,
    Usage,
    admitted_pods,
)

# By then the API server has stored the object, or has refused it for another reason.
LAPSE_S = 15
_TRIES = 20


class Reservation(TypedDict):
    # A pod's uid, or what `job_key` gives.
    key: str
    # Two with the same cannot both come to be.
    name: str
    amounts: dict[str, str]
    made: float


def job_key(job: Item, pods: int) -> str:
    return f"{job['metadata']['uid']}/{pods}"


def _pending(record: Item | None, usage: Usage) -> list[Reservation]:
    stored = {pod["metadata"]["uid"] for pod in usage.pods} | {job_key(job, admitted_pods(job)) for job in usage.jobs}
    noted: list[Reservation] = json.loads(record["data"]["pending"]) if record else []
    return [own for own in noted if own["key"] not in stored and abs(time.time() - own["made"]) < LAPSE_S]


def _path(tenant: str, owner: str) -> str:
    return f"{collection('', 'v1', tenant, 'configmaps')}/reservations.{owner}"


def _write(api: Api, tenant: str, owner: str, record: Item | None, pending: list[Reservation]) -> bool:
    """Says whether the record was still as it had been read."""
    path, data = _path(tenant, owner), {"pending": json.dumps(pending)}
    maps, _unused, name = path.rpartition("/")
    try:
        if record:
            api.patch(path, {"metadata": {"resourceVersion": record["metadata"]["resourceVersion"]}, "data": data})
        else:
            api.post(maps, {"metadata": {"name": name, "labels": {OWNER: owner}}, "data": data})
    except Conflict:
        return False
    return True


def reserve(api: Api, namespace: Item, owner: str, key: str, name: str, needed: Amounts) -> Shortage | None:
    """Notes it, unless the owner's limit has no room."""
    tenant = namespace["metadata"]["name"]
    amounts = {resource: str(count) for resource, count in needed.items()}
    for _attempt in range(_TRIES):
        # In this order, so that whatever has left the record is among the objects.
        record, usage = api.find(_path(tenant, owner)), Usage.of_user(api, namespace, owner)
        pending = _pending(record, usage)
        for other in (other for other in pending if other["name"] != name):
            usage.add(owner, {resource: Fraction(count) for resource, count in other["amounts"].items()})
        if found := usage.over_limit(owner, needed):
            return found
        own = Reservation(key=key, name=name, amounts=amounts, made=time.time())
        if _write(api, tenant, owner, record, [*pending, own]):
            return None
    raise HostError(f"{owner} is starting too much at once. Try again")


def release(api: Api, tenant: str, owner: str, key: str) -> None:
    """Once the object is stored. Else it would count until it lapses, also if the object went at once."""
    if record := api.find(_path(tenant, owner)):
        _write(api, tenant, owner, record, [own for own in json.loads(record["data"]["pending"]) if own["key"] != key])
