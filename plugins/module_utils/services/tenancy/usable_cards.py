"""Whether nodes have the cards that are booked. A card is usable only if its own node has cores and memory for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import ceil
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import SLICE_MEMORY

MODEL = "aictl.cluster/accelerator-model"


class Kept(NamedTuple):
    """Cards of one kind, and what is kept beside each of them."""

    resource: str
    # Empty for any.
    model: str
    cards: int
    millicores: int
    memory: int

    def takes(self, model: str) -> bool:
        return self.model in ("", model)

    def each(self) -> dict[str, int]:
        return {self.resource: 1, "cpu": self.millicores, "memory": self.memory}

    def covers(self, requests: Mapping[str, int]) -> bool:
        """Whether they ask for some of these cards, and for no more than is kept beside those."""
        cards, each = requests.get(self.resource, 0), self.each()
        return 0 < cards <= self.cards and all(count <= cards * each.get(key, 0) for key, count in requests.items())


class Room(NamedTuple):
    """Of one node."""

    model: str
    free: Mapping[str, int]

    @classmethod
    def of(cls, node: Item) -> Room:
        return cls(node["metadata"].get("labels", {}).get(MODEL, ""), in_units(usage.offered([node])))

    def holds(self, needed: Mapping[str, int]) -> int:
        """How many times."""
        return max(0, min((self.free.get(key, 0) // count for key, count in needed.items() if count), default=0))

    def less(self, taken: Mapping[str, int], times: int = 1) -> Room:
        return Room(self.model, {key: count - times * taken.get(key, 0) for key, count in self.free.items()})


class Unplaced(NamedTuple):
    """Like pods that have no node yet."""

    requests: Mapping[str, int]
    pods: int
    # Those that their selectors allow, and that could hold one if they were empty.
    nodes: frozenset[str]
    are_apart: bool


def in_units(amounts: usage.Amounts) -> Counter[str]:
    """Whole numbers, which are many times faster than fractions. Cores are in thousandths."""
    counted = {key: count for key, count in amounts.items() if key != SLICE_MEMORY}
    return Counter({key: ceil(count * 1000 if key == "cpu" else count) for key, count in counted.items()})


def missing(rooms: Iterable[Room], wanted: Iterable[Kept]) -> int:
    """How many of the cards find no room. Those that have the least choice go first."""
    left, count = list(rooms), 0
    for kept in sorted(wanted, key=lambda kept: (not kept.model, -kept.millicores, -kept.memory)):
        cards, each = kept.cards, kept.each()
        for number, room in enumerate(left):
            if cards and kept.takes(room.model) and (found := min(cards, room.holds(each))):
                left[number], cards = room.less(each, found), cards - found
        count += cards
    return count


def _harm(room: Room, requests: Mapping[str, int], kept: Kept) -> tuple[int, int]:
    """The cards that a pod would cost there. Among equals, the fullest node is the first to lose one to the next."""
    after, each = room.less(requests), kept.each()
    spare = after.holds(each | {kept.resource: 0}) - after.holds(each)
    return room.holds(each) - after.holds(each), -spare


def _missing_at_worst(rooms: Mapping[str, Room], wanted: Sequence[Kept], unplaced: Iterable[Unplaced], of: Kept) -> int:
    left, awaited = dict(rooms), 0
    for own in unplaced:
        names = sorted(name for name in own.nodes if of.takes(left[name].model) and of.resource in left[name].free)
        harms = {name: _harm(left[name], own.requests, of) for name in names if left[name].holds(own.requests)}
        for _pod in range(own.pods if names else 0):
            if not harms:
                # It would take the cards as soon as enough come free, and then have to make way.
                awaited += own.requests.get(of.resource, 0)
                continue
            worst = max(harms, key=harms.__getitem__)
            left[worst] = left[worst].less(own.requests)
            if own.are_apart or not left[worst].holds(own.requests):
                del harms[worst]
            else:
                harms[worst] = _harm(left[worst], own.requests, of)
    return missing(left.values(), [*wanted, Kept(of.resource, of.model, awaited, 0, 0)])


def _merged(unplaced: Iterable[Unplaced]) -> list[Unplaced]:
    """A class's workspaces are all alike, so the nodes are judged once for all of them."""
    found: dict[object, Unplaced] = {}
    for number, own in enumerate(unplaced):
        key = number if own.are_apart else (frozenset(own.requests.items()), own.nodes)
        found[key] = own._replace(pods=own.pods + found[key].pods) if key in found else own
    return list(found.values())


def missing_at_worst(rooms: Mapping[str, Room], wanted: Sequence[Kept], unplaced: Sequence[Unplaced]) -> int:
    """The scheduler knows no bookings, so each pod is taken to land where it costs most."""
    if not unplaced:
        return missing(rooms.values(), wanted)
    kinds, unplaced = {kept._replace(cards=0) for kept in wanted}, _merged(unplaced)
    return max((_missing_at_worst(rooms, wanted, unplaced, kind) for kind in kinds), default=0)
