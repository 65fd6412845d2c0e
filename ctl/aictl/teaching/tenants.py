"""Creates, changes and deletes tenants."""

import base64
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aictl.errors import AictlError, BadInput, Refused
from aictl.site.wording import listed
from aictl.teaching import account_copies, disk_use, engines, folders, ids, tenant_objects, users
from aictl.teaching.api import Conflict, encoded, manifest, path_of
from aictl.teaching.mlflow_objects import mlflow
from aictl.teaching.names import TENANT, checked
from aictl.teaching.nodes import Nodes
from aictl.teaching.office import Office
from aictl.teaching.quantities import amount, in_words
from aictl.teaching.records import (
    DELETING,
    Tenant,
    all_tenants,
    all_users,
    half_deleted,
    half_removed,
    is_being_deleted,
    tenant_named,
)
from ansible_collections.aictl.cluster.plugins.module_utils.quota_accounts import DEFAULTS, DISK, FILES

USUAL_QUOTA = {"cpu": "16", "memory": "64Gi", "storage": "500Gi", DISK: DEFAULTS[DISK], FILES: DEFAULTS[FILES]}
_NEARLY_FULL = 0.9
_TEN_YEARS_S = 3653 * 86400
_DELETION_S = 180


def _keep_pull_secret(office: Office, tenant: Tenant) -> None:
    secret = manifest("Secret", tenant_objects.PULLER, tenant.name, type="kubernetes.io/dockerconfigjson")
    live, registry = office.api.find(path_of(secret)), office.offer["registry"]
    known = json.loads(base64.b64decode(live["data"][".dockerconfigjson"]))["auths"] if live else None
    # Also with no registry, since kubelet complains of a Secret that is missing.
    is_stale = known is None or (registry and registry not in known)
    if is_stale and office.make(f"tenant {tenant.name}", "write its login to the registry"):
        token = office.token(tenant.name, tenant_objects.PULLER, _TEN_YEARS_S)
        logins = {registry: {"username": token, "password": "token"}} if registry else {}
        office.api.apply(secret | {"data": encoded({".dockerconfigjson": json.dumps({"auths": logins})})})


def _keep_mlflow(office: Office, tenant: Tenant) -> None:
    builds = office.offer["frameworks"].get("mlflow")
    if tenant.mlflow and tenant.folder and builds and "mlflow" in office.offer["addons"]:
        items = mlflow(tenant, builds[0]["image"], builds[0]["architectures"], office.offer["url"] or "")
        office.keep(f"tenant {tenant.name}", items)
        return
    for item in mlflow(tenant):
        if office.api.find(path_of(item)) and office.make(f"tenant {tenant.name}", f"delete MLflow's {item['kind']}"):
            office.api.delete(item)


def keep_guards(office: Office, tenant: Tenant) -> None:
    """All that needs only the API server itself. The members come when all that holds them in is there."""
    record, limits = tenant_objects.namespace(tenant, office.offer), tenant_objects.limits(tenant)
    # The record lets a card in, so the card's quota must be there first.
    items = [*limits, record] if office.api.find(path_of(record)) else [record, *limits]
    items += [tenant_objects.fence(tenant, office.site), *tenant_objects.access(tenant)]
    # A volume's source cannot change, and its claim is the controller's once it is bound.
    items += [item for item in tenant_objects.volumes(tenant, office.offer) if not office.api.find(path_of(item))]
    office.keep(f"tenant {tenant.name}", items)
    # Urgent jobs once had a second quota.
    urgent = manifest("ResourceQuota", "urgent", tenant.name)
    if office.api.find(path_of(urgent)) and office.make(f"tenant {tenant.name}", "delete the quota of urgent jobs"):
        office.api.delete(urgent)
    _keep_pull_secret(office, tenant)
    users.keep_membership(office, tenant.name)
    # After each member's own policy, since `peers` once opened all pods, and running jobs must not lose theirs.
    office.keep(f"tenant {tenant.name}", tenant_objects.shared_pods_policies(tenant.name))


def _with_folder(office: Office, tenant: Tenant) -> Tenant:
    if office.offer["root"] and not tenant.folder:
        tenant.folder = f"{office.offer['root']}/tenants/{tenant.name}.{tenant.gid}"
    return tenant


def _keep_addons(office: Office, tenant: Tenant) -> None:
    if "volcano" in office.offer["addons"]:
        office.keep(f"tenant {tenant.name}", [tenant_objects.queue(tenant)])
    _keep_mlflow(office, tenant)


def converge(office: Office, tenant: Tenant) -> None:
    if not _with_folder(office, tenant).folder:
        office.warnings.append(f"{tenant.name} has no folders, as the site has no share. See `aictl storage add`.")
    folders.make_folders(office, tenant, list(all_users(office.api, tenant.name).values()))
    keep_guards(office, tenant)
    _keep_addons(office, tenant)


def _changed(office: Office, tenant: Tenant, quota: Mapping[str, str], settings: Mapping[str, Any]) -> Tenant:
    nodes = Nodes(office.api)
    for key, count in quota.items():
        tenant.quota[key if key in (*USUAL_QUOTA, *DEFAULTS, *tenant.quota) else nodes.card(key).resource] = count
    for key, value in settings.items():
        if value is not None:
            setattr(tenant, key, value)
    return tenant


def create(office: Office, name: str, quota: Mapping[str, str], **settings: Any) -> None:
    """Of a tenant that exists, it changes what is given, so that a run that was cut short can be repeated."""
    live = office.api.find(f"/api/v1/namespaces/{checked('tenant', name)}")
    if live and TENANT not in live["metadata"].get("labels", {}):
        raise Refused(f"the namespace {name} exists, and is not a tenant's. Choose another name.")
    if live and is_being_deleted(live):
        raise Refused(half_deleted(name))
    tenant = _changed(office, Tenant.of(live) if live else Tenant(name, quota=dict(USUAL_QUOTA)), quota, settings)
    office.lay_foundation()
    tenant.gid = tenant.gid or ids.take(office, 1)[0]
    converge(office, tenant)


