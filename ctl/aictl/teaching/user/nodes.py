"""What the nodes have to offer, and whether a request could ever be met."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from aictl.clients.kubernetes import Api, Item
from aictl.errors import BadInput, Refused
from aictl.teaching.names import DATASET_LABEL, SLICE, SLICE_MEMORY
from aictl.teaching.quantities import as_asked, exact_amount, in_words
from aictl.wording import counted, listed, unknown_name

VENDOR, MODEL = "aictl.cluster/accelerator-vendor", "aictl.cluster/accelerator-model"
PLUGIN = "aictl.cluster/device-plugin"
_CARD_GB, _SMALLEST_SLICE_GB = "aictl.cluster/accelerator-memory-gb", "aictl.cluster/smallest-slice-gb"
_HOST = "kubernetes.io/hostname"
_PASSING_TAINTS = ("node.kubernetes.io/", "CriticalAddonsOnly")
_TOOLKITS = {"nvidia": "CUDA", "ascend": "Ascend"}


class Card(NamedTuple):
    vendor: str
    resource: str
    # Empty for any.
    models: tuple[str, ...] = ()


@dataclass(frozen=True)
class ResourceRequest:
    """What each pod of a piece of work asks for, and where it may run."""

    cpu: str
    memory: str
    cards: int = 0
    card_names: Sequence[str] = ()
    hosts: Sequence[str] = ()
    datasets: Sequence[str] = ()
    image: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    # Of each card, if it is to get only a slice.
    card_mib: int = 0

    def limits(self, card: Card | None) -> dict[str, str]:
        limits = {"cpu": self.cpu, "memory": self.memory}
        if card:
            limits[card.resource] = str(self.cards)
        if card and self.card_mib:
            limits[SLICE_MEMORY] = str(self.card_mib)
        return limits

    def node_labels(self, card: Card | None) -> dict[str, Sequence[str]]:
        cached: dict[str, Sequence[str]] = {DATASET_LABEL + name: ["complete"] for name in self.datasets}
        return {_HOST: self.hosts, MODEL: card.models if card else ()} | cached


def _cards_of(node: Item) -> list[Card]:
    labels, offered = node["metadata"]["labels"], node["status"].get("allocatable", {})
    names = [
        name for name, count in offered.items() if "/" in name and not name.startswith("rdma/") and exact_amount(count)
    ]
    return [Card(labels[VENDOR], name, (labels[MODEL],)) for name in sorted(names)] if VENDOR in labels else []


def _offer(node: Item) -> dict[str, str]:
    """A slice can be as large as one card. Where that size is not known, HAMi alone decides."""
    card_gb = node["metadata"]["labels"].get(_CARD_GB, "1Mi")
    return {**node["status"].get("allocatable", {}), SLICE_MEMORY: str(exact_amount(card_gb) * 1024)}


def _is_time_shared(node: Item) -> bool:
    """Its plugin refuses a container that asks for more than one, since two shares may be of the same card."""
    return "-shared-" in node["metadata"]["labels"].get(PLUGIN, "")


def _refuse_mix(cards: Sequence[Card], cause: str) -> None:
    if len(vendors := sorted({card.vendor for card in cards}, reverse=True)) > 1:
        kinds = " and ".join(_TOOLKITS.get(vendor, vendor) for vendor in vendors)
        raise Refused(
            "{cause} would mix {kinds} cards, which cannot work in one job. Keep to one kind.",
            "mixed_cards",
            cause=cause,
            kinds=kinds,
        )


def _matches(node: Item, term: Item) -> bool:
    is_listed = node["metadata"]["labels"].get(term["key"]) in term["values"]
    return is_listed if term["operator"] == "In" else not is_listed


class Nodes:
    def __init__(self, api: Api) -> None:
        self.api = api

    @cached_property
    def open(self) -> dict[str, Item]:
        """Those that take jobs, or will when they are back in service."""
        return {
            node["metadata"]["name"]: node
            for node in self.api.items("/api/v1/nodes")
            if all(
                taint["effect"] == "PreferNoSchedule" or taint["key"].startswith(_PASSING_TAINTS)
                for taint in node["spec"].get("taints", [])
            )
        }

    @cached_property
    def cards(self) -> list[Card]:
        return sorted({card for node in self.open.values() for card in _cards_of(node)})

    def card(self, name: str) -> Card:
        """By its resource, its slice, its model or its vendor."""
        choices: dict[str, list[Card]] = {}
        for card in self.cards:
            short = card.resource.partition("/")[2].removeprefix("mig-")
            for word, named in ((card.resource, ()), (short, ()), (card.vendor, ()), (card.models[0], card.models)):
                choices.setdefault(word, []).append(card._replace(models=named))
        for word, cards in choices.items():
            if word.lower() == name.lower():
                return min(cards, key=lambda card: len(card.resource))  # A whole card before its slices.
        if not choices:
            raise BadInput("the cluster offers no cards. Ask for none.", "no_cards")
        raise unknown_name("card", name, choices)

    def _sliced(self, names: Sequence[str]) -> Card:
        offered = [card for card in self.cards if card.resource == SLICE]
        named = [self.card(name) for name in names]
        models = tuple(model for card in named for model in card.models)
        sliced_models = sorted(card.models[0] for card in offered)
        if not offered or any(card.vendor != offered[0].vendor for card in named) or set(models) - set(sliced_models):
            raise BadInput(
                "--card-memory needs a card that is shared by memory, and the cluster has {models}. "
                "The admin shares one with `aictl gpu share --memory`.",
                "no_slices",
                models=f"only the {listed(sliced_models)}" if offered else "none",
            )
        return offered[0]._replace(models=models)

    def with_slice_size(self, resources: ResourceRequest) -> ResourceRequest:
        """Who names a slice and no size gets the smallest. HAMi would give a whole card."""
        if resources.card_mib or not any(name.lower() in (SLICE, "vgpu") for name in resources.card_names):
            return resources
        sizes = [int(node["metadata"]["labels"].get(_SMALLEST_SLICE_GB, 0)) for node in self.open.values()]
        return replace(resources, card_mib=1024 * min(filter(None, sizes), default=0))

    def choose(self, resources: ResourceRequest, count: int) -> Card | None:
        for name in set(resources.hosts) - self.open.keys():
            raise unknown_name("compute node", name, self.open)
        if not resources.cards:
            return None
        if resources.card_mib:
            return self._sliced(resources.card_names)
        pinned = [card for name in resources.hosts for card in _cards_of(self.open[name])]
        if named := [self.card(name) for name in resources.card_names]:
            _refuse_mix(named, listed(resources.card_names))
            _refuse_mix([*named, *pinned], f"{listed(resources.card_names)} on {listed(resources.hosts)}")
            if len({card.resource for card in named}) > 1:
                raise BadInput(
                    "{cards} are different resources, and a job has one. Choose one.",
                    "mixed_cards",
                    cards=listed(resources.card_names),
                )
            models = () if any(not card.models for card in named) else tuple(card.models[0] for card in named)
            return named[0]._replace(models=models)
        _refuse_mix(pinned, listed(resources.hosts))
        kinds = [self.card(vendor) for vendor in sorted({card.vendor for card in pinned or self.cards}) or [""]]
        fitting = [card for card in kinds if len(self.able(resources, card, ())[0]) >= count]
        if len(fitting) > 1:
            raise BadInput(
                "say which card with --card: {choices}.",
                "card_required",
                choices=listed(sorted({c.models[0] for c in self.cards})),
            )
        if not fitting and sum(len(self.able(resources, card, ())[0]) for card in kinds) >= count:
            _refuse_mix(kinds, f"{count} nodes with {resources.cards} cards each")
        return (fitting or sorted(kinds, key=lambda card: -len(self.able(resources, card, ())[0])))[0]

    def able(
        self, resources: ResourceRequest, card: Card | None, architectures: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        """The nodes that could hold one pod if they were empty, and why each other one could not."""
        able, reasons = [], []
        for name, node in self.open.items():
            labels, offered = node["metadata"]["labels"], _offer(node)
            lacks = [
                f"has {in_words(key, has)} of {key}, not {as_asked(key, wanted)}"
                for key, wanted in resources.limits(card).items()
                if (has := exact_amount(offered.get(key, "0"))) < exact_amount(wanted)
            ]
            lacks += [
                f"has no complete copy of {d}"
                for d in resources.datasets
                if labels.get(DATASET_LABEL + d) != "complete"
            ]
            if card and resources.cards > 1 and _is_time_shared(node):
                lacks.insert(0, "shares its cards, and gives a pod only one")
            if card and card.models and labels.get(MODEL) not in card.models:
                lacks = [f"has no {' or '.join(card.models)}"]
            if architectures and labels["kubernetes.io/arch"] not in architectures:
                lacks.append(f"is {labels['kubernetes.io/arch']}, and the image is not")
            if not resources.hosts or name in resources.hosts:
                reasons += [f"{name} {lacks[0]}"] if lacks else []
                able += [] if lacks else [name]
        return able, reasons

    def labels_to_avoid(self, resources: ResourceRequest) -> dict[str, list[str]]:
        """To the scheduler, a time-shared node looks like one with many cards."""
        if resources.cards <= 1:
            return {}
        shared = filter(_is_time_shared, self.open.values())
        return {PLUGIN: sorted({node["metadata"]["labels"][PLUGIN] for node in shared})}

    def require_room(self, spec: Item, count: int) -> None:
        """For so many pods like this one, each on a node of its own."""
        affinity = spec["affinity"].get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution", {})
        terms = [term for group in affinity.get("nodeSelectorTerms", []) for term in group["matchExpressions"]]
        limits = spec["containers"][0]["resources"]["limits"]
        able = sum(
            all(_matches(node, term) for term in terms)
            and all(exact_amount(_offer(node).get(key, "0")) >= exact_amount(limits[key]) for key in limits)
            for node in self.open.values()
        )
        if able < count:
            raise Refused(
                "it can never fit: only {count} nodes could hold its pods. Ask for fewer.", "never_fits", count=able
            )

    def require_fit(
        self, resources: ResourceRequest, card: Card | None, architectures: Sequence[str], count: int
    ) -> None:
        able, reasons = self.able(resources, card, architectures)
        if len(able) < count:
            need = f"it needs {counted(count, 'node')}, and {len(able) or 'none'} could hold its pods"
            raise Refused(
                "it can never fit: {reasons}. Ask for less.", "never_fits", reasons="; ".join([need, *reasons[:6]])
            )
