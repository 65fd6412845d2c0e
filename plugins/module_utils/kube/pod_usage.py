"""What a pod holds, and for whom, as the ledger and the metrics count it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.kube import jobs
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item, parse_time
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import amount
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ledger import Span

LABEL = "aictl.cluster/"
_SYSTEM = re.compile(r"(kube|aictl|volcano|calico)-.*|kueue-system")
# HAMi's amounts of memory and cores come beside a count of cards.
_NO_CARDS = re.compile(r"[^/]*|nvidia\.com/gpu(mem|cores).*|(rdma|hugepages|kubernetes\.io).*")


class NodeFacts(TypedDict):
    node: str
    group: str
    model: str
    cores: float
    cards: float


class PodFacts(NodeFacts):
    """Its `cores` and `cards` are those that the pod holds."""

    tenant: str
    user: str
    name: str
    kind: str


def is_users(pod: Item) -> bool:
    return not _SYSTEM.fullmatch(pod["metadata"]["namespace"]) and jobs.kind_of(pod) != "fixture"


def requests(pod: Item) -> dict[str, float]:
    total: dict[str, float] = {}
    for container in pod["spec"]["containers"]:
        for name, quantity in container.get("resources", {}).get("requests", {}).items():
            total[name] = total.get(name, 0) + amount(quantity)
    return total


def card_requests(pod: Item) -> dict[str, float]:
    return {name: count for name, count in requests(pod).items() if count and not _NO_CARDS.fullmatch(name)}


def node_facts(node: Item) -> NodeFacts:
    labels = node["metadata"].get("labels", {})
    return {
        "node": node["metadata"]["name"],
        "group": labels.get(f"{LABEL}group") or labels.get(f"{LABEL}profile", ""),
        "model": labels.get(f"{LABEL}accelerator-model", ""),
        "cores": amount(node.get("status", {}).get("allocatable", {}).get("cpu", "0")),
        "cards": int(labels.get(f"{LABEL}accelerator-count", 0)),
    }


def share_of_card(resource: str, node: Item, parts: Mapping[str, int]) -> float:
    """A slice counts by its compute units, of which `parts` has each model's number; a shared card by its tasks."""
    facts = node_facts(node)
    if cut := re.search(r"/mig-(\d+)g\.|/Ascend\w+-(\d+)c", resource):
        return int(cut[1] or cut[2]) / (parts.get(facts["model"]) or int(cut[1] or cut[2]))
    plugin = node["metadata"].get("labels", {}).get(f"{LABEL}device-plugin", "")
    if shared := re.search(r"-shared-(\d+)$", plugin):
        return 1 / int(shared[1])
    offered = amount(node.get("status", {}).get("allocatable", {}).get(resource, "0"))
    return float(facts["cards"] / offered) if offered > facts["cards"] > 0 else 1


def _cards_held(pod: Item, node: Item, parts: Mapping[str, int]) -> float:
    """One of HAMi's slices counts by its memory, which is a whole card's unless the pod names less."""
    counts = card_requests(pod)
    slices = counts.pop("nvidia.com/vgpu", 0)
    card_mib = 1024 * amount(node["metadata"].get("labels", {}).get(f"{LABEL}accelerator-memory-gb", "0"))
    each_mib = requests(pod).get("nvidia.com/gpumem", 0)
    part = min(each_mib / card_mib, 1) if each_mib and card_mib else 1
    return slices * part + sum(count * share_of_card(name, node, parts) for name, count in counts.items())


def pod_facts(pod: Item, node: Item, parts: Mapping[str, int]) -> PodFacts:
    metadata, labels = pod["metadata"], pod["metadata"].get("labels", {})
    owner = jobs.owner_of(pod)
    return {
        **node_facts(node),
        "tenant": metadata["namespace"],
        "user": "" if owner.startswith("the namespace ") else owner,
        "name": labels.get(f"{LABEL}name") or (jobs.controller_of(pod) or metadata)["name"],
        "kind": labels.get(f"{LABEL}kind") or {"replica": "service"}.get(jobs.kind_of(pod), "job"),
        "cores": requests(pod).get("cpu", 0),
        "cards": _cards_held(pod, node, parts),
    }


def run_of(pod: Item, facts: PodFacts, now: float, is_gone: bool = False) -> Span | None:
    """From when its node took it on, to when its last container ended."""
    metadata, status = pod["metadata"], pod.get("status", {})
    if "startTime" not in status:
        return None
    states = [own["state"] for key in ("initContainerStatuses", "containerStatuses") for own in status.get(key, [])]
    ends = [state["terminated"].get("finishedAt") for state in states if "terminated" in state]
    start, is_final = parse_time(status["startTime"]), is_gone or status.get("phase") in ENDED
    # A dead node's pod is never seen to end.
    finish = min(now, parse_time(metadata["deletionTimestamp"])) if metadata.get("deletionTimestamp") else now
    if is_final and ends and all(ends) and not any("running" in state for state in states):
        finish = max(map(parse_time, ends))
    elif status.get("phase") in ENDED:
        changed = [own["lastTransitionTime"] for own in status.get("conditions", []) if own.get("lastTransitionTime")]
        finish = max([start, *map(parse_time, changed)])
    job = (jobs.controller_of(pod) or metadata)["uid"]
    return Span(metadata["uid"], "run", job, start, max(start, finish), is_final, json.dumps(facts, sort_keys=True))
