"""Builds the bundle on the controller; see the module of this name."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aictl.bundle.build import Platform, build_bundle, gather_updates
from aictl.bundle.drivers import gather_drivers
from aictl.site.load import load_site
from aictl.site.model import Site
from aictl.site.schema import PackageSource
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


def _usable(listed: list[dict[str, str]]) -> list[PackageSource]:
    """A host may list a source that aictl cannot express; the rest may still hold all that is needed."""
    sources = []
    for source in listed:
        with suppress(ValidationError):
            sources.append(PackageSource(**source))
    return sources


def _updates(site: Site, platforms: list[Platform], listings: dict[str, Any]) -> tuple[dict[str, Any], set[str]]:
    """By host, and their blobs. They stay out of the manifest, so that the next `apply` finds it unchanged."""
    by_host: dict[str, Any] = {}
    blobs: set[str] = set()
    for platform in platforms:
        own = {
            host: str(found["installed"])
            for host, found in listings.items()
            if (found["system"], found["architecture"]) == (platform.system, platform.architecture)
        }
        if own:
            gathered = gather_updates(site, platform, own)
            by_host |= {
                host: {"index": gathered["index"], "names": names} for host, names in gathered["pending"].items()
            }
            blobs |= set(gathered["blobs"])
    return by_host, blobs


class ActionModule(ControllerAction):
    def act(self, variables: dict[str, Any]) -> Result:
        _, arguments = self.validate_argument_spec(
            {
                "site": {"type": "str", "required": True},
                "platforms": {"type": "list", "elements": "dict", "required": True},
                "installed": {"type": "str"},
                "surveys": {"type": "str"},
            }
        )
        platforms = [
            Platform(str(found["system"]), str(found["architecture"]), _usable(found["package_sources"]))
            for found in arguments["platforms"]
        ]
        site, file = this_run().intent.site, Path(arguments["site"])
        site = site if file == site.file else load_site(file)
        digest, manifest = build_bundle(site, platforms)
        hosts = variables["ansible_play_hosts"] if arguments["installed"] else []
        updates, blobs = _updates(site, platforms, {h: variables["hostvars"][h][arguments["installed"]] for h in hosts})
        named = this_run().intent.targets or variables["ansible_play_hosts"]
        surveys = {h: variables["hostvars"][h][arguments["surveys"]] for h in named if arguments["surveys"]}
        drivers, installers = gather_drivers(site, platforms, surveys)
        return {
            "drivers": drivers,
            "manifest": digest,
            "blobs": sorted({*manifest["blobs"], *blobs, *installers}),
            "versions": manifest["versions"],
            "files": manifest["files"],
            "repositories": manifest["repositories"],
            "updates": updates,
        }
