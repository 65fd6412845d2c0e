"""Has the nodes fetch a lesson's images before it begins, with a pod for each image that ends at once."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import collection, owner_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.timetable import Booking
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import Room

# A framework's image is gigabytes, and all nodes fetch it at once.
LEAD_S = 3600
_LABEL = "aictl.cluster/pulls-for-lesson"


def _workspace_images(offer: Item, node: Item) -> Iterator[str]:
    labels = node["metadata"]["labels"]
    for build in offer["frameworks"].get("notebook", []):
        is_for_cards = build["vendor"] in ("cpu", labels.get("aictl.cluster/accelerator-vendor"))
        if is_for_cards and labels["kubernetes.io/arch"] in build["architectures"]:
            yield build["image"]


def _pod(node: str, image: str) -> Item:
    container = {
        "name": "pull",
        "image": image,
        "command": ["true"],
        "env": [{"name": "ASCEND_VISIBLE_DEVICES", "value": ""}],
        "resources": {"limits": {"cpu": "100m", "memory": "32Mi"}, "requests": {"cpu": "1m", "memory": "1Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {
        "nodeName": node,
        "containers": [container],
        "restartPolicy": "Never",
        # So that an image which cannot be had does not hold up a drain.
        "activeDeadlineSeconds": LEAD_S,
        "automountServiceAccountToken": False,
        "securityContext": {"runAsUser": 65534, "runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    }
    name = f"pull-{hashlib.sha256(f'{node} {image}'.encode()).hexdigest()[:16]}"
    return {"metadata": {"name": name, "labels": {_LABEL: ""}}, "spec": spec}


def keep(api: Api, lessons: Sequence[Booking], nodes: Sequence[Item], pods: Sequence[Item]) -> None:
    """`lessons` are those that are near. The pods stay until a lesson is over, so that each is made once."""
    told = api.find("/api/v1/namespaces/aictl-users/configmaps/offer") if lessons else None
    offer, wanted = json.loads(told["data"]["offer.json"]) if told else {"frameworks": {}}, {}
    for lesson in lessons:
        for node in nodes:
            room = Room.of(node)
            has_cards = any(kept.takes(room.model) and room.free.get(kept.resource) for kept in lesson.kept())
            if has_cards and is_ready(node) and not node["spec"].get("unschedulable"):
                for image in (*lesson.images, *_workspace_images(offer, node)):
                    pod = _pod(node["metadata"]["name"], image)
                    wanted[lesson.tenant, pod["metadata"]["name"]] = pod
    for pod in (pod for pod in pods if _LABEL in pod["metadata"].get("labels", {}) and not owner_of(pod)):
        if not wanted.pop((pod["metadata"]["namespace"], pod["metadata"]["name"]), None):
            api.delete(pod_path(pod), {})
    for (tenant, _name), pod in wanted.items():
        with logging_errors(f"fetching images for {tenant}"):
            api.post(collection("", "v1", tenant, "pods"), pod)
