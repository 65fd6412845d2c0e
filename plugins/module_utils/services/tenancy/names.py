"""Who is who in a tenant, and whose an object or a name is. The students' distribution has this file too."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item

OWNER = "aictl.cluster/owner"
TENANT = "aictl.cluster/tenant"
TENANT_OWNER = "aictl-tenant"
USERS_GROUP = "system:serviceaccounts:aictl-users"
_USER_PREFIX = "system:serviceaccount:aictl-users:"
UID_OF = "uid.aictl.cluster/"
# On a tenant's namespace: more fields of its record, which the students' aictl of the first release would refuse.
MORE_RECORD = "aictl.cluster/record-more"
# The PVC with everyone's homes, and the label of a namespace that has it.
HOMES, HAS_HOMES = "aictl-homes", "aictl.cluster/homes"
# On a tenant's namespace, where the cluster has Kueue or Volcano.
SCHEDULER = "aictl.cluster/scheduler"
KUEUE, KUEUE_API = "kueue.x-k8s.io/", "/apis/kueue.x-k8s.io/v1beta2"
QUEUE_NAME, KUEUE_GATE = f"{KUEUE}queue-name", f"{KUEUE}admission-gated-by"
# Kueue would give a LocalQueue named `default` all pods, also those that it cannot place.
LOCAL_QUEUE, COHORT, FLAVOR = "tenant", "tenants", "nodes"
STARTING_WORKSPACE, WORKSPACE = "aictl-starting-workspace", "aictl-workspace"
# One share of a card, which HAMi places, and its memory in MiB.
SLICE, SLICE_MEMORY = "nvidia.com/vgpu", "nvidia.com/gpumem"


def user_of(username: str) -> str | None:
    if username.startswith(_USER_PREFIX):
        return username.removeprefix(_USER_PREFIX)
    return None


def owner_of(item: Item) -> str:
    return str((item["metadata"].get("labels") or {}).get(OWNER, ""))


def record_of(namespace: Item) -> Item:
    """A tenant's."""
    annotations = namespace["metadata"]["annotations"]
    return {**json.loads(annotations["aictl.cluster/record"]), **json.loads(annotations.get(MORE_RECORD, "{}"))}


def roles_of(user: Item) -> dict[str, str]:
    """From a user's record: the role in each tenant, with the first tenant first."""
    return {user["tenant"]: user["role"], **dict(sorted(user.get("other_tenants", {}).items()))}


def members_of(namespace: Item) -> set[str]:
    keys = namespace["metadata"].get("annotations", {})
    return {key.removeprefix(UID_OF) for key in keys if key.startswith(UID_OF)}


def reserved_for(name: str, members: Iterable[str]) -> set[str]:
    """Those to whose work aictl could give this name. `job-ann-x-1` can be ann's or ann-x's."""
    found = re.fullmatch(r"(workspace|job|serve|ui)-(.+)", name)
    if not found:
        return set()
    kind, rest = found.groups()
    if kind == "workspace":
        return {member for member in members if rest == member}
    return {member for member in members if rest.startswith(f"{member}-")}


def volcano_queue(tenant: str) -> str:
    """`root` is the queue above all others."""
    return "aictl-root" if tenant == "root" else tenant


def collection(group: str, version: str, namespace: str, resource: str) -> str:
    root = f"/apis/{group}/{version}" if group else f"/api/{version}"
    return f"{root}/namespaces/{namespace}/{resource}"
