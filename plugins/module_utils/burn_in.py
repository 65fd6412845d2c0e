"""Runs an all-reduce over all the cards of each node, within a time limit, and compares it with a baseline."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils import collectives
from ansible_collections.aictl.cluster.plugins.module_utils.kubectl import Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, HostError, attempt, retry

# On the Node, so that it is in every backup, and goes when the machine is replaced.
BASELINE = "aictl.cluster/burnin-baseline"
PROFILE = "aictl.cluster/profile"
SLOWEST = 0.8
_NAMESPACE = "--namespace=kube-system"
_COMMANDS = {
    "nvidia": "all_reduce_perf -b 8 -e 128M -f 2 -g {count}",
    "ascend": "mpirun -n {count} all_reduce_test -p {count} -b 8K -e 64M -f 2 -d fp32 -o sum",
}
_PARSERS = {"nvidia": collectives.parse_nccl, "ascend": collectives.parse_hccl}


def _pod(name: str, cards: Mapping[str, Any], limit: int) -> dict[str, Any]:
    container = {
        "name": "all-reduce",
        "image": cards["burnin_image"],
        # As arguments, so that an image's entry point can set its libraries' paths first.
        "args": _COMMANDS[cards["vendor"]].format(count=cards["count"]).split(),
        "resources": {"limits": {cards["resource"]: cards["count"]}},
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
    }
    spec = {
        "nodeName": name,
        "restartPolicy": "Never",
        # kubelet holds to this even if the run is killed.
        "activeDeadlineSeconds": limit,
        "terminationGracePeriodSeconds": 2,
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"aictl-burnin-{name}"}, "spec": spec}


def _baseline(node: Mapping[str, Any]) -> float | None:
    stored = node["metadata"].get("annotations", {}).get(BASELINE)
    return float(json.loads(stored)["gb_per_s"]) if stored else None


def _measure(kubectl: Kubectl, name: str, vendor: str, limit: int, deadline: float) -> float:
    pod = f"pod/aictl-burnin-{name}"
    while True:
        status = json.loads(retry(lambda: kubectl.run("get", pod, _NAMESPACE, "--output=json"), 30))["status"]
        if status["phase"] in ("Succeeded", "Failed") or time.monotonic() > deadline:
            break
        time.sleep(1)
    if status["phase"] not in ("Succeeded", "Failed") or status.get("reason") == "DeadlineExceeded":
        raise HostError(f"the all-reduce did not end in {limit} s; the usual cause is ACS or the IOMMU")
    found = _PARSERS[vendor](status.get("message") or attempt(*kubectl.command, "logs", pod, _NAMESPACE).stdout)
    if not found["correct"] or status["phase"] == "Failed":
        raise HostError("the all-reduce gave wrong results" if not found["correct"] else "the all-reduce broke off")
    return float(found["gb_per_s"])


def unfit(cards: Mapping[str, Any]) -> str | None:
    if cards["vendor"] not in _COMMANDS:
        return f"aictl knows no all-reduce test of {cards['vendor']}"
    if not cards["burnin_image"]:
        return f"accelerators.{cards['vendor']}.burnin_image is not set"
    return "its cards are sliced or shared" if cards["layouts"] or cards["plugin"] != cards["vendor"] else None


def run(
    changes: Changes, kubectl: Kubectl, nodes: Mapping[str, Mapping[str, Any]], limit: int, new_baseline: bool = False
) -> dict[str, dict[str, Any]]:
    """A node with no baseline of its own is held to the best of its profile."""
    changes.warnings += [f"{name} gets no burn-in: {why}" for name, cards in nodes.items() if (why := unfit(cards))]
    chosen = [name for name, cards in nodes.items() if not unfit(cards) and changes.make("run the all-reduce", name)]
    if not chosen:
        return {}
    known = kubectl.nodes()
    remove = ["delete", _NAMESPACE, "--ignore-not-found", *(f"pod/aictl-burnin-{name}" for name in chosen)]
    kubectl.run(*remove)
    kubectl.run(
        "create", _NAMESPACE, "--filename=-", stdin="\n".join(json.dumps(_pod(n, nodes[n], limit)) for n in chosen)
    )
    results, deadline = {}, time.monotonic() + limit + 5
    for name in chosen:
        profile, own = known[name]["metadata"]["labels"].get(PROFILE), _baseline(known[name])
        peers = [_baseline(node) for node in known.values() if node["metadata"]["labels"].get(PROFILE) == profile]
        baseline = None if new_baseline else own or max(filter(None, peers), default=None)
        speed = problem = None
        try:
            speed = _measure(kubectl, name, nodes[name]["vendor"], limit, deadline)
        except HostError as error:
            problem = str(error)
        if speed is not None and baseline and speed < baseline * SLOWEST:
            problem = f"the all-reduce reached {speed:g} GB/s, and the baseline is {baseline:g}"
        elif speed is not None and (new_baseline or not own):
            changes.make(f"keep {speed:g} GB/s as its baseline", name)
            kubectl.run(
                "annotate", "--overwrite", "node", name, f"{BASELINE}={json.dumps({'format': 1, 'gb_per_s': speed})}"
            )
        results[name] = {"gb_per_s": speed, "baseline_gb_per_s": baseline, "problem": problem}
    attempt(*kubectl.command, *remove)
    return results
