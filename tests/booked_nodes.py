"""Nodes with cards, and the work of several tenants on them, as the timetable reads them."""

from datetime import UTC, datetime

from aictl.teaching.admin.lesson_times import read_span
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import timetable
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.occupancy import Cluster
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import MODEL, Kept
from tenant_work import GPU, job, pod

GIB = 2**30
MONDAY = int(datetime(2027, 3, 1, tzinfo=UTC).timestamp())


def node(name, model="L40S", cards=8, cpu=16, **spec):
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/arch": "amd64"}
    allocatable = {"cpu": str(cpu), "memory": "64Gi"}
    if cards:
        labels |= {MODEL: model, "aictl.cluster/accelerator-vendor": "nvidia"}
        allocatable[GPU] = str(cards)
    status = {"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]}
    return {"metadata": {"name": name, "labels": labels}, "spec": spec, "status": status}


def kept(cards, model="", millicores=250):
    return Kept(GPU, model, cards, millicores, 2 * GIB)


def booking(at, cards=4, tenant="vision", offset=0, until=None, model=""):
    kind = f"{model} {GPU}".strip()
    return timetable.Booking(tenant, at, *read_span(at), None, [[0, offset]], {kind: cards}, 250, 2 * GIB, [], until)


def spec(cards=0, cpu="1", memory="1Gi", model=None, host=None):
    limits = {"cpu": str(cpu), "memory": memory} | ({GPU: str(cards)} if cards else {})
    selector = {key: value for key, value in ((MODEL, model), ("kubernetes.io/hostname", host)) if value}
    return {"containers": [{"resources": {"limits": limits, "requests": limits}}], "nodeSelector": selector}


def workspace(owner, on="gpu01", tenant="class", **asked):
    made = pod(owner, "Running" if on else "Pending")
    made["metadata"]["namespace"], made["spec"] = tenant, spec(**asked) | ({"nodeName": on} if on else {})
    return [made]


def admitted(owner, on="gpu01", tenant="class", priority="medium", **asked):
    """A Job that has had its turn, and its pod if it has a node."""
    made = job(owner, admitted=1, priority=priority)
    made["metadata"]["namespace"] = tenant
    made["spec"]["template"]["spec"] |= spec(**asked)
    own = pod(owner, of=made)
    own["metadata"]["namespace"], own["spec"] = tenant, spec(**asked) | {"nodeName": on}
    return [made, own] if on else [made]


def cluster(nodes, *work):
    items = [item for own in work for item in own]
    jobs = [item for item in items if "template" in item["spec"]]
    return Cluster(nodes, [item for item in items if item not in jobs], jobs)


class Served:
    """A cluster and its bookings, as the API lists them. It notes what is asked."""

    def __init__(self, state, *bookings):
        namespaces = [
            {"metadata": {"name": own.tenant, "annotations": {timetable.TIMETABLE: timetable.as_text([own])}}}
            for own in bookings
        ]
        self.lists, self.asked = state._asdict() | {"namespaces": namespaces}, []

    def items(self, path):
        self.asked.append(kind := path.partition("?")[0].rpartition("/")[2])
        return self.lists[kind]
