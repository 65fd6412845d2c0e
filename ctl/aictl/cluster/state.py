"""Everything that is known when an operation is judged: the request, the hosts' surveys and the cluster's record."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from aictl.cluster import containerd, generation, identity, preflight, scheduler
from aictl.cluster.generation import SiteRecord
from aictl.cluster.survey import Survey, Surveys, carried_identity
from aictl.site.intent import Intent
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.kube.etcd import Member

# These may find every host bare.
BOOTSTRAPPING = ("apply", "restore")
WIRING = ("network", "switches")
RESTORING = ("restore", "recover")
# These make the hosts they reach members of the cluster.
CLAIMING = ("apply", "add", *RESTORING)
_AS_IF_BARE: Any = {
    **dict.fromkeys(("ca", "kubelet_version", "containerd_version", "control_plane_version", "manifest")),
    **{"membership": "none", "api_ready": False, "etcd_data": False, "etcd_members": [], "etcd_index": 0},
    **{"secrets_key": 0, "is_encrypting": False, "backups_have_passphrase": False},
}


@dataclass(frozen=True)
class ClusterState:
    operation: str
    intent: Intent
    # Of the hosts that answered, by their names in the inventory.
    answers: Surveys
    # Why the others did not: the cause, and what to do next.
    unreachable: Mapping[str, tuple[str, str]]
    # The addresses at which the lock is held. None in a dry run, which takes none.
    lock: list[str] | None = None
    # The facts of the backup that is to be restored.
    backup: Mapping[str, Any] | None = None

    @cached_property
    def kept_containerd(self) -> str | None:
        if self.operation == "upgrade":
            return None
        running = [survey.get("containerd_version") for survey in self.answers.values()]
        return containerd.kept_containerd(self.intent.site, running)

    @cached_property
    def kept_scheduler(self) -> str | None:
        served = [survey.get("served_components", []) for survey in self.answers.values()]
        return scheduler.kept_scheduler(self.intent.site, served)

    @cached_property
    def site(self) -> Site:
        site = containerd.with_containerd(self.intent.site, self.kept_containerd)
        return scheduler.with_scheduler(site, self.kept_scheduler)

    @cached_property
    def cluster_id(self) -> str:
        carried = any(survey["identity"] for survey in self.answers.values())
        if self.backup and not carried:
            return str(self.backup["id"])
        if self.operation not in BOOTSTRAPPING and (remembered := identity.remembered_id(self.site)):
            return remembered
        return preflight.cluster_id(self.site, self.answers)

    def is_ours(self, survey: Survey) -> bool:
        return (survey["identity"] or {}).get("id") == self.cluster_id

    @cached_property
    def record(self) -> SiteRecord | None:
        records = [cast(SiteRecord | None, survey.get("record")) for survey in self.answers.values()]
        return generation.newest(records, self.cluster_id)

    @cached_property
    def removed_hosts(self) -> list[str]:
        return [name for name, found in self.answers.items() if generation.was_removed(found["identity"], self.record)]

    @cached_property
    def surveys(self) -> dict[str, Survey]:
        """Of the hosts that stay. What is about to be wiped counts as bare."""
        wiped = {
            *self.removed_hosts,
            *(self.intent.leaving[name] for name in self.departing if self.operation == "replace"),
        }
        same_machine = {name for name in wiped if name in self.removed_hosts or self._keeps_address(name)}
        return {
            name: survey | _AS_IF_BARE if name in same_machine else survey
            for name, survey in sorted(self.answers.items())
            if name in self.site.servers
        }

    def _keeps_address(self, name: str) -> bool:
        return self.site.servers[name].address == self.intent.current.servers[name].address

    @cached_property
    def departing(self) -> list[str]:
        """The leaving hosts that answer, and still are what the site says. The others count as dead."""
        return [
            name
            for name, node in self.intent.leaving.items()
            if name in self.answers
            and self.is_ours(self.answers[name])
            and carried_identity(self.answers[name])["fixed"]["host"] == node
        ]

    @cached_property
    def members(self) -> list[str]:
        return [name for name, survey in self.surveys.items() if survey["membership"] == "member"]

    @cached_property
    def unseen_nodes(self) -> list[str]:
        """The nodes among the targets that cannot be asked for their processes."""
        recorded = self.record.get("hosts", {}) if self.record else {}
        return [name for name in self.intent.targets if name not in self.surveys and name in recorded]

    @cached_property
    def control(self) -> list[str]:
        """The control hosts that answered and stay."""
        return [name for name in self.site.with_role("control") if name in self.surveys]

    @cached_property
    def working(self) -> list[str]:
        """Those of them whose API answers."""
        return [name for name in self.control if self.surveys[name]["api_ready"]]

    @cached_property
    def etcd_members(self) -> list[Member]:
        """As a member that has a quorum sees them. Empty if there is none."""
        views = (
            survey["etcd_members"]
            for name, survey in self.answers.items()
            if self.is_ours(survey) and name not in self.removed_hosts
        )
        return max(views, key=lambda view: sum(member["healthy"] for member in view), default=[])

    @cached_property
    def healthy_control(self) -> list[str]:
        healthy = [member["address"] for member in self.etcd_members if member["healthy"]]
        return [name for name in self.control if name in self.members and self.intent.address_of(name) in healthy]

    @cached_property
    def files(self) -> dict[str, bytes]:
        return generation.site_files(self.site, self.intent.editor.encoded())

    @cached_property
    def dropped(self) -> dict[str, str]:
        """The address of each host that this operation puts out of the cluster."""
        if self.operation in RESTORING:
            control = self.site.with_role("control").items()
            return {name: str(host.address) for name, host in control if name not in self.surveys}
        leaving = self.intent.leaving.values() if self.operation in ("remove", "replace") else ()
        return {name: str(self.intent.current.servers[name].address) for name in leaving}

    @cached_property
    def next_record(self) -> SiteRecord:
        """Without the files. The generation goes up only if something differs."""
        site = self.site
        old: Mapping[str, Any] = self.record or {}
        version = site.settings.kubernetes.version
        claimed = self.surveys if self.operation in CLAIMING else ()
        hosts = {name: host for name, host in old.get("hosts", {}).items() if name not in self.dropped}
        hosts |= {
            name: {"address": str(site.servers[name].address), "control": "control" in site.servers[name].roles}
            for name in claimed
        }
        seen = [old.get("generation", 0), generation.base_of(site.folder, self.cluster_id)["generation"]]
        seen += [self.backup["generation"] if self.backup else 0]
        seen += [carried_identity(survey).get("since", 0) for survey in self.answers.values() if self.is_ours(survey)]
        number = max(seen) + 1
        record: SiteRecord = {
            "format": generation.FORMAT,
            "id": self.cluster_id,
            "name": site.settings.name,
            "generation": old.get("generation", 0),
            "digest": generation.digest_of(self.files),
            "kubernetes": version if self.operation in (*CLAIMING, "upgrade") else old.get("kubernetes", version),
            "hosts": hosts,
            "removed": old.get("removed", {}) | {generation.tombstone(*host): number for host in self.dropped.items()},
            "platforms": preflight.platforms(site, self.surveys, old.get("platforms", [])),
        }
        return record if record == old else record | {"generation": number}
