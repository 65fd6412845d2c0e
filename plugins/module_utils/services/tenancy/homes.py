"""Gives each pod its owner's one home, whichever tenant the pod is in.

A pod asks for `home/USER.UID` of the PVC `files`. That is a link out of the volume, which kubelet does not follow, so
the mutating webhook turns the mount to the PVC that has all homes.
"""

from __future__ import annotations

from collections.abc import Iterable

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, eviction, pod_path
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import HOMES

_PREFIX = "home/"


def _home_mounts(spec: Item) -> dict[str, Item]:
    """By their places in the pod."""
    volumes = {
        volume["name"]: volume["persistentVolumeClaim"]
        for volume in spec.get("volumes", [])
        if volume.get("persistentVolumeClaim", {}).get("claimName") == "files"
    }
    return {
        f"/spec/{kind}/{number}/volumeMounts/{at}": {"readOnly": volumes[mount["name"]].get("readOnly", False), **mount}
        for kind in ("containers", "initContainers")
        for number, container in enumerate(spec.get(kind, []))
        for at, mount in enumerate(container.get("volumeMounts", []))
        if mount["name"] in volumes and mount.get("subPath", "").startswith(_PREFIX)
    }


def patch_for(pod: Item) -> list[Item]:
    steps = [
        {"op": "replace", "path": path, "value": mount | {"name": HOMES, "subPath": mount["subPath"][len(_PREFIX) :]}}
        for path, mount in _home_mounts(pod["spec"]).items()
    ]
    if steps and HOMES not in [volume["name"] for volume in pod["spec"]["volumes"]]:
        volume = {"name": HOMES, "persistentVolumeClaim": {"claimName": HOMES}}
        steps.append({"op": "add", "path": "/spec/volumes/-", "value": volume})
    return steps


def is_stranded(pod: Item) -> bool:
    """It was made before its home moved, and a container of it can no longer start."""
    status = pod.get("status", {})
    containers = [*status.get("containerStatuses", []), *status.get("initContainerStatuses", [])]
    reasons = [container.get("state", {}).get("waiting", {}).get("reason") for container in containers]
    is_ending = "deletionTimestamp" in pod["metadata"]
    return "CreateContainerConfigError" in reasons and not is_ending and bool(_home_mounts(pod["spec"]))


def replace_stranded(api: Api, pods: Iterable[Item]) -> None:
    """Its controller makes another. A job does not count an eviction among its restarts."""
    for pod in filter(is_stranded, pods):
        print(f"ending {pod_path(pod)}: its home has moved", flush=True)
        api.post(f"{pod_path(pod)}/eviction", eviction(pod))
