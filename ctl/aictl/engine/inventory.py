"""A site as Ansible's groups and variables. Devices are left out, so that no play can contact them."""

import shlex
from typing import Any, get_args

from aictl import named_files
from aictl.engine import ssh
from aictl.site import burn_in, checks, port_guard
from aictl.site.catalog.systems import operating_systems
from aictl.site.intent import Intent
from aictl.site.model import Site
from aictl.site.request import Request
from aictl.site.sections.cluster import Role
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ports import LOOPBACK_PORTS, PORTS
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import INSTALLED, SYSTEM

ALL_SERVERS = "aictl_servers"
LEAVING = "aictl_leaving"
# A play needs a pattern even when it has no hosts.
NOBODY = "aictl_nobody"
# It has hosts only in the output of ansible-inventory; see require_site.yml.
EXPORTED = "aictl_exported"
# The only templates of the inventory. The survey finds each host's Python.
TEMPLATES = {
    "ansible_python_interpreter": f"{{{{ preflight_host.python | default('{SYSTEM}') }}}}",
    "aictl_service_python": f"{{{{ '{SYSTEM}' if ansible_python_interpreter == '{SYSTEM}' else '{INSTALLED}' }}}}",
}


def groups(site: Site) -> dict[str, list[str]]:
    return {ALL_SERVERS: list(site.servers)} | {f"aictl_{role}": list(site.with_role(role)) for role in get_args(Role)}


def _changes_port_guard(intent: Intent) -> bool:
    coming = [*intent.request.new_hosts, *intent.request.replace_hosts]
    if any(port_guard.singles_out(intent.site, name) for name in coming):
        return True
    return any(port_guard.singles_out(intent.current, name) for name in intent.leaving.values())


def operation_groups(intent: Intent) -> dict[str, list[str]]:
    """Work on one worker involves no other, so that it takes no longer in a large site."""
    site = intent.site
    near = [*site.with_role("control"), *site.with_role("login"), *intent.targets]
    near += [mount.server for mount in site.storage.mounts.values() if mount.server in site.servers]
    to_guard = list(site.servers) if _changes_port_guard(intent) else []
    near += to_guard
    return {
        "aictl_to_guard": to_guard,
        LEAVING: list(intent.leaving),
        "aictl_involved": [*sorted(set(site.servers if intent.changes_control else near)), *intent.leaving],
        "aictl_asked": intent.request.hosts or list(site.servers),
        NOBODY: [],
        EXPORTED: [],
    }


def platform_variables(site: Site) -> dict[str, Any]:
    if not (platform := site.platform).is_used:
        return {}
    ldap = platform.settings.workspaces.ldap
    releases = platform.releases(named_files.read_text(site.resolve(ldap.ca)) if ldap and ldap.ca else "")
    return {"releases": releases, "offer": platform.info, "registry": platform.registry}


def _monitoring_variables(site: Site) -> dict[str, Any]:
    monitoring, plugins = site.monitoring, {cards.plugin: cards.ordered.vendor for cards in site.cards.values()}
    return {
        "enabled": monitoring.enabled,
        "hosts": monitoring.hosts,
        "ports": PORTS | LOOPBACK_PORTS,
        "exporters": {vendor: monitoring.images[f"{vendor}-exporter"].reference for vendor in monitoring.exporters},
        "plugins": {vendor: sorted(p for p in plugins if plugins[p] == vendor) for vendor in monitoring.exporters},
    }


