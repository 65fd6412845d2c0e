"""The hosts' side of tenants and users: folders on the share, and accounts on the login hosts."""

import re
import shlex
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from aictl.clients.kubernetes import Item
from aictl.cluster.access import ssh_failure
from aictl.engine import ssh
from aictl.errors import AictlError, Refused
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.records import Tenant, User, all_tenants, home_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.objects import (
    HOMES_WEBHOOK,
    MUTATING_WEBHOOKS,
)

_FUNCTIONS = Path(__file__).with_name("folders.sh")
_TIMEOUT_S = 600
Call = Sequence[str | int]


def run(admin: AdminSession, host: str, calls: Sequence[Call]) -> list[str]:
    """Returns what it printed. The mark parts the script from a password that sudo may not have asked for."""
    script = "\n".join([_FUNCTIONS.read_text(), *(shlex.join(map(str, call)) for call in calls)])
    words = ["sh", "-c", f"sed '1,/^#script$/d' | sh -es {admin.dry_run:d}"]
    # sed never ends a range on its first line, so an empty one is left for it when sudo has taken the password.
    given = f"\n#script\n{script}\n"
    try:
        done = ssh.run_as_root(admin.site, host, *words, stdin=given, timeout=_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise AictlError(
            "{host}: the share has not answered in {seconds} s. Run `aictl status`.",
            "timeout",
            host=host,
            seconds=_TIMEOUT_S,
        ) from None
    if done.returncode == ssh.SSH_FAILED:
        raise ssh_failure(host, done.stderr)
    if done.returncode:
        raise AictlError(
            "{host}: {output}. Fix that, and run this again.",
            "command_failed",
            host=host,
            output=done.stderr.strip()[-400:],
        )
    return done.stdout.splitlines()


def _on_share(admin: AdminSession, calls: Sequence[Call]) -> list[str]:
    if not (root := admin.platform_info["root"]):
        return []
    return run(admin, admin.control_plane.host, [("share", root), *calls])


def _report(admin: AdminSession, subject: str, steps: Sequence[str]) -> None:
    if steps:
        rest = f" and {len(steps) - 3} more" if len(steps) > 3 else ""
        admin.make(subject, ", ".join(steps[:3]) + rest)


def last_id(admin: AdminSession) -> int:
    """The share's own record of it, which outlasts a restore of the cluster from an older backup."""
    return max(map(int, _on_share(admin, [("last_id",)])), default=0)


def note_last_id(admin: AdminSession, number: int) -> None:
    _on_share(admin, [("note_last_id", number)])


def _require_homes_webhook(admin: AdminSession) -> None:
    """Without it, no pod would find a home that has moved."""
    live = admin.api.find(MUTATING_WEBHOOKS) or {}
    if not admin.dry_run and HOMES_WEBHOOK not in [webhook["name"] for webhook in live.get("webhooks", [])]:
        raise Refused("an earlier aictl has set this cluster up. Run `aictl apply` first.", "apply_required")


def _images(tenant: Tenant) -> str:
    return f"{tenant.share}/platform/registry/docker/registry/v2/repositories/{tenant.name}"


def make_folders(admin: AdminSession, tenant: Tenant, users: Sequence[User]) -> None:
    """Where the tenant has no `homes` yet, these must be all its members, and the caller stores the new record."""
    if not tenant.share:
        return
    if not tenant.homes:
        _require_homes_webhook(admin)
    calls: list[Call] = [
        ("share", tenant.share),
        ("set_images_aside", str(tenant.folder), tenant.gid, _images(tenant)),
        ("tenant", str(tenant.folder), tenant.gid),
    ]
    links = {user.name: f"{tenant.folder}/{home_of(user.name, user.uid)}" for user in users}
    calls += [("require_movable", link) for link in links.values()]
    calls += [("home", links[user.name], user.uid, tenant.gid, "\n".join(user.keys)) for user in users]
    _report(admin, f"tenant {tenant.name}", run(admin, admin.control_plane.host, calls))
    tenant.homes = f"{tenant.share}/tenants/homes"


def real_home(tenant: Tenant, user: User) -> str:
    if tenant.homes:
        return f"{tenant.homes}/{user.name}.{user.uid}"
    return f"{tenant.folder}/{home_of(user.name, user.uid)}"


def _erase(admin: AdminSession, tenant: Tenant, paths: Sequence[str]) -> None:
    if tenant.share:
        calls = [("share", tenant.share), *(("erase", path) for path in paths)]
        _report(admin, f"tenant {tenant.name}", run(admin, admin.control_plane.host, calls))


def delete_homes(admin: AdminSession, tenant: Tenant, users: Sequence[User]) -> None:
    links = [f"{tenant.folder}/{home_of(user.name, user.uid)}" for user in users]
    _erase(admin, tenant, [*(f"{tenant.share}/tenants/homes/{user.name}.{user.uid}" for user in users), *links])


def delete_tenant_folder(admin: AdminSession, tenant: Tenant, staying: Collection[int]) -> None:
    """With its images, and the homes of all who ever were in it, but for the UIDs that are still in use."""
    if tenant.share:
        listing = [("share", tenant.share), ("print_names", f"{tenant.folder}/home")]
        found = (re.fullmatch(r"[a-z0-9-]+\.(\d+)", name) for name in run(admin, admin.control_plane.host, listing))
        homes = [f"{tenant.share}/tenants/homes/{name[0]}" for name in found if name and int(name[1]) not in staying]
        _erase(admin, tenant, [*homes, _images(tenant), str(tenant.folder)])


def delete_pvcs(admin: AdminSession, tenant: str, pvcs: Sequence[Item]) -> None:
    """With their files. A node deletes those of a local volume itself, but a share would keep them."""
    shares = {name: mount.path for name, mount in admin.site.storage.mounts.items()}
    for pvc in pvcs:
        own, share = pvc["metadata"], shares.get(pvc["spec"].get("storageClassName"))
        volume = admin.api.find(f"/api/v1/persistentvolumes/pvc-{own['uid']}")
        if share and volume and Path(path := volume["spec"].get("hostPath", {}).get("path", "")).is_relative_to(share):
            _report(
                admin, f"tenant {tenant}", run(admin, admin.control_plane.host, [("share", share), ("erase", path)])
            )
        if admin.make(f"tenant {tenant}", f"delete the PVC {own['name']}"):
            admin.api.delete(pvc)
            if share and volume:
                admin.api.delete(volume)


def _login(user: User, first: Tenant, tenants: Mapping[str, Tenant]) -> Call:
    """An archived class's group could write to its folder. Whoever has no other gets a group of their own."""
    gids = [tenants[name].gid for name in user.roles if name in tenants and not tenants[name].archived] or [user.uid]
    return ("login", user.uid, real_home(first, user), gids[0], " ".join(map(str, sorted(gids))))


def keep_logins(admin: AdminSession, users: Sequence[User], logged_out: Sequence[User] = ()) -> None:
    """Whoever has an SSH key has an account on each login host, and nobody else has.

    A session keeps the groups that it began with, so those who have left a tenant are `logged_out`.
    """
    tenants = all_tenants(admin.api)
    able = [(user, tenant) for user in users if user.keys and (tenant := tenants.get(user.tenant)) and tenant.folder]
    calls: list[Call] = [("only_logins", *(user.login for user, _ in able))]
    calls += [_login(user, tenant, tenants) for user, tenant in able]
    calls += [("end_sessions", user.login) for user in logged_out if user.keys]
    errors = []
    for host in admin.site.with_role("login"):
        try:
            _report(admin, host, run(admin, host, calls))
        except AictlError as error:
            errors.append(str(error))
    if errors:
        message = "{causes}\nUntil `aictl apply` has reached those hosts, their SSH accounts stay as they were."
        raise AictlError(message, "logins_not_updated", causes="\n".join(errors))
