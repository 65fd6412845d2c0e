"""Takes users out of one tenant, or out of the cluster."""

import time
from collections.abc import Mapping, Sequence

from aictl.clients.kubernetes import Item, path_of
from aictl.errors import AictlError, BadInput, Refused
from aictl.teaching.admin import account_copies, folders
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.admin.users import keep_membership
from aictl.teaching.names import OWNER, TENANT_OWNER
from aictl.teaching.records import Tenant, User, all_tenants, all_users, change_roles, change_user, open_first
from aictl.wording import listed, unknown_name
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import ENDED
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import usage

_OWNED = {"/apis/apps/v1": ["deployments"], "/apis/batch/v1": ["jobs"], "/apis/batch.volcano.sh/v1alpha1": ["jobs"]}
_OWNED |= {"/api/v1": ["pods", "services", "secrets", "configmaps"]}
_PODS_END_S = 120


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
    # A job's pod is either counted with its job, or is about to follow it.
    pods = _live_pods(admin, tenant, _owned_by(names))
    work += [pod for pod in pods if not usage.job_of(pod) and "deletionTimestamp" not in pod["metadata"]]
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


def _work(admin: AdminSession, tenant: str, names: Sequence[str]) -> list[Item]:
    paths = [f"{group}/namespaces/{tenant}/{kind}" for group, kinds in _OWNED.items() for kind in kinds]
    return [item for path in paths for item in admin.api.items(path, _owned_by(names))]


def delete_work(admin: AdminSession, tenant: str, names: Sequence[str]) -> None:
    for item in _work(admin, tenant, names):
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


def leave(admin: AdminSession, user: User, tenant: str, in_use: Mapping[str, Tenant]) -> None:
    """Of a user who is in another tenant too."""
    others = {name: role for name, role in user.roles.items() if name != tenant}
    change_roles(admin.api, user, open_first(others, in_use))


def has_other_tenant(user: User, tenant: str, in_use: Mapping[str, Tenant]) -> bool:
    return not user.is_leaving and any(name != tenant and name in in_use for name in user.roles)


def _delete_pvcs(admin: AdminSession, tenant: str, names: Sequence[str]) -> None:
    await_no_pods(admin, tenant, _owned_by(names))
    folders.delete_pvcs(admin, tenant, _pvcs(admin, tenant, names))


def _delete_homes(admin: AdminSession, users: Sequence[User]) -> None:
    for name, tenant in (all_tenants(admin.api) | all_tenants(admin.api, being_deleted=True)).items():
        if members := [user for user in users if name in user.roles]:
            folders.delete_homes(admin, tenant, members)


def _pass_on_pvcs(admin: AdminSession, tenant: str, names: Sequence[str]) -> None:
    """A later user of the same name must not come to own them."""
    if pvcs := _pvcs(admin, tenant, names):
        admin.warnings.append(f"the PVCs {listed(pvc['metadata']['name'] for pvc in pvcs)} stay in {tenant}.")
    if not admin.dry_run:
        for pvc in pvcs:
            admin.api.ask("PATCH", path_of(pvc), {"metadata": {"labels": {OWNER: TENANT_OWNER}}}, "merge-patch+json")


def _has_left_something(admin: AdminSession, tenant: str, name: str) -> bool:
    return bool(_work(admin, tenant, [name]) or _pvcs(admin, tenant, [name]))


def _chosen(admin: AdminSession, names: Sequence[str], tenant: str | None) -> list[User]:
    """A run that was cut short may have done some of them."""
    known = all_users(admin.api, with_leaving=True)
    for name in names:
        if name not in known and not admin.is_resumed:
            raise unknown_name("user", name, known)
        is_stranger = tenant and name in known and tenant not in known[name].roles
        if is_stranger and not admin.is_resumed and not _has_left_something(admin, str(tenant), name):
            raise BadInput(
                "{user} is not in {tenant}, but in {tenants}.",
                "not_a_member",
                user=name,
                tenant=tenant,
                tenants=listed(known[name].roles),
            )
    return [known[name] for name in dict.fromkeys(names) if name in known]


def remove(
    admin: AdminSession, names: Sequence[str], evict_jobs: bool, delete_data: bool, tenant: str | None = None
) -> None:
    """With `tenant`, whoever is in another too leaves only that one, and keeps the login and the home.

    The record goes last, so that a run that is cut short can be repeated.
    """
    api, in_use = admin.api, all_tenants(admin.api)
    chosen = _chosen(admin, names, tenant)
    staying = [user for user in chosen if tenant and has_other_tenant(user, tenant, in_use)]
    going = [user for user in chosen if user not in staying]
    # Who leaves each tenant.
    groups: dict[str, list[str]] = {tenant: [user.name for user in staying]} if tenant and staying else {}
    for user in going:
        for name in user.roles:
            groups.setdefault(name, []).append(user.name)
    for name, members in groups.items():
        require_idle(admin, name, members, evict_jobs)
        if delete_data:
            _require_unshared(admin, name, members)
    for user in chosen:
        admin.make(f"user {user.name}", f"remove from {tenant if user in staying else listed(user.roles)}")
    if chosen and not admin.dry_run:
        for user in going:
            lock_out(admin, user)
        for user in staying:
            leave(admin, user, str(tenant), in_use)
        account_copies.save(admin)
        for name, members in groups.items():
            if name in in_use:
                keep_membership(admin, in_use[name])
            delete_work(admin, name, members)
    for name, members in groups.items():
        if delete_data:
            _delete_pvcs(admin, name, members)
        elif name in in_use:
            _pass_on_pvcs(admin, name, members)
    if delete_data:
        _delete_homes(admin, going)
    else:
        for user in going:
            if (first := in_use.get(user.tenant)) and first.folder:
                admin.warnings.append(f"the files of {user.name} stay in {folders.real_home(first, user)}.")
    try:
        gone = {user.name for user in going}
        folders.keep_logins(admin, [user for user in all_users(api).values() if user.name not in gone], staying)
    finally:
        if not admin.dry_run:
            for user in going:
                api.delete(user.secret())
