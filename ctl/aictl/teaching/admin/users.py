"""Users' roles, passwords and credentials, and their removal."""

import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

import yaml

from aictl.clients.kubernetes import Item, path_of
from aictl.errors import AictlError, Refused
from aictl.teaching.admin import account_copies, folders, tenant_objects
from aictl.teaching.admin.passwords import hashed
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.names import OWNER, TENANT_OWNER, USERS
from aictl.teaching.records import User, all_tenants, all_users, change_user, home_of, user_named
from aictl.wording import listed, unknown_name
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage

_OWNED = {"/apis/apps/v1": ["deployments"], "/apis/batch/v1": ["jobs"], "/apis/batch.volcano.sh/v1alpha1": ["jobs"]}
_OWNED |= {"/api/v1": ["pods", "services", "secrets", "configmaps"]}
_PODS_END_S = 120


def _keep_network_policies(admin: AdminSession, tenant: str, names: Collection[str]) -> None:
    """One list, and no dry run for each, since a class has hundreds."""
    listed_policies = admin.api.items(f"/apis/networking.k8s.io/v1/namespaces/{tenant}/networkpolicies", OWNER)
    live = {item["metadata"]["labels"][OWNER]: item for item in listed_policies}
    wanted = {name: tenant_objects.own_pods_policy(tenant, name) for name in names}
    stale = [item for name, item in wanted.items() if name not in live or live[name]["spec"] != item["spec"]]
    left = [item for name, item in live.items() if name not in wanted]
    if (stale or left) and admin.make(f"tenant {tenant}", "write its members' network policies"):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(admin.api.apply, stale))
            list(pool.map(admin.api.delete, left))


def keep_membership(admin: AdminSession, tenant: str) -> None:
    members = all_users(admin.api, tenant)
    _keep_network_policies(admin, tenant, members)
    items = tenant_objects.membership(tenant, members.values())
    stale = [item for item in items if admin.differs(item, USERS)]
    if stale and admin.make(f"tenant {tenant}", "write its members' roles and UIDs"):
        for item in stale:
            admin.api.apply(item, manager=USERS)


def set_password(admin: AdminSession, name: str, password: str) -> None:
    user = user_named(admin.api, name)
    if admin.make(f"user {name}", "change the password"):
        change_user(admin.api, user, password=hashed(password))


def revoke(admin: AdminSession, name: str) -> None:
    """A token names its account's own id, so none outlives the account."""
    account = user_named(admin.api, name).account()
    if admin.make(f"user {name}", "revoke all credentials"):
        admin.api.delete(account)
        admin.api.create(account)


def kubeconfig(admin: AdminSession, name: str, days: int) -> str:
    user, site = user_named(admin.api, name), admin.site.settings.name
    ca = admin.api.cluster["certificate-authority-data"]
    cluster = admin.site.web.api | {"certificate-authority-data": ca}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": site, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": admin.token(USERS, name, days * 86400)}}],
        "contexts": [{"name": site, "context": {"cluster": site, "user": name, "namespace": user.tenant}}],
        "current-context": site,
    }
    return yaml.safe_dump(config)


def _live_pods(admin: AdminSession, tenant: str, selector: str) -> list[Item]:
    pods = admin.api.items(f"/api/v1/namespaces/{tenant}/pods", selector)
    return [pod for pod in pods if pod["status"]["phase"] not in ENDED]


def _owned_by(names: Sequence[str] | None) -> str:
    return f"{OWNER}!={TENANT_OWNER}" if names is None else f"{OWNER} in ({','.join(names)})"


def require_idle(admin: AdminSession, tenant: str, names: Sequence[str] | None, evict_jobs: bool) -> None:
    if evict_jobs:
        return
    # A job has no pods while it waits in the queue.
    jobs = admin.api.items(f"/apis/batch/v1/namespaces/{tenant}/jobs", _owned_by(names))
    work = [job for job in jobs if not usage.has_ended(job)]
    uids = {job["metadata"]["uid"] for job in work}
    pods = _live_pods(admin, tenant, _owned_by(names))
    work += [pod for pod in pods if (usage.job_of(pod) or {}).get("uid") not in uids]
    if work:
        ended = listed(item["metadata"]["name"] for item in work)
        raise Refused(
            "this would end {jobs}. Run it again when they have ended, or end them with --evict-jobs.",
            "jobs_running",
            jobs=ended,
        )


