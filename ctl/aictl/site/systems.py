"""The operating systems that hosts may run, as data."""

from functools import cache
from typing import Literal

import yaml
from pydantic import Field

from aictl.paths import COLLECTION
from aictl.site.schema import Section


class OperatingSystem(Section):
    manager: Literal["apt", "dnf"]
    keyring: str = ""
    codename: str = ""
    installer: Literal["preseed", "autoinstall", "kickstart"] = "kickstart"
    repositories: list[str] = Field(default_factory=list)
    packages: dict[str, list[str]]
    extras: dict[str, list[str]] = Field(default_factory=dict)
    chrony_unit: str
    chrony_config: str
    chrony_drift: str
    names_checked_against: str | None


@cache
def operating_systems() -> dict[str, OperatingSystem]:
    """By `ID-VERSION_ID` of os-release."""
    document = yaml.safe_load((COLLECTION / "catalogs" / "systems.yml").read_bytes())
    return {name: OperatingSystem(**entry) for name, entry in document["systems"].items()}
