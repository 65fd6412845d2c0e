"""Tenants and users as the cluster keeps them: a tenant on its namespace, a user in a Secret."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NotRequired, TypedDict, cast

from aictl.clients.kubernetes import Api, Conflict, Item, encoded, manifest, path_of
from aictl.errors import BadInput, Refused
from aictl.teaching.names import MORE_RECORD, TENANT, USERS, roles_of
from aictl.teaching.titles import find_class
from aictl.wording import unknown, unknown_name

FORMAT = 1
RECORD = "aictl.cluster/record"
# On the namespace, from the first step of `tenant delete` on.
DELETING = "aictl.cluster/deleting"
# On a user's Secret, before each tenant but the first.
_ALSO_IN = "member.aictl.cluster/"


class ImageBuild(TypedDict):
    image: str
    vendor: str
    architectures: list[str]
    legacy: bool
    # Why it cannot use a card, by the card's model.
    not_on: NotRequired[dict[str, str]]


class PlatformInfo(TypedDict):
    """What the cluster tells those who have no copy of the site; see `SitePlatform.info`."""

    addons: list[str]
    url: str | None
    registry: str | None
    mount: str | None
    root: str | None
    cache: str
    file_servers: list[str]
    pod_cidr: str
    control_addresses: list[str]
    api_ports: list[int]
    # Each has the keys of an ImageBuild.
    frameworks: dict[str, list[Any]]
    # A cluster that an earlier aictl has set up lacks these.
    registry_address: NotRequired[str | None]
    page_ports: NotRequired[list[int] | None]
    nginx: NotRequired[str | None]
    without_bf16: NotRequired[list[str]]


def stored(text: str | bytes) -> dict[str, Any]:
    """A record that the cluster keeps."""
    record: dict[str, Any] = json.loads(text)
    if record.pop("format") > FORMAT:
        raise Refused("a newer aictl has written this cluster's tenants and users. Use that one.", "newer_format")
    return record


def read_platform_info(api: Api) -> PlatformInfo | None:
    found = api.find(f"/api/v1/namespaces/{USERS}/configmaps/offer")
    return cast(PlatformInfo, stored(found["data"]["offer.json"])) if found else None


@dataclass
class Tenant:
    name: str
    gid: int = 0
    description: str = ""
    # By resource: cpu, memory, storage, and each kind of card.
    # For each user: scratch, disk, files, and `user.RESOURCE`.
    quota: dict[str, str] = field(default_factory=dict)
    weight: int = 1
    mlflow: bool = True
    folder: str | None = None
    # Its name in any language.
    title: str = ""
    archived: bool = False
    # The folder of all homes, once those of its members are there.
    homes: str | None = None

    @property
    def share(self) -> str | None:
        return self.folder and self.folder.rsplit("/", 2)[0]

    @property
    def ceilings(self) -> dict[str, str]:
        """Of what its pods take from the nodes."""
        is_card = {key: "/" in key and not key.startswith("user.") for key in self.quota}
        return {key: most for key, most in self.quota.items() if key in ("cpu", "memory") or is_card[key]}

    @classmethod
    def of(cls, namespace: Item) -> "Tenant":
        annotations = namespace["metadata"]["annotations"]
        return cls(**stored(annotations[RECORD]), **json.loads(annotations.get(MORE_RECORD, "{}")))

    def annotations(self) -> dict[str, str]:
        record = {"format": FORMAT} | asdict(self)
        more = {key: record.pop(key) for key in ("archived", "homes", "title")}
        return {RECORD: json.dumps(record, sort_keys=True), MORE_RECORD: json.dumps(more)}


@dataclass
class User:
    name: str
    # The first tenant, which a command takes if it is given none, and the role there.
    tenant: str
    role: str = "member"
    full_name: str = ""
    email: str = ""
    keys: list[str] = field(default_factory=list)
    password: str = field(default="", repr=False)
    uid: int = 0
    # The limits that this user has in place of the tenant's: disk, files, cpu, memory, jobs and each kind of card.
    quota: dict[str, str] = field(default_factory=dict)
    # With the role in each.
    other_tenants: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, secret: Item) -> "User":
        return cls(**stored(base64.b64decode(secret["data"]["record"])))

    @property
    def roles(self) -> dict[str, str]:
        return roles_of(vars(self))

    def with_roles(self, roles: Mapping[str, str]) -> "User":
        (tenant, role), *others = roles.items()
        return replace(self, tenant=tenant, role=role, other_tenants=dict(others))

    @property
    def is_leaving(self) -> bool:
        """The first step of a removal takes the password away."""
        return not self.password

    @property
    def login(self) -> str:
        """On login hosts, where a student number is no valid name, and `admin` is taken."""
        return f"u{self.uid}"

    def secret(self) -> Item:
        record = json.dumps({"format": FORMAT} | asdict(self), sort_keys=True)
        labels = {TENANT: self.tenant} | {_ALSO_IN + tenant: "" for tenant in self.other_tenants}
        return manifest("Secret", self.name, USERS, labels, data=encoded({"record": record}))

    def account(self) -> Item:
        return manifest("ServiceAccount", self.name, USERS, {TENANT: self.tenant})


def home_of(name: str, uid: int) -> str:
    """Below the tenant's folder, where it is a link to the user's one home.

    With the UID in it, a namesake never gets the files of someone who has left.
    """
    return f"home/{name}.{uid}"


def is_being_deleted(namespace: Item) -> bool:
    return "deletionTimestamp" in namespace["metadata"] or DELETING in namespace["metadata"].get("annotations", {})


def all_tenants(api: Api, being_deleted: bool = False) -> dict[str, Tenant]:
    """Those that are in use, or else those whose deletion has begun."""
    namespaces = api.items("/api/v1/namespaces", TENANT)
    return {item["metadata"]["name"]: Tenant.of(item) for item in namespaces if is_being_deleted(item) == being_deleted}


def find_tenant(text: str, tenants: Mapping[str, Tenant]) -> Tenant | None:
    """By its name or its title."""
    name = find_class(text, {name: tenant.title for name, tenant in tenants.items()})
    return tenants[name] if name else None


def tenant_named(api: Api, text: str) -> Tenant:
    if found := find_tenant(text, tenants := all_tenants(api)):
        return found
    if found := find_tenant(text, all_tenants(api, being_deleted=True)):
        raise half_deleted(found.name)
    known = [*tenants, *(tenant.title for tenant in tenants.values() if tenant.title)]
    raise BadInput(
        "{problem} `aictl tenant create` makes one.", "unknown_tenant", problem=unknown("tenant", text, known)
    )


def require_open(tenant: Tenant) -> Tenant:
    if tenant.archived:
        raise Refused(
            "{tenant} is archived. The cluster's admin can open it again with `aictl tenant reopen {tenant}`.",
            "tenant_archived",
            tenant=tenant.name,
        )
    return tenant


def half_deleted(tenant: str) -> Refused:
    message = "the tenant {tenant} is being deleted. Finish that with `aictl tenant delete {tenant}`."
    return Refused(message, "tenant_being_deleted", tenant=tenant)


def half_removed(user: str) -> Refused:
    message = "the user {user} is being removed. Finish that with `aictl user remove {user}`."
    return Refused(message, "user_being_removed", user=user)


def user_secrets(api: Api, tenant: str | None = None) -> list[Item]:
    selectors = [f"{TENANT}={tenant}", _ALSO_IN + tenant] if tenant else [TENANT]
    found = [item for selector in selectors for item in api.items(f"/api/v1/namespaces/{USERS}/secrets", selector)]
    return sorted(found, key=lambda item: item["metadata"]["name"])


def user_accounts(api: Api) -> dict[str, Item]:
    return {item["metadata"]["name"]: item for item in api.items(f"/api/v1/namespaces/{USERS}/serviceaccounts", TENANT)}


def all_users(api: Api, tenant: str | None = None, with_leaving: bool = False) -> dict[str, User]:
    users = map(User.of, user_secrets(api, tenant))
    return {user.name: user for user in users if with_leaving or not user.is_leaving}


def user_named(api: Api, name: str) -> User:
    if name not in (users := all_users(api, with_leaving=True)):
        raise unknown_name("user", name, users)
    if users[name].is_leaving:
        raise half_removed(name)
    return users[name]


def change_user(api: Api, user: User, **fields: Any) -> None:
    """Only these fields, since the user may be changing the password in the hub at this moment."""
    while True:
        live = api.ask("GET", path_of(user.secret()))
        new = replace(User.of(live), **fields).secret()
        metadata = live["metadata"] | {"labels": new["metadata"]["labels"]}
        with suppress(Conflict):
            api.ask("PUT", path_of(live), live | {"metadata": metadata, "data": new["data"]})
            return


def change_roles(api: Api, user: User, roles: Mapping[str, str]) -> None:
    new = user.with_roles(roles)
    change_user(api, user, tenant=new.tenant, role=new.role, other_tenants=new.other_tenants)


def open_first(roles: Mapping[str, str], tenants: Mapping[str, Tenant]) -> dict[str, str]:
    """So that an archived class is a user's first tenant only if there is no other."""
    return dict(sorted(roles.items(), key=lambda pair: pair[0] not in tenants or tenants[pair[0]].archived))
