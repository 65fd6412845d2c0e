"""What each piece of work takes of the nodes, and how many booked cards that leaves unusable."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import node_choice, usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import (
    Kept,
    Room,
    Unplaced,
    in_units,
    missing_at_worst,
)


class Cluster(NamedTuple):
    nodes: Sequence[Item]
    pods: Sequence[Item]
    jobs: Sequence[Item]

    @classmethod
    def read(cls, api: Api) -> Cluster:
        return cls(*map(api.items, ("/api/v1/nodes", "/api/v1/pods", "/apis/batch/v1/jobs")))


class Work(NamedTuple):
    """A Job that queues, or any other pod."""

    item: Item
    # The node and the requests of each pod that has a node.
    placed: Sequence[tuple[str, Mapping[str, int]]]
    unplaced: Unplaced | None

    @property
    def tenant(self) -> str:
        return str(self.item["metadata"]["namespace"])


def _requests(pod: Item) -> Counter[str]:
    """A stored pod states all that it requests. Outside the tenants that may be nothing, and no default applies."""
    spec: Item = {}
    for kind in ("initContainers", "containers"):
        spec[kind] = []
        for container in pod["spec"].get(kind, []):
            stated = container.get("resources", {})
            requests = {"cpu": "0", "memory": "0"} | stated.get("limits", {}) | stated.get("requests", {})
            spec[kind].append(container | {"resources": {"requests": requests}})
    return in_units(usage.amounts(spec, "requests"))


def _is_in_service(node: Item) -> bool:
    is_tainted = any(taint["effect"] != "PreferNoSchedule" for taint in node["spec"].get("taints", []))
    return is_ready(node) and not node["spec"].get("unschedulable") and not is_tainted


class Cards:
    """The booked cards, and the work on their nodes. Pods that are ending count as gone."""

    def __init__(self, cluster: Cluster, booked: Mapping[str, Sequence[Kept]]) -> None:
        self.booked = booked
        self._all_kept = [kept for own in booked.values() for kept in own]
        rooms = {node["metadata"]["name"]: Room.of(node) for node in cluster.nodes}
        self._models = {name: room.model for name, room in rooms.items()}
        # A lesson would gain nothing by the end of work on another node, or on one that is closed.
        self._nodes = [n for n in cluster.nodes if _is_in_service(n) and self._is_booked(rooms[n["metadata"]["name"]])]
        self._empty = {node["metadata"]["name"]: rooms[node["metadata"]["name"]] for node in self._nodes}
        # For each tenant with a booking, what all the others leave. How it uses that is its own affair.
        self._left = {tenant: dict(self._empty) for tenant in booked}
        # Both by the work's id.
        self._unplaced: dict[int, Work] = {}
        self._of_tenant: dict[str, dict[int, Work]] = defaultdict(dict)
        self.work = list(self._work_in(cluster))
        for work in self.work:
            self.add(work)

    def _is_booked(self, room: Room) -> bool:
        return any(kept.takes(room.model) and room.free.get(kept.resource) for kept in self._all_kept)

    def unplaced(self, spec: Item, requests: Mapping[str, int], pods: int) -> Unplaced:
        allowed = (node["metadata"]["name"] for node in self._nodes if node_choice.allows(spec, node))
        nodes = frozenset(name for name in allowed if self._empty[name].holds(requests))
        return Unplaced(requests, pods, nodes, node_choice.keeps_apart(spec))

    def _work_in(self, cluster: Cluster) -> Iterator[Work]:
        jobs = [job for job in cluster.jobs if usage.job_owner(job) and not usage.has_ended(job)]
        pods_of: dict[str, list[Item]] = {job["metadata"]["uid"]: [] for job in jobs}
        for pod in cluster.pods:
            if "deletionTimestamp" in pod["metadata"] or not usage.is_live(pod):
                continue
            if (job := usage.job_of(pod)) and job["uid"] in pods_of:
                pods_of[job["uid"]].append(pod)
            elif node := pod["spec"].get("nodeName"):
                yield Work(pod, [(node, _requests(pod))], None)
            else:
                yield Work(pod, [], self.unplaced(pod["spec"], _requests(pod), 1))
        for job in jobs:
            pods, spec = pods_of[job["metadata"]["uid"]], job["spec"]["template"]["spec"]
            placed = [(pod["spec"]["nodeName"], _requests(pod)) for pod in pods if pod["spec"].get("nodeName")]
            if to_come := max(usage.admitted_pods(job), len(pods)) - len(placed):
                yield Work(job, placed, self.unplaced(spec, in_units(usage.amounts(spec, "requests")), to_come))
            elif placed:
                yield Work(job, placed, None)

    def _occupy(self, work: Work, times: int) -> None:
        for tenant, rooms in self._left.items():
            for node, requests in work.placed:
                if tenant != work.tenant and node in rooms:
                    rooms[node] = rooms[node].less(requests, times)

    def add(self, work: Work) -> None:
        self._occupy(work, 1)
        self._of_tenant[work.tenant][id(work)] = work
        if work.unplaced and work.unplaced.nodes:
            self._unplaced[id(work)] = work

    def remove(self, work: Work) -> None:
        self._occupy(work, -1)
        del self._of_tenant[work.tenant][id(work)]
        self._unplaced.pop(id(work), None)

    def touches(self, work: Work) -> bool:
        """Whether it is on a node with booked cards, or could come to be."""
        return any(node in self._empty for node, _unused in work.placed) or bool(work.unplaced and work.unplaced.nodes)

    def _pods_of(self, work: Work) -> Iterator[tuple[set[str], Mapping[str, int]]]:
        """For each pod, the models that its node may have, and its requests."""
        for node, requests in work.placed:
            yield {self._models.get(node, "")}, requests
        if own := work.unplaced:
            yield from [({self._models[node] for node in own.nodes}, own.requests)] * own.pods

    def _unused(self, tenant: str) -> list[Kept]:
        """What is left of its booking."""
        left = sorted(self.booked[tenant], key=lambda kept: not kept.model)
        for work in self._of_tenant[tenant].values():
            for models, requests in self._pods_of(work):
                held = Counter(requests)
                for number, kept in enumerate(left):
                    if any(map(kept.takes, models)) and (used := min(kept.cards, held[kept.resource])):
                        left[number] = kept._replace(cards=kept.cards - used)
                        held[kept.resource] -= used
        return left

    def is_within_booking(self, work: Work) -> bool:
        """For work that has not been added: whether what is left of its tenant's booking has all that it requests."""
        if work.tenant not in self.booked:
            return False
        pods = list(self._pods_of(work))
        requests = sum((Counter(own) for _models, own in pods), Counter[str]())
        return any(
            kept.covers(requests) and all(any(map(kept.takes, models)) for models, _own in pods)
            for kept in self._unused(work.tenant)
        )

    def _compete(self, one: Kept, other: Kept) -> bool:
        """Two models do if a booking of any model could have to move from the one to the other."""
        if one.resource != other.resource:
            return False
        return one.model == other.model or any(own.resource == one.resource and not own.model for own in self._all_kept)

    def missing(self, apart_from: str = "") -> dict[str, int]:
        """For each tenant with a booking, how many cards it lacks if the others also use all of theirs."""
        found = {}
        for tenant in self.booked.keys() - {apart_from}:
            own = self.booked[tenant]
            unused = [kept for other in self.booked if other != tenant for kept in self._unused(other)]
            rivals = [kept for kept in unused if any(self._compete(kept, mine) for mine in own)]
            unplaced = [work.unplaced for work in self._unplaced.values() if work.unplaced and work.tenant != tenant]
            found[tenant] = missing_at_worst(self._left[tenant], [*own, *rivals], unplaced)
        return found

    def cost_of(self, work: Work) -> int:
        """For work that has not been added: how many more cards another tenant's lesson would lack with it."""
        if not self.touches(work) or self.is_within_booking(work):
            return 0
        before = self.missing(apart_from=work.tenant)
        self.add(work)
        after = self.missing(apart_from=work.tenant)
        self.remove(work)
        return max([0, *(after[tenant] - before[tenant] for tenant in after)])
