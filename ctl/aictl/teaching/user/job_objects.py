"""A job as Kubernetes gets it: a plain indexed Job, under every scheduler."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

import yaml

from aictl.clients.kubernetes import Item, manifest
from aictl.teaching.names import SLICE, volcano_queue
from aictl.teaching.records import FORMAT, RECORD
from aictl.teaching.user.nodes import ResourceRequest
from aictl.teaching.user.pods import Person, add_volume

# Jobs of Volcano's own kind come from users' older aictl, and may have been stored by it.
PLAIN, VOLCANO = "batch/v1/Job", "batch.volcano.sh/v1alpha1/Job"
PAYLOAD = Path(__file__).with_name("payload")
_OF_THE_POD = {
    "AICTL_ADDRESS": "status.podIP",
    "AICTL_NODE": "spec.nodeName",
    "AICTL_POD": "metadata.name",
    "AICTL_RUN": "metadata.labels['batch.kubernetes.io/controller-uid']",
}


class Template(TypedDict):
    """How a framework's job runs. The first two are shell scripts."""

    self_test: str
    start: str
    # What it runs if the user names nothing.
    default: NotRequired[list[str]]
    elastic: NotRequired[bool]
    one_node: NotRequired[bool]
    legacy: NotRequired[bool]


@cache
def templates() -> dict[str, Template]:
    return dict(yaml.safe_load(Path(__file__).with_name("templates.yml").read_bytes()))


@dataclass(frozen=True)
class Job:
    name: str
    framework: str
    resources: ResourceRequest
    words: Sequence[str] = ()
    nodes: int = 1
    min_nodes: int = 1
    max_nodes: int = 1
    priority: str = "medium"
    restarts: int = 3
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def is_elastic(self) -> bool:
        return self.min_nodes < self.max_nodes

    def environment(self, person: Person) -> dict[str, str]:
        name = person.object_name("job", self.name)
        return {
            "AICTL_MIN_NODES": str(self.min_nodes),
            "AICTL_MAX_NODES": str(self.max_nodes),
            "AICTL_PROCESSES": str(self.resources.cards or 1),
            # Where the size is fixed, all pods start anew together.
            "AICTL_WORKER_RESTARTS": str(self.restarts if self.is_elastic else 0),
            "AICTL_PEER": f"{name}-",
            "AICTL_DOMAIN": name,
            "AICTL_CHECKPOINTS": f"{person.home}/jobs/{self.name}",
            "AICTL_LOGS": f"{person.home}/.job-logs/{person.tenant.name}/{self.name}",
        }

    def payload(self) -> dict[str, str | bytes]:
        own = {f"{step}.sh": templates()[self.framework][step] for step in ("self_test", "start")}
        return {file.name: file.read_bytes() for file in PAYLOAD.iterdir() if file.is_file()} | own | dict(self.files)


def finish_pod(template: Item, job: Job, person: Person) -> None:
    spec = template["spec"]
    spec |= {"restartPolicy": "Never", "priorityClassName": f"aictl-{job.priority}"}
    for variable, path in _OF_THE_POD.items():
        spec["containers"][0]["env"].append({"name": variable, "valueFrom": {"fieldRef": {"fieldPath": path}}})
    add_volume(template, "job", {"secret": {"secretName": person.secret_name("job", job.name)}}, {"/job": ""})
    if job.max_nodes > 1:
        apart = {
            "topologyKey": "kubernetes.io/hostname",
            "labelSelector": {"matchLabels": template["metadata"]["labels"]},
        }
        spec["affinity"]["podAntiAffinity"] = {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}


def _plain(template: Item, job: Job, name: str) -> Item:
    displaced = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
    return {
        "completionMode": "Indexed",
        "completions": job.nodes,
        "parallelism": job.nodes,
        # It counts pods, and one fault ends them all.
        "backoffLimit": job.restarts * job.max_nodes,
        "podFailurePolicy": {"rules": [displaced]},
        "template": template | {"spec": template["spec"] | {"subdomain": name}},
    }


def _hand_to_volcano(main: Item, job: Job, tenant: str) -> None:
    """Its controller makes a PodGroup of these."""
    main["metadata"]["annotations"]["scheduling.volcano.sh/group-min-member"] = str(job.min_nodes)
    template = main["spec"]["template"]
    template["metadata"]["annotations"] = {"scheduling.volcano.sh/queue-name": volcano_queue(tenant)}
    template["spec"]["schedulerName"] = "volcano"


def job_objects(template: Item, job: Job, person: Person, volcano: bool) -> list[Item]:
    """The job first."""
    name, tenant, labels = person.object_name("job", job.name), person.tenant.name, person.labels("job", job.name)
    main = manifest(PLAIN, name, tenant, labels, spec=_plain(template, job, name))
    record = {key: getattr(job, key) for key in ("framework", "min_nodes", "max_nodes", "priority")}
    main["metadata"]["annotations"] = {RECORD: json.dumps({"format": FORMAT} | record)}
    # HAMi's webhook passes over a pod that names another scheduler.
    if volcano and SLICE not in template["spec"]["containers"][0]["resources"]["limits"]:
        _hand_to_volcano(main, job, tenant)
    names = {"clusterIP": "None", "selector": labels, "publishNotReadyAddresses": True}
    return [main, manifest("Service", name, tenant, labels, spec=names)]


def resizing(item: Item, nodes: int) -> list[Item]:
    paths = ["/spec/tasks/0/replicas"] if "tasks" in item["spec"] else ["/spec/completions", "/spec/parallelism"]
    return [{"op": "replace", "path": path, "value": nodes} for path in paths]


def parts_of(item: Item) -> tuple[int, Item]:
    """Its size, and its pods' spec."""
    own = item["spec"].get("tasks", [item["spec"]])[0]
    return own.get("replicas", own.get("parallelism", 1)), own["template"]["spec"]
