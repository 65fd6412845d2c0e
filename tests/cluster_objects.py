"""Nodes and pods as the API server gives them, with only the fields that monitoring reads."""

import time

GPU = "nvidia.com/gpu"


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def node(name, offers=None, model="L40S", plugin="nvidia", ready=True):
    own = {"accelerator-model": model, "accelerator-count": "8", "device-plugin": plugin, "profile": model.lower()}
    labels = {f"aictl.cluster/{key}": value for key, value in own.items()} | {"node-role.kubernetes.io/compute": ""}
    status = {"allocatable": {"cpu": "64", **(offers or {GPU: "8"})}}
    status["conditions"] = [{"type": "Ready", "status": str(ready)}]
    return {"metadata": {"name": name, "labels": labels, "annotations": {}}, "spec": {}, "status": status}


def pod(name, host, requests, job=None, kind="Job", user="ann", start=0, end=None, **spec):
    owners = [{"controller": True, "kind": kind, "name": job or name, "uid": f"of-{job or name}"}] * bool(kind)
    metadata = {"name": name, "uid": name, "namespace": "vision", "ownerReferences": owners}
    state = {"running": {}} if end is None else {"terminated": {"finishedAt": stamp(end)}}
    status = {"phase": "Running" if end is None else "Succeeded", "startTime": stamp(start)}
    return {
        "metadata": metadata | {"labels": {"aictl.cluster/owner": user}},
        "spec": {"nodeName": host, "containers": [{"resources": {"requests": requests}}], **spec},
        "status": status | {"containerStatuses": [{"state": state}]},
    }
