"""A valid site, and what follows from it."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aictl.errors import BadInput, Finding
from aictl.secrets import Secrets
from aictl.site.cards import RUNTIMES, HostCards, host_cards
from aictl.site.catalog.releases import Addon, Catalog, Download, Image
from aictl.site.image_builds import compute_targets
from aictl.site.monitoring import SiteMonitoring
from aictl.site.platform import SitePlatform
from aictl.site.profile import Profile
from aictl.site.sections.cluster import API_PORT, Host, Role, Settings, Taint
from aictl.site.sections.wiring import Switch
from aictl.site.storage import SiteStorage
from aictl.site.web import SiteWeb
from aictl.site.wiring import Wiring

if TYPE_CHECKING:
    from ansible_collections.aictl.cluster.plugins.module_utils.network.links import Peer

BUNDLES = ".aictl/bundles"
BUNDLE_KEYS = "bundle-keys.pub"
_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def resolve_path(folder: Path, text: str) -> Path:
    # Unlike Path.expanduser, this leaves an unknown ~user as it is.
    return folder / os.path.expanduser(text)


def pod_prefix_length(pod_cidr: IPv4Network, service_network: IPv4Network) -> int:
    """Of one host's pod subnet under `network: bridge`."""
    return pod_cidr.prefixlen + 32 - service_network.prefixlen


