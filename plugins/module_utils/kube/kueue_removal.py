"""Empties Kueue before it is removed."""

from __future__ import annotations

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import has_condition
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl

# In this order, since each is held by a finalizer for as long as those before it use it.
_KINDS = ["workloads", "localqueues", "clusterqueues", "cohorts", "resourceflavors", "topologies"]


def require_idle(kubectl: Kubectl) -> None:
    for workload in kubectl.items("workloads.kueue.x-k8s.io", "--all-namespaces"):
        if not has_condition(workload, "Finished"):
            raise HostError(
                f"kueue still has work of the tenant {workload['metadata']['namespace']}",
                "End all jobs, workspaces and served models first, or switch it on again.",
            )


def delete_objects(kubectl: Kubectl) -> None:
    """While Kueue still runs, since only it takes its finalizers off."""
    for kind in _KINDS:
        kubectl.run("delete", f"{kind}.kueue.x-k8s.io", "--all", "--all-namespaces", "--timeout=120s", timeout=150)
