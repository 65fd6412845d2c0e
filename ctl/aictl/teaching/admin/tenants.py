"""Creates, changes and deletes tenants."""

import base64
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aictl.clients.kubernetes import Conflict, encoded, manifest, path_of
from aictl.errors import AictlError, BadInput, Refused
from aictl.teaching.admin import account_copies, capacity, folders, ids, queues, removal, tenant_objects, users
from aictl.teaching.admin.earlier_models import guard_earlier_models
from aictl.teaching.admin.mlflow_objects import mlflow
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.names import SLICE, SLICE_MEMORY, TENANT, checked
from aictl.teaching.records import (
    DELETING,
    Tenant,
    all_tenants,
    all_users,
    find_tenant,
    half_deleted,
    half_removed,
    is_being_deleted,
    require_open,
    tenant_named,
)
from aictl.teaching.titles import is_title, name_for
from aictl.teaching.user.nodes import Nodes
from aictl.wording import listed, shown
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import DEFAULTS, DISK, FILES
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import BY_DEFAULT, EACH, JOBS

USUAL_QUOTA = {"cpu": "16", "memory": "64Gi", "storage": "500Gi", DISK: DEFAULTS[DISK], FILES: DEFAULTS[FILES]}
_TEN_YEARS_S = 3653 * 86400
_DELETION_S = 180


def _keep_pull_secret(admin: AdminSession, tenant: Tenant) -> None:
    secret = manifest("Secret", tenant_objects.PULLER, tenant.name, type="kubernetes.io/dockerconfigjson")
    live, registry = admin.api.find(path_of(secret)), admin.platform_info["registry"]
    known = json.loads(base64.b64decode(live["data"][".dockerconfigjson"]))["auths"] if live else None
    # Also with no registry, since kubelet complains of a Secret that is missing.
    is_stale = known is None or (registry and registry not in known)
    if is_stale and admin.make(f"tenant {tenant.name}", "write its login to the registry"):
        token = admin.token(tenant.name, tenant_objects.PULLER, _TEN_YEARS_S)
        logins = {registry: {"username": token, "password": "token"}} if registry else {}
        admin.api.apply(secret | {"data": encoded({".dockerconfigjson": json.dumps({"auths": logins})})})


def _keep_mlflow(admin: AdminSession, tenant: Tenant) -> None:
    builds = admin.platform_info["frameworks"].get("mlflow")
    if tenant.mlflow and tenant.folder and not tenant.archived and builds and "mlflow" in admin.platform_info["addons"]:
        items = mlflow(tenant, builds[0]["image"], builds[0]["architectures"], admin.platform_info["url"] or "")
        admin.keep(f"tenant {tenant.name}", items)
        return
    for item in mlflow(tenant):
        if admin.api.find(path_of(item)) and admin.make(f"tenant {tenant.name}", f"delete MLflow's {item['kind']}"):
            admin.api.delete(item)


def keep_guards(admin: AdminSession, tenant: Tenant) -> None:
    """All that needs only the API server itself. The members come when all that holds them in is there."""
    record, limits = tenant_objects.namespace(tenant, admin.platform_info), tenant_objects.limits(tenant)
    # The record lets a card in, so the card's quota must be there first.
    items = [*limits, record] if admin.api.find(path_of(record)) else [record, *limits]
    items += [tenant_objects.network_policy(tenant, admin.site), *tenant_objects.access(tenant)]
    # A volume's source cannot change, and its PVC is the controller's once it is bound.
    items += [item for item in tenant_objects.volumes(tenant, admin.platform_info) if not admin.api.find(path_of(item))]
    admin.keep(f"tenant {tenant.name}", items)
    # Urgent jobs once had a second quota.
    urgent = manifest("ResourceQuota", "urgent", tenant.name)
    if admin.api.find(path_of(urgent)) and admin.make(f"tenant {tenant.name}", "delete the quota of urgent jobs"):
        admin.api.delete(urgent)
    _keep_pull_secret(admin, tenant)
    users.keep_membership(admin, tenant)
    # After each member's own policy, since `peers` once opened all pods, and running jobs must not lose theirs.
    admin.keep(f"tenant {tenant.name}", tenant_objects.shared_pods_policies(tenant.name))


