"""`aictl hardware`."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict

import yaml

from aictl.command import Argument, Hosts, Option, Query
from aictl.engine import host_session
from aictl.errors import AictlError, BadInput
from aictl.files import write_atomically
from aictl.hardware.bmc_check import check_inventory
from aictl.hardware.check import check_site
from aictl.hardware.items import Verdict, overall
from aictl.hardware.new_profile import profile_from
from aictl.hardware.saved import parse_file
from aictl.queries.hosts import (
    Facts,
    HostFacts,
    answers_under,
    ask_bmcs,
    ask_hosts,
    host_errors,
    host_facts,
    named_or_all,
)
from aictl.results import Notice
from aictl.site.context import SiteContext
from aictl.site.model import Site
from aictl.site.profiles import FOLDER
from aictl.wording import shown
from ansible_collections.aictl.cluster.plugins.module_utils.hardware.discovery import discover

_MAX_UNREAD_SHOWN = 20


def _warn(context: SiteContext, where: object, found: Facts) -> None:
    """Of what a host or a file has, and was not understood."""
    unread = found.get("unread", [])
    for warning in filter(None, [found.get("partial"), *found.get("warnings", [])]):
        context.warn(f"{where}: {warning}.")
    for device in found.get("unknown_accelerators", []):
        what = " ".join(filter(None, [device["name"], f"[{device['pci_id']}]"]))
        context.warn(
            f"{where}: {what} at {device['bus_id']} is an unknown accelerator."
            " It counts as a card only where a profile has its id."
        )
    for line in unread[:_MAX_UNREAD_SHOWN]:
        place = f"{where}: line {line['line']} of {line['tool']}" if "tool" in line else f"{where}:{line['line']}"
        context.warn(f"{place}: this line was not read: {line['text']!r}")
    if len(unread) > _MAX_UNREAD_SHOWN:
        context.warn(f"{where}: {len(unread) - _MAX_UNREAD_SHOWN} more lines were not read. --json lists them all.")


def _discover(context: SiteContext, names: Sequence[str]) -> tuple[dict[str, Any], list[Notice]]:
    outcome = ask_hosts(context, dict.fromkeys(named_or_all(context.site, names), partial(discover)), host_session.LONG)
    return answers_under("hardware", outcome), host_errors(outcome)


def _new_profile_path(site: Site, name: str, hosts: list[str]) -> Path:
    if len(hosts) != 1:
        raise BadInput("--write-profile needs one host to copy. Name it.", "missing_option")
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name):
        raise BadInput(
            "{name} cannot name a profile. Use lower-case letters, digits and '-'.", "invalid_name", name=shown(name)
        )
    if name in site.profiles:
        raise BadInput("there is already a profile {name}. Choose another name.", "profile_exists", name=name)
    return site.folder / FOLDER / f"{name}.yml"


class Discovery(HostFacts):
    # The YAML of a profile that would fit each host, where one can be made.
    profiles: dict[str, str]
    # Why none can be made, for the others.
    without_profile: dict[str, str]


class DiscoverHardware(Query):
    """Show what the hosts have. It needs no cluster, and installs nothing.

    Example: aictl hardware discover gpu03 --write-profile my-server
    """

    words = "hardware discover"
    hosts: Hosts = []
    write_profile: Annotated[str | None, Option("Save one host's as a profile.", "NAME")] = None

    def run(self, context: SiteContext) -> Discovery:
        path = _new_profile_path(context.site, self.write_profile, self.hosts) if self.write_profile else None
        found, errors = _discover(context, self.hosts)
        profiles, without_profile = {}, {}
        for name, hardware in found.items():
            _warn(context, name, hardware)
            try:
                profile = profile_from(self.write_profile or name, hardware)
            except AictlError as error:
                if path:
                    errors.append(Notice(where=name, message=str(error)))
                else:
                    without_profile[name] = str(error)
                continue
            profiles[name] = yaml.safe_dump(profile, sort_keys=False, default_flow_style=None)
            if path:
                write_atomically(path, f"---\n# As found on {name}.\n{profiles[name]}")
                context.say(f"Wrote {path}.")
        return Discovery(**host_facts(found, errors), profiles=profiles, without_profile=without_profile)


class CheckedHost(TypedDict):
    name: str
    verdict: Verdict
    # The fields of hardware.items.Item.
    items: list[dict[str, str]]


class HardwareCheck(TypedDict):
    hosts: list[CheckedHost]
    simulated: bool
    errors: list[Notice]


class CheckHardware(Query):
    """Set each host's hardware beside its profile. Exits 1 if any falls short.

    Example: aictl hardware check gpu01 gpu02
    """

    words = "hardware check"
    hosts: Hosts = []
    bmc: Annotated[bool, Option("Ask the BMCs, which needs no OS and shows less.")] = False

    def run(self, context: SiteContext) -> HardwareCheck:
        site = context.site
        if self.bmc:
            found, errors = ask_bmcs(site, self.hosts, lambda board: board.inventory())
            checked = {name: check_inventory(site.profile_of(name), facts) for name, facts in found.items()}
        else:
            found, errors = _discover(context, self.hosts)
            checked = check_site(site, found)
            for name, hardware in found.items():
                _warn(context, name, hardware | {"unknown_accelerators": []})  # The check has an item for those.
        hosts = [
            CheckedHost(name=name, verdict=overall(items), items=[item._asdict() for item in items])
            for name, items in checked.items()
        ]
        return HardwareCheck(hosts=hosts, simulated=site.settings.accelerators.simulated, errors=errors)

    def exit_code(self, result: HardwareCheck) -> int:
        return 1 if result["errors"] or any(host["verdict"] == "fail" for host in result["hosts"]) else 0


class ParseHardware(Query):
    """Read saved output of nvidia-smi, npu-smi, lspci, lscpu, dmidecode or an all-reduce test, or a kernel log.

    It needs no site.

    Example: aictl hardware parse nvidia-smi.txt
    """

    words = "hardware parse"
    file: Annotated[Path, Argument()]

    def run(self, context: SiteContext) -> Facts:
        found = parse_file(self.file)
        _warn(context, self.file, found)
        return found

    def exit_code(self, result: Facts) -> int:
        """A tool's own errors are among what was read."""
        return 0
