"""The hosts' side of the drills: an outage that ends by itself, its measurement, and a restore beside the cluster."""

from __future__ import annotations

import base64
import json
import shutil
import sys
import time
from pathlib import Path
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.backup import archive, backups, restore
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    RUN_FOLDER,
    Changes,
    HostError,
    Refusal,
    attempt,
    retry,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import replacing, write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import identity
from ansible_collections.aictl.cluster.plugins.module_utils.kube import drain, endpoints
from ansible_collections.aictl.cluster.plugins.module_utils.kube.containers import CTR
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd

_NAME = "aictl-drill"
_SCRATCH = Path("/var/lib/aictl/drill")
_KUBELET_PORT = 10250
# For the watcher to begin.
_DELAY_S = 8
# The network goes first, so that no program can take its leave of the others.
_BEGIN_OUTAGE = """set -e
sleep {delay}
nft -f - <<END
table inet aictl_drill {{
  chain arriving {{ type filter hook prerouting priority -500; iifname != lo drop; }}
  chain leaving {{ type filter hook postrouting priority 500; oifname != lo drop; }}
}}
END
systemctl stop {units}
for task in $({ctr} tasks list --quiet); do {ctr} tasks kill --all --signal=SIGKILL "$task" || true; done
sleep {seconds}
"""
_END_OUTAGE = "nft delete table inet aictl_drill; systemctl start {units}\n"
# The defaults name `localhost`, which the image may not know.
_LISTEN = [f"--{kind}-client-urls=http://127.0.0.1:2379" for kind in ("listen", "advertise")]
_LISTEN += ["--listen-peer-urls=http://127.0.0.1:2380"]
# Every key, through the JSON gateway, since an image may lack etcdctl.
_READ = """import urllib.request
everything = b'{"key": "AA==", "range_end": "AA==", "keys_only": true}'
print(urllib.request.urlopen("http://127.0.0.1:2379/v3/kv/range", everything, 60).read().decode())
"""
_PREFIX = "/registry/namespaces/"


class Outage(TypedDict):
    # The longest time with no answer from the API.
    gap_s: float
    outage_s: int
    api_answers: bool
    host_was_out: bool
    was_closed: bool


class Restored(TypedDict):
    objects: int
    seconds: float
    namespaces: list[str]
    restored_namespaces: list[str]


def cut_off(changes: Changes, seconds: int, vip: str | None) -> None:
    """systemd ends it, whatever becomes of the controller."""
    if vip and vip not in identity.interfaces():
        raise Refusal("it does not hold the VIP", "Name the host that `aictl status` shows with it.")
    if changes.make(f"cut it off for {seconds} s, and kill its containers"):
        units = " ".join(unit for unit in ("keepalived", "kubelet") if systemd.is_running(systemd.show(unit)))
        words = {"delay": _DELAY_S, "seconds": seconds, "units": units, "ctr": " ".join(CTR)}
        for name, script in (("cut", _BEGIN_OUTAGE), ("mend", _END_OUTAGE)):
            write_atomically(RUN_FOLDER / f"drill-{name}", script.format(**words), 0o600)
        settings = [f"ExecStopPost=/bin/sh {RUN_FOLDER}/drill-mend", f"TimeoutStartSec={seconds + 120}"]
        systemd.run_as_unit(_NAME, ["/bin/sh", f"{RUN_FOLDER}/drill-cut"], settings, wait=False)


def _reads(address: str, port: int) -> bool:
    try:
        with endpoints.asking(
            address, port, "/api/v1/namespaces/default", "ca.crt", "apiserver-kubelet-client", timeout=1
        ) as response:
            return bool(response.read())
    except HostError:
        return False


def watch(
    changes: Changes, address: str, api: str, port: int, node: str, lost: str, seconds: int
) -> dict[str, dict[str, Outage]]:
    """Reads from etcd through the API, five times a second, until just before the lost host is due back."""
    if changes.check_mode:
        return {}
    if not (endpoints.is_listening(lost, _KUBELET_PORT) and _reads(api, port)):
        raise HostError("the outage had begun before it could be timed", "Run the drill again.")
    answers = [time.monotonic()]
    while time.monotonic() < answers[0] + seconds:
        if _reads(api, port):
            answers.append(time.monotonic())
        time.sleep(0.2)
    gap = max(later - earlier for earlier, later in zip(answers, [*answers[1:], time.monotonic()]))
    api_answers, was_out = _reads(api, port), not endpoints.is_listening(lost, _KUBELET_PORT)
    closed = [name for name, own in Kubectl(address).nodes().items() if drain.cordoned_for(own) == drain.FAULT]
    found = Outage(
        gap_s=round(gap, 1), outage_s=seconds, api_answers=api_answers, host_was_out=was_out, was_closed=node in closed
    )
    return {"report": {"drill": found}}


def _clear() -> None:
    attempt(*CTR, "tasks", "delete", "--force", _NAME)
    attempt(*CTR, "containers", "delete", _NAME)
    shutil.rmtree(_SCRATCH, ignore_errors=True)


def _restored_keys(backup: Path, image: str) -> list[str]:
    with archive.opened(backup, backups.own_key()) as tar, replacing(_SCRATCH / "etcd.db", 0o600) as target:
        shutil.copyfileobj(archive.member(tar, "etcd.db"), target)
    restore.build_data(_SCRATCH, image)
    # With no --net-host, it has only a loopback of its own.
    start = ["run", "--detach", "--null-io", f"--pid-file={_SCRATCH}/pid", restore.mount_of(_SCRATCH), image, _NAME]
    run(*CTR, *start, "etcd", "--data-dir=/restore/data", *_LISTEN)
    read = ["nsenter", f"--target={(_SCRATCH / 'pid').read_text()}", "--net", sys.executable, "-c", _READ]
    found = json.loads(retry(lambda: run(*read), 60))
    return [base64.b64decode(entry["key"]).decode() for entry in found.get("kvs", [])]


def try_restore(changes: Changes, address: str, image: str) -> dict[str, dict[str, Restored]]:
    if not changes.make("back up, restore that into a scratch etcd, and delete both"):
        return {}
    _clear()
    try:
        _SCRATCH.mkdir(mode=0o700)
        live = sorted(item["metadata"]["name"] for item in Kubectl(address).items("namespaces"))
        name = backups.create(Changes(), address, str(_SCRATCH), 1, "drill")["name"]
        started = time.monotonic()
        keys = _restored_keys(_SCRATCH / name, image)
    finally:
        _clear()
    restored = sorted(key[len(_PREFIX) :] for key in keys if key.startswith(_PREFIX))
    seconds = round(time.monotonic() - started, 1)
    found = Restored(objects=len(keys), seconds=seconds, namespaces=live, restored_namespaces=restored)
    return {"report": {"drill": found}}
