"""Keeps new work from starting where it would be in a lesson's way."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import node_choice, timetable, usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.displacement import in_the_way
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import TENANT
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.occupancy import Cards, Cluster, Work
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import MODEL, Kept, in_units
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import BOOKING, Amounts, Shortage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import JOBS

_SHARED_S = 2


class Reading:
    """The timetable and the cluster, each read once and only if it is needed, with the work let in since."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._booked: Mapping[str, Sequence[Kept]] | None = None
        self._cards: Cards | None = None

    def booked(self, api: Api) -> Mapping[str, Sequence[Kept]]:
        if self._booked is None:
            namespaces = api.items(f"/api/v1/namespaces?labelSelector={TENANT}")
            self._booked = timetable.booked(timetable.bookings_in(namespaces), time.time())
        return self._booked

    def cards(self, api: Api) -> Cards:
        if self._cards is None:
            cards = Cards(Cluster.read(api), self.booked(api))
            # Beside work that is about to go, more would seem to cost nothing. It would then take that work's place.
            in_the_way(cards)
            self._cards = cards
        return self._cards


@lru_cache(maxsize=1)
def _reading_of(_period: float) -> Reading:
    return Reading()


def shared_reading() -> Reading:
    """For the webhook, so that a class which starts at once costs one reading and not fifty."""
    return _reading_of(time.monotonic() // _SHARED_S)


def _is_own(kept: Kept, spec: Item, requests: Mapping[str, int], held: Amounts) -> bool:
    """Whether the tenant's booking surely has it, wherever its other cards are."""
    left = kept._replace(cards=kept.cards - int(held.get(kept.resource, 0)))
    return left.covers(requests) and (not kept.model or node_choice.insists_on(spec, MODEL, kept.model))


class Bookings:
    """As one tenant meets them. It reads the whole cluster only for a request that its own booking does not cover."""

    def __init__(self, api: Api, tenant: str, reading: Reading | None = None) -> None:
        self._api, self._tenant, self._reading = api, tenant, reading or Reading()

    def _work(self, cards: Cards, spec: Item, requests: Mapping[str, int], pods: int) -> Work:
        return Work({"metadata": {"namespace": self._tenant}}, [], cards.unplaced(spec, requests, pods))

    def _blame(self, cards: Cards, spec: Item, each: Amounts, pods: int) -> Shortage:
        """Names the first resource with which the pods are in the way."""
        asked, cost = {}, 0
        for resource in usage.cards_first(each):
            asked[resource] = each[resource]
            if cost := cards.cost_of(self._work(cards, spec, in_units(asked), pods)):
                break
        needed = each[resource] * pods
        # Only cards can be added up over nodes.
        free = max(needed - cost, Fraction()) if "/" in resource else Fraction()
        return Shortage(BOOKING, resource, needed, free, free)

    def shortage(self, needed: Amounts, held: Amounts, spec: Item | None = None, pods: int = 1) -> Shortage | None:
        """For so many more pods with that spec. With none, it judges one pod that requests `needed` on any node.

        `held` is what the tenant has already. Pods that pass count against later ones.
        """
        each = usage.amounts(spec, "requests") if spec else {key: own for key, own in needed.items() if key != JOBS}
        spec, in_all = spec or {}, in_units({resource: count * pods for resource, count in each.items()})
        with self._reading.lock:
            if not needed or not (booked := self._reading.booked(self._api)).keys() - {self._tenant}:
                return None
            if any(_is_own(kept, spec, in_all, held) for kept in booked.get(self._tenant, ())):
                return None
            cards = self._reading.cards(self._api)
            work = self._work(cards, spec, in_units(each), pods)
            if cards.cost_of(work):
                return self._blame(cards, spec, each, pods)
            cards.add(work)
        return None
