"""After a restore, brings the tenants and users back to the present: who has gone stays out, and who came stays in.

`carry_over_access` runs while nobody else reaches the API, so it waits for no pod and no controller.
"""

from dataclasses import replace
from datetime import datetime

from aictl.clients.kubernetes import encoded, manifest, path_of
from aictl.teaching.admin import account_copies, ids, removal, tenants, users
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.names import TENANT, roles_of
from aictl.teaching.records import Tenant, User, all_tenants, all_users, change_user
from aictl.teaching.user.serving import new_key
from ansible_collections.aictl.cluster.plugins.module_utils.backup import accounts
from ansible_collections.aictl.cluster.plugins.module_utils.backup.accounts import Accounts, History, Model


def _remove_users(admin: AdminSession, present: Accounts) -> None:
    removed = set(present.removed)
    gone = [user for user in all_users(admin.api, with_leaving=True).values() if user.uid in removed]
    for user in gone:
        admin.make(f"user {user.name}", "remove again")
        removal.lock_out(admin, user)
    for tenant in {tenant for user in gone for tenant in user.roles}:
        removal.delete_work(admin, tenant, [user.name for user in gone if tenant in user.roles])
    for user in gone:
        admin.api.delete(user.secret())


def _keep_users(admin: AdminSession, restored: Accounts, present: Accounts) -> None:
    for uid, entry in present.users.items():
        user = User(**entry["value"])
        if uid not in restored.users or entry["value"] != restored.users[uid]["value"]:
            admin.make(f"user {user.name}", "keep as before the restore")
            before = User(**restored.users[uid]["value"]).roles if uid in restored.users else {}
            if before:
                change_user(admin.api, user, **vars(user))
            else:
                admin.api.apply(user.secret())
            for tenant in before.keys() - user.roles.keys():
                removal.delete_work(admin, tenant, [user.name])
        # An account's id cannot be chosen, so the tokens from after the backup end as well as the revoked ones.
        account = restored.credentials.get(uid)
        if not account or account["value"] != present.credentials[uid]["value"]:
            admin.make(f"user {user.name}", "end all kubeconfigs; give out a new one")
            admin.api.delete(user.account())
            admin.api.create(user.account())


def _revoke_keys(admin: AdminSession, model: Model, valid: set[str]) -> None:
    """The Secrets are deleted one by one, so that no replica can start with them while the collector is not up."""
    own = model.deployment["metadata"]
    subject, deployment = f"model {own['name']}", manifest("apps/v1/Deployment", own["name"], own["namespace"])
    revoked = {
        secret["metadata"]["name"]: manifest("Secret", secret["metadata"]["name"], own["namespace"])
        for key, secret in model.keys.items()
        if key not in valid
    }
    if own["uid"] not in valid:
        admin.make(subject, "stop again")
        admin.api.delete(deployment)
    elif revoked:
        admin.make(subject, f"revoke {', '.join(revoked)} again")
        if len(revoked) == len(model.keys):
            # A model cannot be without a key, so its last becomes one that nobody knows.
            unknown = {"data": encoded({"key": f"{new_key()}\n"})}
            admin.api.ask("PATCH", path_of(revoked.popitem()[1]), unknown, "merge-patch+json")
            admin.warnings.append(f"{own['name']} has no key left that the backup knows. Its owner must add one.")
        for at, sources in accounts.key_sources(model.deployment):
            kept = [source for source in sources if accounts.secret_in(source) not in revoked]
            step = {"op": "replace", "path": f"/spec/template/spec/volumes/{at}/projected/sources", "value": kept}
            admin.api.ask("PATCH", path_of(deployment), [step], "json-patch+json")
    for secret in revoked.values():
        admin.api.delete(secret)


def _keep_revocations(admin: AdminSession, present: Accounts) -> dict[str, list[str]]:
    """Returns the models and keys that the backup lacks."""
    models, _ = accounts.served_models(account_copies.reader(admin))
    restored = {str(tenant.gid): models.get(name, []) for name, tenant in all_tenants(admin.api).items()}
    left_out = {}
    for gid, entry in present.models.items():
        valid, own = set(entry["value"]), restored.get(gid, [])
        for model in own:
            _revoke_keys(admin, model, valid)
        if lost := valid.difference(*(model.ids for model in own)):
            left_out[gid] = sorted(lost)
    return left_out


def _deleted_tenants(admin: AdminSession, present: Accounts) -> list[str]:
    names = {entry["value"]["name"] for entry in present.tenants.values()}
    with_users = {tenant for entry in present.users.values() for tenant in roles_of(entry["value"])}
    restored = map(Tenant.of, admin.api.items("/api/v1/namespaces", TENANT))
    # With users and no successor, its namespace was deleted by hand, and that is what a restore is for.
    return [
        old.name for old in restored if old.gid in present.removed and (old.name in names or old.name not in with_users)
    ]


def _keep_state(admin: AdminSession, restored: Tenant, present: Accounts) -> Tenant:
    """An archived class stays closed, and homes that have moved do not move back."""
    now = Tenant(**present.tenants[str(restored.gid)]["value"]) if str(restored.gid) in present.tenants else restored
    tenant = replace(restored, title=now.title, archived=now.archived, homes=now.homes)
    if tenant != restored:
        change = {"metadata": {"annotations": tenant.annotations()}}
        admin.api.ask("PATCH", f"/api/v1/namespaces/{tenant.name}", change, "merge-patch+json")
    return tenant


def _keep_roles(admin: AdminSession, present: Accounts) -> None:
    deleted = _deleted_tenants(admin, present)
    for name in deleted:
        # At once, since a later user may have the name of one of its members.
        admin.api.ask("DELETE", f"/apis/rbac.authorization.k8s.io/v1/namespaces/{name}/rolebindings")
    for tenant in all_tenants(admin.api).values():
        if tenant.name not in deleted:
            users.keep_membership(admin, _keep_state(admin, tenant, present))


def _last_current(admin: AdminSession, backed_up: datetime) -> datetime:
    """A member that had lost its quorum gives data that is older than its backup. Its last heartbeat says how old."""
    leases = admin.api.items("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases")
    renewed = [datetime.fromisoformat(lease["spec"]["renewTime"]) for lease in leases if "renewTime" in lease["spec"]]
    return min(backed_up, max(renewed, default=backed_up))


def carry_over_access(admin: AdminSession, backed_up: datetime) -> None:
    """All that decides who gets in: users, passwords, tokens, roles, and served models' keys."""
    if not (copies := account_copies.read_all(admin)):
        return
    # A change in that very second may be missing from it.
    restored = accounts.in_cluster(account_copies.reader(admin), int(_last_current(admin, backed_up).timestamp()) - 1)
    present = accounts.merged([*copies, restored])
    admin.apply_cluster_objects()
    _remove_users(admin, present)
    _keep_users(admin, restored, present)
    ids.take(admin, 0, above=present.last_id)
    _keep_roles(admin, present)
    account_copies.write_history(admin, History(present.removed, _keep_revocations(admin, present)))


def carry_over_tenants(admin: AdminSession) -> None:
    """One that the backup has keeps the backup's quotas."""
    present = accounts.merged(account_copies.read_all(admin))
    for name in _deleted_tenants(admin, present):
        admin.make(f"tenant {name}", "delete again")
        tenants.delete_namespace(admin, name, pods_are_gone=True)
    restored = all_tenants(admin.api)
    for tenant in (Tenant(**entry["value"]) for entry in present.tenants.values()):
        tenants.keep_guards(admin, restored.get(tenant.name, tenant))
