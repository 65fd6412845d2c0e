"""Gives each PVC on one of aictl's storage classes a folder. It runs on every node, as the unit aictl-volumes.

The control hosts make the PersistentVolumes, whose names follow from the PVCs', so they need no leader. A local
volume's folder is made, and deleted, by its own node, with kubelet's credentials.
"""

from __future__ import annotations

import json
import os
import select
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    Refusal,
    attempt,
    retry,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import make_folders
from ansible_collections.aictl.cluster.plugins.module_utils.kube import objects
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item, full_name, parse_time
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import KUBELET_CONF, Kubectl, is_ready
from ansible_collections.aictl.cluster.plugins.module_utils.storage import host_storage, mounts, share_health

PROVISIONER = "aictl.cluster/volumes"
LOCAL = "local"
# On a PVC that has no class, and lies on this mount.
MOUNT_LABEL = "aictl.cluster/mount"
_NODE_LABEL = "aictl.cluster/volume-node"
_SELECTED_NODE = "volume.kubernetes.io/selected-node"
_LOOK_S = 30
# A node cannot say that it has deleted a folder, so its volume is kept until it has had time to.
_DELETION_S = 4 * _LOOK_S


def _class(name: str) -> Item:
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name},
        "provisioner": PROVISIONER,
        "reclaimPolicy": "Delete" if name == LOCAL else "Retain",
        "volumeBindingMode": "WaitForFirstConsumer" if name == LOCAL else "Immediate",
    }


def _rbac_objects() -> list[Item]:
    head = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "aictl-volumes"}}
    rule = {"apiGroups": [""], "resources": ["persistentvolumes"], "verbs": ["list", "watch"]}
    group = {"apiGroup": "rbac.authorization.k8s.io"}
    role = {**group, "kind": "ClusterRole", "name": "aictl-volumes"}
    nodes = {**group, "kind": "Group", "name": "system:nodes"}
    return [
        {**head, "kind": "ClusterRole", "rules": [rule]},
        {**head, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": [nodes]},
    ]


def converge_classes(changes: Changes, address: str, cluster_exists: bool, classes: Sequence[str]) -> None:
    kubectl, stale = Kubectl(address), []
    if (cluster_exists or not changes.check_mode) and kubectl.answers(changes):
        items = retry(lambda: Api(address).items("/apis/storage.k8s.io/v1/storageclasses"), 30)
        found = {item["metadata"]["name"]: item["provisioner"] for item in items}
        if taken := sorted(name for name in classes if found.get(name, PROVISIONER) != PROVISIONER):
            raise HostError(f"the storage class {', '.join(taken)} is not aictl's", "Delete it, or rename the mount.")
        stale = [name for name, provisioner in found.items() if provisioner == PROVISIONER and name not in classes]
    if classes:
        objects.converge(
            changes, address, cluster_exists, "the storage classes", None, [*map(_class, classes), *_rbac_objects()], []
        )
    if stale and changes.make(f"delete the storage class {', '.join(stale)}"):
        kubectl.run("delete", "storageclass", *stale)


def require_no_pvcs(changes: Changes, address: str, classes: Sequence[str]) -> None:
    pvcs = retry(lambda: Kubectl(address).items("persistentvolumeclaims", "--all-namespaces"), 30)
    if own := [
        full_name(pvc)
        for pvc in pvcs
        if pvc["metadata"].get("labels", {}).get(MOUNT_LABEL, pvc["spec"].get("storageClassName")) in classes
    ]:
        raise Refusal(f"it holds the volumes of {', '.join(own)}", "Delete those PVCs first. Their files stay.")


def unsupported(pvc: Item) -> str | None:
    spec = pvc["spec"]
    if spec.get("volumeMode") == "Block" or spec.get("dataSourceRef") or spec.get("selector"):
        return "this class gives empty folders only: no block device, data source or selector"
    is_shared = not set(spec["accessModes"]) <= {"ReadWriteOnce", "ReadWriteOncePod"}
    return (
        "a local volume is on one node: ask for ReadWriteOnce"
        if is_shared and spec["storageClassName"] == LOCAL
        else None
    )


def _reference(pvc: Item) -> Item:
    return {"kind": "PersistentVolumeClaim", **{key: pvc["metadata"][key] for key in ("namespace", "name", "uid")}}


def volume_for(pvc: Item, folder: str) -> Item:
    own, spec = pvc["metadata"], pvc["spec"]
    node = own["annotations"][_SELECTED_NODE] if spec["storageClassName"] == LOCAL else None
    on_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {
            "name": f"pvc-{own['uid']}",
            "labels": {_NODE_LABEL: node} if node else {},
            "annotations": {"pv.kubernetes.io/provisioned-by": PROVISIONER},
        },
        "spec": {
            "storageClassName": spec["storageClassName"],
            "accessModes": spec["accessModes"],
            "capacity": spec["resources"]["requests"],
            "claimRef": _reference(pvc),
            "persistentVolumeReclaimPolicy": "Delete" if node else "Retain",
            # `Directory`, so that no pod starts on the empty mount point.
            "hostPath": {
                "path": f"{folder}/{own['namespace']}/{own['name'][:200]}-{own['uid'][:8]}",
                "type": "Directory",
            },
            "nodeAffinity": node and {"required": {"nodeSelectorTerms": [on_node]}},
        },
    }


