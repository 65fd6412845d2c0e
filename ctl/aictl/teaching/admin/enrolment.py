"""Adds and changes users, all of a roster or none.

One write puts the whole change in a journal, and from then on any later command completes it. The passwords that
aictl has made stay there until they have been handed out, so none is lost and none is shown before it is in force.
"""

import base64
import gzip
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from aictl.clients.kubernetes import Api, encoded, manifest, path_of
from aictl.errors import BadInput, Refused
from aictl.teaching.admin import capacity, folders, ids, tenants
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.admin.users import keep_membership
from aictl.teaching.names import USERS
from aictl.teaching.passwords import Made, hashed, matches
from aictl.teaching.records import (
    FORMAT,
    Tenant,
    User,
    all_tenants,
    all_users,
    change_user,
    half_removed,
    open_first,
    require_open,
    stored,
    user_accounts,
)

# No user's name has a dot.
_JOURNAL = manifest("Secret", "aictl.enrolment", USERS)
_LARGEST_SECRET = 1 << 20


@dataclass
class Journal:
    users: list[dict[str, Any]] = field(default_factory=list)
    passwords: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, api: Api) -> "Journal":
        found = api.find(path_of(_JOURNAL))
        return cls(**stored(gzip.decompress(base64.b64decode(found["data"]["journal"])))) if found else cls()

    def write(self, api: Api) -> None:
        if not self.users and not self.passwords:
            api.delete(_JOURNAL)
            return
        packed = gzip.compress(json.dumps({"format": FORMAT} | asdict(self)).encode())
        if len(packed) > _LARGEST_SECRET:
            raise BadInput(
                "{count} users are too many for one import. Split the roster.", "too_large", count=len(self.users)
            )
        api.apply(_JOURNAL | {"data": encoded({"journal": packed})})


def complete(admin: AdminSession) -> None:
    """Carries out what the journal holds, and gives an account to each user who has none."""
    api, journal = admin.api, Journal.read(admin.api)
    known, accounts = all_users(api, with_leaving=True), user_accounts(api)
    wanted = {fields["name"]: User(**fields) for fields in journal.users}

    def write(user: User) -> None:
        if not (old := known.get(user.name)):
            api.create(user.secret())
        elif old.is_leaving:
            return
        elif old != replace(user, password=old.password):
            change_user(api, old, **{key: value for key, value in asdict(user).items() if key != "password"})
        if user.name not in accounts:
            api.create(user.account())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, (known | wanted).values()))
    if journal.users:
        replace(journal, users=[]).write(api)


def revised(old: User | None, stated: Mapping[str, Any], known: Mapping[str, Tenant]) -> User:
    """`stated` has one tenant, and maybe the role there. Raises if this person cannot be enrolled so."""
    if "quota" in stated:  # An empty value gives the user the tenant's again.
        quota = (old.quota if old else {}) | stated["quota"]
        stated = {**stated, "quota": {key: value for key, value in quota.items() if value}}
    tenant = known[stated["tenant"]]
    if not old or tenant.name not in old.roles:
        require_open(tenant)
    if not old:
        return User(**stated)
    if old.uid and old.is_leaving:
        raise half_removed(old.name)
    shares = {known[name].share for name in (*old.roles, tenant.name) if name in known} - {None}
    if len(shares) > 1:
        raise Refused(
            "{user} has a home on another share than {tenant}, and cannot be in tenants on both. Use another login.",
            "home_on_other_share",
            user=old.name,
            tenant=tenant.name,
        )
    roles = old.roles | {tenant.name: stated.get("role") or old.roles.get(tenant.name, "member")}
    fields = {key: value for key, value in stated.items() if key not in ("password", "tenant", "role")}
    return replace(old, **fields).with_roles(open_first(roles, known))


