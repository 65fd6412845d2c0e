"""Measures the tenants' folders, and stops whoever is over a limit. One control host does it at a time."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, eviction, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import notices
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import (
    GIB,
    NAMESPACE,
    OK,
    STOPPING,
    Account,
    Measurement,
    Use,
    least,
    most,
    total,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.meter import Meter
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.tenants import (
    Report,
    Tenant,
    Volume,
    accounts_in,
    is_live,
    report_of,
    tenants_in,
    user_limit,
    volume_limit,
    volumes_in,
    writable_pvcs,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.walks import LOOSE, REGISTRY, Area, Tally
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import OWNER, TENANT_OWNER

_CONFIG_MAPS = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
_SAVE_S = 10
_GRACE_S = 2
_WATCHED_S = 600
# A node walks its own volumes, and does not say when.
_REPORT_AGE_S = 5
_NO_HURRY = Use(2**63, 2**63)


@dataclass
class Cluster:
    """The objects of one round, indexed."""

    tenants: dict[str, Tenant]
    volumes: dict[str, list[Volume]] = field(default_factory=lambda: defaultdict(list))
    # By UID, oldest first.
    tenants_of: dict[int, list[Tenant]] = field(default_factory=lambda: defaultdict(list))
    # By namespace and owner, or PVC.
    pods_of: dict[tuple[str, str], list[Item]] = field(default_factory=lambda: defaultdict(list))
    pods_on: dict[tuple[str, str], list[Item]] = field(default_factory=lambda: defaultdict(list))
    registry_pods: list[Item] = field(default_factory=list)
    # By node.
    reports: dict[str, Report] = field(default_factory=dict)
    sessions: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, items: Mapping[str, Sequence[Item]], classes: Mapping[str, str]) -> Cluster:
        found = cls(tenants_in(items["namespaces"]))
        for tenant in sorted(found.tenants.values(), key=lambda own: own.gid):
            if tenant.folder:
                for uid in tenant.uids.values():
                    found.tenants_of[uid].append(tenant)
        for volume in volumes_in(items["persistentvolumes"], classes):
            found.volumes[volume.namespace].append(volume)
        for pod in filter(is_live, items["pods"]):
            namespace, labels = pod["metadata"]["namespace"], pod["metadata"].get("labels", {})
            found.pods_of[namespace, labels.get(OWNER, "")].append(pod)
            for pvc in writable_pvcs(pod):
                found.pods_on[namespace, pvc].append(pod)
            if (namespace, labels.get("app.kubernetes.io/name")) == ("aictl-platform", "registry"):
                found.registry_pods.append(pod)
        found.reports = {node["metadata"]["name"]: report_of(node) for node in items["nodes"] if is_ready(node)}
        found.sessions = {uid for report in found.reports.values() for uid in report.get("sessions", [])}
        return found


@dataclass
class Subject:
    """One account's part of a round."""

    key: str
    name: str
    found: Measurement
    limit: Use
    # Of a user. None for what is the tenant's, which inherits only if it is older than the limits.
    inherits: bool | None
    areas: list[Area]
    pods: list[Item] = field(default_factory=list)
    # Other than pods.
    has_writers: bool = False

    @property
    def kind(self) -> str:
        return self.key.partition("/")[0]

    def headroom(self, account: Account, now: float) -> Use | None:
        # A cleanup may be over before a round has seen it, and its user is waiting.
        if account.state == STOPPING or (account.state != OK and now - account.last_writer_at < _WATCHED_S):
            return Use()
        if self.pods or self.has_writers:
            return account.headroom
        # The admin may delete files.
        return None if account.state == OK else _NO_HURRY


class Readings:
    """What the walks and the nodes have found so far."""

    def __init__(self, meters: Mapping[str, Meter], cluster: Cluster, now: float) -> None:
        self.cluster, self.now = cluster, now
        self.free = {share: meter.free_bytes for share, meter in meters.items()}
        self.results = {area: found for meter in meters.values() for area, found in meter.results().items()}
        self.by_owner: Tally = defaultdict(Use)
        pvcs = {volume.area for volumes in cluster.volumes.values() for volume in volumes}
        for area in self.results.keys() - pvcs:
            for owner, use in self.results[area][0].items():
                self.by_owner[owner] = self.by_owner[owner].plus(use)
        for report in cluster.reports.values():
            for uid, deleted in report.get("deleted", {}).items():
                self.by_owner[int(uid)] = self.by_owner[int(uid)].plus(Use(*deleted))

    def of_owner(self, owner: int | str, areas: Sequence[Area]) -> Measurement:
        share = areas[0].share
        times = [self.results.get(area, ({}, None))[1] for area in (*areas, Area(share, share, LOOSE))]
        known = [began for began in times if began is not None]
        # What is loose must have been walked once, but few can write there, so its age does not count.
        began = min(known[:-1]) if len(known) == len(times) else None
        return Measurement(self.by_owner[owner], began, self.free.get(share))

    def of_volume(self, volume: Volume) -> Measurement:
        if not volume.node:
            tally, began = self.results.get(volume.area, ({}, None))
            return Measurement(total(tally.values()), began, self.free.get(volume.area.share))
        report = self.cluster.reports.get(volume.node, {})
        if volume.name not in report.get("volumes", {}):
            return Measurement(Use(), None)
        return Measurement(Use(*report["volumes"][volume.name]), self.now - _REPORT_AGE_S, report.get("free_bytes"))


