"""Adds, changes and removes users, and hands out their credentials."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import bcrypt
import yaml

from aictl.errors import AictlError, BadInput, Refused
from aictl.site.wording import listed, unknown
from aictl.teaching import folders, ids, tenant_objects
from aictl.teaching.api import Conflict, Item
from aictl.teaching.names import OWNER, TENANT, TENANT_OWNER, USERS
from aictl.teaching.office import Office
from aictl.teaching.records import User, all_tenants, all_users, home_of, user_named

# No character that is taken for another on paper.
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_OWNED = {"/apis/apps/v1": ["deployments"], "/apis/batch/v1": ["jobs"], "/apis/batch.volcano.sh/v1alpha1": ["jobs"]}
_OWNED |= {"/api/v1": ["pods", "services", "secrets"]}
_PODS_END_S = 120


class Made(str):
    """A password of 79 random bits. Slow hashing would add nothing to that, and minutes to a roster."""

    @classmethod
    def new(cls) -> "Made":
        return cls("-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4)))


def checked_password(password: str) -> str:
    if len(password) < 8 or len(password.encode()) > 72 or not password.isprintable():
        raise BadInput("a password must have 8 to 72 bytes, on one line. Choose another.")
    return password


def _hashed(password: str) -> str:
    return bcrypt.hashpw(password.encode(), bcrypt.gensalt(4 if isinstance(password, Made) else 10)).decode()


def keep_membership(office: Office, tenant: str) -> None:
    """Until it holds, since another admin may be adding users at the same moment."""
    while stale := [
        item
        for item in tenant_objects.membership(tenant, all_users(office.api, tenant).values())
        if office.differs(item, USERS)
    ]:
        if not office.make(f"tenant {tenant}", "write its members' roles and UIDs"):
            return
        for item in stale:
            office.api.apply(item, manager=USERS)


def _revised(old: User, stated: Mapping[str, Any]) -> User:
    if stated["tenant"] != old.tenant:
        raise BadInput(f"{old.name} is in the tenant {old.tenant}, and can be in only one. Remove the user first.")
    return replace(old, **{key: value for key, value in stated.items() if key != "password"})


def enrol(office: Office, people: Sequence[Mapping[str, Any]], hand_out: Callable[[dict[str, str]], None]) -> None:
    """Each has the fields of User that are stated; the others stay as they are, and so does a password.

    The passwords that it makes go to `hand_out` before any is in force, so that none can be lost.
    """
    api, tenants, known = office.api, all_tenants(office.api), all_users(office.api)
    for name in {person["tenant"] for person in people} - tenants.keys():
        raise BadInput(f"{unknown('tenant', name, tenants)} `aictl tenant create` makes one.")
    wanted = [_revised(known[p["name"]], p) if p["name"] in known else User(**p) for p in people]
    if new := [user for user in wanted if user.name not in known]:
        made = {user.name: Made.new() for user in new if not user.password}
        if made and not office.dry_run:
            hand_out(dict(made))
        for user, uid in zip(new, ids.take(office, len(new)), strict=True):
            user.uid, user.password = uid, user.password or made[user.name]
    accounts = {item["metadata"]["name"] for item in api.items(f"/api/v1/namespaces/{USERS}/serviceaccounts", TENANT)}

    def write(user: User) -> None:
        if user.name not in known:
            api.create(replace(user, password=_hashed(user.password)).secret())
        elif user != known[user.name]:
            api.apply(user.secret())
        if user.name not in accounts:
            api.create(user.account())

    changed = [user for user in wanted if user != known.get(user.name) or user.name not in accounts]
    changed = [user for user in changed if office.make(f"user {user.name}", _difference(known.get(user.name), user))]
    with ThreadPoolExecutor(8) as pool:
        homes = [
            pool.submit(folders.make_folders, office, tenants[name], [u for u in wanted if u.tenant == name])
            for name in sorted({user.tenant for user in wanted})
        ]
        try:
            list(pool.map(write, changed))
        except Conflict as error:
            raise AictlError(f"{error} Someone else is adding the same users. Run this again.") from error
        for work in homes:
            work.result()
    for name in sorted({user.tenant for user in wanted}):
        keep_membership(office, name)
    folders.keep_logins(office, tenants, list((known | {user.name: user for user in wanted}).values()))
    if any(user.keys for user in changed) and not office.site.with_role("login"):
        office.warnings.append("no host has the role `login`, so SSH keys open nothing yet.")


def _difference(old: User | None, new: User) -> str:
    if not old:
        return f"add to {new.tenant} as {new.role}, with the UID {new.uid}"
    fields = [key.replace("_", " ") for key, value in vars(new).items() if value != getattr(old, key)]
    return f"change the {', '.join(fields)}" if fields else "make the account"


def set_password(office: Office, name: str, password: str) -> None:
    user = user_named(office.api, name)
    if office.make(f"user {name}", "change the password"):
        office.api.apply(replace(user, password=_hashed(password)).secret())


def revoke(office: Office, name: str) -> None:
    """A token names its account's own id, so none outlives the account."""
    account = user_named(office.api, name).account()
    if office.make(f"user {name}", "revoke all credentials"):
        office.api.delete(account)
        office.api.create(account)


