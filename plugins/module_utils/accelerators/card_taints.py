"""The taint that keeps jobs off a node until its cards are proved."""

from __future__ import annotations

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item

# CoreDNS and the pod network tolerate this key, so that a bad card costs no more than its own node.
TAINT = "CriticalAddonsOnly"
UNPROVED, FAILED = "cards-unproved", "cards-failed-burn-in"


def taint_reason(node: Item) -> str | None:
    values = [taint.get("value") for taint in node["spec"].get("taints", []) if taint["key"] == TAINT]
    return next((value for value in values if value in (UNPROVED, FAILED)), None)