def _limit_of(user: str, tenants: Sequence[Tenant]) -> tuple[Use, bool]:
    """A person has one home, and so one limit: the largest that an open class gives them."""
    limits = [tenant.limit_of(user) for tenant in tenants if not tenant.is_archived] or [tenants[-1].limit_of(user)]
    return most(limit for limit, _unused in limits), any(tenant.limit_of(user)[1] for tenant in tenants)


def _users(tenant: Tenant, readings: Readings) -> Iterator[Subject]:
    """A user who is in several tenants has the same account in each, and it is judged alike."""
    cluster, share = readings.cluster, tenant.share
    images = Area(f"{share}/platform/registry/docker/registry/v2", share, REGISTRY)
    for name, uid in tenant.uids.items():
        inherits: bool | None = None
        theirs = cluster.tenants_of[uid]
        if name == TENANT_OWNER:
            limit = volume_limit(tenant.quota["storage"])
            areas = [Area(f"{tenant.folder}/mlflow", share, owner=uid)]
        else:
            limit, inherits = _limit_of(name, theirs)
            # With the slash, `find` goes through the link to the home.
            areas = [Area(f"{theirs[0].folder}/home/{name}.{uid}/", share, owner=uid)]
            areas += [Area(f"{own.folder}/shared", share) for own in theirs]
        found, pods = readings.of_owner(uid, areas), [pod for own in theirs for pod in cluster.pods_of[own.name, name]]
        if uid in cluster.sessions:
            areas += [Area(own, own, LOOSE) for own in readings.free]
        yield Subject(f"user/{uid}", name, found, limit, inherits, areas, pods, uid in cluster.sessions)
        if name != TENANT_OWNER and tenant.annotations.get("aictl.cluster/registry", "none") != "none":
            found = readings.of_owner(f"{tenant.name}/{name}", [images])
            yield Subject(f"images/{uid}", name, found, limit, inherits, [images], has_writers=True)


def _volumes(tenant: Tenant, readings: Readings) -> Iterator[Subject]:
    volumes = readings.cluster.volumes[tenant.name]
    found = {volume: readings.of_volume(volume) for volume in volumes}
    for volume in volumes:
        if volume.pvc:
            pods = readings.cluster.pods_on[tenant.name, volume.pvc]
            areas = [] if volume.node else [volume.area]
            yield Subject(f"claim/{volume.name}", volume.pvc, found[volume], volume.limit, None, areas, pods)
    # A PVC's request no longer counts when it is deleted, and yet its files stay on a share.
    use = total(own.use for own in found.values())
    is_whole = all(own.began is not None or volume.node for volume, own in found.items())
    together = Measurement(use, readings.now if is_whole else None)
    kept = [volume.area for volume in volumes if not volume.node and not volume.pvc]
    yield Subject("volumes", tenant.name, together, volume_limit(tenant.quota["storage"]), None, kept)


def _is_ending(pod: Item) -> bool:
    return bool(pod["metadata"].get("deletionGracePeriodSeconds", _GRACE_S + 1) <= _GRACE_S)


def end_pod(api: Api, pod: Item, counts_as_failure: bool = False) -> None:
    """A job does not count an eviction among its restarts."""
    path, request = pod_path(pod), eviction(pod, gracePeriodSeconds=_GRACE_S)
    if counts_as_failure:
        api.delete(path, request["deleteOptions"])
        return
    try:
        api.post(f"{path}/eviction", request)
    except HostError:  # A disruption budget may be in the way.
        api.delete(path, request["deleteOptions"])


