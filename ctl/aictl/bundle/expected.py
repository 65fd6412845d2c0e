"""What a site's hosts will be, for work that comes before they can be surveyed."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from aictl.bundle.build import Platform
from aictl.errors import BadInput
from aictl.site.model import Site
from aictl.site.schema import PackageSource
from aictl.site.systems import operating_systems
from aictl.site.wording import unknown
from ansible_collections.aictl.cluster.plugins.module_utils.apt import network_sources
from ansible_collections.aictl.cluster.plugins.module_utils.files import read_text

# What `bootstrap` may have to install.
FIRST_PACKAGES = ["python3", "sudo"]


def system_of(site: Site, name: str) -> tuple[str, str]:
    system, architecture = site.expected_system(name)
    if not system:
        raise BadInput(f"the site does not say which OS {name} runs. Set system.os, such as debian-13.")
    if system not in operating_systems():
        raise BadInput(f"the OS of {name}: {unknown('system', system, operating_systems())}")
    return system, architecture


def _own_sources(system: str) -> list[PackageSource]:
    """This machine's mirrors, if it runs any release of the same distribution."""
    release = dict(
        line.partition("=")[::2] for line in read_text(Path("/etc/os-release")).replace('"', "").splitlines()
    )
    if release.get("ID") != system.rpartition("-")[0] or not (codename := operating_systems()[system].codename):
        return []
    own = release.get("VERSION_CODENAME", "")
    found = network_sources(Path("/etc/apt"), own)
    return [PackageSource(url=source["url"], suite=source["suite"].replace(own, codename)) for source in found]


def platform_for(site: Site, system: str, architecture: str) -> Platform:
    if not (sources := site.settings.bundle.package_sources.get(system) or _own_sources(system)):
        raise BadInput(f"this machine has no package sources for {system}. Set bundle.package_sources.{system}.")
    return Platform(system, architecture, sources)


def bare_survey(site: Site, name: str, usual_kernel: str | None) -> dict[str, Any]:
    """As much of one as the choice of drivers reads. A kernel that is not known stays a placeholder."""
    (system, architecture), cards = system_of(site, name), site.profile_of(name).accelerators
    return {
        "system": system,
        "architecture": architecture,
        "kernel": site.servers[name].kernel or site.settings.system.kernel or usual_kernel or "{kernel}",
        "nvswitches": bool(cards and cards.interconnect == "nvswitch"),
        "drivers": defaultdict(lambda: defaultdict(lambda: None)),
    }
