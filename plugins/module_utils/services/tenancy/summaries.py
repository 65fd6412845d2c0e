"""A tenant's work as classmates may see it: who has what, and how it is doing, with no command, variable or output."""

from __future__ import annotations

from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import collection, owner_of

GROUP, VERSION = "tenancy.aictl.cluster", "v1"
# The group, version, resource and kind behind each list.
LISTS = {
    "podsummaries": ("", "v1", "pods", "Pod"),
    "jobsummaries": ("batch", "v1", "jobs", "Job"),
    "volcanojobsummaries": ("batch.volcano.sh", "v1alpha1", "jobs", "Job"),
    "deploymentsummaries": ("apps", "v1", "deployments", "Deployment"),
}
WAITS, MEMBERSHIPS = "waits", "memberships"


def _whole(*keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys)


_POD = {"nodeName": None, "containers": _whole("name", "resources"), "volumes": _whole("name", "projected")}
_WORKLOAD = {**_whole("replicas", "parallelism"), "template": {"spec": _POD}}
# What is not named here is left out. A container's last message is the end of its log.
_SHOWN = {
    "metadata": {
        **_whole("name", "namespace", "uid", "labels", "ownerReferences", "creationTimestamp", "deletionTimestamp"),
        "annotations": _whole("aictl.cluster/record"),
    },
    "spec": {**_POD, **_WORKLOAD, "tasks": _WORKLOAD},
    "status": {
        **_whole("phase", "failed", "retryCount", "readyReplicas", "updatedReplicas"),
        "state": _whole("phase"),
        "conditions": _whole("type", "status", "message"),
        "containerStatuses": {"state": {"terminated": _whole("exitCode", "reason"), "waiting": _whole("reason")}},
    },
}


def summary(value: Any, shown: Any = _SHOWN) -> Any:
    if shown is None:
        return value
    if isinstance(value, list):
        return [summary(inner, shown) for inner in value]
    if not isinstance(value, dict):
        return None
    return {key: summary(value[key], shown[key]) for key in shown if key in value}


def discovery() -> Item:
    resources = [
        {"name": name, "singularName": "", "namespaced": name != MEMBERSHIPS, "kind": _kind(name), "verbs": ["list"]}
        for name in (*LISTS, WAITS, MEMBERSHIPS)
    ]
    return {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": f"{GROUP}/{VERSION}", "resources": resources}


def _kind(name: str) -> str:
    if name in LISTS:
        return f"{name.removesuffix('summaries').capitalize()}Summary"
    return name.removesuffix("s").capitalize()


def as_list(name: str, items: list[Item]) -> Item:
    return {"apiVersion": f"{GROUP}/{VERSION}", "kind": f"{_kind(name)}List", "metadata": {}, "items": items}


def listing(api: Api, namespace: str, name: str, query: str, user: str | None) -> Item:
    """The caller's own objects are whole."""
    group, version, resource, kind = LISTS[name]
    found = api.find(f"{collection(group, version, namespace, resource)}?{query}") or {}
    head = {"apiVersion": f"{group}/{version}".lstrip("/"), "kind": kind}
    items = [head | (item if owner_of(item) == user else summary(item)) for item in found.get("items") or []]
    return as_list(name, items)
