"""Keeps booked cards for their lessons: other tenants' work makes way, and no more of it starts."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, eviction, full_name, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.kube.notices import NOTICE
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import timetable, usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    TENANT,
    TENANT_OWNER,
    collection,
    owner_of,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import (
    ADMITTED,
    BOOKING,
    Amounts,
    Shortage,
    Usage,
)

_WARNING = "Another class has booked this workspace's card, so it ends within 10 minutes. Save. Your files stay."


def by_namespace(items: Iterable[Item]) -> dict[str, list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[item["metadata"]["namespace"]].append(item)
    return found


class Cluster(NamedTuple):
    nodes: Sequence[Item]
    pods: Sequence[Item]
    jobs: Sequence[Item]

    @classmethod
    def read(cls, api: Api) -> Cluster:
        return cls(*map(api.items, ("/api/v1/nodes", "/api/v1/pods", "/apis/batch/v1/jobs")))


class Cards:
    """Who holds the cards of the whole cluster, beside what is booked. Pods that are ending count as gone."""

    def __init__(self, cluster: Cluster, booked: Mapping[str, Mapping[str, int]]) -> None:
        self.booked = booked
        in_service = {
            n["metadata"]["name"]: n for n in cluster.nodes if is_ready(n) and not n["spec"].get("unschedulable")
        }
        staying = [pod for pod in cluster.pods if "deletionTimestamp" not in pod["metadata"] and usage.is_live(pod)]
        # A lesson would gain nothing by the end of work on a node that is closed.
        aside = [pod for pod in staying if (node := pod["spec"].get("nodeName")) and node not in in_service]
        self.spared = {(usage.job_of(pod) or pod["metadata"])["uid"] for pod in aside}
        self.offered = usage.total([usage.offered(in_service.values()), *(usage.amounts(pod["spec"]) for pod in aside)])
        pods = by_namespace(staying)
        jobs = by_namespace(cluster.jobs)
        self.usages = {name: Usage({"metadata": {}}, None, pods[name], jobs[name]) for name in {*pods, *jobs, *booked}}
        self.held = {name: usage.total(own.held.values()) for name, own in self.usages.items()}

    def beyond_booking(self, tenant: str, resource: str) -> Fraction:
        return self.held.get(tenant, {}).get(resource, Fraction()) - self.booked.get(tenant, {}).get(resource, 0)

    def spare(self, resource: str) -> Fraction:
        """Below zero while work is in a lesson's way."""
        taken = sum(max(self.beyond_booking(tenant, resource), Fraction()) for tenant in self.held)
        kept = sum(cards.get(resource, 0) for cards in self.booked.values())
        return self.offered.get(resource, Fraction()) - kept - taken

    def add(self, tenant: str, more: Amounts, sign: int = 1) -> None:
        self.held[tenant] = usage.total([self.held.get(tenant, {}), {key: sign * n for key, n in more.items()}])


class Bookings:
    """As one tenant meets them. It reads the whole cluster only for a request that its own booking does not cover."""

    def __init__(self, api: Api, tenant: str) -> None:
        self._api, self._tenant = api, tenant
        self._booked: Mapping[str, Mapping[str, int]] | None = None
        self._most: dict[str, Fraction] = {}

    def shortage(self, needed: Amounts, held: Amounts) -> Shortage | None:
        for resource in (resource for resource in needed if "/" in resource):
            if self._booked is None:
                namespaces = self._api.items(f"/api/v1/namespaces?labelSelector={TENANT}")
                self._booked = timetable.booked(timetable.bookings_in(namespaces), time.time())
            own = self._booked.get(self._tenant, {}).get(resource, 0)
            is_kept = any(resource in cards for tenant, cards in self._booked.items() if tenant != self._tenant)
            if not is_kept or held.get(resource, 0) + needed[resource] <= own:
                continue
            if resource not in self._most:
                cards = Cards(Cluster.read(self._api), self._booked)
                beyond = max(cards.beyond_booking(self._tenant, resource), Fraction())
                self._most[resource] = own + max(beyond + cards.spare(resource), Fraction())
            if found := usage.shortage(BOOKING, needed, held, {resource: self._most[resource]}):
                return found
        return None


