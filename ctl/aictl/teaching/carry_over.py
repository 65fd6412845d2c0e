"""After a restore, brings the tenants and users back to the present: who has gone stays out, and who came stays in.

`carry_over_access` runs while nobody else reaches the API, so it waits for no pod and no controller.
"""

import secrets
from datetime import datetime

from aictl.teaching import account_copies, ids, tenants, users
from aictl.teaching.api import encoded, manifest, path_of
from aictl.teaching.names import TENANT
from aictl.teaching.office import Office
from aictl.teaching.records import Tenant, User, all_tenants, all_users
from ansible_collections.aictl.cluster.plugins.module_utils import accounts
from ansible_collections.aictl.cluster.plugins.module_utils.accounts import Accounts, History, Model


def _remove_users(office: Office, present: Accounts) -> None:
    removed = set(present.removed)
    gone = [user for user in all_users(office.api, with_leaving=True).values() if user.uid in removed]
    for user in gone:
        office.make(f"user {user.name}", "remove again")
        users.lock_out(office, user)
    for tenant in {user.tenant for user in gone}:
        users.delete_work(office, tenant, [user.name for user in gone if user.tenant == tenant])
    for user in gone:
        office.api.delete(user.secret())


def _keep_users(office: Office, restored: Accounts, present: Accounts) -> None:
    for uid, entry in present.users.items():
        user = User(**entry["value"])
        if entry["value"] != restored.users.get(uid, {}).get("value"):
            office.make(f"user {user.name}", "keep as before the restore")
            office.api.apply(user.secret())
        # An account's id cannot be chosen, so the tokens from after the backup end as well as the revoked ones.
        account = restored.credentials.get(uid)
        if not account or account["value"] != present.credentials[uid]["value"]:
            office.make(f"user {user.name}", "end all kubeconfigs; give out a new one")
            office.api.delete(user.account())
            office.api.create(user.account())


def _revoke_keys(office: Office, model: Model, valid: set[str]) -> None:
    """The Secrets are deleted one by one, so that no replica can start with them while the collector is not up."""
    own = model.deployment["metadata"]
    subject, deployment = f"model {own['name']}", manifest("apps/v1/Deployment", own["name"], own["namespace"])
    revoked = {
        secret["metadata"]["name"]: manifest("Secret", secret["metadata"]["name"], own["namespace"])
        for key, secret in model.keys.items()
        if key not in valid
    }
    if own["uid"] not in valid:
        office.make(subject, "stop again")
        office.api.delete(deployment)
    elif revoked:
        office.make(subject, f"revoke {', '.join(revoked)} again")
        if len(revoked) == len(model.keys):
            # A model cannot be without a key, so its last becomes one that nobody knows.
            unknown = {"data": encoded({"key": f"sk-{secrets.token_hex(24)}\n"})}
            office.api.ask("PATCH", path_of(revoked.popitem()[1]), unknown, "merge-patch+json")
            office.warnings.append(f"{own['name']} has no key left that the backup knows. Its owner must add one.")
        for at, sources in accounts.key_sources(model.deployment):
            kept = [source for source in sources if accounts.secret_in(source) not in revoked]
            step = {"op": "replace", "path": f"/spec/template/spec/volumes/{at}/projected/sources", "value": kept}
            office.api.ask("PATCH", path_of(deployment), [step], "json-patch+json")
    for secret in revoked.values():
        office.api.delete(secret)


def _keep_revocations(office: Office, present: Accounts) -> dict[str, list[str]]:
    """Returns the models and keys that the backup lacks."""
    models, _ = accounts.served_models(account_copies.reader(office))
    restored = {str(tenant.gid): models.get(name, []) for name, tenant in all_tenants(office.api).items()}
    left_out = {}
    for gid, entry in present.models.items():
        valid, own = set(entry["value"]), restored.get(gid, [])
        for model in own:
            _revoke_keys(office, model, valid)
        if lost := valid.difference(*(model.ids for model in own)):
            left_out[gid] = sorted(lost)
    return left_out


def _deleted_tenants(office: Office, present: Accounts) -> list[str]:
    names = {entry["value"]["name"] for entry in present.tenants.values()}
    peopled = {entry["value"]["tenant"] for entry in present.users.values()}
    restored = map(Tenant.of, office.api.items("/api/v1/namespaces", TENANT))
    # With users and no successor, its namespace was deleted by hand, and that is what a restore is for.
    return [
        old.name for old in restored if old.gid in present.removed and (old.name in names or old.name not in peopled)
    ]


def _keep_roles(office: Office, present: Accounts) -> None:
    deleted = _deleted_tenants(office, present)
    for name in deleted:
        # At once, since a later user may have the name of one of its members.
        office.api.ask("DELETE", f"/apis/rbac.authorization.k8s.io/v1/namespaces/{name}/rolebindings")
    for name in all_tenants(office.api).keys() - set(deleted):
        users.keep_membership(office, name)


def _last_current(office: Office, backed_up: datetime) -> datetime:
    """A member that had lost its quorum gives data that is older than its backup. Its last heartbeat says how old."""
    leases = office.api.items("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases")
    renewed = [datetime.fromisoformat(lease["spec"]["renewTime"]) for lease in leases if "renewTime" in lease["spec"]]
    return min(backed_up, max(renewed, default=backed_up))


def carry_over_access(office: Office, backed_up: datetime) -> None:
    """All that decides who gets in: users, passwords, tokens, roles, and served models' keys."""
    if not (copies := account_copies.read_all(office)):
        return
    # A change in that very second may be missing from it.
    restored = accounts.in_cluster(account_copies.reader(office), int(_last_current(office, backed_up).timestamp()) - 1)
    present = accounts.merged([*copies, restored])
    office.lay_foundation()
    _remove_users(office, present)
    _keep_users(office, restored, present)
    ids.take(office, 0, above=present.last_id)
    _keep_roles(office, present)
    account_copies.write_history(office, History(present.removed, _keep_revocations(office, present)))


def carry_over_tenants(office: Office) -> None:
    """One that the backup has keeps the backup's quotas."""
    present = accounts.merged(account_copies.read_all(office))
    for name in _deleted_tenants(office, present):
        office.make(f"tenant {name}", "delete again")
        tenants.delete_namespace(office, name, pods_are_gone=True)
    restored = all_tenants(office.api)
    for tenant in (Tenant(**entry["value"]) for entry in present.tenants.values()):
        tenants.keep_guards(office, restored.get(tenant.name, tenant))
