"""`aictl gpu list`, `mig show` and `mig check`."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, ClassVar, TypedDict

from aictl.command import Argument, Hosts, Option, Query
from aictl.engine import host_session
from aictl.engine.outcome import Outcome
from aictl.errors import BadInput
from aictl.queries.hosts import Facts, answers_under, host_errors, named_or_all, summarize_hosts
from aictl.results import Notice
from aictl.site.catalog.compatibility import model_named, other_sizes
from aictl.site.context import SiteContext
from aictl.site.layouts import layout_problem, parse_layout
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import card_settings
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.mig import place

_VENDORS = ("nvidia", "ascend")


def hosts_with_cards(site: Site, named: Sequence[str], vendors: Sequence[str] = _VENDORS) -> list[str]:
    having = [name for name, cards in site.cards.items() if cards.ordered.vendor in vendors]
    for name in named:
        if name in site.servers and name not in having:
            raise BadInput(
                "{host} has no {vendors} cards that aictl sets up. Leave it out.",
                "no_cards",
                host=name,
                vendors=" or ".join(vendors),
            )
    return list(named) or having


class CardList(TypedDict):
    # Each as its driver reports it, with its `host`, the `site_layout`, and how many `tasks` may share it.
    accelerators: list[Facts]
    simulated: bool
    errors: list[Notice]


def _card_list(site: Site, outcome: Outcome) -> CardList:
    cards = [
        {"host": name, "driver_version": reading["driver_version"], **card}
        | {
            "site_layout": site.cards[name].layouts.get(str(card["card"]), []),
            "tasks": site.cards[name].tasks_per_card,
        }
        for name, reading in answers_under("cards", outcome).items()
        for card in reading["accelerators"]
    ]
    return CardList(accelerators=cards, simulated=site.settings.accelerators.simulated, errors=host_errors(outcome))


class ListCards(Query):
    """List every card as its driver sees it, with how it is partitioned or shared.

    Example: aictl gpu list gpu01
    """

    words = "gpu list"
    vendors: ClassVar[Sequence[str]] = _VENDORS
    hosts: Hosts = []

    def run(self, context: SiteContext) -> CardList:
        site = context.site
        having = hosts_with_cards(site, self.hosts, self.vendors)
        names = named_or_all(site, having) if having else []
        calls = {name: partial(card_settings.report, vendor=site.cards[name].ordered.vendor) for name in names}
        return summarize_hosts(context, calls, partial(_card_list, site), host_session.SLOW_TOOLS)


class ShowMig(ListCards):
    """Show each NVIDIA card's layout, and where the site says otherwise.

    Example: aictl mig show gpu03
    """

    words = "mig show"
    vendors = ["nvidia"]


class Placement(TypedDict):
    profile: str
    start: int


class MigFit(TypedDict):
    card: str
    fits: bool
    placements: list[Placement]
    reason: str | None


class CheckMig(Query):
    """Say whether a layout fits a model of card, and where. It needs no site, and exits 1 if not.

    Example: aictl mig check --card H100-80GB 3g.40gb,2g.20gb
    """

    words = "mig check"
    layout: Annotated[str, Argument("Such as 3g.40gb,2g.20gb,2x1g.10gb.")]
    card: Annotated[str, Option("Such as H100-80GB or A30.", "MODEL")]

    def run(self, context: SiteContext) -> MigFit:
        model, slices = model_named(self.card), parse_layout(self.layout)
        if model.mig is None:
            raise BadInput(
                "aictl has no list of the {model}'s profiles. See `nvidia-smi mig -lgip` on its host.",
                "no_mig_profiles",
                model=model.name,
            )
        reason = layout_problem(model, slices) if model.mig else f"the {model.name} has no MIG. See `aictl gpu share`."
        if model.mig and set(slices) - model.mig.keys():
            # A layout for the same card in another size does not fit. Any other profile is a mistake in the input.
            meant = [other.name for other in other_sizes(model) if set(slices) <= set(other.mig or ())]
            if not meant:
                raise BadInput(str(reason), "invalid_layout")
            reason = f"{reason} Those profiles are for the {' or '.join(meant)}, which has another size of memory."
        places = [] if reason else place(model.mig, slices) or []
        placements = [Placement(profile=name, start=start) for name, start in places]
        return MigFit(card=model.name, fits=not reason, placements=placements, reason=reason)

    def exit_code(self, result: MigFit) -> int:
        return 0 if result["fits"] else 1
