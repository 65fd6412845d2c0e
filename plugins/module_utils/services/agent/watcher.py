"""On a control host: follows the cluster's pods and nodes, for the ledger, the metrics and self-healing."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import RUN_FOLDER, HostError, attempt
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube import drain, pod_usage
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item, parse_time
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import amount
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import ledger, shared
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ledger import Span
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.shared import sample
from ansible_collections.aictl.cluster.plugins.module_utils.services.agent import healing

_HOUR, _DAY = 3600, 86400
_FRESH_S = 10
# Self-healing runs every 5 s. A longer gap than this between two answers is an outage.
_OUTAGE_S = 20


def operation() -> dict[str, Any] | None:
    """The run that holds the cluster lock. Its shell here ends with it, however it ends."""
    pid, _unused, holder = read_text(RUN_FOLDER / "holder").partition(" ")
    with contextlib.suppress(OSError, ValueError):
        if os.path.samefile(f"/proc/{pid}/fd/9", RUN_FOLDER / "lock"):
            return dict(json.loads(holder))
    return None


class Watcher:
    def __init__(self) -> None:
        self.pods: dict[str, Item] = {}
        self.nodes: dict[str, Item] = {}
        self.facts: dict[str, pod_usage.PodFacts] = {}
        self.is_current, self.nodes_read = False, 0.0
        self.api_up_since = self.api_answered = time.monotonic()

    @property
    def api(self) -> Api:
        """A new one each time, as its certificate may have been renewed."""
        return Api(shared.settings()["address"])

    def read_nodes(self) -> None:
        self.nodes = {node["metadata"]["name"]: node for node in self.api.items("/api/v1/nodes?resourceVersion=0")}
        self.nodes_read = time.monotonic()

    def _runs(self, pods: list[Item], is_gone: bool = False) -> Iterator[Span]:
        """A pod's facts are fixed when it is first seen on a node, whose cards may be partitioned anew later."""
        parts = shared.settings()["card_parts"]
        for pod in pods:
            uid, name = pod["metadata"]["uid"], pod["spec"].get("nodeName")
            if name and pod_usage.is_users(pod):
                if uid not in self.facts and (name not in self.nodes or time.monotonic() > self.nodes_read + _FRESH_S):
                    self.read_nodes()
                node = self.nodes.get(name) or {"metadata": {"name": name}}
                facts = self.facts[uid] = self.facts.get(uid) or pod_usage.pod_facts(pod, node, parts)
                yield from filter(None, [pod_usage.run_of(pod, facts, time.time(), is_gone)])

    def _observe(self, usage: ledger.Ledger, pods: list[Item], is_gone: bool = False) -> None:
        for run in list(self._runs(pods, is_gone)):
            usage.note([run._replace(facts=known.facts) if (known := usage.find(run.key)) else run])
        for pod in pods:
            pod["metadata"].pop("managedFields", None)
            if is_gone or pod["status"].get("phase") in ENDED:
                self.pods.pop(pod["metadata"]["uid"], None)
                self.facts.pop(pod["metadata"]["uid"], None)
            else:
                self.pods[pod["metadata"]["uid"]] = pod

    def follow(self) -> None:
        """Each watch lasts a minute. One that ends well shows that the pods still run."""
        try:
            with ledger.opened() as usage:
                version = (listing := self.api.get("/api/v1/pods"))["metadata"]["resourceVersion"]
                self.pods = {}
                self._observe(usage, listing.pop("items") or [])
                self.is_current = True
                while True:
                    for kind, pod in self.api.watch("/api/v1/pods", version, 60):
                        version = pod["metadata"]["resourceVersion"]
                        if kind != "BOOKMARK":
                            self._observe(usage, [pod], is_gone=kind == "DELETED")
                    # A server that has lost etcd goes on watching, and sees nothing.
                    self.api.get("/api/v1/namespaces/default")
                    self._observe(usage, list(self.pods.values()))
        finally:
            self.is_current = False

    def in_operation(self) -> set[str]:
        if (holder := operation()) is None:
            return set()
        passing = {
            name
            for name, node in self.nodes.items()
            if drain.cordoned_for(node) not in (None, "admin", "drain", drain.FAULT)
        }
        return passing | set(holder.get("hosts", []))

    def _api_up_s(self) -> float:
        """For how long the API has had its quorum, as seen from here."""
        self.api.get("/api/v1/namespaces/default")
        now = time.monotonic()
        if now - self.api_answered > _OUTAGE_S:
            self.api_up_since = now
        self.api_answered = now
        return now - self.api_up_since

    def heal(self) -> None:
        if (own := shared.settings())["is_server"]:
            self.read_nodes()
            if own["heals"] and self.is_current:
                healing.heal(self.api, self.nodes, list(self.pods.values()), self.in_operation(), self._api_up_s())

    def _metrics(self) -> Iterator[str]:
        yield from (sample("aictl_host_in_operation", 1, host=name) for name in self.in_operation())
        for name, node in self.nodes.items():
            if self.is_current:
                yield sample("aictl_node_ready", is_ready(node), host=name)
            if (record := healing.fault_record(node)).get("state") == "held" or drain.cordoned_for(node) == drain.FAULT:
                yield sample(
                    "aictl_node_fault", 1, host=name, **{key: record.get(key, "") for key in ("state", "cause", "done")}
                )
        if not self.is_current:
            return
        pods = {uid: pod for uid, pod in self.pods.copy().items() if pod_usage.is_users(pod)}
        yield sample("aictl_pods_waiting", sum(pod["status"].get("phase") == "Pending" for pod in pods.values()))
        for uid, facts in self.facts.copy().items():
            if uid in pods:
                labels = {key: facts[key] for key in ("user", "name", "kind")} | {"host": facts["node"]}
                labels |= {"namespace": facts["tenant"], "pod": pods[uid]["metadata"]["name"]}
                yield from (sample(f"aictl_pod_{key}", facts[key], **labels) for key in ("cores", "cards"))
        with contextlib.suppress(HostError):
            for quota in self.api.items("/api/v1/resourcequotas?resourceVersion=0"):
                status, labels = quota.get("status", {}), {"namespace": quota["metadata"]["namespace"]}
                for key, hard in status.get("hard", {}).items():
                    if key.startswith("requests.") and (most := amount(hard)):
                        used = amount(status.get("used", {}).get(key, "0")) / most
                        yield sample(
                            "aictl_quota_used_ratio", used, **labels, quota=quota["metadata"]["name"], resource=key[9:]
                        )

    def metrics(self) -> bytes:
        return "".join(self._metrics()).encode()

    def record_nodes(self) -> None:
        """What each node offers and how busy it is, by the hour, so that it outlives the metrics."""
        if not shared.settings()["is_server"]:
            return
        if not self.nodes:
            raise HostError("the nodes are not known yet")
        now = time.time()
        # An hour is written once more just after its end.
        for hour in sorted({int(now // _HOUR), int((now - 90) // _HOUR)}):
            start, finish, loads = hour * _HOUR, min(now, (hour + 1) * _HOUR), {}
            for key, series in (("cpu", "aictl:host_cpu_ratio"), ("card", "aictl:card_utilization_ratio")):
                span = f"[{max(1, int(finish - start))}s] @ {int(finish)}"
                loads[key] = {
                    row["host"]: load for row, load in shared.query(f"avg by (host) (avg_over_time({series}{span}))")
                }
            spans = []
            for name, node in self.nodes.items():
                facts = pod_usage.node_facts(node) | {f"{key}_load": load.get(name) for key, load in loads.items()}
                begun = max(start, parse_time(node["metadata"]["creationTimestamp"]))
                if begun < finish and "node-role.kubernetes.io/compute" in node["metadata"].get("labels", {}):
                    spans.append(Span(f"{name} {hour}", "node", name, begun, finish, False, json.dumps(facts)))
            with ledger.opened() as usage:
                usage.note(spans)


def _stored_folders(tenants: Path) -> list[tuple[Path, str, str]]:
    """Each with its tenant and its user. Several tenants may have a link to one home, and the newest is charged."""
    found: dict[str, tuple[Path, str, str]] = {}
    for folder in sorted(tenants.glob("*.[0-9]*"), key=lambda own: own.suffix):
        tenant = folder.name.partition(".")[0]
        for home in folder.glob("home/*"):
            # The ledger knows it by its first path.
            first = found.get(home.name, (home,))[0]
            found[home.name] = (first, tenant, home.name.partition(".")[0])
        if (folder / "shared").is_dir():
            found[str(folder)] = (folder / "shared", tenant, "")
    return list(found.values())


def record_storage() -> None:
    """Once a day for each home and shared folder, by whichever monitoring host comes first."""
    own = shared.settings()
    if not (own["is_server"] and own["share"]):
        return
    for folder, tenant, user in _stored_folders(Path(own["share"], "tenants")):
        with ledger.opened() as usage:
            if usage.find(key := f"{folder} {int(time.time() // _DAY)}"):
                continue
            # It exits 1 if a file goes while it counts, and the sum is still good.
            if size := attempt("nice", "du", "-sxD", "--block-size=1", folder, timeout=_HOUR).stdout.partition("\t")[0]:
                facts = {"tenant": tenant, "user": user, "bytes": int(size)}
                usage.note([Span(key, "storage", str(folder), now := time.time(), now, True, json.dumps(facts))])


def _catch_up() -> None:
    with ledger.opened() as usage:
        usage.catch_up(shared.settings()["peers"])


def _ledger_changes(**cursor: str) -> bytes:
    with ledger.opened() as usage:
        return usage.changes(**cursor)


def start() -> dict[str, Callable[..., bytes]]:
    """Returns its pages."""
    watcher = Watcher()
    for task, pause in {
        watcher.follow: 3,
        watcher.heal: 5,
        watcher.record_nodes: 60,
        _catch_up: 60,
        record_storage: 900,
    }.items():
        shared.repeat(task, pause)
    return {"/cluster": watcher.metrics, "/ledger": _ledger_changes}
