"""After a restore, brings the tenants and users back to the present: who has gone stays out, and who came stays in."""

from datetime import datetime

from aictl.teaching import account_copies, ids, tenants, users
from aictl.teaching.account_copies import Accounts
from aictl.teaching.names import TENANT
from aictl.teaching.office import Office
from aictl.teaching.records import Tenant, User, all_tenants, all_users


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


def _keep_tenants(office: Office, present: Accounts) -> None:
    """One that the backup has keeps the backup's quotas."""
    api, wanted = office.api, [Tenant(**entry["value"]) for entry in present.tenants.values()]
    names, peopled = {tenant.name for tenant in wanted}, {entry["value"]["tenant"] for entry in present.users.values()}
    for old in map(Tenant.of, api.items("/api/v1/namespaces", TENANT)):
        # With users and no successor, its namespace was deleted by hand, and that is what a restore is for.
        if old.gid in present.removed and (old.name in names or old.name not in peopled):
            office.make(f"tenant {old.name}", "delete again")
            tenants.delete_namespace(office, old.name, pods_are_gone=True)
    restored = all_tenants(api)
    for tenant in wanted:
        tenants.keep_guards(office, restored.get(tenant.name, tenant))


def carry_over(office: Office, backed_up: datetime) -> None:
    if not (copies := account_copies.read_all(office)):
        return
    # A change in the backup's very second may be missing from it.
    restored = account_copies.in_cluster(office, int(backed_up.timestamp()) - 1)
    present = account_copies.merged([*copies, restored])
    office.lay_foundation()
    _remove_users(office, present)
    _keep_users(office, restored, present)
    ids.take(office, 0, above=present.last_id)
    _keep_tenants(office, present)
