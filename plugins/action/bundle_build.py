"""Builds the bundle on the controller; see the module of this name."""

from pathlib import Path
from typing import Any

from aictl.bundle.build import build_bundle
from aictl.bundle.drivers import gather_drivers
from aictl.bundle.sources import surveyed_platforms
from aictl.bundle.updates import Updates, updates_for
from aictl.cluster import containerd, scheduler
from aictl.site.load import load_site
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


class ActionModule(ControllerAction):
    def act(self, variables: dict[str, Any]) -> Result:
        _unused, arguments = self.validate_argument_spec(
            {
                "site": {"type": "str", "required": True},
                "platforms": {"type": "list", "elements": "dict", "required": True},
                "installed": {"type": "str"},
                "surveys": {"type": "str"},
                "dry_runs": {"type": "str"},
            }
        )
        site, file = this_run().intent.site, Path(arguments["site"])
        site = site if file == site.file else load_site(file, secrets=site.secrets)
        kept = this_run().state.read()
        site = scheduler.with_scheduler(containerd.with_containerd(site, kept.get("containerd")), kept.get("scheduler"))
        hostvars = variables["hostvars"]
        named = this_run().intent.targets or variables["ansible_play_hosts"]
        surveys = {host: hostvars[host][arguments["surveys"]] for host in named if arguments["surveys"]}
        platforms = surveyed_platforms(arguments["platforms"], surveys)
        digest, manifest = build_bundle(site, platforms)
        updates = Updates({}, set(), [])
        if arguments["installed"]:
            lists = {host: hostvars[host][arguments["installed"]] for host in variables["ansible_play_hosts"]}
            dry_runs = {host: hostvars[host].get(arguments["dry_runs"], {}) for host in lists}
            pending_updates = {host: dry_run.get("updates", []) for host, dry_run in dry_runs.items()}
            updates = updates_for(site, platforms, lists, pending_updates)
        drivers, installers = gather_drivers(site, platforms, surveys)
        extra_blobs = {*updates.blobs, *installers}
        return {
            "drivers": drivers,
            "manifest": digest,
            # Else the blobs lack the drivers of some.
            "for_every_host": surveys.keys() >= site.servers.keys(),
            "blobs": sorted({*manifest["blobs"], *extra_blobs}),
            "extra_blobs": sorted(extra_blobs),
            "versions": manifest["versions"],
            "images": manifest["images"],
            "files": manifest["files"],
            "wheels": manifest.get("wheels", {}),
            "repositories": manifest["repositories"],
            "updates": updates.by_host,
            "notes": updates.warnings,
        }