def edit(office: Office, name: str, quota: Mapping[str, str], **settings: Any) -> None:
    tenant = _changed(office, tenant_named(office.api, name), quota, settings)
    office.lay_foundation()
    converge(office, tenant)


def sync(office: Office) -> list[str]:
    """Returns what the share and the login hosts would not take. That holds back no tenant's guards."""
    office.lay_foundation()
    everyone, problems, share_answers = list(all_users(office.api).values()), [], True
    for tenant in all_tenants(office.api).values():
        if share_answers:
            try:
                with_folder = _with_folder(office, replace(tenant))
                folders.make_folders(office, with_folder, [user for user in everyone if user.tenant == tenant.name])
                tenant.folder = with_folder.folder
            except AictlError as error:
                problems.append(str(error))
                share_answers = False
        keep_guards(office, tenant)
        _keep_addons(office, tenant)
    engines.guard_earlier_models(office)
    try:
        folders.keep_logins(office, everyone)
    except AictlError as error:
        problems.append(str(error))
    return problems


def delete_namespace(office: Office, name: str, pods_are_gone: bool = False) -> None:
    """With `pods_are_gone`, it does not wait for the nodes to say so."""
    api, deadline = office.api, time.monotonic() + _DELETION_S
    for item in (*api.items("/api/v1/persistentvolumes", f"{TENANT}={name}"), manifest("Namespace", name)):
        with suppress(Conflict):  # It is being deleted already.
            api.delete(item)
    while api.find(f"/api/v1/namespaces/{name}"):
        if time.monotonic() > deadline:
            raise AictlError(f"the namespace {name} is still being emptied. Is a node down? Run this again later.")
        if pods_are_gone:
            api.ask("DELETE", f"/api/v1/namespaces/{name}/pods", {"gracePeriodSeconds": 0})
        time.sleep(0.5)
    api.delete(tenant_objects.queue(Tenant(name)))


def delete(office: Office, name: str, evict_jobs: bool, delete_data: bool) -> None:
    api, subject = office.api, f"tenant {name}"
    if office.is_resumed and not api.find(f"/api/v1/namespaces/{name}"):
        delete_namespace(office, name)
        return
    tenant = all_tenants(api, being_deleted=True).get(name) or tenant_named(api, name)
    users.require_idle(office, name, None, evict_jobs)
    claims = api.items(f"/api/v1/namespaces/{name}/persistentvolumeclaims")
    local = [claim["metadata"]["name"] for claim in claims if claim["spec"].get("storageClassName") == "local"]
    if local and not delete_data:
        raise Refused(f"the local volumes {listed(local)} would go with it. Copy what counts, and add --delete-data.")
    if not office.dry_run:
        api.ask(
            "PATCH", f"/api/v1/namespaces/{name}", {"metadata": {"annotations": {DELETING: ""}}}, "merge-patch+json"
        )
        account_copies.save(office)
    users.remove(
        office, list(all_users(api, name, with_leaving=True)), evict_jobs=True, delete_data=False, with_tenant=True
    )
    if delete_data:
        if not office.dry_run:
            for item in mlflow(tenant):
                api.delete(item)
        users.await_no_pods(office, name, "")
        folders.delete_claims(office, name, [claim for claim in claims if claim["spec"].get("storageClassName")])
        folders.delete_folders(office, tenant, None)
    elif tenant.folder:
        office.warnings.append(f"its files stay in {tenant.folder}.")
    if office.make(subject, "delete its namespace"):
        delete_namespace(office, name)


def unfinished(office: Office) -> list[str]:
    """The deletions and removals that were cut short."""
    doomed = all_tenants(office.api, being_deleted=True)
    leaving = [u for u in all_users(office.api, with_leaving=True).values() if u.is_leaving and u.tenant not in doomed]
    return [*map(half_deleted, doomed), *(half_removed(user.name) for user in leaving)]


def report(office: Office) -> list[dict[str, Any]]:
    quotas = office.api.items("/api/v1/resourcequotas")
    everyone, found = all_users(office.api).values(), []
    tenants = all_tenants(office.api)
    measured = disk_use.DiskUse(office, tenants)
    for name, tenant in tenants.items():
        used, counts = {}, [q.get("status", {}).get("used", {}) for q in quotas if q["metadata"]["namespace"] == name]
        for key, limit in ((key, limit) for key, limit in tenant.quota.items() if key not in DEFAULTS):
            taken = sum((amount(count.get(f"requests.{key}", "0")) for count in counts), amount("0"))
            used[key] = in_words(key, taken if key != "storage" else taken - taken % 1000)
            if taken and taken >= _NEARLY_FULL * amount(limit):
                office.warnings.append(f"{name} uses {used[key]} of its {limit} of {key}.")
        members = [user for user in everyone if user.tenant == name]
        admins = [user.name for user in members if user.role == "admin"]
        found.append(vars(tenant) | {"used": used, "users": len(members), "admins": admins})
        found[-1]["disk"] = measured.of_tenant(tenant, members)
    office.warnings += unfinished(office)
    return found


def parse_cards(given: list[str] | None) -> dict[str, str]:
    pairs = {text.rpartition("=")[0]: text.rpartition("=")[2] for text in given or []}
    if not all(card and count.isascii() and count.isdigit() for card, count in pairs.items()):
        raise BadInput("--cards takes a card and a number. Write it like L40S=4.")
    return pairs
