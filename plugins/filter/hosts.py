"""Filters over what each host has."""

from collections.abc import Callable, Mapping
from typing import Any


def column(by_host: Mapping[str, Mapping[str, Any]], key: str) -> dict[str, Any]:
    return {host: entry.get(key) for host, entry in by_host.items()}


def having(by_host: Mapping[str, Mapping[str, Any]], key: str) -> dict[str, Any]:
    """As `column`, without the hosts that have nothing there."""
    return {host: value for host, value in column(by_host, key).items() if value}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"column": column, "having": having}