@dataclass(frozen=True)
class Site:
    folder: Path
    file: Path
    settings: Settings
    profiles: dict[str, Profile]
    catalog: Catalog
    warnings: list[Finding]
    # The caller's, for all that reaches this site's hosts, devices and vault.
    secrets: Secrets = field(default_factory=Secrets, repr=False, compare=False)

    @cached_property
    def servers(self) -> dict[str, Host]:
        """The Linux hosts, which all become Kubernetes nodes, sorted by name."""
        return {
            name: host if host.roles else host.model_copy(update={"roles": ["compute"]})
            for name, host in sorted(self.settings.hosts.items())
            if self.profile_of(name).kind == "server"
        }

    @cached_property
    def devices(self) -> dict[str, Host]:
        """NAS and switches, sorted by name."""
        return {name: host for name, host in sorted(self.settings.hosts.items()) if name not in self.servers}

    @cached_property
    def endpoint(self) -> tuple[str, int]:
        """Where the Kubernetes API answers."""
        kubernetes = self.settings.kubernetes
        if kubernetes.vip:
            return str(kubernetes.vip), kubernetes.vip_port
        (control,) = self.with_role("control").values()
        return str(control.address), API_PORT

    @cached_property
    def downloads(self) -> dict[str, Download]:
        """What the hosts are to run, by component."""
        found = self.catalog.downloads_for(self.settings.kubernetes.version, self.settings.kubernetes.network)
        chosen = self.settings.containerd.version
        addons = [*self.card_addons.values(), *self.platform.addons.values(), *self.monitoring.addons]
        found |= {key: self.catalog.downloads[entry] for addon in addons for key, entry in addon.downloads.items()}
        return found | ({"containerd": self.catalog.downloads[f"containerd-{chosen}"]} if chosen else {})

    @cached_property
    def cards(self) -> dict[str, HostCards]:
        """Of the servers on which aictl sets them up."""
        found = {
            name: host_cards(self.settings.accelerators, host, self.profile_of(name))
            for name, host in self.servers.items()
        }
        unserved = RUNTIMES.keys() - self.catalog.addons.keys()
        return {name: cards for name, cards in found.items() if cards and cards.ordered.vendor not in unserved}

    @cached_property
    def card_addons(self) -> dict[str, Addon]:
        used = {name for cards in self.cards.values() for name in (cards.ordered.vendor, cards.plugin)}
        return {name: addon for name, addon in self.catalog.addons.items() if name in used}

    @cached_property
    def card_images(self) -> dict[str, Image]:
        """The device plugins' and the burn-in's. Each need exist only for its own hosts' architecture."""
        images = {key: image for addon in self.card_addons.values() for key, image in addon.images.items()}
        named: dict[str, str] = {}
        for ordered in {cards.ordered.model: cards.ordered for cards in self.cards.values()}.values():
            named |= {reference: reference for reference in ordered.plugin_images}
            if own := getattr(getattr(self.settings.accelerators, ordered.vendor, None), "burnin_image", None):
                named[f"{ordered.vendor}-burnin"] = own
        return images | {
            key: Image(name=ref.rpartition(":")[0], tag=ref.rpartition(":")[2]) for key, ref in named.items()
        }

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.settings)

    @cached_property
    def network_peers(self) -> dict[str, list["Peer"]]:
        return self.wiring.ring(self.servers)

    @cached_property
    def storage(self) -> SiteStorage:
        return SiteStorage(self.settings, self.servers, self.wiring)

    @cached_property
    def web(self) -> SiteWeb:
        return SiteWeb(self.settings, self.endpoint, [str(host.address) for host in self.with_role("control").values()])

    @cached_property
    def platform(self) -> SitePlatform:
        return SitePlatform(self.settings, self.catalog, self.storage, self.web, compute_targets(self))

    @cached_property
    def monitoring(self) -> SiteMonitoring:
        vendors = (cards.ordered.vendor for cards in self.cards.values())
        return SiteMonitoring(self.settings, self.catalog, self.with_role("control"), vendors)

    @cached_property
    def switches(self) -> dict[str, Switch]:
        """Those that aictl configures."""
        return {name: host.switch for name, host in self.devices.items() if host.switch}

    @cached_property
    def bundles(self) -> list[dict[str, Any]]:
        """The listing of each offline bundle that is loaded, the latest first."""
        found = []
        for path in sorted((self.folder / BUNDLES).glob("[0-9]*.json"), reverse=True):
            try:
                found.append(json.loads(path.read_bytes()))
            except ValueError:
                raise BadInput(
                    "{file} is damaged. Run `aictl bundle unload`, and load the bundles again.",
                    "damaged_file",
                    file=path,
                ) from None
        return found

    @cached_property
    def bundled_files(self) -> list[str]:
        """The names of the vendors' files in them."""
        return [part["name"] for bundle in self.bundles for part in bundle["parts"] if part["kind"] == "own file"]

    def extra_packages(self, name: str) -> tuple[list[str], list[str]]:
        """Of a server: the `extras` of catalogs/systems.yml that it needs, and the site's own names."""
        groups, names = self.storage.packages(name)
        if self.servers[name].links:
            groups = [*groups, "links"]
        return groups, names

    def expected_system(self, name: str) -> tuple[str | None, str]:
        """The OS and the architecture of a server that cannot be asked."""
        system = self.settings.system
        return self.servers[name].os or system.os, system.architecture or self.profile_of(name).architecture or "amd64"

    def with_role(self, role: Role) -> dict[str, Host]:
        return {name: host for name, host in self.servers.items() if role in host.roles}

    def profile_of(self, name: str) -> Profile:
        return self.profiles[self.settings.hosts[name].profile]

    def resolve(self, text: str) -> Path:
        """A path as the site file gives it."""
        return resolve_path(self.folder, text)

    def node_labels(self, name: str) -> dict[str, str]:
        host, profile = self.servers[name], self.profile_of(name)
        labels = {
            _CONTROL_PLANE if role == "control" else f"node-role.kubernetes.io/{role}": ""
            for role in sorted(host.roles)
        }
        labels["aictl.cluster/profile"] = profile.name
        if cards := profile.accelerators:
            labels["aictl.cluster/accelerator-vendor"] = cards.vendor
            labels["aictl.cluster/accelerator-model"] = cards.model
            labels["aictl.cluster/accelerator-count"] = str(cards.count)
            if cards.memory_gb:
                labels["aictl.cluster/accelerator-memory-gb"] = str(cards.memory_gb)
            if name in self.cards and (smallest := self.cards[name].asked.share.memory_gb):
                labels["aictl.cluster/smallest-slice-gb"] = str(smallest)
            if self.settings.accelerators.simulated:
                labels["aictl.cluster/accelerator-simulated"] = "true"
        return labels | profile.labels | host.labels

    def node_taints(self, name: str) -> list[Taint]:
        host = self.servers[name]
        taints = [*self.profile_of(name).taints, *host.taints]
        if "compute" not in host.roles:
            key, value = (_CONTROL_PLANE, "") if "control" in host.roles else ("aictl.cluster/role", min(host.roles))
            taints.insert(0, Taint(key=key, value=value, effect="NoSchedule"))
        # Kubernetes takes one taint for each key and effect; the last one wins.
        return list({(taint.key, taint.effect): taint for taint in taints}.values())

    def pod_subnet(self, address: IPv4Address | str) -> IPv4Network:
        """For `network: bridge`. It depends on the address alone, so adding or reordering hosts moves no subnet."""
        pods, service = self.settings.kubernetes.pod_cidr, self.settings.networks.service.cidr
        if IPv4Address(address) not in service:
            raise ValueError(f"{address} is outside the service network {service}")
        offset = int(IPv4Address(address)) - int(service.network_address)
        length = pod_prefix_length(pods, service)
        return IPv4Network((int(pods.network_address) + (offset << (32 - length)), length))
