"""Whether a tenant's quota lets all its members have a workspace at once, as they do in a lesson."""

from collections.abc import Iterable
from math import ceil

from aictl.teaching.admin import mlflow_objects
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.quantities import exact_amount
from aictl.teaching.records import Tenant, User
from aictl.wording import counted

_GIB = 2**30


def warn_if_too_small(admin: AdminSession, tenant: Tenant, members: Iterable[User]) -> None:
    if "workspaces" not in admin.platform_info["addons"]:
        return
    settings = admin.site.platform.settings.workspaces
    each = {"cpu": settings.cpu, "memory": settings.memory_gb * _GIB}
    has_mlflow = tenant.mlflow and "mlflow" in admin.platform_info["addons"]
    taken = {key: mlflow_objects.quota_taken(key) if has_mlflow else 0 for key in each}
    quota = {key: exact_amount(tenant.quota[key]) for key in each}
    people = sum(user.roles[tenant.name] != "viewer" for user in members)
    fitting = max(0, min((quota[key] - taken[key]) // each[key] for key in each))
    if fitting >= people:
        return
    needed = {key: max(quota[key], each[key] * people + taken[key]) for key in each}
    admin.warnings.append(
        f"the quota of {tenant.name} fits {counted(fitting, 'workspace')} at once, and it has "
        f"{counted(people, 'member')}. For all of them, run "
        f"`aictl tenant edit {tenant.name} --cpu {ceil(needed['cpu'])} --memory {ceil(needed['memory'] / _GIB)}Gi`."
    )
