"""What `status` and `doctor` look at on each host: the arguments of host_health_info and host_diagnostics_info."""

from typing import TypedDict

from aictl.site.cards import RUNTIMES
from aictl.site.model import Site


class HealthChecks(TypedDict):
    address: str
    vip: str | None
    units: list[str]
    mounts: list[str]


class DiagnosticChecks(TypedDict):
    address: str
    vip: str | None
    units: list[str]
    shares: list[str]
    file_servers: list[str]
    vendor: str | None
    backups: str | None


def _vip(site: Site) -> str | None:
    vip = site.settings.kubernetes.vip
    return str(vip) if vip else None


def _share_points(site: Site, name: str) -> list[str]:
    return [mount.path for mount in site.storage.mounts.values() if site.storage.is_on(mount, name)]


def _balancer_units(site: Site) -> list[str]:
    return ["haproxy", "keepalived"] if site.settings.kubernetes.vip else []


def _card_vendor(site: Site, name: str) -> str | None:
    """None unless aictl can read the host's cards."""
    cards = site.cards.get(name)
    return cards.ordered.vendor if cards and cards.ordered.vendor in RUNTIMES else None


def health_checks(site: Site, name: str) -> HealthChecks:
    host, units, mounts = site.servers[name], ["containerd", "kubelet"], _share_points(site, name)
    if "control" in host.roles:
        units += ["aictl-bundle", *_balancer_units(site)]
    if host.disks:
        mounts.append(site.storage.settings.local_path)
    return HealthChecks(address=str(host.address), vip=_vip(site), units=units, mounts=mounts)


def diagnostic_checks(site: Site, name: str) -> DiagnosticChecks:
    host = site.servers[name]
    # systemd knows Debian's chrony by this name too.
    units = ["containerd", "kubelet", "chronyd", "aictl-freezer"]
    if is_control := "control" in host.roles:
        units += ["aictl-bundle", "aictl-tenancy", "aictl-accounts", "aictl-upkeep.timer", *_balancer_units(site)]
    return DiagnosticChecks(
        address=str(host.address),
        vip=_vip(site),
        units=units,
        shares=_share_points(site, name),
        file_servers=list(site.storage.file_servers),
        vendor=_card_vendor(site, name),
        backups=site.settings.backup.folder if is_control else None,
    )
