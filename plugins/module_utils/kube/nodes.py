"""Labels and taints of nodes. What other people or controllers have set is left alone."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError, retry
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl

# Lists what aictl set last time, so that it can be removed when the site no longer asks for it.
OWNED = "aictl.cluster/owned"


class WantedNode(TypedDict):
    labels: dict[str, str]
    taints: list[dict[str, str]]


def _taint_id(taint: Mapping[str, str]) -> str:
    return f"{taint['key']}:{taint['effect']}"


def node_patch(node: Item, wanted: WantedNode) -> tuple[list[str], Item]:
    """The steps in words, and the merge patch that takes them."""
    metadata = node.get("metadata", {})
    labels, recorded = metadata.get("labels", {}), metadata.get("annotations", {}).get(OWNED)
    owned = json.loads(recorded or '{"labels": [], "taints": []}')
    label_patch = {key: None for key in owned["labels"] if key in labels and key not in wanted["labels"]}
    steps = [f"remove label {key}" for key in label_patch]
    new_labels = {key: value for key, value in wanted["labels"].items() if labels.get(key) != value}
    steps += [f"label {key}={value}" for key, value in new_labels.items()]

    taints = {_taint_id(taint): taint for taint in node.get("spec", {}).get("taints", [])}
    wanted_taints = {_taint_id(taint): taint for taint in wanted["taints"]}
    for name in owned["taints"]:
        if name not in wanted_taints and taints.pop(name, None):
            steps.append(f"remove taint {name}")
    for name, taint in wanted_taints.items():
        if name not in taints or taints[name].get("value", "") != taint.get("value", ""):
            taints[name] = taint
            steps.append(f"taint {name}")

    record = json.dumps({"format": 1, "labels": sorted(wanted["labels"]), "taints": sorted(wanted_taints)})
    if not steps and record != recorded:
        steps.append("record which labels and taints come from the site")
    # Taints are replaced as one list, so the version makes the patch fail if a controller has just changed them.
    new_metadata = {"labels": {**label_patch, **new_labels}, "annotations": {OWNED: record}}
    version = {"resourceVersion": metadata.get("resourceVersion")}
    return steps, {"metadata": {**new_metadata, **version}, "spec": {"taints": list(taints.values())}}


def _require_no_work(kubectl: Kubectl, node: str) -> None:
    selector = f"--field-selector=spec.nodeName={node},status.phase!=Succeeded,status.phase!=Failed"
    pods = [pod["metadata"] for pod in kubectl.items("pods", "--all-namespaces", selector)]
    at_risk = [
        f"{pod['namespace']}/{pod['name']}"
        for pod in pods
        if pod["namespace"] != "kube-system" and all(o["kind"] != "DaemonSet" for o in pod.get("ownerReferences", []))
    ]
    if at_risk:
        raise HostError(f"a NoExecute taint on {node} could evict {', '.join(at_risk)}", "Drain the node first.")


def converge(
    changes: Changes, address: str, cluster_exists: bool, nodes: Mapping[str, WantedNode], present: Sequence[str]
) -> None:
    kubectl, api = Kubectl(address), Api(address)
    found = {}
    if cluster_exists or not changes.check_mode:
        if not kubectl.answers(changes):
            return
        found = api.nodes()
    if unknown_nodes := sorted(found.keys() - nodes.keys()):
        changes.warnings.append(f"in the cluster but not in the site, and left alone: {', '.join(unknown_nodes)}")

    def patch(name: str) -> None:
        try:
            node = found.pop(name, None) or api.get(f"/api/v1/nodes/{name}")
            api.patch(f"/api/v1/nodes/{name}", node_patch(node, nodes[name])[1])
        except HostError as error:
            raise HostError(
                f"cannot label {name}: {error}", f"If its Node was deleted, restart kubelet on {name}."
            ) from error

    for name in sorted(present):
        steps = node_patch(found.get(name, {}), nodes[name])[0]
        if name in found and any(step.startswith("taint ") and step.endswith(":NoExecute") for step in steps):
            _require_no_work(kubectl, name)
        if steps and changes.make(", ".join(steps), host=name):
            retry(partial(patch, name), 30, pause=0.1)
