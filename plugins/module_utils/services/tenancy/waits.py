"""Why a tenant's work has not started: its place in the queue, what is short, and who in the tenant holds it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import exact_amount, in_words
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import job_queue, kueue
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.booking_gate import Bookings
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    KUEUE_API,
    TENANT_OWNER,
    owner_of,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import (
    BOOKING,
    LIMIT,
    Amounts,
    Shortage,
    Usage,
    admitted_pods,
    amounts,
    cards_first,
    is_kueues,
    is_live,
    job_of,
    job_owner,
    total,
    wanted_pods,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import JOBS

# By owner.
Holdings = Mapping[str, Amounts]
_MOST_HOLDERS = 5
_NO_PERSON = {TENANT_OWNER: "MLflow", "": "the cluster's admin"}
# Kubernetes' scheduler and Kueue say what is short only in their messages.
_SHORT = re.compile(r'(?:Insufficient |quota for |resource ")([\w./-]*\w)')


def _holders(held: Holdings, resource: str) -> str:
    """A sentence, or nothing."""
    counts = {owner: own[resource] for owner, own in held.items() if own.get(resource)}
    if not counts:
        return ""
    largest = sorted(counts, key=lambda owner: (-counts[owner], owner))[:_MOST_HOLDERS]
    named = ", ".join(f"{_NO_PERSON.get(owner, owner)} holds {in_words(resource, counts[owner])}" for owner in largest)
    if len(counts) > len(largest):
        rest = sum((count for owner, count in counts.items() if owner not in largest), Fraction())
        named += f", and others hold {in_words(resource, rest)}"
    return f" In the tenant, {named}."


def explained(short: Shortage, owner: str, held: Holdings) -> str:
    resource = short.resource
    needed, free, most = (in_words(resource, count) for count in (short.needed, short.free, short.most))
    if short.cause == job_queue.PRIORITY:
        return f"a job of higher priority waits for {resource}.{_holders(held, resource)}"
    if short.cause == BOOKING and "/" not in resource:
        return f"it needs {needed} of {resource}, and could take what another class's lesson keeps until it is over."
    if short.cause == BOOKING:
        return f"it needs {needed} of {resource}, and another class's lesson leaves {free} until it is over."
    if resource == JOBS:
        return f"the limit of {owner} is {most} running {'job' if short.most == 1 else 'jobs'} at once."
    whose = f"the limit of {owner}" if short.cause == LIMIT else "the tenant's quota"
    if short.needed > short.most:
        return f"it needs {needed} of {resource}, and {whose} is {most}. Ask for less, or ask the admin for more."
    holders = "" if short.cause == LIMIT else _holders(held, resource)
    return f"it needs {needed} of {resource}, and {whose} has {free} of {most} left.{holders}"


def _shortage_wait(short: Shortage, owner: str, held: Holdings) -> Item:
    cause = "quota" if short.cause == job_queue.PRIORITY else short.cause
    return {"cause": cause, "resource": short.resource, "message": explained(short, owner, held)}


def _on_nodes(pods: Iterable[Item]) -> Holdings:
    placed = defaultdict(list)
    for pod in pods:
        if is_live(pod) and pod["spec"].get("nodeName"):
            placed[owner_of(pod)].append(amounts(pod["spec"], "requests"))
    return {owner: total(own) for owner, own in placed.items()}


def _node_wait(spec: Item, count: int, said: str, held: Holdings) -> Item:
    requests = amounts(spec, "requests")
    short = cards_first(requests.keys() & set(_SHORT.findall(said)))
    if not short:
        lack = "no node that suits it can take it" if count == 1 else f"there are not {count} nodes that can take it"
        return {"cause": "nodes", "resource": "", "message": f"{lack} now."}
    resource = short[0]
    message = f"it needs {in_words(resource, requests[resource])} of {resource} "
    if count == 1:
        message += "on one node, and no node that suits it has so much free."
    else:
        message += f"on each of {count} nodes, and not so many have that free."
    return {"cause": "nodes", "resource": resource, "message": message + _holders(held, resource)}


def _refusal(item: Item, kind: str) -> Item | None:
    conditions = item.get("status", {}).get("conditions", [])
    return next((own for own in conditions if (own["type"], own["status"]) == (kind, "False")), None)


def _pod_wait(pod: Item, held: Holdings) -> Item | None:
    """For a pod that the scheduler has tried, and could not place."""
    refusal = _refusal(pod, "PodScheduled")
    if not refusal or not is_live(pod) or pod["spec"].get("nodeName") or pod["spec"].get("schedulingGates"):
        return None
    return _node_wait(pod["spec"], 1, refusal.get("message", "").partition(" preemption:")[0], held)


def _workload_wait(workload: Item, held: Holdings) -> Item | None:
    if (
        kueue.is_finished(workload)
        or not (refusal := _refusal(workload, "QuotaReserved"))
        or refusal["reason"] == "AdmissionGated"
    ):
        return None
    pods = workload["spec"]["podSets"][0]
    wait = _node_wait(pods["template"]["spec"], pods["count"], refusal["message"], held)
    if workload["status"].get("schedulingStats", {}).get("evictions"):
        wait["message"] = f"it had to stop, and will start again. Now {wait['message']}"
    return wait


def _entry(item: Item, wait: Item) -> Item:
    return {"metadata": {key: item["metadata"][key] for key in ("name", "uid")}, **wait}


def waits_of(usage: Usage, workloads: Sequence[Item] = (), bookings: Bookings | None = None) -> list[Item]:
    """One entry for each Job that waits, with its place, and for each waiting pod of no Job."""
    held, on_nodes = dict(usage.held), _on_nodes(usage.pods)
    # By the uid of the Job, or else of the pod.
    waits: dict[str, Item] = {}
    for pod in usage.pods:
        if wait := _pod_wait(pod, on_nodes):
            waits[(job_of(pod) or pod["metadata"])["uid"]] = wait
    for workload in workloads:
        if wait := _workload_wait(workload, on_nodes):
            waits |= {reference["uid"]: wait for reference in workload["metadata"].get("ownerReferences", [])}
    for job, short in job_queue.turns(usage, bookings):
        waits.pop(job["metadata"]["uid"], None)
        if short:
            waits[job["metadata"]["uid"]] = _shortage_wait(short, job_owner(job), held)
    jobs = [job for job in usage.jobs if job["metadata"]["uid"] in waits]
    # Those that have their part of the quota wait only for nodes.
    jobs.sort(key=lambda job: (wanted_pods(job) > admitted_pods(job), job_queue.order(job)))
    found = [_entry(job, waits[job["metadata"]["uid"]] | {"place": place}) for place, job in enumerate(jobs, 1)]
    return found + [_entry(pod, waits[pod["metadata"]["uid"]]) for pod in usage.pods if pod["metadata"]["uid"] in waits]


def selected(selector: str) -> tuple[str, dict[str, Fraction]]:
    """The owner and the limits in a selector such as `owner=ann,cpu=2`. Raises ValueError or ArithmeticError."""
    terms = {key: value for key, _unused, value in (term.partition("=") for term in selector.split(",") if term)}
    owner = terms.pop("owner", "")
    return owner, {resource: exact_amount(quantity) for resource, quantity in terms.items()}


def listing(api: Api, tenant: str, owner: str, limits: Amounts) -> list[Item]:
    """With `limits`, only why a new pod with them would be refused."""
    usage, bookings = Usage.read(api, tenant), Bookings(api, tenant)
    if limits:
        short = usage.over_limit(owner, limits) or usage.over_quota(limits)
        short = short or bookings.shortage(limits, total(usage.held.values()))
        return [{"metadata": {"name": "new"}, **_shortage_wait(short, owner, usage.held)}] if short else []
    has_kueue = any(map(is_kueues, [*usage.jobs, *usage.pods]))
    workloads = api.find(f"{KUEUE_API}/namespaces/{tenant}/workloads") if has_kueue else None
    return waits_of(usage, workloads["items"] if workloads else [], bookings)
