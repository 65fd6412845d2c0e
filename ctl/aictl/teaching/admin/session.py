"""The cluster as its admin changes it: each step is recorded, and a dry run only records."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import yaml

from aictl.clients.kubernetes import Api, Item, manifest, path_of
from aictl.cluster.access import ControlPlaneAccess, control_plane_of, first_control_plane
from aictl.engine.tunnel import tunnel_to
from aictl.paths import COLLECTION
from aictl.results import ChangeEntry, ChangeReport, general_notices
from aictl.site.model import Site
from aictl.site.sections.cluster import API_PORT
from aictl.teaching.names import USERS
from aictl.teaching.records import FORMAT, PlatformInfo, read_platform_info

_TENANCY = COLLECTION / "roles" / "addons" / "files" / "tenancy"


def _content(item: Item) -> Item:
    own = {key: item["metadata"].get(key) for key in ("labels", "annotations")}
    return item | {"metadata": own, "status": None}


@dataclass
class AdminSession:
    site: Site
    control_plane: ControlPlaneAccess
    api: Api
    dry_run: bool = False
    changes: list[ChangeEntry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Whether this same command was cut short, and is now run again.
    is_resumed: bool = False

    def make(self, subject: str, what: str) -> bool:
        """Records a change, and says whether to carry it out."""
        self.changes.append({"host": subject, "what": what})
        return not self.dry_run

    def report(self) -> ChangeReport:
        return ChangeReport(changes=self.changes, warnings=general_notices(self.warnings))

    def differs(self, item: Item, manager: str = "aictl") -> bool:
        live = self.api.find(path_of(item))
        return not live or _content(live) != _content(self.api.apply(item, dry_run=True, manager=manager))

    def keep(self, subject: str, items: Iterable[Item]) -> None:
        written = []
        for item in filter(self.differs, items):
            written.append(f"{item['kind']} {item['metadata']['name']}")
            if not self.dry_run:
                self.api.apply(item)
        if written:
            rest = f" and {len(written) - 4} more" if len(written) > 4 else ""
            self.make(subject, f"write {', '.join(written[:4])}{rest}")

    @cached_property
    def platform_info(self) -> PlatformInfo:
        """A site with add-ons tells the cluster at `apply`, when they are really there."""
        own = self.site.platform
        told = read_platform_info(self.api)
        if told and (told["addons"] or own.is_used):
            return told
        return cast(PlatformInfo, own.info | {"addons": [], "registry": None})

    def apply_cluster_objects(self) -> None:
        items = [item for file in sorted(_TENANCY.iterdir()) for item in yaml.safe_load(file.read_bytes())]
        if self.platform_info != read_platform_info(self.api) and not self.platform_info["addons"]:
            told = json.dumps(self.platform_info | {"format": FORMAT}, sort_keys=True)
            items.append(manifest("ConfigMap", "offer", USERS, data={"offer.json": told}))
        self.keep("cluster", items)

    def token(self, namespace: str, account: str, seconds: int) -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return str(self.api.ask("POST", path, {"spec": {"expirationSeconds": seconds}})["status"]["token"])


@contextmanager
def open_admin_session(site: Site, dry_run: bool = False, host: str | None = None) -> Iterator[AdminSession]:
    """With `host`, it asks that control host's own API server, and so needs no VIP."""
    control_plane = control_plane_of(site, host) if host else first_control_plane(site)
    server = (str(site.servers[host].address), API_PORT) if host else site.endpoint
    with tunnel_to(site, control_plane.host, *server) as port:
        way = {"server": f"https://127.0.0.1:{port}", "tls-server-name": site.endpoint[0]}
        api = Api(
            control_plane.kubeconfig["clusters"][0]["cluster"] | way, control_plane.kubeconfig["users"][0]["user"]
        )
        yield AdminSession(site, control_plane, api, dry_run)
