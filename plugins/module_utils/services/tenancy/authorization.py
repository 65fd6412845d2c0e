"""The authorization webhook. It comes before RBAC, and only ever denies: a pod's spec and log are its owner's."""

from __future__ import annotations

from urllib.parse import quote

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    OWNER,
    TENANT,
    collection,
    members_of,
    owner_of,
    reserved_for,
    user_of,
)

# The version of each kind that holds a pod's spec, by group and resource.
PRIVATE = {
    ("", "pods"): "v1",
    ("apps", "deployments"): "v1",
    ("apps", "replicasets"): "v1",
    ("batch", "jobs"): "v1",
    ("batch.volcano.sh", "jobs"): "v1alpha1",
}
# Changes too, since the API server quotes the object when it finds one invalid.
VERBS = ["get", "list", "watch", "update", "patch"]
_JOB_UID = "batch.kubernetes.io/controller-uid"


def _selected(attributes: Item, key: str) -> str | None:
    """The one value to which the request's selector holds this label."""
    for requirement in attributes.get("labelSelector", {}).get("requirements", []):
        if (requirement["key"], requirement["operator"], len(requirement.get("values", []))) == (key, "In", 1):
            return str(requirement["values"][0])
    return None


def _is_tenant_admin(api: Api, review: Item, namespace: str) -> bool:
    right = {"group": "aictl.cluster", "resource": "tenants", "verb": "manage", "namespace": namespace}
    question = {"spec": {"user": review["user"], "groups": review["groups"], "resourceAttributes": right}}
    return bool(api.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", question)["status"]["allowed"])


def _selects_own_job(api: Api, attributes: Item, user: str) -> bool:
    """As `kubectl logs job/NAME` asks."""
    uid = _selected(attributes, _JOB_UID)
    if not uid:
        return False
    jobs = api.items(f"{collection('batch', 'v1', attributes['namespace'], 'jobs')}?labelSelector={OWNER}%3D{user}")
    return any(job["metadata"]["uid"] == uid for job in jobs)


def _denial(api: Api, attributes: Item, user: str, members: set[str]) -> str | None:
    name, is_list = attributes.get("name"), attributes["verb"] in ("list", "watch")
    if user not in members:
        return "you are not in that tenant"
    selector = f"--selector={OWNER}={user}"
    if not name:
        if _selects_own_job(api, attributes, user):
            return None
        return f"you may list only your own. Add {selector}, or see the whole tenant's with `aictl job list --all`"
    reserved = reserved_for(name, members)
    # A watch would go on to show a classmate's later namesake, and a list can ask for an earlier one.
    if is_list and reserved != {user}:
        return f"you may list or watch by name only what is named job-{user}-SOMETHING. Use {selector}"
    group, resource = attributes.get("group", ""), attributes["resource"]
    path = collection(group, PRIVATE[group, resource], attributes["namespace"], resource)
    if found := api.find(f"{path}/{quote(name, safe='')}"):
        if owner_of(found) != user:
            return f"it belongs to {owner_of(found) or 'the tenant'}, not to you"
        # `kubectl delete` would go on to the watch, and retry it for ever. When this read is denied, it is done.
        is_read = attributes["verb"] == "get" and not attributes.get("subresource")
        if is_read and reserved != {user} and "deletionTimestamp" in found["metadata"]:
            return f"it is being deleted. To see it until it has gone, use {selector}"
        return None
    if reserved and user not in reserved:
        return f"that name belongs to {min(reserved)}, not to you"
    return None


def denial(api: Api, review: Item) -> str | None:
    """Why the request is denied. With None, RBAC decides."""
    attributes, user = review["resourceAttributes"], user_of(review["user"])
    tenant = attributes.get("namespace")
    # No tenant's role reaches further than its namespace.
    if not user or not tenant or (attributes.get("group", ""), attributes["resource"]) not in PRIVATE:
        return None
    if attributes["verb"] in ("list", "watch") and _selected(attributes, OWNER) == user:
        return None
    namespace = api.find(f"/api/v1/namespaces/{quote(tenant, safe='')}")
    if not namespace or TENANT not in namespace["metadata"].get("labels", {}):
        return None
    denial = _denial(api, attributes, user, members_of(namespace))
    if denial and not _is_tenant_admin(api, review, tenant):
        return denial
    return None