def _make_folder(path: str) -> None:
    """Open to whichever user the pod runs as. On the hosts, only root gets past the folder of all volumes."""
    parent = PurePosixPath(path).parent
    run("mkdir", "--parents", "--mode=0700", str(parent.parent), str(parent), timeout=20)
    run("mkdir", "--parents", "--mode=0777", path, timeout=20)


def _report_failure(kubectl: Kubectl, pvc: Item, message: str) -> None:
    own = pvc["metadata"]
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": f"aictl-{own['uid']}"}, "message": message}
    event |= {"type": "Warning", "reason": "ProvisioningFailed", "involvedObject": _reference(pvc)}
    attempt(*kubectl.command, "create", f"--namespace={own['namespace']}", "--filename=-", stdin=json.dumps(event))


def _is_released(volume: Item) -> bool:
    return (volume["status"].get("phase"), volume["spec"]["persistentVolumeReclaimPolicy"]) == ("Released", "Delete")


def _provision(kubectl: Kubectl, classes: Mapping[str, str]) -> None:
    items = kubectl.items("persistentvolumeclaims,persistentvolumes", "--all-namespaces")
    names = {item["metadata"]["name"] for item in items if item["kind"] == "PersistentVolume"}
    for item in items:
        own, name = item["metadata"], item["spec"].get("storageClassName")
        if item["kind"] == "PersistentVolume":
            if (node := own.get("labels", {}).get(_NODE_LABEL)) and _is_released(item):
                is_old = time.time() - parse_time(item["status"]["lastPhaseTransitionTime"]) > _DELETION_S
                if is_old and all(map(is_ready, kubectl.items("nodes", f"--field-selector=metadata.name={node}"))):
                    kubectl.run("delete", "persistentvolume", own["name"], "--ignore-not-found", "--wait=false")
        elif name in classes and not (item["spec"].get("volumeName") or f"pvc-{own['uid']}" in names):
            try:
                _provide(kubectl, item, classes[name])
            except HostError as error:
                _report_failure(kubectl, item, str(error))


def _provide(kubectl: Kubectl, pvc: Item, folder: str) -> None:
    is_local, annotations = pvc["spec"]["storageClassName"] == LOCAL, pvc["metadata"].get("annotations", {})
    if reason := unsupported(pvc):
        raise HostError(reason)
    # Kubernetes asks only once it has found no volume that exists and fits.
    if annotations.get("volume.kubernetes.io/storage-provisioner") != PROVISIONER or (
        is_local and _SELECTED_NODE not in annotations
    ):
        return
    volume, point = volume_for(pvc, folder), os.path.dirname(folder)
    if not is_local:
        if (state := share_health.probe([point])[point]["state"]) != "mounted":
            raise HostError(f"{point} is {state}")
        _make_folder(volume["spec"]["hostPath"]["path"])
    done = attempt(*kubectl.command, "create", "--filename=-", stdin=json.dumps(volume))
    if done.returncode and "AlreadyExists" not in done.stderr:
        raise HostError(done.stderr.strip())


def _sync_folders(kubectl: Kubectl, own: host_storage.Settings) -> None:
    """A folder goes only when its volume says so, and never because the volume is missing, as after a restore."""
    host_storage.require_local_disks(own)
    for volume in kubectl.items("persistentvolumes", f"--selector={_NODE_LABEL}={own['node']}"):
        path = Path(os.path.normpath(volume["spec"].get("hostPath", {}).get("path", "/")))
        if path.parent.parent != Path(own["classes"][LOCAL]):
            continue
        if _is_released(volume):
            mounts.remove_tree(path, mounts.mount_points())
        elif not path.exists():
            make_folders(Path(own["local_path"]))
            _make_folder(str(path))


def _watch(kubectl: Kubectl, *what: str) -> subprocess.Popen[bytes]:
    command = [*kubectl.command, "get", *what, "--watch-only", "--output=name"]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def main() -> None:
    """Ends when a watch does, and systemd starts it again."""
    own, node, admin = host_storage.settings(), Kubectl(conf=KUBELET_CONF), Kubectl()
    watches = [_watch(node, "persistentvolumes", f"--selector={_NODE_LABEL}={own['node']}")]
    tasks: list[Callable[[], None]] = [lambda: _sync_folders(node, own)]
    if own["control"]:
        watches.append(_watch(admin, "persistentvolumeclaims", "--all-namespaces"))
        tasks.append(lambda: _provision(admin, own["classes"]))
    while True:
        for task in tasks:
            try:
                task()
            except (HostError, OSError) as error:
                print(error, flush=True)
        streams = [watch.stdout for watch in watches if watch.stdout]
        ready = select.select(streams, [], [], _LOOK_S)[0]
        time.sleep(0.3)  # Events come in bursts.
        if not all(os.read(stream.fileno(), 1 << 16) for stream in ready):
            return


if __name__ == "__main__":
    main()