def _candidates(cards: Cards) -> Iterator[tuple[tuple[int, int], Item, Amounts]]:
    """Each with its rank. The lowest loses least by making way."""
    for own in cards.usages.values():
        placed = {
            job["uid"]
            for pod in own.pods
            if pod["spec"].get("nodeName") and usage.is_live(pod) and (job := usage.job_of(pod))
        }
        for job in own.jobs:
            has_begun = usage.admitted_pods(job) > 0 and job["metadata"]["uid"] in placed
            yield (int(has_begun), usage.priority_of(job)), job, own.held_by(job)
        uids = {job["metadata"]["uid"] for job in own.jobs}
        for pod in filter(usage.is_live, own.pods):
            if owner_of(pod) not in ("", TENANT_OWNER) and (usage.job_of(pod) or {}).get("uid") not in uids:
                rank = 3 if usage.is_workspace(pod) else 2
                yield (rank if pod["spec"].get("nodeName") else 0, 0), pod, usage.amounts(pod["spec"])


def in_the_way(cards: Cards) -> list[Item]:
    """The Jobs and the other pods that must go. Among equals, the newest goes first."""
    candidates = sorted(_candidates(cards), key=lambda own: own[1]["metadata"]["creationTimestamp"], reverse=True)
    resources, going = {resource for own in cards.booked.values() for resource in own}, []

    def helps(item: Item, held: Amounts) -> bool:
        tenant = item["metadata"]["namespace"]
        return any(cards.spare(r) < 0 and cards.beyond_booking(tenant, r) > 0 for r in resources & held.keys())

    for _rank, item, held in sorted(candidates, key=lambda own: own[0]):
        if item["metadata"]["uid"] not in cards.spared and helps(item, held):
            going.append((item, held))
            cards.add(item["metadata"]["namespace"], held, -1)
    # A large one may have made room for smaller ones that were chosen before it.
    for item, held in reversed(going.copy()):
        cards.add(item["metadata"]["namespace"], held)
        if helps(item, held):
            cards.add(item["metadata"]["namespace"], held, -1)
        else:
            going.remove((item, held))
    return [item for item, _held in going]


def _send_back(api: Api, job: Item, pods: Sequence[Item]) -> None:
    """To the queue. An eviction uses up no restart. Kueue ends the pods of its own jobs."""
    metadata = job["metadata"]
    if usage.admitted_pods(job):
        print(f"{full_name(job)} makes way for a lesson", flush=True)
        path = f"{collection('batch', 'v1', metadata['namespace'], 'jobs')}/{metadata['name']}"
        api.patch(path, {"metadata": {"uid": metadata["uid"], "annotations": {ADMITTED: "0"}}})
    if usage.is_kueues(job):
        return
    for pod in pods:
        if usage.is_live(pod) and (usage.job_of(pod) or {}).get("uid") == metadata["uid"]:
            api.post(f"{pod_path(pod)}/eviction", eviction(pod))


def make_way(api: Api, bookings: Sequence[timetable.Booking], now: float) -> None:
    """A workspace is warned, and stays until the lesson begins."""
    cluster = Cluster.read(api)
    needed_now = in_the_way(Cards(cluster, timetable.booked(bookings, now, lead_s=0)))
    for item in in_the_way(Cards(cluster, timetable.booked(bookings, now))):
        if "template" in item["spec"]:
            _send_back(api, item, cluster.pods)
        elif item in needed_now or not usage.is_workspace(item):
            api.post(f"{pod_path(item)}/eviction", eviction(item))
        elif NOTICE not in item["metadata"].get("annotations", {}):
            api.patch(pod_path(item), {"metadata": {"annotations": {NOTICE: _WARNING}}})


def withdraw_warnings(api: Api, pods: Iterable[Item]) -> None:
    for pod in pods:
        if pod["metadata"].get("annotations", {}).get(NOTICE) == _WARNING:
            api.patch(pod_path(pod), {"metadata": {"annotations": {NOTICE: None}}})
