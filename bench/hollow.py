"""Lab hosts with real systemd, sshd and files, but with no work to do, so that 128 fit on one machine.

Each is a copy of a worker that aictl has installed. `sleep` stands in for its daemons, and threads for its kubelet.
"""

import copy
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from aictl.errors import AictlError
from aictl.files import write_atomically
from aictl.lab.container import Container
from aictl.lab.lifecycle import existing_lab
from aictl.lab.state import Lab
from aictl.site.model import Site
from aictl.teaching.api import Api, manifest, path_of
from aictl.teaching.office import open_office
from ansible_collections.aictl.cluster.plugins.module_utils.kubectl import is_ready

IDLE = ["containerd", "kubelet", "aictl-agent", "aictl-node-exporter", "aictl-volumes"]
_SLEEP = (
    "[Unit]\nConditionPathExists=\n[Service]\nType=simple\nExecCondition=\nExecStart=\nExecStart=/bin/sleep infinity\n"
)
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
        host.wait_for_sshd()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(boot_one, names))


def _register(api: Api, model: str, name: str) -> None:
    node = copy.deepcopy(api.ask("GET", f"/api/v1/nodes/{model}"))
    labels = node["metadata"]["labels"] | {"kubernetes.io/hostname": name}
    node["metadata"] = {"name": name, "labels": labels, "annotations": node["metadata"]["annotations"]}
    node["spec"] = {"taints": node["spec"]["taints"]}
    api.create(node)


def _renew_leases(api: Api, names: Mapping[str, object]) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
    for name in list(names):
        spec = {"holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": now}
        api.apply(manifest("coordination.k8s.io/v1/Lease", name, "kube-node-lease", spec=spec))


def _report_ready(api: Api, model: str, names: dict[str, bool]) -> None:
    for name in [name for name, is_registered in names.items() if not is_registered]:
        if not api.find(f"/api/v1/nodes/{name}"):
            _register(api, model, name)
        names[name] = True
    # After a late lease, Kubernetes marks a Node and its pods as not ready, and leaves it to kubelet to undo that.
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    for item in (*api.items("/api/v1/nodes"), *api.items("/api/v1/pods")):
        if item["spec"].get("nodeName", item["metadata"]["name"]) in names and not is_ready(item):
            status = ready | ({"phase": "Running"} if item["kind"] == "Pod" else {})
            api.ask("PATCH", f"{path_of(item)}/status", {"status": status}, "merge-patch+json")


@contextmanager
def nodes_kept(site: Site, model: str) -> Iterator[dict[str, bool]]:
    """Each name that is put into what it gives gets a Node."""
    names, ended = dict[str, bool](), threading.Event()

    # Real control hosts have processors of their own. Here each would get no more than any busy worker.
    for name in site.with_role("control"):
        Container(existing_lab(site.folder), name)._runc("update --cpu-share=65536")

    def repeat(seconds: int, work: Callable[[Api], None]) -> None:
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -20)
        due = time.monotonic()
        while not ended.wait(due - time.monotonic()):
            due = time.monotonic() + seconds
            # Anew each time, since a tunnel does not outlast a machine that is very busy.
            with suppress(AictlError), open_office(site) as office:
                work(office.api)

    # Apart, because reporting on all nodes takes longer than their leases last.
    for chore in ((25, lambda api: _renew_leases(api, names)), (60, lambda api: _report_ready(api, model, names))):
        threading.Thread(target=repeat, args=chore, daemon=True).start()
    try:
        yield names
    finally:
        ended.set()