def _with_folder(admin: AdminSession, tenant: Tenant) -> Tenant:
    if admin.platform_info["root"] and not tenant.folder:
        tenant.folder = f"{admin.platform_info['root']}/tenants/{tenant.name}.{tenant.gid}"
    return tenant


def _keep_addons(admin: AdminSession, tenant: Tenant) -> None:
    admin.keep(f"tenant {tenant.name}", queues.of_tenant(tenant, admin.platform_info))
    _keep_mlflow(admin, tenant)


def converge(admin: AdminSession, tenant: Tenant) -> None:
    if not _with_folder(admin, tenant).folder:
        admin.warnings.append(f"{tenant.name} has no folders, as the site has no share. See `aictl storage add`.")
    folders.make_folders(admin, tenant, list(all_users(admin.api, tenant.name).values()))
    keep_guards(admin, tenant)
    _keep_addons(admin, tenant)


def resource_named(nodes: Nodes, name: str, tenant: Tenant) -> str:
    return (
        name
        if name in (*USUAL_QUOTA, *DEFAULTS, JOBS, SLICE, SLICE_MEMORY, *tenant.quota)
        else nodes.card(name).resource
    )


def _changed(admin: AdminSession, tenant: Tenant, quota: Mapping[str, str], settings: Mapping[str, Any]) -> Tenant:
    nodes = Nodes(admin.api)
    for key, count in quota.items():
        prefix = EACH if key.startswith(EACH) else ""
        tenant.quota[prefix + resource_named(nodes, key.removeprefix(EACH), tenant)] = count
    for key, value in settings.items():
        if value is not None:
            setattr(tenant, key, value)
    return tenant


def _require_own_title(admin: AdminSession, name: str, title: str | None) -> None:
    others = {other: tenant for other, tenant in all_tenants(admin.api).items() if other != name}
    if title and (namesake := find_tenant(title, others)):
        raise BadInput(
            "the tenant {other} is called {title} already. Choose another title.",
            "title_taken",
            other=namesake.name,
            title=shown(title),
        )


def name_of_title(admin: AdminSession, title: str) -> str:
    """That of the tenant which has this title, or else a free one."""
    if found := find_tenant(title, all_tenants(admin.api) | all_tenants(admin.api, being_deleted=True)):
        return found.name
    namespaces = admin.api.items("/api/v1/namespaces")
    return name_for(title, [item["metadata"]["name"] for item in namespaces])


def create(admin: AdminSession, name: str, quota: Mapping[str, str], **settings: Any) -> Tenant:
    """Of a tenant that exists, it changes what is given, so that a run that was cut short can be repeated."""
    _require_own_title(admin, name, settings.get("title"))
    live = admin.api.find(f"/api/v1/namespaces/{checked('tenant', name)}")
    if live and TENANT not in live["metadata"].get("labels", {}):
        raise Refused(
            "the namespace {name} exists, and is not a tenant's. Choose another name.", "namespace_exists", name=name
        )
    if live and is_being_deleted(live):
        raise half_deleted(name)
    tenant = _changed(admin, Tenant.of(live) if live else Tenant(name, quota=USUAL_QUOTA | BY_DEFAULT), quota, settings)
    require_open(tenant)
    admin.apply_cluster_objects()
    tenant.gid = tenant.gid or ids.take(admin, 1)[0]
    converge(admin, tenant)
    return tenant


def edit(admin: AdminSession, name: str, quota: Mapping[str, str], **settings: Any) -> None:
    tenant = _changed(admin, tenant_named(admin.api, name), quota, settings)
    _require_own_title(admin, tenant.name, settings.get("title"))
    admin.apply_cluster_objects()
    converge(admin, tenant)
    capacity.warn_if_too_small(admin, tenant, all_users(admin.api, tenant.name).values())


def sync(admin: AdminSession) -> list[str]:
    """Returns what the share and the login hosts would not take. That holds back no tenant's guards."""
    admin.apply_cluster_objects()
    everyone, problems, share_answers = list(all_users(admin.api).values()), [], True
    for tenant in all_tenants(admin.api).values():
        if share_answers:
            try:
                with_folder = _with_folder(admin, replace(tenant))
                folders.make_folders(admin, with_folder, [user for user in everyone if tenant.name in user.roles])
                tenant.folder, tenant.homes = with_folder.folder, with_folder.homes
            except AictlError as error:
                problems.append(str(error))
                share_answers = False
        keep_guards(admin, tenant)
        _keep_addons(admin, tenant)
    guard_earlier_models(admin)
    try:
        folders.keep_logins(admin, everyone)
    except AictlError as error:
        problems.append(str(error))
    return problems