def _difference(old: User | None, new: User) -> str:
    joined = [f"{tenant} as {role}" for tenant, role in new.roles.items() if not old or tenant not in old.roles]
    if not old:
        return f"add to {' and '.join(joined)}, with the UID {new.uid}"
    changed = [key for key, value in vars(new).items() if value != getattr(old, key)]
    fields = [key.replace("_", " ") for key in changed if key not in ("tenant", "role", "other_tenants")]
    if not old.roles.items() <= new.roles.items():
        fields.insert(0, "role")
    steps = [f"add to {' and '.join(joined)}"] if joined else []
    if fields:
        steps.append(f"change the {', '.join(fields)}")
    return ", ".join(steps) or "make the account"


def _still_right(passwords: Mapping[str, str], users: Iterable[User]) -> dict[str, str]:
    waiting = (user for user in users if user.name in passwords)
    return {user.name: passwords[user.name] for user in waiting if matches(passwords[user.name], user.password)}


def revise_all(
    known: Mapping[str, User], people: Sequence[Mapping[str, Any]], in_use: Mapping[str, Tenant]
) -> list[User]:
    """A person comes once for each tenant."""
    wanted: dict[str, User] = {}
    for person in people:
        wanted[person["name"]] = revised(wanted.get(person["name"], known.get(person["name"])), person, in_use)
    return list(wanted.values())


def enrol(
    admin: AdminSession,
    people: Sequence[Mapping[str, Any]],
    hand_out: Callable[[dict[str, str]], None],
    just_made: Sequence[Tenant] = (),
) -> None:
    """Each has the fields of User that are stated; the others stay as they are, and so does a password.

    `hand_out` gets the passwords that aictl has made for these people, in this run or in one that was cut short.
    """
    api, known = admin.api, all_users(admin.api, with_leaving=True)
    # A dry run has not really made them.
    in_use = all_tenants(api) | {tenant.name: tenant for tenant in just_made}
    wanted, journal = revise_all(known, people, in_use), Journal.read(api)
    theirs = [tenant for tenant in in_use.values() if any(tenant.name in user.roles for user in wanted)]
    passwords = _still_right(journal.passwords, (user for user in wanted if user.name in known))
    if new := [user for user in wanted if user.name not in known]:
        passwords |= {user.name: Made.new() for user in new if not user.password}
        for user, uid in zip(new, ids.take(admin, len(new)), strict=True):
            user.uid, user.password = uid, "" if admin.dry_run else hashed(user.password or passwords[user.name])
    accounts = user_accounts(api)
    changed = [user for user in wanted if user != known.get(user.name) or user.name not in accounts]
    changed = [user for user in changed if admin.make(f"user {user.name}", _difference(known.get(user.name), user))]
    # The homes come first: one that nobody comes to own does no harm, and a user without one cannot work.
    for tenant in theirs:
        if tenant.folder and not tenant.homes:
            tenants.converge(admin, tenant)
    for tenant in theirs:
        folders.make_folders(admin, tenant, [user for user in wanted if tenant.name in user.roles])
    if changed:
        Journal(list(map(asdict, changed)), journal.passwords | passwords).write(api)
        complete(admin)
    for tenant in theirs:
        keep_membership(admin, tenant)
    if passwords and not admin.dry_run:
        hand_out(passwords)
    everyone = list((all_users(api) | {user.name: user for user in wanted}).values())
    folders.keep_logins(admin, everyone)
    for tenant in theirs:
        if not tenant.archived and any(tenant.name in user.roles for user in changed):
            capacity.warn_if_too_small(admin, tenant, (user for user in everyone if tenant.name in user.roles))
    if any(user.keys for user in changed) and not admin.site.with_role("login"):
        admin.warnings.append("no host has the role `login`, so SSH keys open nothing yet.")


def forget_passwords(admin: AdminSession, names: Iterable[str]) -> None:
    """Once they have been handed out, or their users have gone."""
    journal, done = Journal.read(admin.api), set(names)
    if not admin.dry_run and done & journal.passwords.keys():
        kept = {name: password for name, password in journal.passwords.items() if name not in done}
        replace(journal, passwords=kept).write(admin.api)
