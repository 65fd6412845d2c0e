"""A tenant's queue in the cluster's scheduler."""

from aictl.clients.kubernetes import Item, manifest
from aictl.teaching.records import PlatformInfo, Tenant
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import names

_KUEUE = names.KUEUE_API.removeprefix("/apis/")
# Beside the PriorityClasses aictl-medium, which is 0, and aictl-high, which is 100.
_WORKSPACE_PRIORITIES = {names.STARTING_WORKSPACE: 0, names.WORKSPACE: 50}


def scheduler_of(platform_info: PlatformInfo) -> str | None:
    return next((name for name in ("kueue", "volcano") if name in platform_info["addons"]), None)


def _kueue_basics() -> list[Item]:
    """With a topology, Kueue admits a job only when each of its pods has a node."""
    topology = manifest(f"{_KUEUE}/Topology", names.FLAVOR, spec={"levels": [{"nodeLabel": "kubernetes.io/hostname"}]})
    every_node = {"nodeLabels": {"kubernetes.io/os": "linux"}, "topologyName": names.FLAVOR}
    return [
        topology,
        manifest(f"{_KUEUE}/ResourceFlavor", names.FLAVOR, spec=every_node),
        *(
            manifest(f"{_KUEUE}/WorkloadPriorityClass", name, value=value)
            for name, value in _WORKSPACE_PRIORITIES.items()
        ),
    ]


def cluster_queue(tenant: Tenant) -> Item:
    """It owns nothing and borrows all, so the shares follow the weights of those tenants that have work."""
    ceilings = dict(sorted(tenant.ceilings.items()))
    resources = [{"name": name, "nominalQuota": "0", "borrowingLimit": most} for name, most in ceilings.items()]
    spec = {
        "cohortName": names.COHORT,
        "namespaceSelector": {"matchLabels": {names.TENANT: tenant.name}},
        "resourceGroups": [
            {"coveredResources": list(ceilings), "flavors": [{"name": names.FLAVOR, "resources": resources}]}
        ],
        "preemption": {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"},
        "fairSharing": {"weight": str(tenant.weight)},
    }
    return manifest(f"{_KUEUE}/ClusterQueue", tenant.name, spec=spec)


def volcano_queue(tenant: Tenant) -> Item:
    spec = {"weight": max(tenant.weight, 1), "reclaimable": True}
    return manifest("scheduling.volcano.sh/v1beta1/Queue", names.volcano_queue(tenant.name), spec=spec)


def of_tenant(tenant: Tenant, platform_info: PlatformInfo) -> list[Item]:
    """The scheduler's webhooks must answer for these, so a restore leaves them until the add-ons run."""
    match scheduler_of(platform_info):
        case "kueue":
            local = manifest(f"{_KUEUE}/LocalQueue", names.LOCAL_QUEUE, tenant.name, spec={"clusterQueue": tenant.name})
            return [*_kueue_basics(), cluster_queue(tenant), local]
        case "volcano":
            return [volcano_queue(tenant)]
    return []
