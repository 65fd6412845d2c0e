"""Moves the tenants' queues on. One control host does it at a time, so no two give away the same room."""

from __future__ import annotations

import time
from collections.abc import Iterable

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import Informer, Lease, logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import ADMIN_CONF
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import deadlines
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import (
    homes,
    image_pulls,
    job_queue,
    kueue_upkeep,
    lessons,
    timetable,
    usage,
    volcano,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    COHORT,
    HAS_HOMES,
    KUEUE_API,
    SCHEDULER,
    TENANT,
)

_ROUND_S, _SCHEDULER_ROUND_S = 0.25, 2
_COHORT_AGAIN_S, _BOOKED_AGAIN_S = 60, 5
_NAMESPACES, _JOBS, _PODS = "/api/v1/namespaces", "/apis/batch/v1/jobs", "/api/v1/pods"
_QUOTAS, _NODES = "/api/v1/resourcequotas", "/api/v1/nodes"


def _versions(items: Iterable[Item]) -> set[tuple[str, str]]:
    return {(item["metadata"]["uid"], item["metadata"]["resourceVersion"]) for item in items}


class Controller:
    def __init__(self, address: str) -> None:
        self.address, self.lease = address, Lease("kube-system", "aictl-queues", address)
        self._informers: dict[str, Informer] = {}
        # For each tenant in which nothing could start, what that was found from.
        self._settled: dict[str, object] = {}
        self._cohort: object = None
        self._scheduler_kept_at = 0.0
        self._has_lessons = False
        self._deadlines = deadlines.Deadlines(address)

    def _items(self, path: str) -> list[Item]:
        """It follows each list from the time that it first needs it."""
        if path not in self._informers:
            self._informers[path] = Informer(ADMIN_CONF, path)
        return self._informers[path].items()

    def _advance(self, api: Api, tenants: dict[str, Item]) -> None:
        jobs = lessons.by_namespace(job for job in self._items(_JOBS) if not usage.has_ended(job))
        waiting = [
            name for name in tenants if any(usage.wanted_pods(job) != usage.admitted_pods(job) for job in jobs[name])
        ]
        if not waiting:
            return
        pods = lessons.by_namespace(self._items(_PODS))
        quotas = {
            own["metadata"]["namespace"]: own for own in self._items(_QUOTAS) if own["metadata"]["name"] == "tenant"
        }
        for name in (name for name in waiting if name in quotas):
            live = list(filter(usage.is_live, pods[name]))
            # What a lesson leaves depends on the time, and on other tenants.
            moment = time.monotonic() // _BOOKED_AGAIN_S if self._has_lessons else None
            state = _versions([tenants[name], quotas[name], *jobs[name], *live]), moment
            if self._settled.get(name) == state:
                continue
            # The watched lists only say when to look. The queue decides from what it reads anew.
            if not job_queue.is_due(usage.Usage(tenants[name], quotas[name], live, jobs[name])):
                self._settled[name] = state
            elif self.lease.is_held:
                with logging_errors(f"the queue of {name}"):
                    if not job_queue.advance(api, name) and self._has_lessons:
                        self._settled[name] = state

    def _keep_kueue(self, api: Api) -> None:
        nodes = self._items(_NODES)
        kueue_upkeep.keep_slots(api, nodes)
        # Also now and then, since Kueue may have been installed anew.
        wanted = kueue_upkeep.cohort(nodes), time.monotonic() // _COHORT_AGAIN_S
        if wanted != self._cohort:
            api.apply(f"{KUEUE_API}/cohorts/{COHORT}", wanted[0])
            self._cohort = wanted
        pods, workloads = self._items(_PODS), self._items(f"{KUEUE_API}/workloads")
        kueue_upkeep.follow_the_queue(api, self._items(_JOBS), workloads)
        kueue_upkeep.wake_for_new_pods(api, pods, workloads)
        kueue_upkeep.free_left_nodes(api, pods, workloads)
        kueue_upkeep.protect_workspaces(api, pods)

    def _keep_lessons(self, api: Api, tenants: dict[str, Item]) -> None:
        in_use = [own for own in tenants.values() if "deletionTimestamp" not in own["metadata"]]
        bookings, now = timetable.bookings_in(in_use), time.time()
        booked = timetable.booked(bookings, now)
        self._has_lessons = bool(booked)
        if not bookings and _PODS not in self._informers:
            return
        cluster = lessons.Cluster(*map(self._items, (_NODES, _PODS, _JOBS)))
        if booked and lessons.in_the_way(lessons.Cards(cluster, booked)):
            lessons.make_way(api, bookings, now)
        else:
            lessons.withdraw_warnings(api, cluster.pods)
        near = [booking for booking in bookings if booking.is_near(now, image_pulls.LEAD_S)]
        image_pulls.keep(api, near, cluster.nodes, cluster.pods)

    def _lead(self, api: Api) -> None:
        namespaces = self._items(_NAMESPACES)
        tenants = {own["metadata"]["name"]: own for own in namespaces if TENANT in own["metadata"].get("labels", {})}
        if time.monotonic() - self._scheduler_kept_at > _SCHEDULER_ROUND_S:
            self._scheduler_kept_at = time.monotonic()
            schedulers = {own["metadata"]["labels"].get(SCHEDULER) for own in tenants.values()}
            with logging_errors("keeping the timetable"):
                self._keep_lessons(api, tenants)
            if moved := {name for name, own in tenants.items() if HAS_HOMES in own["metadata"]["labels"]}:
                with logging_errors("replacing pods whose homes have moved"):
                    homes.replace_stranded(api, (p for p in self._items(_PODS) if p["metadata"]["namespace"] in moved))
            with logging_errors("keeping the scheduler's shares"):
                if "kueue" in schedulers:
                    self._keep_kueue(api)
                if "volcano" in schedulers:
                    volcano.keep_shares(api, volcano.deserved(tenants, self._items(_NODES), self._items(_PODS)))
        if tenants:
            with logging_errors("keeping the deadlines"):
                self._deadlines.keep(self._items(deadlines.PATH), tenants)
        self._advance(api, tenants)

    def run(self) -> None:
        while True:
            api = Api(self.address)
            with logging_errors("the queues' lease"):
                self.lease.keep(api, is_fit=True)
            if self.lease.is_held:
                with logging_errors("the queues"):
                    self._lead(api)
            time.sleep(_ROUND_S)
