"""The mutating webhook, which hands a tenant's new work to Kueue."""

from __future__ import annotations

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, has_condition
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    KUEUE,
    KUEUE_API,
    KUEUE_GATE,
    LOCAL_QUEUE,
    QUEUE_NAME,
    SLICE,
    STARTING_WORKSPACE,
)

PRIORITY = f"{KUEUE}priority-class"
# Kueue ignores anti-affinity. So each node has one of each of these made-up resources, and the Workload of a job whose
# pods must not share a node asks for one in each pod. The pods themselves do not. Only jobs with the same one compete.
SLOTS = [f"aictl-spread-{number}" for number in range(32)]
_SLOT = "aictl.cluster/spread-slot"


def _replacing(path: str, metadata: Item, labels: Item, annotations: Item) -> Iterator[Item]:
    """Whatever a user tells Kueue is dropped, since much of it is a way round the queue."""
    for kind, added in (("labels", labels), ("annotations", annotations)):
        kept = {key: value for key, value in metadata.get(kind, {}).items() if not key.startswith(KUEUE)}
        yield {"op": "add", "path": f"{path}/{kind}", "value": kept | added}


def _queue_label(spec: Item) -> Item:
    """Only HAMi's scheduler knows how much memory each card has left."""
    return {} if SLICE in usage.amounts(spec) else {QUEUE_NAME: LOCAL_QUEUE}


def _is_elastic(job: Item) -> bool:
    try:
        record = json.loads(job["metadata"]["annotations"]["aictl.cluster/record"])
        return bool(record["min_nodes"] < record["max_nodes"])
    except (LookupError, TypeError, ValueError):
        return False


def _job_patch(job: Item) -> Iterator[Item]:
    template = job["spec"]["template"]
    labels, of_job, of_pods = _queue_label(template["spec"]), {}, {}
    if labels:
        of_job[KUEUE_GATE] = "aictl.cluster/queue"
        if _is_elastic(job):
            of_job[f"{KUEUE}elastic-job"] = of_pods[f"{KUEUE}podset-unconstrained-topology"] = "true"
    yield from _replacing("/metadata", job["metadata"], labels, of_job)
    if "metadata" in template:
        yield from _replacing("/spec/template/metadata", template["metadata"], {}, of_pods)


def _pod_patch(pod: Item) -> Iterator[Item]:
    if not usage.job_of(pod):
        labels = _queue_label(pod["spec"])
        if labels and usage.is_workspace(pod):
            labels[PRIORITY] = STARTING_WORKSPACE
        yield from _replacing("/metadata", pod["metadata"], labels, {})


def _avoids_its_own(spec: Item) -> bool:
    terms = (
        spec.get("affinity", {}).get("podAntiAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution", [])
    )
    return any(term["topologyKey"] == "kubernetes.io/hostname" for term in terms)


def is_finished(workload: Item) -> bool:
    return has_condition(workload, "Finished")


def slot_for(workload: Item, others: Sequence[Item]) -> str:
    """A job that grows gets a new Workload, which must keep away from the pods of the old one."""
    for other in others:
        if other["metadata"].get("ownerReferences") == workload["metadata"].get("ownerReferences"):
            return str(other["metadata"]["labels"][_SLOT])
    users = Counter(other["metadata"]["labels"][_SLOT] for other in others if not is_finished(other))
    fewest = min(users[slot] for slot in SLOTS)
    # By chance, as other API servers may be choosing at this moment.
    return random.choice([slot for slot in SLOTS if users[slot] == fewest])


def _workload_patch(api: Api, workload: Item) -> Iterator[Item]:
    spec = workload["spec"]["podSets"][0]["template"]["spec"]
    if _avoids_its_own(spec):
        slot = slot_for(workload, api.items(f"{KUEUE_API}/workloads?labelSelector={_SLOT}"))
        labels = workload["metadata"].get("labels", {}) | {_SLOT: slot}
        yield {"op": "add", "path": "/metadata/labels", "value": labels}
        overhead = spec.get("overhead", {}) | {slot: "1"}
        yield {"op": "add", "path": "/spec/podSets/0/template/spec/overhead", "value": overhead}


def patch_for(api: Api, request: Item) -> list[Item]:
    """For a new object, as a JSON patch. It is applied before Kueue's own webhook sees the object."""
    resource, item = request["resource"]["resource"], request["object"]
    if resource == "workloads":
        return list(_workload_patch(api, item))
    return list(_job_patch(item) if resource == "jobs" else _pod_patch(item))
