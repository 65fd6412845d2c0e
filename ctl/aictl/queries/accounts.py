"""`aictl tenant list` and `aictl user list`."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import TypedDict, cast

from aictl.clients.kubernetes import Item
from aictl.command import Query
from aictl.results import Notice, general_notices
from aictl.site.context import SiteContext
from aictl.teaching import quantities
from aictl.teaching.admin import tenants
from aictl.teaching.admin.disk_use import DiskAccount, DiskUse, TenantDisk
from aictl.teaching.admin.session import AdminSession, open_admin_session
from aictl.teaching.quantities import exact_amount
from aictl.teaching.records import Tenant, User, all_tenants, all_users, tenant_named
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import DEFAULTS
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import EACH, limits_for

_NEARLY_FULL = 0.9


class TenantSummary(TypedDict):
    name: str
    gid: int
    title: str
    description: str
    archived: bool
    quota: dict[str, str]
    weight: int
    mlflow: bool
    folder: str | None
    homes: str | None
    used: dict[str, str]
    # What each member may run at once, by resource.
    user_limits: dict[str, str]
    users: int
    admins: list[str]
    disk: TenantDisk


class TenantList(TypedDict):
    tenants: list[TenantSummary]
    warnings: list[Notice]


def _limits(tenant: Tenant, own: Mapping[str, str], members: int, is_admin: bool) -> dict[str, str]:
    limits = limits_for(tenant.quota, own, members, is_admin)
    return {resource: quantities.in_words(resource, most) for resource, most in limits.items()}


def _used(admin: AdminSession, tenant: Tenant, quotas: Sequence[Item]) -> dict[str, str]:
    counts: dict[str, str] = {}
    for quota in quotas:
        if quota["metadata"]["namespace"] == tenant.name:
            counts |= quota.get("status", {}).get("used", {})
    used = {}
    for key, limit in tenant.quota.items():
        if key not in DEFAULTS and not key.startswith(EACH):
            # A limit is never below its request, so where the quota has both, it is the limit that binds.
            taken = exact_amount(counts.get(f"limits.{key}") or counts.get(f"requests.{key}", "0"))
            used[key] = quantities.in_words(key, taken if key != "storage" else taken - taken % 1000)
            if taken and taken >= _NEARLY_FULL * exact_amount(limit):
                admin.warnings.append(
                    f"{tenant.name} uses {used[key]} of its {quantities.as_asked(key, limit)} of {key}."
                )
    return used


def tenant_summaries(admin: AdminSession) -> list[TenantSummary]:
    quotas, everyone = admin.api.items("/api/v1/resourcequotas"), all_users(admin.api).values()
    known, found = all_tenants(admin.api), []
    measured = DiskUse(admin, known)
    for tenant in known.values():
        members = [user for user in everyone if tenant.name in user.roles]
        admins = [user.name for user in members if user.roles[tenant.name] == "admin"]
        use = {"used": _used(admin, tenant, quotas), "users": len(members), "admins": admins}
        use["quota"] = {
            key: quantities.as_asked(key, most) for key, most in tenant.quota.items() if not key.startswith(EACH)
        }
        use["user_limits"] = _limits(tenant, {}, len(members), is_admin=False)
        found.append(cast(TenantSummary, vars(tenant) | use | {"disk": measured.of_tenant(tenant, members)}))
    admin.warnings += tenants.unfinished(admin)
    return found


class ListTenants(Query):
    """List the tenants, with what each uses of its quotas.

    Example: aictl tenant list
    """

    words = "tenant list"

    def run(self, context: SiteContext) -> TenantList:
        with open_admin_session(context.site) as admin:
            return TenantList(tenants=tenant_summaries(admin), warnings=general_notices(admin.warnings))


class UserSummary(TypedDict):
    name: str
    # The first, and the role there. With --tenant, the role and the limits are those in that one.
    tenant: str
    role: str
    tenants: list[str]
    # By tenant.
    roles: dict[str, str]
    archived_tenants: list[str]
    full_name: str
    email: str
    keys: list[str]
    uid: int
    quota: dict[str, str]
    # What the user may run at once, whether by the tenant's rule or by their own.
    limits: dict[str, str]
    ssh_login: str | None
    disk: DiskAccount | None
    images: DiskAccount | None


class UserList(TypedDict):
    users: list[UserSummary]


def _user_summary(user: User, tenant: Tenant, members: int, measured: DiskUse, archived: Set[str]) -> UserSummary:
    role = user.roles[tenant.name]
    return UserSummary(
        name=user.name,
        tenant=user.tenant,
        role=role,
        tenants=list(user.roles),
        roles=user.roles,
        archived_tenants=[name for name in user.roles if name in archived],
        full_name=user.full_name,
        email=user.email,
        keys=user.keys,
        uid=user.uid,
        quota=user.quota,
        limits=_limits(tenant, user.quota, members, role == "admin"),
        ssh_login=user.login if user.keys else None,
        disk=measured.of_user(tenant, user, "user"),
        images=measured.of_user(tenant, user, "images"),
    )


class ListUsers(Query):
    """List the users, with what each keeps on disk.

    Example: aictl user list --tenant vision
    """

    words = "user list"
    tenant: str | None = None

    def run(self, context: SiteContext) -> UserList:
        with open_admin_session(context.site) as admin:
            chosen = self.tenant and tenant_named(admin.api, self.tenant).name
            found = all_users(admin.api, chosen).values()
            known = all_tenants(admin.api)
            measured = DiskUse(admin, known)
        for warning in admin.warnings:
            context.warn(warning)
        sizes = Counter(name for user in found for name in user.roles)
        archived, summaries = {name for name, tenant in known.items() if tenant.archived}, []
        for user in found:
            name = chosen or user.tenant
            summaries.append(_user_summary(user, known.get(name, Tenant(name)), sizes[name], measured, archived))
        return UserList(users=summaries)
