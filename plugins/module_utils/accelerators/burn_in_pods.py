"""The pods of a burn-in: one that pulls the image, and one that runs the test."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import attempt, last_lines, retry
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED, Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl

_NAMESPACE = "--namespace=kube-system"
_PULL_S = 3600
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName")
# Long enough for kubelet's second try.
_FAILED_PULL_S = 20
_POLL_S = 0.25


class NodeCards(TypedDict):
    vendor: str
    count: int
    layouts: dict[str, list[str]]
    shared: bool
    runtimes: dict[str, str]
    # The resource of a whole card, and all that the Node should offer.
    resource: str
    resources: dict[str, int]
    burnin_image: str
    burnin_test: str
    # Why there is no image.
    burnin_lacks: str | None


class Outcome(NamedTuple):
    timed_out: bool
    succeeded: bool
    output: str


def _name(node: str) -> str:
    return f"aictl-burnin-{node}"


def _pod(node: str, image: str, command: Sequence[str], limits: Mapping[str, int], seconds: int) -> Item:
    container = {
        "name": "all-reduce",
        "image": image,
        # As arguments, so that an image's entry point can set its libraries' paths first.
        "args": command,
        "resources": {"limits": limits},
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}],
    }
    spec = {
        "nodeName": node,
        "restartPolicy": "Never",
        # kubelet holds to this even if the run is killed.
        "activeDeadlineSeconds": seconds,
        "terminationGracePeriodSeconds": 2,
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [{"name": "shm", "emptyDir": {"medium": "Memory"}}],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": _name(node)}, "spec": spec}


@contextmanager
def _created(kubectl: Kubectl, pods: Sequence[Item]) -> Iterator[None]:
    remove = ["delete", "pods", _NAMESPACE, "--ignore-not-found", *(pod["metadata"]["name"] for pod in pods)]
    kubectl.run(*remove)
    try:
        kubectl.run("create", _NAMESPACE, "--filename=-", stdin="\n".join(map(json.dumps, pods)))
        yield
    finally:
        attempt(*kubectl.command, *remove)


def _status(kubectl: Kubectl, node: str) -> Item:
    api = Api(str(kubectl.address))
    return dict(retry(lambda: api.get(f"/api/v1/namespaces/kube-system/pods/{_name(node)}"), 30)["status"])


def _await_image(kubectl: Kubectl, node: str, deadline: float) -> str | None:
    """Returns why it has not come."""
    failed_at = None
    while time.monotonic() < deadline:
        status = _status(kubectl, node)
        if status["phase"] != "Pending":
            return None
        waiting = status.get("containerStatuses", [{}])[0].get("state", {}).get("waiting", {})
        if waiting.get("reason") in _PULL_FAILURES:
            failed_at = failed_at or time.monotonic()
            if time.monotonic() - failed_at > _FAILED_PULL_S:
                return f"its image cannot be pulled ({last_lines(waiting.get('message', ''), 1)}). Run `aictl apply`"
        elif waiting.get("reason", "ContainerCreating") != "ContainerCreating":
            return None  # The image is there, and the test itself will show what else is wrong.
        time.sleep(_POLL_S)
    return f"its image has not come in {_PULL_S // 60} minutes"


def pull(kubectl: Kubectl, images: Mapping[str, str]) -> dict[str, str]:
    """An image of many gigabytes would use up the test's time limit. Returns why some nodes lack theirs."""
    with _created(kubectl, [_pod(node, image, ["true"], {}, _PULL_S) for node, image in images.items()]):
        deadline = time.monotonic() + _PULL_S
        return {node: why for node in images if (why := _await_image(kubectl, node, deadline))}


def _await_end(kubectl: Kubectl, node: str, deadline: float) -> Outcome:
    while (status := _status(kubectl, node))["phase"] not in ENDED:
        if time.monotonic() > deadline:
            return Outcome(timed_out=True, succeeded=False, output="")
        time.sleep(_POLL_S)
    ended = status.get("containerStatuses", [{}])[0].get("state", {}).get("terminated", {})
    # A pod that kubelet refused, or a program that did not start, has a message and no log.
    output = status.get("message") or ended.get("message")
    output = output or attempt(*kubectl.command, "logs", _name(node), _NAMESPACE).stdout
    return Outcome(status.get("reason") == "DeadlineExceeded", status["phase"] == "Succeeded", output)


def run(
    kubectl: Kubectl, nodes: Mapping[str, NodeCards], commands: Mapping[str, Sequence[str]], limit: int
) -> dict[str, Outcome]:
    pods = [
        _pod(node, cards["burnin_image"], commands[node], {cards["resource"]: cards["count"]}, limit)
        for node, cards in nodes.items()
    ]
    with _created(kubectl, pods):
        deadline = time.monotonic() + limit + 5
        return {node: _await_end(kubectl, node, deadline) for node in nodes}
