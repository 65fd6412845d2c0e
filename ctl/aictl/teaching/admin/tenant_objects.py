"""The Kubernetes objects that make a tenant."""

import json
from collections.abc import Iterable, Mapping

from aictl.clients.kubernetes import Item, manifest
from aictl.site.model import Site
from aictl.site.tenant_network import egress_rules, in_namespace
from aictl.teaching.admin.queues import scheduler_of
from aictl.teaching.names import KIND, OWNER, PLATFORM, ROLES, TENANT, TENANT_OWNER, UID_OF, USERS
from aictl.teaching.records import PlatformInfo, Tenant, User
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import DEFAULTS, QUOTA_OF, SCRATCH
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.admission import MOST_OBJECTS, SHARED
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import HAS_HOMES, HOMES, SCHEDULER
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import DEFAULT_LIMITS
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import ADMINS
from ansible_collections.aictl.cluster.plugins.module_utils.services.volumes import MOUNT_LABEL

_RBAC, _NETWORK = "rbac.authorization.k8s.io", "networking.k8s.io/v1/NetworkPolicy"
# Those are reached through the gateway only.
_NOT_PAGES = {"key": KIND, "operator": "NotIn", "values": ["workspace", "ui", "serve"]}
# Only the cluster's admin can make a pod with no owner.
_NO_OWNER = {"key": OWNER, "operator": "DoesNotExist"}
_QUOTA_KEYS = {"cpu": ("requests", "limits"), "memory": ("requests", "limits")}
PULLER = "puller"
# What users can make, and etcd must then hold. Not Volcano's jobs: for minutes after its install, a quota that
# named them would refuse them all.
_COUNTED = (
    "pods",
    "count/secrets",
    "count/services",
    "count/persistentvolumeclaims",
    "count/deployments.apps",
    "count/replicasets.apps",
    "count/jobs.batch",
)
# The tenancy service holds each user to their part. The rest is for the tenant's own and the admin's.
_SPARE_OBJECTS = 500


def namespace(tenant: Tenant, platform_info: PlatformInfo) -> Item:
    labels = {TENANT: tenant.name, "pod-security.kubernetes.io/enforce": "restricted"}
    if scheduler := scheduler_of(platform_info):
        labels[SCHEDULER] = scheduler
    if tenant.homes:
        labels[HAS_HOMES] = "true"
    item = manifest("Namespace", tenant.name, labels=labels)
    annotations = tenant.annotations() | {
        "aictl.cluster/gid": str(tenant.gid),
        UID_OF + TENANT_OWNER: str(tenant.gid),
    }
    item["metadata"]["annotations"] = annotations | {"aictl.cluster/registry": platform_info["registry"] or "none"}
    return item


def role_binding(tenant: str, role: str, accounts: Iterable[tuple[str, str]]) -> Item:
    subjects = [{"kind": "ServiceAccount", "namespace": space, "name": name} for space, name in accounts]
    reference = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": f"aictl-{role}"}
    return manifest(f"{_RBAC}/v1/RoleBinding", f"aictl-{role}", tenant, roleRef=reference, subjects=subjects)


def membership(tenant: str, users: Iterable[User], archived: bool = False) -> list[Item]:
    """The UIDs are on the namespace, because that is all that an admission policy can read."""
    users, uids = sorted(users, key=lambda user: user.name), manifest("Namespace", tenant)
    uids["metadata"]["annotations"] = {UID_OF + user.name: str(user.uid) for user in users}
    uids["metadata"]["annotations"] |= {
        QUOTA_OF + u.name: json.dumps(u.quota, sort_keys=True) for u in users if u.quota
    }
    uids["metadata"]["annotations"][ADMINS] = " ".join(user.name for user in users if user.roles[tenant] == "admin")
    counts = dict.fromkeys(_COUNTED, str(_SPARE_OBJECTS + MOST_OBJECTS * len(users)))
    if archived:  # The hub is no member, so the roles would not stop it.
        counts["pods"] = "0"
    roles = {user.name: "viewer" if archived else user.roles[tenant] for user in users}
    bindings = [role_binding(tenant, role, [(USERS, name) for name in roles if roles[name] == role]) for role in ROLES]
    return [manifest("ResourceQuota", "objects", tenant, spec={"hard": counts}), uids, *bindings]


