"""Has other tenants' work make way for a lesson."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, eviction, full_name, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.kube.notices import NOTICE
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import timetable, usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.displacement import (
    in_the_way as in_the_way,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import collection
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.occupancy import Cards as Cards
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.occupancy import Cluster as Cluster
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import ADMITTED

_WARNING = "Another class has booked what this workspace holds, so it ends within 10 minutes. Save. Your files stay."


def by_namespace(items: Iterable[Item]) -> dict[str, list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[item["metadata"]["namespace"]].append(item)
    return found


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