class Leader:
    def __init__(self, api: Api, meter_of: Callable[[str], Meter], meters: Mapping[str, Meter]) -> None:
        self.meter_of, self.meters = meter_of, meters
        # By the name of each tenant's ConfigMap.
        self.accounts = {item["metadata"]["name"]: accounts_in(item) for item in api.items(_CONFIG_MAPS)}
        self._saved: dict[str, tuple[float, str, list[tuple[str, str, Use]]]] = {}
        self._images_cut_at: dict[str, int] = {}

    def _save(self, api: Api, tenant: Tenant, name: str, now: float) -> None:
        """Verdicts at once, and mere sizes seldom."""
        accounts = self.accounts[name]
        text = json.dumps({key: account.stored() for key, account in accounts.items()}, separators=(",", ":"))
        verdicts = [(key, account.state, account.limit) for key, account in accounts.items()]
        saved_at, saved_text, saved_verdicts = self._saved.get(name, (0, "", []))
        if text == saved_text or (verdicts == saved_verdicts and now - saved_at < _SAVE_S):
            return
        owner = {"apiVersion": "v1", "kind": "Namespace", "name": tenant.name, "uid": tenant.metadata["uid"]}
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "ownerReferences": [owner]}}
        api.apply(f"{_CONFIG_MAPS}/{name}", item | {"data": {"format": "1", "accounts.json": text}})
        self._saved[name] = (now, text, verdicts)

    def _pods_to_end(self, subject: Subject, account: Account, cluster: Cluster) -> list[Item]:
        if subject.kind != "images":
            return subject.pods if account.is_closed else []
        if account.state == OK:
            self._images_cut_at.pop(subject.key, None)
            return []
        # The registry asks for leave only when an upload begins, so only its restart ends one that goes on.
        if account.use.bytes < self._images_cut_at.setdefault(subject.key, account.use.bytes) + GIB:
            return []
        self._images_cut_at[subject.key] = account.use.bytes
        return cluster.registry_pods

    def _new_account(self, key: str, predates_limits: bool) -> Account:
        """Whoever joins another tenant brings their account along."""
        if key.startswith("user/"):
            for accounts in self.accounts.values():
                if key in accounts:
                    return replace(accounts[key])
        return Account(predates_limits=predates_limits)

    def _enforce(self, api: Api, tenant: Tenant, readings: Readings) -> list[tuple[Subject, Account]]:
        subjects = [*(_users(tenant, readings) if tenant.folder else ()), *_volumes(tenant, readings)]
        known = self.accounts.get(name := f"{tenant.name}.{tenant.gid}", {})
        is_old = tenant.predates_limits and not known
        evaluated = [(own, known.get(own.key) or self._new_account(own.key, is_old)) for own in subjects]
        self.accounts[name] = {subject.key: account for subject, account in evaluated}
        for subject, account in evaluated:
            limit, inherits = subject.limit, account.predates_limits if subject.inherits is None else subject.inherits
            # Its request meant nothing when it was made, and a running job may be writing to it.
            if subject.kind == "claim" and inherits:
                limit = most([limit, user_limit({})])
            account.evaluate(subject.found, limit, inherits, not all(map(_is_ending, subject.pods)), readings.now)
        # First the refusal, or controllers would make the pods again.
        with logging_errors(f"marking {tenant.name}"):
            wanted = notices.namespace_annotations((own.kind, own.name, account) for own, account in evaluated)
            if changed := notices.difference(tenant.annotations, wanted):
                api.patch(f"/api/v1/namespaces/{tenant.name}", {"metadata": {"annotations": changed}})
        for subject, account in evaluated:
            for pod in self._pods_to_end(subject, account, readings.cluster):
                is_here = subject.kind == "images" or pod["metadata"]["namespace"] == tenant.name
                if is_here and not _is_ending(pod):
                    print(f"ending {tenant.name}/{pod['metadata']['name']}: {account.reason(subject.name)}", flush=True)
                    with logging_errors("ending a pod"):
                        end_pod(api, pod)
        with logging_errors(f"saving the accounts of {tenant.name}"):
            self._save(api, tenant, name, readings.now)
        return evaluated

    def run_round(self, api: Api, cluster: Cluster) -> None:
        readings = Readings(self.meters, cluster, time.time())
        headrooms: dict[Area, list[Use]] = {Area(share, share, LOOSE): [] for share in self.meters}
        for tenant in cluster.tenants.values():
            for subject, account in self._enforce(api, tenant, readings):
                headroom = subject.headroom(account, readings.now)
                for area in subject.areas:
                    headrooms.setdefault(area, [])
                    if headroom is not None:
                        headrooms[area].append(headroom)
        for share in {area.share for area in headrooms}:
            plan = {area: least(own) if own else None for area, own in headrooms.items() if area.share == share}
            self.meter_of(share).plan(plan)
