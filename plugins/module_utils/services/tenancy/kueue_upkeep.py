"""Supplies what Kueue does not do by itself. Each step looks at the cluster anew, and can be repeated."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.kueue import PRIORITY, SLOTS, is_finished
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    COHORT,
    FLAVOR,
    KUEUE,
    KUEUE_API,
    KUEUE_GATE,
    STARTING_WORKSPACE,
    WORKSPACE,
)


def keep_slots(api: Api, nodes: Sequence[Item]) -> None:
    slots = dict.fromkeys(SLOTS, "1")
    for node in nodes:
        if not slots.items() <= node["status"].get("capacity", {}).items():
            path = f"/api/v1/nodes/{node['metadata']['name']}/status"
            api.patch(path, {"status": {"capacity": slots, "allocatable": slots}})


def cohort(nodes: Sequence[Item]) -> Item:
    """It lends all that the nodes have, so a tenant's share is measured against that."""
    sums = usage.offered(nodes)
    names = sorted(name for name, count in sums.items() if count and ("/" in name or name in ("cpu", "memory")))
    resources = [{"name": name, "nominalQuota": f"{int(sums[name] * 1000)}m"} for name in names]
    group = {"coveredResources": names, "flavors": [{"name": FLAVOR, "resources": resources}]}
    return {
        "apiVersion": KUEUE_API.removeprefix("/apis/"),
        "kind": "Cohort",
        "metadata": {"name": COHORT},
        "spec": {"resourceGroups": [group]},
    }


def _path(workload: Item) -> str:
    return "{}/namespaces/{namespace}/workloads/{name}".format(KUEUE_API, **workload["metadata"])


def follow_the_queue(api: Api, jobs: Sequence[Item], workloads: Sequence[Item]) -> None:
    """Kueue takes no gate off the Workload of an elastic Job. A Job that was sent back cannot be gated again."""
    by_uid = {job["metadata"]["uid"]: job for job in jobs}
    for workload in (workload for workload in workloads if not is_finished(workload)):
        metadata, is_active = workload["metadata"], workload["spec"].get("active", True)
        if not (job := by_uid.get(metadata.get("labels", {}).get(f"{KUEUE}job-uid"))) or usage.has_ended(job):
            continue
        if usage.admitted_pods(job) and (KUEUE_GATE in metadata.get("annotations", {}) or not is_active):
            api.patch(_path(workload), {"metadata": {"annotations": {KUEUE_GATE: None}}, "spec": {"active": True}})
        elif usage.was_sent_back(job) and is_active:
            api.patch(_path(workload), {"spec": {"active": False}})


def wake_for_new_pods(api: Api, pods: Sequence[Item], workloads: Sequence[Item]) -> None:
    """For a new pod of a Job that has grown, Kueue looks at the Job's first Workload. Touching the newest wakes it."""
    gated = [pod for pod in pods if pod["spec"].get("schedulingGates") == [{"name": f"{KUEUE}topology"}]]
    jobs = {job["uid"] for pod in gated if usage.is_live(pod) and (job := usage.job_of(pod))}
    for workload in workloads:
        metadata = workload["metadata"]
        has_grown = f"{KUEUE}workload-slice-replacement-for" in metadata.get("annotations", {})
        if has_grown and metadata["labels"].get(f"{KUEUE}job-uid") in jobs and not is_finished(workload):
            api.patch(_path(workload), {"metadata": {"annotations": {"aictl.cluster/woken": str(time.time())}}})


def _assigned_pods(assignment: Item) -> int:
    counts = [(own["podCounts"], own["domainCount"]) for own in assignment["slices"]]
    return sum(sum(each.get("individual", [])) + each.get("universal", 0) * nodes for each, nodes in counts)


def free_left_nodes(api: Api, pods: Sequence[Item], workloads: Sequence[Item]) -> None:
    """When a Job shrinks, Kueue frees the quota, but goes on holding room on all the nodes that it had."""
    for workload in workloads:
        admission, count = workload.get("status", {}).get("admission"), workload["spec"]["podSets"][0]["count"]
        if not admission or is_finished(workload):
            continue
        (granted,) = admission["podSetAssignments"]
        if "topologyAssignment" not in granted or _assigned_pods(granted["topologyAssignment"]) <= count:
            continue
        job = workload["metadata"]["labels"].get(f"{KUEUE}job-uid")
        own = [pod for pod in pods if (usage.job_of(pod) or {}).get("uid") == job and usage.is_live(pod)]
        nodes = Counter(pod["spec"].get("nodeName") for pod in own)
        if len(own) != count or not count or None in nodes:
            continue
        part = {
            "domainCount": len(nodes),
            "valuesPerLevel": [{"individual": {"roots": list(nodes)}}],
            "podCounts": {"individual": list(nodes.values())},
        }
        kept = granted | {"topologyAssignment": granted["topologyAssignment"] | {"slices": [part]}}
        version = {"resourceVersion": workload["metadata"]["resourceVersion"]}
        api.patch(
            f"{_path(workload)}/status", {"metadata": version, "status": {"admission": {"podSetAssignments": [kept]}}}
        )


def protect_workspaces(api: Api, pods: Sequence[Item]) -> None:
    """A workspace displaces no more than a job would. Once it runs it gives way after jobs, which resume."""
    for pod in pods:
        if pod["metadata"].get("labels", {}).get(PRIORITY) == STARTING_WORKSPACE and pod["spec"].get("nodeName"):
            api.patch(pod_path(pod), {"metadata": {"labels": {PRIORITY: WORKSPACE}}})
