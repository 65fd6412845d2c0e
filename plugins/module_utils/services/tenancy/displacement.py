"""Chooses the work that must make way for a lesson."""

from __future__ import annotations

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import TENANT_OWNER, owner_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.occupancy import Cards, Work


def _is_job(work: Work) -> bool:
    return "template" in work.item["spec"]


def _rank(work: Work) -> tuple[int, int]:
    """The lowest loses least by making way."""
    if _is_job(work):
        has_begun = usage.admitted_pods(work.item) > 0 and bool(work.placed)
        return int(has_begun), usage.priority_of(work.item)
    if not work.placed:
        return 0, 0
    return (3 if usage.is_workspace(work.item) else 2), 0


def in_the_way(cards: Cards) -> list[Item]:
    """The Jobs and the other pods that must go, which it takes out of `cards`. Among equals, the newest goes first."""
    if not any(cards.missing().values()):
        return []
    of_members = [work for work in cards.work if _is_job(work) or owner_of(work.item) not in ("", TENANT_OWNER)]
    movable = sorted(filter(cards.touches, of_members), key=lambda work: work.item["metadata"]["creationTimestamp"])
    # One piece may hold a node's cards and another its cores. So all are taken out, and then let back in one by one.
    for work in movable:
        cards.remove(work)
    going = []
    for work in sorted(movable, key=_rank, reverse=True):
        if cards.cost_of(work):
            going.append(work.item)
        else:
            cards.add(work)
    return going[::-1]