def site_variables(site: Site) -> dict[str, Any]:
    settings, (address, port) = site.settings, site.endpoint
    images = site.catalog.images_for(settings.kubernetes.version, settings.kubernetes.network) | site.card_images
    return {
        "aictl_site_file": str(site.file),
        "aictl_site": settings.model_dump(mode="json", exclude={"hosts"}),
        "aictl_endpoint": {"address": address, "port": port},
        "aictl_addresses": {name: str(host.address) for name, host in site.servers.items()},
        "aictl_control_addresses": [str(host.address) for host in site.with_role("control").values()],
        "aictl_nodes": {
            name: {"labels": site.node_labels(name), "taints": [taint.model_dump() for taint in site.node_taints(name)]}
            for name in site.servers
        },
        "aictl_versions": {component: entry.version for component, entry in site.downloads.items()},
        "aictl_images": {component: {"name": image.name, "tag": image.tag} for component, image in images.items()},
        "aictl_plugins": {
            cards.plugin: {"vendor": cards.ordered.vendor, "tasks": cards.tasks_per_card, "rdma": cards.offers_rdma}
            for cards in site.cards.values()
        },
        "aictl_hami_nodes": [
            {"name": name, "operatingmode": "hami-core", "devicesplitcount": cards.tasks_per_card}
            for name, cards in site.cards.items()
            if cards.plugin == "hami"
        ],
        "aictl_storage_classes": site.storage.classes,
        "aictl_backup_share": site.platform.root,
        "aictl_port_guard": port_guard.rules(site),
        "aictl_platform": platform_variables(site),
        "aictl_monitoring": _monitoring_variables(site),
        "aictl_systems": {name: system.model_dump() for name, system in operating_systems().items()},
    }


def request_variables(request: Request) -> dict[str, Any]:
    return {"aictl_request": request.values()}


def connection_variables(site: Site) -> dict[str, Any]:
    return {
        "ansible_user": site.settings.ssh.user,
        "ansible_port": site.settings.ssh.port,
        "ansible_become": site.settings.ssh.user != "root",
        "ansible_ssh_args": shlex.join([*ssh.options(site), *ssh.ASK_FOR_C_LOCALE]),
        "ansible_host_key_checking": True,
        "ansible_pipelining": True,
        # For Python to start on a busy host. A dead one is given up sooner, by ssh's own ConnectTimeout.
        "ansible_ssh_timeout": 120,
        # Binaries gain little from zlib, which would cap the upload at about 20 MB/s.
        "mitogen_ssh_compression": False,
        "mitogen_ssh_keepalive_interval": 3,
        "mitogen_ssh_keepalive_count": 4,
    }


def _card_variables(site: Site, name: str) -> dict[str, Any]:
    if not (cards := site.cards.get(name)):
        return {}
    return cards.as_variables() | burn_in.variables(site, name)


def host_variables(site: Site, name: str) -> dict[str, Any]:
    host = site.servers[name]
    controls = [str(control.address) for control in site.with_role("control").values()]
    # A control host serves itself first; the others spread over the control hosts by address.
    first = controls.index(str(host.address)) if "control" in host.roles else int(host.address) % len(controls)
    servers = [f"http://{address}:{site.settings.bundle.port}" for address in controls[first:] + controls[:first]]
    variables = {
        "ansible_host": str(host.address),
        "aictl_name": name,
        "aictl_address": str(host.address),
        "aictl_roles": sorted(host.roles),
        "aictl_balances": "control" in host.roles and site.settings.kubernetes.vip is not None,
        "aictl_profile": site.profile_of(name).model_dump(mode="json"),
        "aictl_cards": _card_variables(site, name),
        "aictl_host_storage": site.storage.of_host(name),
        "aictl_interfaces": site.wiring.interfaces(name) if host.links else [],
        "aictl_network_peers": site.network_peers[name],
        "aictl_extra_packages": dict(zip(("groups", "names"), site.extra_packages(name), strict=True)),
        "aictl_health_checks": checks.health_checks(site, name),
        "aictl_diagnostic_checks": checks.diagnostic_checks(site, name),
        "aictl_registries": servers,
        "aictl_mirrors": [f"{server}/files/" for server in servers],
    }
    if not {"control", "login"} & set(host.roles):
        known = site.with_role("control") | {name: host}
        variables["aictl_known_hosts"] = {other: str(entry.address) for other, entry in known.items()}
    if site.settings.kubernetes.network == "bridge":
        variables["aictl_pod_subnet"] = str(site.pod_subnet(host.address))
    return variables
