"""Lab hosts with real systemd, sshd and files, but with no work to do, so that 128 fit on one machine.

Each is a copy of a worker that aictl has installed. `sleep` stands in for its daemons, and its Node is made up.
"""

import copy
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from aictl.clients.kubernetes import Api, path_of
from aictl.engine import ssh
from aictl.files import write_atomically
from aictl.lab.container import Container
from aictl.lab.state import Lab
from aictl.site.model import Site
from aictl.teaching.admin.session import open_admin_session
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready

IDLE = ["containerd", "kubelet", "aictl-agent", "aictl-node-exporter", "aictl-volumes", "aictl-cache"]
IDLE += ["aictl-freezer", "aictl-quotas", "lab-policies"]
_SLEEP = """[Unit]
ConditionPathExists=
[Service]
Type=simple
ExecCondition=
ExecStart=
ExecStart=/bin/sleep infinity
ExecStartPost=
"""
_SETTINGS = [
    "etc/aictl",
    "etc/cni",
    "etc/containerd",
    "etc/hostname",
    "etc/hosts",
    "etc/kubernetes",
    "usr/local/lib/systemd",
]
_SETTINGS += ["usr/local/sbin/aictl-fence"]


def copy_disk(lab: Lab, name: str) -> Path:
    """All hollow hosts lie over this one tree, and so share its pages."""
    if not (tree := lab.folder / "hollow").exists():
        pid = Container(lab, name)._state()["pid"]
        subprocess.run(["cp", "-ax", f"/proc/{pid}/root/.", tree], check=True)
        for unit in IDLE:
            write_atomically(tree / f"etc/systemd/system/{unit}.service.d/hollow.conf", _SLEEP)
    return tree


def _names(site: Site, name: str) -> list[str]:
    address = site.servers[name].address
    return [name, str(address), str(site.pod_subnet(address).network_address).removesuffix("0")]


def boot(lab: Lab, site: Site, model: str, names: list[str]) -> None:
    tree, key = copy_disk(lab, model), (site.folder / "lab/id_ed25519.pub").read_text()
    lab.addresses |= {name: str(site.servers[name].address) for name in names}
    lab.save()
    files = [file for part in _SETTINGS for file in (tree / part, *(tree / part).rglob("*")) if file.is_file()]

    def boot_one(name: str) -> None:
        (host := Container(replace(lab, base=str(tree)), name)).install(key)
        (host.disk / "var/lib/dpkg/diversions").unlink(missing_ok=True)
        own = dict(zip(_names(site, model), _names(site, name), strict=True))
        for file in files:
            text = file.read_text(errors="replace")
            if (changed := re.sub("|".join(map(re.escape, own)), lambda found: own[found[0]], text)) != text:
                write_atomically(host.disk / file.relative_to(tree), changed, file.stat().st_mode & 0o777)
        host.power_on()
        # Or the controller would get no more of the machine than each busy host.
        host._runc("update --cpu-share=256")
        host.wait_for_sshd()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(boot_one, names))


def _register(api: Api, model: str, name: str) -> None:
    node = copy.deepcopy(api.ask("GET", f"/api/v1/nodes/{model}"))
    labels = node["metadata"]["labels"] | {"kubernetes.io/hostname": name}
    node["metadata"] = {"name": name, "labels": labels, "annotations": node["metadata"]["annotations"]}
    node["spec"] = {"taints": node["spec"]["taints"]}
    api.create(node)


def prepare_control_hosts(lab: Lab, site: Site) -> None:
    """Heartbeats for all the hollow hosts would take half of the machine, so Kubernetes is told to wait for a day."""
    patience = "s/^    - kube-controller-manager$/&\\n    - --node-monitor-grace-period=24h/"
    file = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
    for name in site.with_role("control"):
        # Real control hosts have processors of their own. Here each would get no more than any busy worker.
        Container(lab, name)._runc("update --cpu-share=65536")
        # Not in place, because kubelet would read sed's own file as a second pod.
        edit = f"sed '{patience}' {file} >/etc/kubernetes/edited && mv /etc/kubernetes/edited {file}"
        subprocess.run([*ssh.command(site, name), edit], check=True)


def join(site: Site, model: str, names: list[str]) -> None:
    """Gives each a Node, and reports as ready the pods that are then put on it."""
    with open_admin_session(site) as admin:
        api, quiet = admin.api, 0
        for name in names:
            _register(api, model, name)
        while quiet < 3:
            time.sleep(10)
            pods = [pod for pod in api.items("/api/v1/pods") if pod["spec"].get("nodeName") in names]
            waiting = [pod for pod in pods if not is_ready(pod)]
            quiet = 0 if waiting or not pods else quiet + 1
            for pod in waiting:
                status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                api.ask("PATCH", f"{path_of(pod)}/status", {"status": status}, "merge-patch+json")
