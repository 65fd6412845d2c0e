"""Why a tenant's work has not started: what is short, and who in the tenant holds it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import exact_amount, in_words
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    TENANT_OWNER,
    collection,
    owner_of,
)

Amounts = Mapping[str, Fraction]
_MOST_HOLDERS = 5
_NO_PERSON = {TENANT_OWNER: "MLflow", "": "the cluster's admin"}
_ENDING = {"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget", "Suspended"}
_VOLCANO_ACTIVE = {"", "Pending", "Running", "Restarting"}
# The schedulers say what is short only in their message.
_INSUFFICIENT = re.compile(r"Insufficient ([\w./-]*\w)")


def amounts(spec: Item, side: str) -> dict[str, Fraction]:
    """The `limits` or `requests` of a pod. Its init containers run before the others, one at a time."""
    total: dict[str, Fraction] = defaultdict(Fraction)
    for container in spec["containers"]:
        for resource, quantity in container.get("resources", {}).get(side, {}).items():
            total[resource] += exact_amount(quantity)
    for container in spec.get("initContainers", []):
        for resource, quantity in container.get("resources", {}).get(side, {}).items():
            total[resource] = max(total[resource], exact_amount(quantity))
    return dict(total)


def _cards_first(resources: Iterable[str]) -> list[str]:
    return sorted(resources, key=lambda resource: ("/" not in resource, resource))


def _holders(pods: Iterable[Item], resource: str, side: str) -> str:
    """A sentence, or nothing."""
    held: dict[str, Fraction] = defaultdict(Fraction)
    for pod in pods:
        if count := amounts(pod["spec"], side).get(resource):
            held[owner_of(pod)] += count
    if not held:
        return ""
    largest = sorted(held, key=lambda owner: (-held[owner], owner))[:_MOST_HOLDERS]
    named = ", ".join(f"{_NO_PERSON.get(owner, owner)} holds {in_words(resource, held[owner])}" for owner in largest)
    if len(held) > len(largest):
        rest = sum((count for owner, count in held.items() if owner not in largest), Fraction())
        named += f", and others hold {in_words(resource, rest)}"
    return f" In the tenant, {named}."


def quota_wait(quota: Item, live: Sequence[Item], limits: Amounts) -> Item | None:
    """For pods that are still to be made, and have these limits in all."""
    hard, used = quota["spec"]["hard"], quota.get("status", {}).get("used", {})
    for resource in _cards_first(limits):
        # A limit is never below its request, so where the quota has both, it is the limit that binds.
        key = f"limits.{resource}" if f"limits.{resource}" in hard else f"requests.{resource}"
        if key not in hard:
            continue
        most = exact_amount(hard[key])
        free = max(most - exact_amount(used.get(key, "0")), Fraction())
        if limits[resource] <= free:
            continue
        message = f"it needs {in_words(resource, limits[resource])} of {resource}, and "
        if limits[resource] > most:
            message += f"the tenant's whole quota is {in_words(resource, most)}. Ask the admin for a larger one."
        else:
            message += f"the tenant's quota has {in_words(resource, free)} of {in_words(resource, most)} left."
            message += _holders(live, resource, "limits")
        return {"cause": "quota", "resource": resource, "message": message}
    return None


def node_wait(pod: Item, live: Sequence[Item]) -> Item | None:
    """For a pod that the scheduler has tried, and could not place."""
    conditions = pod.get("status", {}).get("conditions", [])
    refusal = next((own for own in conditions if (own["type"], own["status"]) == ("PodScheduled", "False")), None)
    if not refusal or pod["spec"].get("nodeName"):
        return None
    requests = amounts(pod["spec"], "requests")
    said = refusal.get("message", "").partition(" preemption:")[0]
    short = _cards_first(requests.keys() & set(_INSUFFICIENT.findall(said)))
    if not short:
        return {"cause": "nodes", "resource": "", "message": "no node that suits it can take it now."}
    resource, placed = short[0], [other for other in live if other["spec"].get("nodeName")]
    message = f"it needs {in_words(resource, requests[resource])} of {resource} on one node, "
    message += f"and no node that suits it has so much free.{_holders(placed, resource, 'requests')}"
    return {"cause": "nodes", "resource": resource, "message": message}


def _missing_limits(job: Item, pods: Sequence[Item]) -> dict[str, Fraction]:
    """Of the pods that the job's controller has yet to make."""
    status, spec = job.get("status", {}), job["spec"]
    if any(own.get("type") in _ENDING and own["status"] == "True" for own in status.get("conditions", [])):
        return {}
    if status.get("state", {}).get("phase", "") not in _VOLCANO_ACTIVE:
        return {}
    task = (spec.get("tasks") or [spec])[0]
    at_once = task.get("replicas", task.get("parallelism", 1))
    phases = [pod["status"]["phase"] for pod in pods]
    to_finish = task.get("completions", at_once) - max(status.get("succeeded", 0), phases.count("Succeeded"))
    missing = min(at_once, to_finish) - sum(phase not in ENDED for phase in phases)
    if missing <= 0:
        return {}
    return {resource: each * missing for resource, each in amounts(task["template"]["spec"], "limits").items()}


def _entry(item: Item, wait: Item) -> Item:
    return {"metadata": {key: item["metadata"][key] for key in ("name", "uid")}, **wait}


def waits_of(quota: Item, pods: Sequence[Item], jobs: Iterable[Item]) -> list[Item]:
    """One entry for each job that waits, and for each waiting pod that has no controller."""
    live = [pod for pod in pods if pod["status"]["phase"] not in ENDED]
    by_controller: dict[str, list[Item]] = defaultdict(list)
    for pod in pods:
        for reference in pod["metadata"].get("ownerReferences") or [{"uid": ""}]:
            by_controller[reference["uid"]].append(pod)
    found = []
    for job in jobs:
        own = by_controller[job["metadata"]["uid"]]
        wait = quota_wait(quota, live, _missing_limits(job, own))
        for pod in own:
            if not wait and pod["status"]["phase"] == "Pending":
                wait = node_wait(pod, live)
        if wait:
            found.append(_entry(job, wait))
    for pod in by_controller[""]:
        if pod["status"]["phase"] == "Pending" and (wait := node_wait(pod, live)):
            found.append(_entry(pod, wait))
    return found


def selected_limits(selector: str) -> dict[str, Fraction]:
    """From a field selector such as `cpu=2,memory=8Gi`. Raises ValueError or ArithmeticError."""
    pairs = (term.partition("=") for term in selector.split(",") if term)
    return {resource: exact_amount(quantity) for resource, _unused, quantity in pairs}


def listing(api: Api, namespace: str, limits: Amounts) -> list[Item]:
    """With `limits`, only why a new pod with them would not fit the quota."""
    quota = api.find(f"{collection('', 'v1', namespace, 'resourcequotas')}/tenant")
    if not quota:
        return []
    pods = api.items(collection("", "v1", namespace, "pods"))
    if limits:
        wait = quota_wait(quota, [pod for pod in pods if pod["status"]["phase"] not in ENDED], limits)
        return [{"metadata": {"name": "new"}, **wait}] if wait else []
    jobs = api.items(collection("batch", "v1", namespace, "jobs"))
    volcano = api.find(collection("batch.volcano.sh", "v1alpha1", namespace, "jobs")) or {}
    return waits_of(quota, pods, [*jobs, *(volcano.get("items") or [])])
