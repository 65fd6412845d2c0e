"""`aictl bundle build`, `survey`, `load` and `unload`."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, TypedDict

from aictl.bundle import loaded_bundles, offline, signing_key, transfer
from aictl.bundle.archive import BundleArchive
from aictl.bundle.build import store_of
from aictl.bundle.package_lists import save_list
from aictl.bundle.pins import adopt_pins
from aictl.bundle.store import Store
from aictl.bundle.trust import Trust
from aictl.command import Operation, Option
from aictl.engine import host_session
from aictl.errors import BadInput
from aictl.operations.bundle_keys import trust_keys
from aictl.operations.upgrade import VERSION_EDIT, Upgrade
from aictl.queries.bundle import BundlePath, CheckedBundle, ConfirmId, checked, open_trusted
from aictl.queries.hosts import ask_hosts, host_errors
from aictl.results import ChangeReport, Notice, one_change
from aictl.site.context import SiteContext
from aictl.site.intent import build_intent
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.os.package_dry_run import package_list


def _stages(site: Site, kubernetes: str | None) -> list[Site]:
    """The site, and what it will be at each stop of an upgrade."""
    if not kubernetes:
        return [site]
    return [
        site,
        *(build_intent(site, stop, [VERSION_EDIT]).site for stop in Upgrade(kubernetes=kubernetes).stops(site)),
    ]


class BuildBundle(Operation):
    """Write and sign all that the site needs, and aictl itself. It contacts no host. Run it again to resume or to add.

    Example: aictl bundle build /media/usb/campus
    """

    words = "bundle build"
    can_dry_run = False
    target: BundlePath
    base: Annotated[Path | None, Option("Leave out what this one has.", "BUNDLE")] = None
    kubernetes: Annotated[str | None, Option("Also carry the way to this.", "VERSION")] = None
    python: Annotated[list[str], Option("Of the offline machine; by default this one. Repeatable.", "3.N")] = []
    installers: Annotated[bool, Option("Whether to carry what `os install` needs.")] = True
    os_updates: Annotated[bool | None, Option("Whether to carry the OS's updates; by default, only a delta does.")] = (
        None
    )
    confirm_id: Annotated[
        str | None, Option("For a base with no trusted signature: the id that `build` printed.", "ID")
    ] = None

    def run(self, context: SiteContext) -> CheckedBundle:
        if not all(re.fullmatch(r"3\.(1[1-9]|[2-9][0-9])", version) for version in self.python):
            raise BadInput("--python takes a version from 3.11 on, written so.", "invalid_version")
        if self.confirm_id is not None and not self.base:
            raise BadInput("--confirm-id is for the base of a delta. Add --base, or leave it out.", "missing_option")
        site = context.site
        if self.base and self.base.resolve() == self.target.resolve():
            raise BadInput("a delta cannot take the place of its base. Name a new folder.", "delta_replaces_base")
        transfer.require_target(self.target)
        signing_key.require_outside(site.folder, self.target)
        key = signing_key.read_or_make(context.say)
        # The delta takes image pins from its base, and would sign them.
        earlier = open_trusted(context, self.base, self.confirm_id, [key.public])[0] if self.base else None
        trust_keys(context, [key.public])
        store, pythons = store_of(site, online=True), self.python or ["{}.{}".format(*sys.version_info)]
        os_updates = bool(self.base) if self.os_updates is None else self.os_updates
        with context.transfer("Downloading") as store.count:
            options = offline.Options(pythons, self.installers, os_updates, earlier)
            listing = offline.gather(store, _stages(site, self.kubernetes), options, context.say)
        with context.transfer("Writing", sum(blob.size for blob in listing.carried.values())) as advance:
            transfer.write(store, listing, key, self.target, advance)
        return checked(context, BundleArchive(self.target), Trust("signature", key.public.id))


class SavedLists(TypedDict):
    saved: list[str]
    errors: list[Notice]


class SurveyPackages(Operation):
    """Save each host's package list in the site's folder, so that `bundle build` resolves against it.

    Example: aictl bundle survey
    """

    words = "bundle survey"
    can_dry_run = False

    def run(self, context: SiteContext) -> SavedLists:
        outcome = ask_hosts(context, dict.fromkeys(context.site.servers, partial(package_list)), host_session.LONG)
        answers = {name: found for name, found in sorted(outcome.results.items()) if "installed" in found}
        saved = [str(save_list(context.site, name, found)) for name, found in answers.items()]
        return SavedLists(saved=saved, errors=host_errors(outcome))


class LoadBundle(Operation):
    """Check a bundle and copy it here. From then on the site downloads nothing. Run it again to resume or to repair.

    Example: aictl bundle load /media/usb/campus
    """

    words = "bundle load"
    bundle: BundlePath
    confirm_id: ConfirmId = None

    def run(self, context: SiteContext) -> CheckedBundle:
        site = context.site
        archive, trust = open_trusted(context, self.bundle, self.confirm_id)
        if archive.listing.site != site.settings.name:
            context.warn(f"it was built for the site {archive.listing.site!r}, and may lack what this one needs.")
        if context.dry_run:
            return checked(context, archive, trust)
        with context.transfer("Loading", sum(transfer.to_load(archive.listing).values())) as advance:
            faults = transfer.load(archive, Store(), advance)
        if not faults:
            loaded_bundles.remember(site, archive.id, archive.raw)
            adopt_pins(site, context.load_site().bundles, replace=True)
        return checked(context, archive, trust, faults)


class UnloadBundles(Operation):
    """Let the site download again. The cache keeps its files.

    Example: aictl bundle unload
    """

    words = "bundle unload"
    can_dry_run = False

    def run(self, context: SiteContext) -> ChangeReport:
        loaded_bundles.clear(context.site)
        context.say("No bundle is loaded.")
        return one_change("", "unload the bundles")