def kubeconfig(office: Office, name: str, days: int) -> str:
    user, site = user_named(office.api, name), office.site.settings.name
    authority = office.api.cluster["certificate-authority-data"]
    cluster = {"server": "https://{}:{}".format(*office.site.endpoint), "certificate-authority-data": authority}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": site, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": office.token(USERS, name, days * 86400)}}],
        "contexts": [{"name": site, "context": {"cluster": site, "user": name, "namespace": user.tenant}}],
        "current-context": site,
    }
    return yaml.safe_dump(config)


def _live_pods(office: Office, tenant: str, selector: str) -> list[Item]:
    pods = office.api.items(f"/api/v1/namespaces/{tenant}/pods", selector)
    return [pod for pod in pods if pod["status"]["phase"] not in ("Succeeded", "Failed")]


def _owned_by(names: Sequence[str] | None) -> str:
    return f"{OWNER}!={TENANT_OWNER}" if names is None else f"{OWNER} in ({','.join(names)})"


def require_idle(office: Office, tenant: str, names: Sequence[str] | None, evict_jobs: bool) -> None:
    if not evict_jobs and (pods := _live_pods(office, tenant, _owned_by(names))):
        ended = listed(pod["metadata"]["name"] for pod in pods)
        raise Refused(f"this would end {ended}. Run it again when they have ended, or end them with --evict-jobs.")


def await_no_pods(office: Office, tenant: str, selector: str) -> None:
    """A pod that still writes would keep its folder from being deleted."""
    deadline = time.monotonic() + _PODS_END_S
    while not office.dry_run and (pods := _live_pods(office, tenant, selector)):
        if time.monotonic() > deadline:
            raise AictlError(f"{pods[0]['metadata']['name']} has not ended, so no file was deleted. Run this again.")
        for pod in pods:
            office.api.delete(pod)
        time.sleep(1)


def remove(office: Office, names: Sequence[str], evict_jobs: bool, delete_data: bool, quietly: bool = False) -> None:
    """The record goes last, so that a run that is cut short can be repeated."""
    api, known, tenants = office.api, all_users(office.api), all_tenants(office.api)
    for name in set(names) - known.keys():
        raise BadInput(unknown("user", name, known))
    leaving = [known[name] for name in dict.fromkeys(names)]
    groups = {user.tenant: [other for other in leaving if other.tenant == user.tenant] for user in leaving}
    for tenant, members in groups.items():
        require_idle(office, tenant, [user.name for user in members], evict_jobs)
    going = [user for user in leaving if office.make(f"user {user.name}", f"remove from {user.tenant}")]
    for user in going:
        api.apply(replace(user, password="").secret())
        api.delete(user.account())
    for tenant, members in groups.items():
        selector = _owned_by([user.name for user in members])
        for group, kinds in _OWNED.items() if going else ():
            for item in (i for kind in kinds for i in api.items(f"{group}/namespaces/{tenant}/{kind}", selector)):
                api.delete(item)
        if delete_data:
            await_no_pods(office, tenant, selector)
            folders.delete_folders(office, tenants[tenant], members)
        elif (folder := tenants[tenant].folder) and not quietly:
            office.warnings += [f"the files of {u.name} stay in {folder}/{home_of(u.name, u.uid)}." for u in members]
    try:
        folders.keep_logins(office, tenants, [user for user in known.values() if user.name not in names])
    finally:
        for user in going:
            api.delete(user.secret())
        for tenant in groups:
            keep_membership(office, tenant)
