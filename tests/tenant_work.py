"""A tenant's pods and Jobs as the tenancy service reads them. Each is younger than the one before."""

import itertools
import json

from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import OWNER
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import ADMITTED, Usage

GPU = "nvidia.com/gpu"
_numbers = itertools.count()


def spec(cards=0, cpu="1", requested_cpu=None):
    limits = {"cpu": cpu} | ({GPU: str(cards)} if cards else {})
    return {"containers": [{"resources": {"limits": limits, "requests": limits | {"cpu": requested_cpu or cpu}}}]}


def _metadata(name, owner):
    number = f"{next(_numbers):09}"
    return {"name": name, "namespace": "class", "uid": number, "creationTimestamp": number, "labels": {OWNER: owner}}


def pod(owner, phase="Running", of=None, refusal=None, **asked):
    metadata = _metadata(f"workspace-{owner}", owner)
    if of:
        metadata["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "uid": of["metadata"]["uid"]}]
    if refusal:
        status = {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "message": refusal}]}
        return {"metadata": metadata, "spec": spec(**asked), "status": status}
    return {"metadata": metadata, "spec": spec(**asked) | {"nodeName": "gpu01"}, "status": {"phase": phase}}


def job(owner, size=1, admitted=0, priority="medium", status=None, **asked):
    metadata = _metadata(f"job-{owner}", owner) | {"annotations": {ADMITTED: str(admitted)} if admitted else {}}
    template = {
        "metadata": {"labels": {OWNER: owner}},
        "spec": spec(**asked) | {"priorityClassName": f"aictl-{priority}"},
    }
    return {
        "metadata": metadata,
        "spec": {"parallelism": size, "completions": size, "template": template},
        "status": status or {},
    }


def usage(*work, cards=8, each=()):
    """`each` has the limits of each member."""
    record = {"quota": {f"user.{resource}": str(most) for resource, most in dict(each).items()}}
    namespace = {"metadata": {"annotations": {"aictl.cluster/record": json.dumps(record)}}}
    hard = {f"requests.{GPU}": str(cards), "requests.cpu": "16", "limits.cpu": "16", "limits.memory": "64Gi"}
    jobs = [item for item in work if "template" in item["spec"]]
    return Usage(namespace, {"spec": {"hard": hard}}, [item for item in work if item not in jobs], jobs)
