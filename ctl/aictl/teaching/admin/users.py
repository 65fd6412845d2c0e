"""Users' roles, passwords and credentials."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import yaml

from aictl.teaching.admin import tenant_objects
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.names import OWNER, USERS
from aictl.teaching.passwords import hashed
from aictl.teaching.records import Tenant, all_users, change_user, user_named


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


def keep_membership(admin: AdminSession, tenant: Tenant) -> None:
    members = all_users(admin.api, tenant.name)
    _keep_network_policies(admin, tenant.name, members)
    items = tenant_objects.membership(tenant.name, members.values(), tenant.archived)
    stale = [item for item in items if admin.differs(item, USERS)]
    if stale and admin.make(f"tenant {tenant.name}", "write its members' roles and UIDs"):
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
    contexts = {site: user.tenant} | {f"{site}/{tenant}": tenant for tenant in user.roles if user.other_tenants}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": site, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": admin.token(USERS, name, days * 86400)}}],
        "contexts": [
            {"name": context, "context": {"cluster": site, "user": name, "namespace": tenant}}
            for context, tenant in contexts.items()
        ],
        "current-context": site,
    }
    return yaml.safe_dump(config)