def limits(tenant: Tenant) -> list[Item]:
    """One quota for all priorities. The policy aictl-resources refuses whatever it does not name."""
    hard = {
        f"{side}.{resource}": count
        for resource, count in tenant.ceilings.items()
        for side in _QUOTA_KEYS.get(resource, ("requests",))
    }
    storage_limits = {"requests.storage": tenant.quota["storage"]}
    scratch = {"ephemeral-storage": tenant.quota.get(SCRATCH, DEFAULTS[SCRATCH])}
    usual = {
        "type": "Container",
        "default": DEFAULT_LIMITS | scratch,
        # Or each container would reserve its whole limit on the node.
        "defaultRequest": {"ephemeral-storage": "1Mi"},
        "max": scratch,
    }
    return [
        manifest("ResourceQuota", "tenant", tenant.name, spec={"hard": hard}),
        manifest("ResourceQuota", "storage", tenant.name, spec={"hard": storage_limits}),
        manifest("LimitRange", "tenant", tenant.name, spec={"limits": [usual]}),
    ]


def network_policy(tenant: Tenant, site: Site) -> Item:
    """Closes the tenant's pods. The other policies open them to their peers."""
    spec = {
        "podSelector": {},
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [{"from": [in_namespace(PLATFORM)]}],
        "egress": egress_rules(site),
    }
    return manifest(_NETWORK, "tenant", tenant.name, spec=spec)


def _opening(pods: Mapping[str, str], peers: Item, *conditions: Item) -> Item:
    selector = {"matchLabels": dict(pods), "matchExpressions": [_NOT_PAGES, *conditions]}
    return {"podSelector": selector, "policyTypes": ["Ingress"], "ingress": [peers]}


def own_pods_policy(tenant: str, user: str) -> Item:
    """A job's ports have no login, and whoever reaches PyTorch's can run code in the job."""
    own = {OWNER: user}
    peers = {"from": [{"podSelector": {"matchLabels": own}}, {"podSelector": {"matchExpressions": [_NO_OWNER]}}]}
    return manifest(_NETWORK, f"user-{user}", tenant, own, spec=_opening(own, peers))


def shared_pods_policies(tenant: str) -> list[Item]:
    """What the whole tenant may reach."""
    everyone: Item = {"from": [{"podSelector": {}}]}
    specs = {
        "mlflow": _opening({OWNER: TENANT_OWNER}, everyone),
        "shared": _opening({SHARED: "true"}, everyone),
        "peers": _opening({}, everyone, _NO_OWNER),
    }
    return [manifest(_NETWORK, name, tenant, spec=spec) for name, spec in specs.items()]


def volumes(tenant: Tenant, platform_info: PlatformInfo) -> list[Item]:
    """Pod Security allows no host path, so each of the platform's folders is a PVC that is bound beforehand."""
    paths = {"cache": platform_info["cache"]}
    if tenant.folder:
        paths |= {"files": tenant.folder, "public": f"{tenant.share}/public"}
    if tenant.homes:
        paths[HOMES] = tenant.homes
    found, common = [], {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    for pvc, path in paths.items():
        name, least = f"{tenant.name}-{tenant.gid}-{pvc}", {"storage": "1"}
        place = {"hostPath": {"path": path, "type": "Directory"}, "persistentVolumeReclaimPolicy": "Retain"}
        held = {"capacity": least, "claimRef": {"namespace": tenant.name, "name": pvc}}
        asked = {"volumeName": name, "resources": {"requests": least}}
        found.append(manifest("PersistentVolume", name, labels={TENANT: tenant.name}, spec=common | place | held))
        # So that `storage remove` sees them.
        labels = {MOUNT_LABEL: platform_info["mount"]} if pvc == "files" and platform_info["mount"] else {}
        found.append(manifest("PersistentVolumeClaim", pvc, tenant.name, labels, spec=common | asked))
    return found


def access(tenant: Tenant) -> list[Item]:
    return [
        manifest("ServiceAccount", "default", tenant.name, imagePullSecrets=[{"name": PULLER}]),
        manifest("ServiceAccount", PULLER, tenant.name),
        role_binding(tenant.name, PULLER, [(tenant.name, PULLER)]),
        role_binding(tenant.name, "hub", [(PLATFORM, "workspaces")]),
    ]
