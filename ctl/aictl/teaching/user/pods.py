"""Pods that a tenant's admission policies accept."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aictl.clients.kubernetes import Item
from aictl.teaching.names import KIND, NAME, OWNER
from aictl.teaching.records import Tenant, home_of


class Person(NamedTuple):
    name: str
    uid: int
    tenant: Tenant

    @property
    def home(self) -> str:
        return f"/home/{self.name}"

    def labels(self, kind: str, name: str) -> dict[str, str]:
        return {OWNER: self.name, KIND: kind, NAME: name}

    def object_name(self, kind: str, name: str) -> str:
        return f"{kind}-{self.name}-{name}"

    def secret_name(self, kind: str, name: str) -> str:
        return f"{self.name}.{kind}-{name}"


def literal(text: str) -> str:
    """Kubelet would replace $(NAME)."""
    return text.replace("$", "$$")


def container(
    image: str, command: Sequence[str], environment: Mapping[str, str], limits: Mapping[str, str] | None = None
) -> Item:
    # Ascend's runtime would obey the image's own value.
    guards = {} if any(key.startswith("huawei.com/") for key in limits or {}) else {"ASCEND_VISIBLE_DEVICES": ""}
    return {
        "name": "main",
        "image": image,
        "command": [literal(word) for word in command],
        "env": [{"name": key, "value": literal(value)} for key, value in (guards | dict(environment)).items()],
        "resources": {"requests": dict(limits or {}), "limits": dict(limits or {})},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def _terms(operator: str, labels: Mapping[str, Sequence[str]]) -> list[Item]:
    return [{"key": key, "operator": operator, "values": list(values)} for key, values in labels.items() if values]


def pod_template(
    person: Person,
    labels: Mapping[str, str],
    main: Item,
    architectures: Iterable[str] = (),
    node_labels: Mapping[str, Sequence[str]] | None = None,
    avoided_labels: Mapping[str, Sequence[str]] | None = None,
) -> Item:
    wanted = {"kubernetes.io/arch": list(architectures)} | dict(node_labels or {})
    terms = _terms("In", wanted) + _terms("NotIn", avoided_labels or {})
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": terms}]}}
    identity = {"runAsUser": person.uid, "runAsGroup": person.tenant.gid, "runAsNonRoot": True}
    spec = {
        "containers": [main],
        "affinity": {"nodeAffinity": required} if terms else {},
        "securityContext": identity | {"seccompProfile": {"type": "RuntimeDefault"}},
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
    }
    return {"metadata": {"labels": dict(labels)}, "spec": spec}


def add_volume(template: Item, name: str, source: Item, mounts: Mapping[str, str]) -> None:
    """`mounts` gives the part of the volume for each path."""
    template["spec"].setdefault("volumes", []).append({"name": name, **source})
    template["spec"]["containers"][0].setdefault("volumeMounts", []).extend(
        {"name": name, "mountPath": path, "subPath": part} for path, part in mounts.items()
    )


def add_folders(template: Item, person: Person, datasets: Sequence[str]) -> None:
    """The same as a workspace has, and the cached datasets."""

    def mount_pvc(name: str, mounts: Mapping[str, str]) -> None:
        add_volume(template, name, {"persistentVolumeClaim": {"claimName": name, "readOnly": name != "files"}}, mounts)

    if person.tenant.folder:
        mount_pvc("files", {person.home: home_of(person.name, person.uid), "/shared": "shared"})
        mount_pvc("public", {"/public": ""})
    else:
        add_volume(template, "home", {"emptyDir": {}}, {person.home: ""})
    if datasets:
        mount_pvc("cache", {f"/datasets/{name}": name for name in datasets})
    add_volume(template, "scratch", {"emptyDir": {}}, {"/scratch": ""})
    # Data loaders and NCCL need far more than the 64 MB that a container gets. It counts as the pod's memory.
    add_volume(template, "shm", {"emptyDir": {"medium": "Memory"}}, {"/dev/shm": ""})
    template["spec"]["containers"][0]["workingDir"] = person.home
