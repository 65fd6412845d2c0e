"""What a tenant's work holds of its quota, and of each member's limit."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item, has_condition, parse_time
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import exact_amount
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    OWNER,
    QUEUE_NAME,
    SLICE,
    SLICE_MEMORY,
    collection,
    owner_of,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import JOBS, limits_in

Amounts = Mapping[str, Fraction]
# On a Job: how many pods the queue has let it have. It holds room for those, also before they are made.
ADMITTED = "aictl.cluster/admitted-pods"
# What the tenant's LimitRange gives a container that names no limit.
DEFAULT_LIMITS = {"cpu": "500m", "memory": "512Mi"}
# These have no quota.
_UNCOUNTED = {"ephemeral-storage", "nvidia.com/gpumem-percentage", "nvidia.com/gpucores"}
_SLICE_SIZES = {SLICE_MEMORY, "nvidia.com/gpumem-percentage", "nvidia.com/gpucores"}
_ENDING = {"Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"}
_PRIORITIES = {"aictl-low": -1, "aictl-high": 1, "aictl-urgent": 2}
QUOTA, LIMIT, BOOKING = "quota", "limit", "booking"


class Shortage(NamedTuple):
    # The tenant's QUOTA, the owner's LIMIT, or another tenant's BOOKING.
    cause: str
    resource: str
    needed: Fraction
    free: Fraction
    most: Fraction


def total(parts: Iterable[Amounts]) -> dict[str, Fraction]:
    found: dict[str, Fraction] = defaultdict(Fraction)
    for part in parts:
        for resource, count in part.items():
            found[resource] += count
    return dict(found)


def _largest(parts: Sequence[Amounts]) -> dict[str, Fraction]:
    return {resource: max(part.get(resource, Fraction()) for part in parts) for resource in total(parts)}


def _excess(larger: Amounts, smaller: Amounts) -> dict[str, Fraction]:
    return {key: count - smaller.get(key, 0) for key, count in larger.items() if count > smaller.get(key, 0)}


def amounts(spec: Item, side: str = "limits") -> dict[str, Fraction]:
    """The `limits` or `requests` of a pod or a template, as Kubernetes adds them up."""

    def of(container: Item) -> Amounts:
        resources = container.get("resources", {})
        stated = DEFAULT_LIMITS | resources.get("limits", {}) | resources.get(side, {})
        found = {key: exact_amount(count) for key, count in stated.items() if key not in _UNCOUNTED}
        # HAMi gives one slice to a container that names only its size, and that much memory to each slice.
        if stated.keys() & _SLICE_SIZES:
            slices = found.setdefault(SLICE, Fraction(1))
            found[SLICE_MEMORY] = found.get(SLICE_MEMORY, Fraction()) * slices
        return found

    # An init container runs alone but for the sidecars before it, and those run to the end.
    sidecars: list[Amounts] = []
    moments = []
    for container in spec.get("initContainers", []):
        moments.append(total([*sidecars, of(container)]))
        if container.get("restartPolicy") == "Always":
            sidecars.append(of(container))
    moments.append(total([*sidecars, *map(of, spec["containers"])]))
    return {resource: count for resource, count in _largest(moments).items() if count}


def offered(nodes: Iterable[Item]) -> dict[str, Fraction]:
    offers = (node["status"].get("allocatable", {}) for node in nodes)
    return total({resource: exact_amount(count) for resource, count in offer.items()} for offer in offers)


def cards_first(resources: Iterable[str]) -> list[str]:
    return sorted(resources, key=lambda resource: ("/" not in resource, resource))


def job_of(pod: Item) -> Item | None:
    """The reference to the plain Job that has made it."""
    references = pod["metadata"].get("ownerReferences", [])
    return next((own for own in references if (own["apiVersion"], own["kind"]) == ("batch/v1", "Job")), None)


def is_live(pod: Item) -> bool:
    """As a ResourceQuota has it: a pod on a dead node counts no longer once its time to end has run out."""
    deadline = pod["metadata"].get("deletionTimestamp")
    return pod["status"]["phase"] not in ENDED and not (deadline and parse_time(deadline) < time.time())


def is_workspace(pod: Item) -> bool:
    """By its name, so that nobody has two."""
    return bool(pod["metadata"].get("name") == f"workspace-{owner_of(pod)}")


def pod_needs(pod: Item) -> Amounts:
    """Of one that no plain Job has made. A bare pod is a job too."""
    is_job = not pod["metadata"].get("ownerReferences") and not is_workspace(pod)
    return amounts(pod["spec"]) | ({JOBS: Fraction(1)} if is_job else {})


def job_owner(job: Item) -> str:
    return owner_of({"metadata": job["spec"]["template"].get("metadata", {})})


def job_needs(job: Item, pods: int) -> Amounts:
    if not pods:
        return {}
    each = amounts(job["spec"]["template"]["spec"])
    return {resource: count * pods for resource, count in each.items()} | {JOBS: Fraction(1)}


def admitted_pods(job: Item) -> int:
    stated = job["metadata"].get("annotations", {}).get(ADMITTED, "")
    return int(stated) if stated.isdecimal() else 0


def was_sent_back(job: Item) -> bool:
    return bool(job["metadata"].get("annotations", {}).get(ADMITTED) == "0")


def priority_of(job: Item) -> int:
    return _PRIORITIES.get(job["spec"]["template"]["spec"].get("priorityClassName"), 0)


def has_ended(job: Item) -> bool:
    return has_condition(job, *_ENDING)


def is_kueues(item: Item) -> bool:
    return QUEUE_NAME in item["metadata"].get("labels", {})


def wanted_pods(job: Item) -> int:
    """At once. Under Kueue, a Job that is suspended is one that waits."""
    spec = job["spec"]
    if has_ended(job) or (spec.get("suspend") and not is_kueues(job)):
        return 0
    if spec.get("completions") is None:
        return int(spec["parallelism"])
    return int(max(0, min(spec["parallelism"], spec["completions"] - job["status"].get("succeeded", 0))))


class Usage:
    def __init__(self, namespace: Item, quota: Item | None, pods: Sequence[Item], jobs: Sequence[Item]) -> None:
        self.namespace, self.pods = namespace, pods
        # A Job with no owner is the cluster's admin's, and does not queue.
        self.jobs = [job for job in jobs if job_owner(job) and not has_ended(job)]
        hard = quota["spec"]["hard"] if quota else {}
        self.quota = {key.partition(".")[2]: exact_amount(most) for key, most in hard.items()}
        # By owner.
        self.held: dict[str, dict[str, Fraction]] = {}
        self._of_pods: dict[str, list[Amounts]] = {job["metadata"]["uid"]: [] for job in self.jobs}
        for pod in filter(is_live, pods):
            if (job := job_of(pod)) and job["uid"] in self._of_pods:
                self._of_pods[job["uid"]].append(amounts(pod["spec"]))
            else:
                self.add(owner_of(pod), pod_needs(pod))
        for job in self.jobs:
            self.add(job_owner(job), self.held_by(job))

    @classmethod
    def read(cls, api: Api, name: str) -> Usage:
        quota = api.find(f"{collection('', 'v1', name, 'resourcequotas')}/tenant")
        jobs = api.items(collection("batch", "v1", name, "jobs"))
        return cls(api.get(f"/api/v1/namespaces/{name}"), quota, api.items(collection("", "v1", name, "pods")), jobs)

    @classmethod
    def of_user(cls, api: Api, namespace: Item, owner: str) -> Usage:
        """Enough for that user's limit."""
        name, own = namespace["metadata"]["name"], f"?labelSelector={OWNER}%3D{owner}"
        jobs = api.items(collection("batch", "v1", name, "jobs") + own)
        return cls(namespace, None, api.items(collection("", "v1", name, "pods") + own), jobs)

    def held_by(self, job: Item) -> Amounts:
        pods = self._of_pods[job["metadata"]["uid"]]
        running = total(pods) | ({JOBS: Fraction(1)} if pods else {})
        return _largest([running, job_needs(job, admitted_pods(job))])

    def add(self, owner: str, more: Amounts) -> None:
        self.held[owner] = total([self.held.get(owner, {}), more])

    def growth(self, job: Item) -> Amounts:
        """What it needs for all its pods, beyond what it holds. The pods of one that was sent back are ending."""
        return _excess(job_needs(job, wanted_pods(job)), {} if was_sent_back(job) else self.held_by(job))

    def over_limit(self, owner: str, needed: Amounts) -> Shortage | None:
        return shortage(LIMIT, needed, self.held.get(owner, {}), limits_in(self.namespace, owner))

    def over_quota(self, needed: Amounts) -> Shortage | None:
        ceilings = dict.fromkeys(needed.keys() - {JOBS, SLICE_MEMORY}, Fraction()) | self.quota
        return shortage(QUOTA, needed, total(self.held.values()), ceilings)


def shortage(cause: str, needed: Amounts, held: Amounts, ceilings: Amounts) -> Shortage | None:
    for resource in cards_first(needed.keys() & ceilings.keys()):
        free = max(ceilings[resource] - held.get(resource, 0), Fraction())
        if needed[resource] > free:
            return Shortage(cause, resource, needed[resource], free, ceilings[resource])
    return None
