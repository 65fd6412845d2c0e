"""`aictl status`: the state of a site, from one question to each host."""

from collections.abc import Mapping
from functools import partial
from typing import Literal, NotRequired, TypedDict

from aictl.cluster.identity import remembered_id
from aictl.cluster.replication import sync_copies
from aictl.command import Query
from aictl.engine.host_session import Call
from aictl.engine.outcome import Outcome
from aictl.queries.hosts import Facts, ask_hosts, summarize_hosts
from aictl.site.checks import health_checks
from aictl.site.context import SiteContext
from aictl.site.model import Site
from aictl.site.storage import LOCAL
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import card_taints
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import health

_HELD_BACK = {
    card_taints.UNPROVED: "it takes no jobs until its cards are proved",
    card_taints.FAILED: "it takes no jobs, as it failed its burn-in",
}


HostState = Literal["ready", "cordoned", "not-ready", "unknown"]


class CardStatus(TypedDict):
    vendor: str
    model: str
    count: int
    # What Kubernetes hands out, and what the site leads one to expect, by resource.
    allocatable: dict[str, int] | None
    expected: Mapping[str, int] | None
    simulated: bool


class HostStatus(TypedDict):
    name: str
    state: HostState
    kubelet_version: str | None
    address: str
    profile: str
    roles: list[str]
    detail: str
    accelerators: CardStatus | None
    # Of a control host.
    api: NotRequired[bool | None]
    etcd: NotRequired[bool | None]


class MountStatus(TypedDict):
    name: str
    source: str
    path: str
    kind: str
    tier: str
    bytes: int | None
    free_bytes: int | None
    storage_class: str | None
    # Its state on each.
    hosts: dict[str, str]


class DeviceStatus(TypedDict):
    name: str
    kind: str
    address: str
    profile: str


class Status(TypedDict):
    name: str
    endpoint: str
    vip_holders: list[str]
    hosts: list[HostStatus]
    mounts: list[MountStatus]
    devices: list[DeviceStatus]


def _accelerators(site: Site, name: str, node: Facts | None) -> CardStatus | None:
    if not (ordered := site.profile_of(name).accelerators):
        return None
    return CardStatus(
        vendor=ordered.vendor,
        model=ordered.model,
        count=ordered.count,
        allocatable=node.get("offers") if node else None,
        expected=site.cards[name].resources if name in site.cards else None,
        simulated=site.settings.accelerators.simulated,
    )


def _state(report: Facts, node: Facts | None, api_answers: bool) -> tuple[HostState, str]:
    stopped = f"stopped: {', '.join(report['stopped'])}" if report["stopped"] else ""
    if report["membership"] != "member":
        return "not-ready", "not installed" if report["membership"] == "none" else "installed in part"
    # The Node's own condition lags most of a minute behind these two.
    if {"kubelet", "containerd"} & set(report["stopped"]):
        return "not-ready", stopped
    if not api_answers:
        return "unknown", "no API server answers"
    if not node or not node["ready"]:
        return "not-ready", stopped or ("its Node is not Ready" if node else "it has no Node")
    unfinished = "its upgrade has not finished" if report.get("upgrading") else ""
    held_back = _HELD_BACK.get(str(node.get("held_back")), "")
    return "cordoned" if node["cordoned"] else "ready", stopped or unfinished or held_back


def _mounts(site: Site, reports: Mapping[str, Facts]) -> list[MountStatus]:
    storage = site.storage

    def status(name: str, source: str, path: str, kind: str, tier: str, hosts: list[str]) -> MountStatus:
        seen = {host: reports.get(host, {}).get("mounts", {}).get(path, {"state": "unknown"}) for host in hosts}
        fullest: Facts = min(
            (own for own in seen.values() if "bytes" in own), key=lambda own: own["free_bytes"], default={}
        )
        return MountStatus(
            name=name,
            source=source,
            path=path,
            kind=kind,
            tier=tier,
            bytes=fullest.get("bytes"),
            free_bytes=fullest.get("free_bytes"),
            storage_class=name if name in storage.classes else None,
            hosts={host: own["state"] for host, own in seen.items()},
        )

    found = [
        status(name, storage.source(name), mount.path, mount.kind, mount.tier, hosts)
        for name, mount in storage.mounts.items()
        if (hosts := [host for host in site.servers if storage.is_on(mount, host)])
    ]
    if hosts := [name for name, host in site.servers.items() if host.disks]:
        found.append(status(LOCAL, "", storage.settings.local_path, "xfs", "hot", hosts))
    return found


def summarize(site: Site, outcome: Outcome) -> Status:
    own_id = remembered_id(site)
    unknown = {failure.host: failure.cause for failure in outcome.failures}
    unknown |= {
        name: "it belongs to another cluster"
        for name, report in outcome.results.items()
        if own_id and report.get("cluster") not in (None, own_id)
    }
    reports = {
        name: report for name, report in sorted(outcome.results.items()) if name in site.servers and name not in unknown
    }
    nodes = next((report["nodes"] for report in reports.values() if report.get("nodes") is not None), None)
    hosts = []
    for name, host in site.servers.items():
        report, node = reports.get(name, {}), (nodes or {}).get(name)
        state, detail = _state(report, node, nodes is not None) if report else ("unknown", unknown.get(name, ""))
        entry = HostStatus(
            name=name,
            state=state,
            kubelet_version=report.get("kubelet_version"),
            address=str(host.address),
            profile=host.profile,
            roles=sorted(host.roles),
            detail=detail,
            accelerators=_accelerators(site, name, node),
        )
        if "control" in host.roles:
            entry["api"], entry["etcd"] = report.get("api"), report.get("etcd")
        hosts.append(entry)
    return Status(
        name=site.settings.name,
        endpoint="{}:{}".format(*site.endpoint),
        vip_holders=[name for name, report in reports.items() if report["holds_vip"]],
        hosts=hosts,
        mounts=_mounts(site, reports),
        devices=[
            DeviceStatus(name=name, kind=site.profile_of(name).kind, address=str(own.address), profile=own.profile)
            for name, own in site.devices.items()
        ],
    )


def _calls(site: Site) -> dict[str, Call]:
    """Control hosts go first, because every row needs what they say of the nodes."""
    names = dict.fromkeys([*site.with_role("control"), *site.servers])
    return {name: partial(health.report, **health_checks(site, name)) for name in names}


class GetStatus(Query):
    """Show the state of compute, network, storage and management.

    Example: aictl status --json
    """

    words = "status"

    @staticmethod
    def read(context: SiteContext) -> Status:
        return summarize(context.site, ask_hosts(context, _calls(context.site)))

    def run(self, context: SiteContext) -> Status:
        status = summarize_hosts(context, _calls(context.site), partial(summarize, context.site))
        sync_copies(context, [host["name"] for host in status["hosts"] if host["state"] != "unknown"])
        return status
