"""Takes Kubernetes off a host. OS packages, kernel settings, backups and everything on other mounts stay."""

from __future__ import annotations

import json
import re
import socket
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError, attempt, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text, write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics.identity import IDENTITY
from ansible_collections.aictl.cluster.plugins.module_utils.kube import api_gate, containers, kubeadm
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import deployment
from ansible_collections.aictl.cluster.plugins.module_utils.network import firewall, port_guard, routes
from ansible_collections.aictl.cluster.plugins.module_utils.os import hostnames, packages, systemd
from ansible_collections.aictl.cluster.plugins.module_utils.storage import mounts

_UNITS = ["aictl-freezer", "aictl-upkeep.timer", "aictl-upkeep", "kubelet", "aictl-bundle", "aictl-pod-network"]
_UNITS += ["aictl-cards", "aictl-volumes", "aictl-cache.timer", "aictl-cache", "aictl-accounts", "aictl-tenancy"]
_UNITS += ["aictl-quotas"]
_BALANCER = {"keepalived": "/etc/keepalived/keepalived.conf", "haproxy": "/etc/haproxy/haproxy.cfg"}
_FOLDERS = [
    "/var/lib/etcd",
    "/var/lib/kubelet",
    "/var/lib/containerd",
    "/var/lib/calico",
    "/var/lib/cni",
    "/var/log/pods",
    "/var/log/containers",
    "/run/containerd",
    "/run/cni-leases",
    "/etc/kubernetes",
    "/etc/containerd",
    "/etc/cni/net.d",
    "/opt/cni/bin",
    "/usr/local/lib/aictl",
    "/var/lib/aictl",
]
_FILES = {
    "/usr/local/bin": [
        "containerd",
        "containerd-shim-runc-v2",
        "ctr",
        "crictl",
        "helm",
        "kubeadm",
        "kubectl",
        "kubelet",
    ],
    "/usr/local/sbin": ["runc", "aictl-fence", "aictl-cache"],
    "/usr/local/lib/systemd/system": [
        *(unit if "." in unit else f"{unit}.service" for unit in [*_UNITS, "containerd"]),
        "keepalived.service.d/aictl.conf",
    ],
    "/etc": [
        "crictl.yaml",
        "aictl/bundle-key.pem",
        "aictl/pod-nat.nft",
        "aictl/pod-resolv.conf",
        "aictl/upkeep.json",
        "aictl/cards.json",
        "aictl/storage.json",
    ],
    "/run/aictl": ["api-withdrawn", "freezer.json", "thaw"],
}
# What kubelet, containerd and the pod network mounted. Anything else is someone's own, and stays.
_PODS_MOUNT = re.compile(
    r"/var/lib/kubelet/(pods/[0-9a-f-]{32,36}/volume|plugins/)|/run/(containerd/|netns/cni-|calico/)"
)


def _disable(unit: str) -> None:
    if systemd.show(unit)["LoadState"] == "loaded":
        run("systemctl", "disable", "--now", unit, timeout=300)


def _stop_services() -> None:
    balancer = {unit: Path(path) for unit, path in _BALANCER.items() if "by aictl" in read_text(Path(path))}
    for unit in [*balancer, *_UNITS]:
        _disable(unit)
    for config in balancer.values():
        config.unlink()
    attempt("systemctl", "start", "containerd")  # Containers outlive it, and only it can list them.
    containers.stop_all(grace=5)
    attempt("systemctl", "kill", "--signal=KILL", "containerd")  # With the shims.
    _disable("containerd")
    attempt("systemctl", "stop", "kubepods.slice")


def _unmount_pods() -> None:
    for point in sorted(filter(_PODS_MOUNT.match, mounts.mount_points())):
        # Private first, or the unmount would spread to the host's own mount of a share that a pod was given.
        attempt("mount", "--no-canonicalize", "--make-rprivate", point, timeout=20)
        attempt("umount", "--no-canonicalize", "--internal-only", "--lazy", point, timeout=20)
        if point.startswith("/run/netns/") and point not in mounts.mount_points():
            Path(point).unlink(missing_ok=True)


def _clear_network() -> None:
    attempt("ip", "-force", "-batch", "-", stdin=read_text(routes.BATCH).replace("replace", "delete"))
    routes.BATCH.unlink(missing_ok=True)
    for link in ("cni0", "vxlan.calico"):
        attempt("ip", "link", "delete", link)
    for table in ("ip aictl", "ip kube-proxy", "ip6 kube-proxy"):
        attempt("nft", "delete", "table", *table.split())
    rules = attempt("iptables-save").stdout.splitlines(keepends=True)
    others = [rule for rule in rules if not re.search(r"(^:| )(KUBE-|cali-|CNI-)|\"cali:", rule)]
    if others != rules:
        run("iptables-restore", stdin="".join(others))
    for wall in firewall.FIREWALLS:
        if wall.is_active():
            firewall.set_rules(Changes(), wall, [])


def _forget_peers(identity: dict[str, str]) -> None:
    hosts = Path("/etc/hosts")
    write_atomically(hosts, hostnames.with_hosts_block(read_text(hosts), {socket.gethostname(): identity["address"]}))


def tear_down(changes: Changes, cluster_id: str, manager: str, held: list[str]) -> None:
    """The identity goes last, so that a teardown that was cut short is still this cluster's to finish."""
    if not IDENTITY.exists():
        return
    identity = json.loads(read_text(IDENTITY))
    if identity["id"] != cluster_id:
        raise HostError("it belongs to another cluster", "Check the address.")
    if not changes.make("remove Kubernetes and its data"):
        return
    systemd.wait_until_idle(kubeadm.UNIT)
    kubeadm.mark_unfinished("teardown")
    deployment.remove(Changes())
    _stop_services()
    api_gate.remove()
    _unmount_pods()
    _clear_network()
    port_guard.remove()
    _forget_peers(identity["fixed"])
    tool = packages.MANAGERS[manager]
    if locked := [name for name in tool.held() if name in held]:
        tool.set_held(locked, False)
    for folder in _FOLDERS:
        for point in mounts.remove_tree(Path(folder), mounts.mount_points()):
            changes.warnings.append(f"{socket.gethostname()}: {point} is a mount, and was left as it is")
    for folder, files in _FILES.items():
        for name in files:
            Path(folder, name).unlink(missing_ok=True)
    run("systemctl", "daemon-reload")
    run("sync", "-f", "/etc", "/var/lib", timeout=600)
    IDENTITY.unlink()
