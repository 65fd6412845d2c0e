"""Copies of the tenants' and users' records outside etcd, so that a restore does not take them back in time.

One lies on the share, and one on each control host that a command has gone through. Any two merge into the same
result in any order: of two records the one that was seen later counts, and an id that was removed stays so.
"""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

from aictl.errors import AictlError
from aictl.teaching import folders, ids
from aictl.teaching.api import Item
from aictl.teaching.names import TENANT
from aictl.teaching.office import FORMAT, Office, stored
from aictl.teaching.records import DELETING, Tenant, User, user_accounts, user_secrets

# By UID or GID. Each has its `value`, etcd's `revision` of it, and when that was first `seen`, by a host's clock.
# Revisions cannot order them: after several restores they may go back.
Entries = dict[str, dict[str, Any]]
_KINDS = ("tenants", "users", "credentials")


@dataclass
class Accounts:
    tenants: Entries = field(default_factory=dict)
    users: Entries = field(default_factory=dict)
    # The id of each user's ServiceAccount, which all of the user's tokens name.
    credentials: Entries = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)

    @property
    def last_id(self) -> int:
        return max([*map(int, (*self.tenants, *self.users)), *self.removed], default=0)


def merged(copies: Iterable[Accounts]) -> Accounts:
    copies, result = list(copies), Accounts()
    removed = {number for copy in copies for number in copy.removed}
    for kind in _KINDS:
        entries = [pair for copy in copies for pair in getattr(copy, kind).items() if int(pair[0]) not in removed]
        setattr(result, kind, dict(sorted(entries, key=lambda pair: (pair[1]["seen"], pair[1]["revision"]))))
    result.removed = sorted(removed)
    return result


def updated(known: Accounts, present: Accounts) -> Accounts:
    """What the cluster has now counts, even if a clock has been set back."""
    news = Accounts(removed=present.removed)
    for kind in _KINDS:
        for key, entry in getattr(present, kind).items():
            if not (old := getattr(known, kind).get(key)):
                getattr(news, kind)[key] = entry
            elif old | {"seen": 0} != entry | {"seen": 0}:
                getattr(news, kind)[key] = entry | {"seen": max(entry["seen"], old["seen"] + 1)}
    return merged([known, news])


def in_cluster(office: Office, seen: int) -> Accounts:
    def entry_of(item: Item, value: Any) -> dict[str, Any]:
        return {"value": value, "revision": int(item["metadata"]["resourceVersion"]), "seen": seen}

    found, accounts, doomed = Accounts(), user_accounts(office.api), set()
    for namespace in office.api.items("/api/v1/namespaces", TENANT):
        tenant = Tenant.of(namespace)
        found.tenants[str(tenant.gid)] = entry_of(namespace, asdict(tenant))
        if DELETING in namespace["metadata"]["annotations"]:
            found.removed.append(tenant.gid)
            doomed.add(tenant.name)
    for secret in user_secrets(office.api):
        user = User.of(secret)
        found.users[str(user.uid)] = entry_of(secret, asdict(user))
        if account := accounts.get(user.name):
            found.credentials[str(user.uid)] = entry_of(account, account["metadata"]["uid"])
        if user.is_leaving or user.tenant in doomed:
            found.removed.append(user.uid)
    return found


def _places(office: Office) -> dict[str, list[folders.Call]]:
    """Each copy's path, and the checks that come before its use."""
    name, root = f"accounts-{office.door.cluster_id}.json", office.offer["root"]
    places: dict[str, list[folders.Call]] = {f"/var/lib/aictl/{name}": []}
    if root:
        places[f"{root}/tenants/{name}"] = [("share", root), ("folder", f"{root}/tenants", "0755", 0, 0)]
    return places


def _read(office: Office, host: str, path: str) -> list[Accounts]:
    lines = folders.run(office, host, [*_places(office)[path], ("print_line", path)])
    return [Accounts(**stored(line)) for line in lines if line.startswith("{")]


def read_all(office: Office) -> list[Accounts]:
    """Every copy that can be reached."""
    on_hosts, *on_share = _places(office)
    places = [(host, on_hosts) for host in office.site.with_role("control")]
    places += [(office.door.host, path) for path in on_share]
    copies = []
    with ThreadPoolExecutor(8) as pool:
        for reading in [pool.submit(_read, office, *place) for place in places]:
            try:
                copies += reading.result()
            except AictlError as error:
                office.warnings.append(f"a copy of the accounts was not read: {error}")
    return copies


def save(office: Office) -> None:
    """A share that is down does not stand in the way, or nobody could be locked out meanwhile."""
    on_host, *on_share = _places(office)
    copies = {on_host: _read(office, office.door.host, on_host)}
    for path in on_share:
        try:
            copies[path] = _read(office, office.door.host, path)
        except AictlError as error:
            office.warnings.append(f"the share has no new copy of the accounts: {error}")
    present = in_cluster(office, int(folders.run(office, office.door.host, [("date", "+%s")])[-1]))
    if not any(copies.values()):
        # Whoever was removed before the first copy left only a gap among the ids.
        taken, in_use = range(ids.FIRST, ids.last_taken(office) + 1), present.tenants | present.users
        present.removed += [number for number in taken if str(number) not in in_use]
    newest = updated(merged(copy for found in copies.values() for copy in found), present)
    text = json.dumps({"format": FORMAT} | asdict(newest), sort_keys=True)
    if stale := [path for path, found in copies.items() if found != [newest]]:
        folders.run(office, office.door.host, [("write_private", path, text) for path in stale])