def await_no_pods(admin: AdminSession, tenant: str, selector: str) -> None:
    """A pod that still writes would keep its folder from being deleted."""
    deadline = time.monotonic() + _PODS_END_S
    while not admin.dry_run and (pods := _live_pods(admin, tenant, selector)):
        if time.monotonic() > deadline:
            raise AictlError(
                "{pod} has not ended, so no file was deleted. Run this again.",
                "timeout",
                pod=pods[0]["metadata"]["name"],
            )
        for pod in pods:
            admin.api.delete(pod)
        time.sleep(1)


def lock_out(admin: AdminSession, user: User) -> None:
    if not user.is_leaving:
        change_user(admin.api, user, password="")
    admin.api.delete(user.account())


def delete_work(admin: AdminSession, tenant: str, names: Sequence[str]) -> None:
    paths = [f"{group}/namespaces/{tenant}/{kind}" for group, kinds in _OWNED.items() for kind in kinds]
    for path in paths:
        for item in admin.api.items(path, _owned_by(names)):
            admin.api.delete(item)


def _pvcs(admin: AdminSession, tenant: str, names: Sequence[str]) -> list[Item]:
    return admin.api.items(f"/api/v1/namespaces/{tenant}/persistentvolumeclaims", _owned_by(names))


def _require_unshared(admin: AdminSession, tenant: str, names: Sequence[str]) -> None:
    """Classmates may mount a PVC that is labelled as shared."""
    pvcs = {pvc["metadata"]["name"] for pvc in _pvcs(admin, tenant, names)}
    if not pvcs:
        return
    for pod in _live_pods(admin, tenant, f"{OWNER} notin ({','.join(names)})"):
        for volume in pod["spec"].get("volumes", []):
            if (pvc := volume.get("persistentVolumeClaim", {}).get("claimName")) in pvcs:
                raise Refused(
                    "{pod} uses the PVC {pvc}, which would be deleted. "
                    "Run this again when that has ended, or without --delete-data.",
                    "pvc_in_use",
                    pod=pod["metadata"]["name"],
                    pvc=pvc,
                )


def _delete_data(admin: AdminSession, tenant: str, members: Sequence[User]) -> None:
    names = [user.name for user in members]
    await_no_pods(admin, tenant, _owned_by(names))
    pvcs = _pvcs(admin, tenant, names)
    folders.delete_pvcs(admin, tenant, pvcs)
    known = all_tenants(admin.api) | all_tenants(admin.api, being_deleted=True)
    if tenant in known:
        folders.delete_folders(admin, known[tenant], members)


def _name_what_stays(admin: AdminSession, tenant: str, members: Sequence[User]) -> None:
    if (own := all_tenants(admin.api).get(tenant)) and own.folder:
        admin.warnings += [f"the files of {u.name} stay in {own.folder}/{home_of(u.name, u.uid)}." for u in members]
    if pvcs := _pvcs(admin, tenant, [user.name for user in members]):
        admin.warnings.append(f"the PVCs {listed(pvc['metadata']['name'] for pvc in pvcs)} stay in {tenant}.")
    if admin.dry_run:
        return
    # A later user of the same name must not come to own them.
    for pvc in pvcs:
        admin.api.ask("PATCH", path_of(pvc), {"metadata": {"labels": {OWNER: TENANT_OWNER}}}, "merge-patch+json")


def remove(
    admin: AdminSession, names: Sequence[str], evict_jobs: bool, delete_data: bool, with_tenant: bool = False
) -> None:
    """The record goes last, so that a run that is cut short can be repeated."""
    api, known = admin.api, all_users(admin.api, with_leaving=True)
    unknown_names = [name for name in names if name not in known]
    if unknown_names and not admin.is_resumed:
        raise unknown_name("user", unknown_names[0], known)
    leaving = [known[name] for name in dict.fromkeys(names) if name in known]
    groups = {user.tenant: [other for other in leaving if other.tenant == user.tenant] for user in leaving}
    for tenant, members in groups.items():
        require_idle(admin, tenant, [user.name for user in members], evict_jobs)
        if delete_data:
            _require_unshared(admin, tenant, [user.name for user in members])
    going = [user for user in leaving if admin.make(f"user {user.name}", f"remove from {user.tenant}")]
    for user in going:
        lock_out(admin, user)
    if going:
        account_copies.save(admin)
    in_use = all_tenants(api)
    for tenant, members in groups.items():
        if going:
            delete_work(admin, tenant, [user.name for user in members])
        if delete_data:
            _delete_data(admin, tenant, members)
        elif tenant in in_use and not with_tenant:
            _name_what_stays(admin, tenant, members)
    try:
        folders.keep_logins(admin, [user for user in all_users(api).values() if user.name not in names])
    finally:
        for tenant in groups.keys() & in_use.keys():
            keep_membership(admin, tenant)
        for user in going:
            api.delete(user.secret())