def delete_namespace(admin: AdminSession, name: str, pods_are_gone: bool = False) -> None:
    """With `pods_are_gone`, it does not wait for the nodes to say so."""
    api, deadline = admin.api, time.monotonic() + _DELETION_S
    for item in (*api.items("/api/v1/persistentvolumes", f"{TENANT}={name}"), manifest("Namespace", name)):
        with suppress(Conflict):  # It is being deleted already.
            api.delete(item)
    while api.find(f"/api/v1/namespaces/{name}"):
        if time.monotonic() > deadline:
            raise AictlError(
                "the namespace {name} is still being emptied. Is a node down? Run this again later.",
                "timeout",
                name=name,
            )
        if pods_are_gone:
            api.ask("DELETE", f"/api/v1/namespaces/{name}/pods", {"gracePeriodSeconds": 0})
        time.sleep(0.5)
    for queue in (queues.cluster_queue(Tenant(name)), queues.volcano_queue(Tenant(name))):
        api.delete(queue)


def delete(admin: AdminSession, name: str, evict_jobs: bool, delete_data: bool) -> None:
    api, being_deleted = admin.api, all_tenants(admin.api, being_deleted=True)
    tenant = find_tenant(name, all_tenants(api) | being_deleted)
    if admin.is_resumed and not tenant:
        if not is_title(name):
            delete_namespace(admin, checked("tenant", name))
        return
    tenant = tenant or tenant_named(api, name)
    name = tenant.name
    removal.require_idle(admin, name, None, evict_jobs)
    pvcs = api.items(f"/api/v1/namespaces/{name}/persistentvolumeclaims")
    local = [pvc["metadata"]["name"] for pvc in pvcs if pvc["spec"].get("storageClassName") == "local"]
    if local and not delete_data:
        raise Refused(
            "the local volumes {volumes} would go with it. Copy what counts, and add --delete-data.",
            "would_delete_data",
            volumes=listed(local),
        )
    if not admin.dry_run:
        api.ask(
            "PATCH", f"/api/v1/namespaces/{name}", {"metadata": {"annotations": {DELETING: ""}}}, "merge-patch+json"
        )
        account_copies.save(admin)
    removal.remove(
        admin, list(all_users(api, name, with_leaving=True)), evict_jobs=True, delete_data=False, tenant=name
    )
    if delete_data:
        if not admin.dry_run:
            for item in mlflow(tenant):
                api.delete(item)
        removal.await_no_pods(admin, name, "")
        folders.delete_pvcs(admin, name, [pvc for pvc in pvcs if pvc["spec"].get("storageClassName")])
        in_use = all_tenants(api)
        staying = {user.uid for user in all_users(api).values() if removal.has_other_tenant(user, name, in_use)}
        folders.delete_tenant_folder(admin, tenant, staying)
    elif tenant.folder:
        admin.warnings.append(f"its files stay in {tenant.folder}, where `home` has a link to each home.")
    if admin.make(f"tenant {name}", "delete its namespace"):
        delete_namespace(admin, name)


def unfinished(admin: AdminSession) -> list[str]:
    """The deletions and removals that were cut short."""
    being_deleted = all_tenants(admin.api, being_deleted=True)
    leaving = [
        u for u in all_users(admin.api, with_leaving=True).values() if u.is_leaving and u.tenant not in being_deleted
    ]
    return [str(half_deleted(name)) for name in being_deleted] + [str(half_removed(user.name)) for user in leaving]


def parse_cards(given: list[str] | None) -> dict[str, str]:
    pairs = {text.rpartition("=")[0]: text.rpartition("=")[2] for text in given or []}
    if not all(
        card not in ("", JOBS) and not card.startswith(EACH) and count.isascii() and count.isdigit()
        for card, count in pairs.items()
    ):
        raise BadInput("--cards takes a card and a number. Write it like L40S=4.", "invalid_value")
    return pairs
