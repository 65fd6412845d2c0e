"""What a site asks of the teaching platform: its add-ons with their values, its images, and where its files lie."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

from aictl.site import image_builds
from aictl.site.catalog.releases import Addon, Catalog, Image, Variant
from aictl.site.image_builds import Target
from aictl.site.sections.cluster import API_PORT, Settings
from aictl.site.storage import SiteStorage, has_class
from aictl.site.web import PAGE_PORTS, SiteWeb, url_of

OFFER_FORMAT = 1
_PLACEHOLDER = re.compile(r"\$\{([\w.-]+)\}")


def filled(value: Any, facts: Mapping[str, Any]) -> Any:
    """A value that is `${a.b}` becomes that fact, whatever its type. Facts are never searched for placeholders."""
    if isinstance(value, dict):
        return {key: filled(inner, facts) for key, inner in value.items()}
    if isinstance(value, list):
        return [filled(inner, facts) for inner in value]
    found = _PLACEHOLDER.fullmatch(value) if isinstance(value, str) else None
    return reduce(lambda outer, key: outer[key], found[1].split("."), facts) if found else value


def merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: merged(under.get(key), value) for key, value in over.items()}


def _image_facts(image: Image) -> dict[str, str]:
    registry, _, repository = image.name.partition("/")
    return {
        "name": image.name,
        "registry": registry,
        "repository": repository,
        "tag": image.tag,
        "reference": image.reference,
    }


class SitePlatform:
    def __init__(
        self, settings: Settings, catalog: Catalog, storage: SiteStorage, web: SiteWeb, targets: Sequence[Target]
    ) -> None:
        """`targets` has each kind of compute host."""
        self.site, self.catalog, self.storage, self.web, self.targets = settings, catalog, storage, web, targets
        self.address = web.endpoint[0]
        self.settings, self.is_used = settings.platform, "platform" in settings.model_fields_set

    @property
    def scheduler(self) -> str:
        """A site that names none has Volcano if it has settings for that, or if its own catalog has no other."""
        is_default = "scheduler" not in self.settings.model_fields_set
        is_without_kueue = "kueue" not in self.catalog.addons and "volcano" in self.catalog.addons
        if is_default and (is_without_kueue or "volcano" in {*self.settings.addons, *self.settings.values}):
            return "volcano"
        return self.settings.scheduler

    @property
    def scheduler_problem(self) -> str | None:
        """Why the default scheduler is left out. A site that asks for it by name gets an error instead."""
        addon = self.catalog.addons.get(self.scheduler)
        if not self.is_used or "scheduler" in self.settings.model_fields_set or not addon:
            return None
        return addon.kubernetes.problem(self.site.kubernetes.version)

    @property
    def scheduler_images(self) -> list[Image]:
        addon = self.addons.get(self.scheduler)
        return list(addon.images.values()) if addon else []

    @cached_property
    def addons(self) -> dict[str, Addon]:
        """Each after those that it needs."""

        def with_needs(names: list[str], path: tuple[str, ...]) -> Iterator[str]:
            for name in names:
                if name in self.catalog.addons and name not in path:
                    yield from with_needs(self.catalog.addons[name].needs, (*path, name))
                    yield name

        asked = list(self.settings.addons)
        if self.is_used and not self.scheduler_problem:
            asked.insert(0, self.scheduler)
        return {name: self.catalog.addons[name] for name in with_needs(asked, ())}

    @cached_property
    def frameworks(self) -> dict[str, list[Variant]]:
        """Only the builds that some host can run."""
        names = {*self.settings.images, *(name for addon in self.addons.values() for name in addon.frameworks)}
        return {name: self._running(self.catalog.frameworks.get(name, [])) for name in sorted(names)}

    def _running(self, offered: list[Variant]) -> list[Variant]:
        without_cards = [Target(target.architecture) for target in self.targets]
        chosen = [
            build for target in (*self.targets, *without_cards) for build in image_builds.builds_for(offered, target)
        ]
        if chosen:
            return [build for build in offered if build in chosen]
        # A CUDA build also runs with no card, for a framework that has no build for CPUs.
        as_if_fitted = [Target(target.architecture, "nvidia") for target in self.targets]
        cuda = [build for target in as_if_fitted for build in image_builds.builds_for(offered, target)]
        return [build for build in cuda if not build.needs_card][:1]

    def _offered(self, build: Variant) -> dict[str, Any]:
        facts = {"image": build.reference, **build.model_dump(include={"vendor", "architectures", "legacy"})}
        not_on = {target.card: why for target in self.targets for why in image_builds.problems(build, target)}
        return facts | {"not_on": not_on} if not_on else facts

    @cached_property
    def images(self) -> dict[str, Image]:
        own = [image for addon in self.addons.values() for image in addon.images.values()]
        return {image.reference: image for image in (*own, *(v for kinds in self.frameworks.values() for v in kinds))}

    @cached_property
    def mount(self) -> str | None:
        shared = (name for name, mount in self.storage.mounts.items() if has_class(mount))
        return self.settings.storage or next(shared, None)

    @property
    def root(self) -> str | None:
        return self.storage.mounts[self.mount].path if self.mount in self.storage.mounts else None

    @property
    def page_ports(self) -> range | None:
        """Those on which the control hosts serve users' pages."""
        return PAGE_PORTS if "workspaces" in self.addons and self.web.page_hosts else None

    @property
    def registry(self) -> str | None:
        """As images' names have it, which is for the hosts."""
        return f"{self.address}:{self.settings.registry_port}" if "registry" in self.addons else None

    @property
    def _nginx(self) -> str | None:
        """The gateway's image, which also stands in front of llama.cpp."""
        gateway = self.catalog.addons.get("gateway")
        return gateway.images["nginx"].reference if gateway and "nginx" in gateway.images else None

    def _file_servers(self) -> list[str]:
        sources = " ".join(self.storage.source(name) for name in self.storage.mounts)
        return sorted(set(re.findall(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])", sources)))

    @cached_property
    def info(self) -> dict[str, Any]:
        """What the cluster tells those who have no copy of the site."""
        control = [str(host.address) for host in self.site.hosts.values() if "control" in (host.roles or ())]
        return {
            "format": OFFER_FORMAT,
            "addons": list(self.addons),
            "url": url_of(*self.web.gateway) if "gateway" in self.addons else None,
            "registry": self.registry,
            "registry_address": "{}:{}".format(*self.web.registry) if self.registry else None,
            "page_ports": [self.page_ports[0], self.page_ports[-1]] if self.page_ports else None,
            "nginx": self._nginx,
            "mount": self.mount,
            "root": self.root,
            "cache": f"{self.storage.settings.local_path}/cache",
            "file_servers": self._file_servers(),
            "pod_cidr": str(self.site.kubernetes.pod_cidr),
            "control_addresses": sorted({self.address, *control}),
            "api_ports": sorted({API_PORT, self.site.kubernetes.vip_port}),
            "frameworks": {name: [self._offered(build) for build in own] for name, own in self.frameworks.items()},
            "without_bf16": sorted({target.card for target in self.targets if target.model and not target.model.bf16}),
        }

    def _names_served_by(self, addon: str) -> list[str]:
        """For the certificate that the cluster's CA gives it."""
        names = {self.address, self.web.registry[0] if addon == "registry" else self.web.gateway[0]}
        if addon == "gateway" and "workspaces" in self.addons:
            names.update(self.web.page_names)
        return sorted(names)

    def releases(self, ldap_ca: str = "") -> list[dict[str, Any]]:
        """Raises KeyError for a placeholder that names no fact."""
        kubernetes = self.site.kubernetes
        facts = self.settings.model_dump(mode="json") | {
            "address": self.address,
            "inner_api": str(kubernetes.service_cidr[1]),
            "dns": {"address": str(kubernetes.service_cidr[10]), "domain": kubernetes.dns_domain},
            "offer": self.info,
            "ldap_ca": ldap_ca,
            "name": self.site.name,
            "api": self.web.api["server"],
        }
        found = []
        for name, addon in self.addons.items():
            if chart := addon.chart:
                folder = f"{self.root}/platform/{name}" if chart.stores else None
                own = {"folder": folder, "images": {key: _image_facts(image) for key, image in addon.images.items()}}
                values = filled(chart.values, facts | own)
                # Not through the catalog, as a site's own copy of it may be older than aictl's charts.
                if chart.comes_with_aictl:
                    values["web"] = self.web.as_values() | {"has_pages": "workspaces" in self.addons}
                values = merged(values, self.settings.values.get(name, {}))
                release = chart.model_dump(exclude={"stores"}) | {"name": name, "folder": folder, "values": values}
                if chart.image:
                    release["image"] = addon.images[chart.image].reference
                if chart.certificate:
                    release["names"] = self._names_served_by(name)
                if name == "gateway" and self.page_ports:
                    release["ready"] = [*chart.ready, "daemonset/pages"]
                if chart.scheduler:
                    release["probe_image"] = self.catalog.kubernetes[kubernetes.version].images["pause"].reference
                found.append(release)
        return found
