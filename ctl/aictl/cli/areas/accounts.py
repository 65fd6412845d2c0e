"""`aictl tenant`, `user` and `timetable`."""

from collections.abc import Mapping
from typing import Any

from aictl.cli.area import Area
from aictl.cli.changes import show_changes, show_nothing, show_notices
from aictl.cli.output import print_rows, print_table
from aictl.operations import tenant, timetable, user
from aictl.queries.accounts import ListTenants, ListUsers, TenantList, UserList, UserSummary
from aictl.queries.timetable import ListBookings, Timetable
from aictl.teaching.admin.disk_use import in_words
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import size_in_words

area = Area()


@area.shows(tenant.CreateTenant, user.AddUser, user.SetPassword)
def _passwords(result: tenant.PasswordReport) -> None:
    show_changes(result)
    for name, password in result["passwords"].items():
        print(f"The password of {name} is {password}")


def _import_notices(result: Mapping[str, Any], request: user.ImportUsers) -> None:
    """Those of a check have been given while the file was read."""
    if not request.check:
        show_notices(result)


@area.shows(user.ImportUsers, notices=_import_notices)
def _roster(result: Mapping[str, Any], request: user.ImportUsers) -> None:
    if request.check:
        print_rows(
            [["User", "Name", "Class", "Role"], *([text or "-" for text in own.values()] for own in result["users"])]
        )
    else:
        show_changes(result)


@area.shows(ListTenants)
def _tenants(result: TenantList) -> None:
    rows = []
    for own in result["tenants"]:
        in_use = ", ".join(f"{key} {used}/{own['quota'][key]}" for key, used in own["used"].items())
        on_disk = f"{size_in_words(own['disk']['bytes'])}, each user up to {own['disk']['user_disk']}"
        each = ", ".join(f"{key} {most}" for key, most in own["user_limits"].items())
        if own["archived"]:
            in_use, each = "archived", ""
        called = ", ".join(filter(None, [own["title"], own["description"]]))
        rows.append([own["name"], str(own["users"]), ", ".join(own["admins"]), in_use, each, on_disk, called])
    print_table(["Tenant", "Users", "Admins", "In use", "Each member", "On disk", "Description"], rows, "No tenants.")


def _tenants_of(user: UserSummary) -> list[str]:
    """Archived ones only if there is no other, since a teacher gathers many."""
    return [name for name in user["tenants"] if name not in user["archived_tenants"]] or [user["tenant"]]


def _roles_of(user: UserSummary) -> list[str]:
    return ["archived" if name in user["archived_tenants"] else user["roles"][name] for name in _tenants_of(user)]


@area.shows(ListUsers)
def _users(result: UserList) -> None:
    rows = [
        [
            own["name"],
            ", ".join(_tenants_of(own)),
            ", ".join(_roles_of(own)),
            str(own["uid"]),
            own["ssh_login"] or "",
            *in_words(own["disk"]),
            own["full_name"],
        ]
        for own in result["users"]
    ]
    print_table(["User", "Tenant", "Role", "UID", "SSH", "Disk", "Files", "Name"], rows, "No users.")


@area.shows(ListBookings)
def _timetable(result: Timetable) -> None:
    rows = []
    for own in result["lessons"]:
        when = f"{own['at']} {own['timezone'] or own['utc_offset']}"
        cards = ", ".join(f"{count} {kind}" for kind, count in own["cards"].items())
        beside = f"cpu {own['cpu']}, memory {own['memory']}"
        rows.append([when, own["tenant"], own["name"], cards, beside, own["until"] or ""])
    print_table(["When", "Tenant", "Lesson", "Cards", "For each card", "Until"], rows, "No bookings.")


area.add(timetable.AddBooking)
area.add(timetable.RemoveBooking)
area.add(tenant.EditTenant)
area.add(tenant.SyncTenants)
area.add(tenant.ArchiveTenant)
area.add(tenant.ReopenTenant)
area.add(tenant.DeleteTenant)
area.add(user.RemoveUsers)
area.add(user.WriteCredentials, show_nothing)
area.add(user.RevokeCredentials)
