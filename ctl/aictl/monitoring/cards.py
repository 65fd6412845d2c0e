"""Each card's load and users, now."""

import math
from typing import Any
from urllib.parse import urlencode

from aictl.monitoring.servers import Request, ask_host, from_each
from aictl.site.model import Site

_FIGURES = ["utilization_ratio", "memory_used_bytes", "memory_total_bytes", "temperature_celsius", "power_watts"]
_QUERY = Request("prometheus", "/api/v1/query?" + urlencode({"query": '{__name__=~"aictl:card_.*"}'}))


def read(site: Site) -> list[dict[str, Any]]:
    """A card of the site that gives no reading is listed with none."""
    _, (answer,) = next(from_each(site, lambda host: ask_host(site, host, _QUERY)))
    cards: dict[tuple[str, str], dict[str, Any]] = {}

    def card(host: str, number: str) -> dict[str, Any]:
        model = site.cards[host].ordered.model if host in site.cards else None
        return cards.setdefault(
            (host, number), {"host": host, "card": number, "model": model, "users": []} | dict.fromkeys(_FIGURES)
        )

    for host, own in site.cards.items():
        for number in range(own.ordered.count):
            card(host, str(number))
    for row in answer["data"]["result"]:
        labels, value = row["metric"], float(row["value"][1])
        entry, figure = card(labels["host"], labels.get("card", "")), labels["__name__"].removeprefix("aictl:card_")
        if figure == "pod":
            entry["users"].append(
                {"tenant": labels["namespace"]} | {key: labels.get(key, "") for key in ("user", "name")}
            )
        elif figure in _FIGURES and math.isfinite(value):
            entry[figure] = value
    return [cards[key] for key in sorted(cards, key=lambda key: (key[0], len(key[1]), key[1]))]
