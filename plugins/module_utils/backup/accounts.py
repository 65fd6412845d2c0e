"""What must not go back in time with a restore: tenants, users, their credentials, and served models' keys.

Copies of it lie outside etcd. Any two merge into the same result in any order: of two records the one that was seen
later counts, and an id that was removed stays so.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import record_of, roles_of

FORMAT = 1
USERS, TENANT, KIND = "aictl-users", "aictl.cluster/tenant", "aictl.cluster/kind"
_DELETING = "aictl.cluster/deleting"
# The ConfigMap with what no other object tells any more.
HISTORY = "account-history"
_KINDS = ("tenants", "users", "credentials", "models")

# Asks the API server for a path.
Get = Callable[[str], Item]


class Entry(TypedDict):
    value: Any
    # etcd's. Revisions cannot order entries: after several restores they may go back.
    revision: int
    # When that revision was first seen, by a host's clock.
    seen: int


# By UID or GID.
Entries = dict[str, Entry]


@dataclass
class Accounts:
    tenants: Entries = field(default_factory=dict)
    users: Entries = field(default_factory=dict)
    # The id of each user's ServiceAccount, which all of the user's tokens name.
    credentials: Entries = field(default_factory=dict)
    # For each tenant, the ids of all its served models and their keys. Any other was stopped or revoked.
    models: Entries = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)

    @property
    def last_id(self) -> int:
        return max([*map(int, (*self.tenants, *self.users)), *self.removed], default=0)

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, sort_keys=True)


class History(NamedTuple):
    removed: list[int]
    # By GID, the models and keys that a restore has lost. Nobody revoked them, so a later backup may bring them back.
    left_out: dict[str, list[str]]


class Model(NamedTuple):
    deployment: Item
    # Their Secrets, by `key_id`.
    keys: dict[str, Item]

    @property
    def ids(self) -> list[str]:
        return [self.deployment["metadata"]["uid"], *self.keys]


def file_name(cluster_id: str, recorded: bool = False) -> str:
    """Commands and the hosts' recorders each have a file, so that neither overwrites the other's news."""
    return f"accounts-{cluster_id}{'-recorded' if recorded else ''}.json"


def fields_of(text: str | bytes) -> dict[str, Any]:
    return {key: value for key, value in json.loads(text).items() if key != "format"}


def _order(entry: Entry) -> tuple[int, int]:
    return entry["seen"], entry["revision"]


def merged(copies: Iterable[Accounts]) -> Accounts:
    copies, result = list(copies), Accounts()
    removed = {number for copy in copies for number in copy.removed}
    for kind in _KINDS:
        entries = [pair for copy in copies for pair in getattr(copy, kind).items() if int(pair[0]) not in removed]
        setattr(result, kind, dict(sorted(entries, key=lambda pair: _order(pair[1]))))
    result.removed = sorted(removed)
    return result


def updated(known: Accounts, present: Accounts) -> Accounts:
    """What the cluster has now counts, even if a clock has been set back."""
    news = Accounts(removed=present.removed)
    for kind in _KINDS:
        for key, entry in getattr(present, kind).items():
            old = getattr(known, kind).get(key)
            if old and (old["value"], old["revision"]) == (entry["value"], entry["revision"]):
                continue
            if old and _order(entry) <= _order(old):
                getattr(news, kind)[key] = {**entry, "seen": old["seen"] + 1}
            else:
                getattr(news, kind)[key] = entry
    return merged([known, news])


def _items(listing: Item) -> list[Item]:
    return list(listing["items"] or [])


def read_history(get: Get) -> History | None:
    for item in _items(get(f"/api/v1/namespaces/{USERS}/configmaps?fieldSelector=metadata.name={HISTORY}")):
        return History(**fields_of(item["data"]["history.json"]))
    return None


def key_id(secret: Item) -> str:
    """A label that is revoked and given again is another key, and so is a Secret that was overwritten."""
    content = json.dumps([secret["metadata"]["uid"], secret.get("data")], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def key_sources(deployment: Item) -> Iterator[tuple[int, list[Item]]]:
    """The place of the keys' volume, and its sources. A user may have written the Deployment by hand."""
    for at, volume in enumerate(deployment["spec"]["template"]["spec"].get("volumes", [])):
        if volume["name"] == "keys":
            yield at, volume.get("projected", {}).get("sources") or []


def secret_in(source: Item) -> str | None:
    name: str | None = source.get("secret", {}).get("name")
    return name


def served_models(get: Get) -> tuple[dict[str, list[Model]], int]:
    """By namespace, and the revision at which they were read."""
    listing = get(f"/apis/apps/v1/deployments?labelSelector={KIND}=serve")
    secrets = {
        (item["metadata"]["namespace"], item["metadata"]["name"]): item
        for item in _items(get(f"/api/v1/secrets?labelSelector={KIND}=serve"))
    }
    found: dict[str, list[Model]] = {}
    for deployment in _items(listing):
        namespace = deployment["metadata"]["namespace"]
        names = [(namespace, secret_in(source)) for _unused, sources in key_sources(deployment) for source in sources]
        keys = {key_id(secrets[name]): secrets[name] for name in names if name in secrets}
        found.setdefault(namespace, []).append(Model(deployment, keys))
    return found, int(listing["metadata"]["resourceVersion"])


def in_cluster(get: Get, seen: int) -> Accounts:
    def entry_of(item: Item, value: Any) -> Entry:
        return {"value": value, "revision": int(item["metadata"]["resourceVersion"]), "seen": seen}

    history = read_history(get) or History([], {})
    found, doomed = Accounts(removed=list(history.removed)), set()
    # Before the namespaces, so that one which is being emptied is known as such.
    models, revision = served_models(get)
    for namespace in _items(get(f"/api/v1/namespaces?labelSelector={TENANT}")):
        own = namespace["metadata"]
        tenant = {key: value for key, value in record_of(namespace).items() if key != "format"}
        gid = str(tenant["gid"])
        found.tenants[gid] = entry_of(namespace, tenant)
        if _DELETING in own["annotations"]:
            found.removed.append(tenant["gid"])
            doomed.add(own["name"])
        # A namespace that is deleted by hand is what a restore is for, and its models were not stopped.
        if "deletionTimestamp" not in own:
            ids = {one for model in models.get(own["name"], []) for one in model.ids}
            ids.update(history.left_out.get(gid, []))
            found.models[gid] = {"value": sorted(ids), "revision": revision, "seen": seen}
    accounts = _items(get(f"/api/v1/namespaces/{USERS}/serviceaccounts?labelSelector={TENANT}"))
    by_name = {account["metadata"]["name"]: account for account in accounts}
    for secret in _items(get(f"/api/v1/namespaces/{USERS}/secrets?labelSelector={TENANT}")):
        user = fields_of(base64.b64decode(secret["data"]["record"]))
        found.users[str(user["uid"])] = entry_of(secret, user)
        if account := by_name.get(user["name"]):
            found.credentials[str(user["uid"])] = entry_of(account, account["metadata"]["uid"])
        # The first step of a removal takes the password away.
        if not user["password"] or roles_of(user).keys() <= doomed:
            found.removed.append(user["uid"])
    return found
