"""Pods on aictl's storage classes."""

from lab_site import pod, until


def claim(name, storage_class, mode="ReadWriteMany"):
    spec = {"storageClassName": storage_class, "accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


def pod_with(name, node, volume, script):
    """Through the scheduler, and not as root."""
    found = pod(name, None, "sh", "-c", script, restartPolicy="Never", volumes=[{"name": "v", **volume}])
    found["spec"] |= {"nodeSelector": {"kubernetes.io/hostname": node}, "securityContext": {"runAsUser": 1234}}
    found["spec"]["containers"][0]["volumeMounts"] = [{"name": "v", "mountPath": "/v"}]
    return found


def run_on_claim(site, name, node, claim_name, script, seconds=180):
    site.create(pod_with(name, node, {"persistentVolumeClaim": {"claimName": claim_name}}, script))
    until(lambda: site.get("pod", name)["status"]["phase"] in ("Succeeded", "Failed"), f"{name} has run", seconds, 1)
    return site.kubectl("logs", name).strip()
