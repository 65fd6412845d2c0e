"""Closes a class at the end of its term, and opens it again. Nobody loses a login or a file."""

from dataclasses import replace

from aictl.teaching.admin import bookings, folders, removal, tenants
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.records import Tenant, all_tenants, all_users, change_roles, open_first, tenant_named


def _store(admin: AdminSession, tenant: Tenant) -> None:
    admin.apply_cluster_objects()
    tenants.converge(admin, tenant)
    known = all_tenants(admin.api) | {tenant.name: tenant}
    for user in all_users(admin.api, tenant.name).values():
        roles = open_first(user.roles, known)
        first = next(iter(roles))
        if first != user.tenant and admin.make(f"user {user.name}", f"have {first} as the first tenant"):
            change_roles(admin.api, user, roles)


def archive(admin: AdminSession, name: str, evict_jobs: bool) -> None:
    tenant = tenant_named(admin.api, name)
    removal.require_idle(admin, tenant.name, None, evict_jobs)
    if not tenant.archived:
        admin.make(f"tenant {tenant.name}", "archive")
    # First the roles, or members could start new work behind the deletion.
    _store(admin, replace(tenant, archived=True))
    for booking in bookings.all_bookings(admin):
        if booking.tenant == tenant.name:
            bookings.remove(admin, tenant.name, booking.name)
    if not admin.dry_run and (members := list(all_users(admin.api, tenant.name))):
        removal.delete_work(admin, tenant.name, members)
    folders.keep_logins(admin, list(all_users(admin.api).values()))


def reopen(admin: AdminSession, name: str) -> None:
    tenant = tenant_named(admin.api, name)
    if tenant.archived:
        admin.make(f"tenant {tenant.name}", "open again")
    _store(admin, replace(tenant, archived=False))
    folders.keep_logins(admin, list(all_users(admin.api).values()))
