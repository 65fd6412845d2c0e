"""Tenants and users as the cluster keeps them: a tenant on its namespace, a user in a Secret."""

import base64
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NotRequired, TypedDict, cast

from aictl.clients.kubernetes import Api, Conflict, Item, encoded, manifest, path_of
from aictl.errors import BadInput, Refused
from aictl.teaching.names import TENANT, USERS
from aictl.wording import unknown, unknown_name

FORMAT = 1
RECORD = "aictl.cluster/record"
# On the namespace, from the first step of `tenant delete` on.
DELETING = "aictl.cluster/deleting"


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

    @property
    def ceilings(self) -> dict[str, str]:
        """Of what its pods take from the nodes."""
        is_card = {key: "/" in key and not key.startswith("user.") for key in self.quota}
        return {key: most for key, most in self.quota.items() if key in ("cpu", "memory") or is_card[key]}

    @classmethod
    def of(cls, namespace: Item) -> "Tenant":
        return cls(**stored(namespace["metadata"]["annotations"][RECORD]))

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self), sort_keys=True)


@dataclass
class User:
    name: str
    tenant: str
    role: str = "member"
    full_name: str = ""
    email: str = ""
    keys: list[str] = field(default_factory=list)
    password: str = field(default="", repr=False)
    uid: int = 0
    # The limits that this user has in place of the tenant's: disk, files, cpu, memory, jobs and each kind of card.
    quota: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, secret: Item) -> "User":
        return cls(**stored(base64.b64decode(secret["data"]["record"])))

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
        return manifest("Secret", self.name, USERS, {TENANT: self.tenant}, data=encoded({"record": record}))

    def account(self) -> Item:
        return manifest("ServiceAccount", self.name, USERS, {TENANT: self.tenant})


def home_of(name: str, uid: int) -> str:
    """Below the tenant's folder. With the UID in it, a namesake never gets the files of someone who has left."""
    return f"home/{name}.{uid}"


def is_being_deleted(namespace: Item) -> bool:
    return "deletionTimestamp" in namespace["metadata"] or DELETING in namespace["metadata"].get("annotations", {})


def all_tenants(api: Api, being_deleted: bool = False) -> dict[str, Tenant]:
    """Those that are in use, or else those whose deletion has begun."""
    namespaces = api.items("/api/v1/namespaces", TENANT)
    return {item["metadata"]["name"]: Tenant.of(item) for item in namespaces if is_being_deleted(item) == being_deleted}


def tenant_named(api: Api, name: str) -> Tenant:
    if name in (tenants := all_tenants(api)):
        return tenants[name]
    if name in all_tenants(api, being_deleted=True):
        raise half_deleted(name)
    raise BadInput(
        "{problem} `aictl tenant create` makes one.", "unknown_tenant", problem=unknown("tenant", name, tenants)
    )


def half_deleted(tenant: str) -> Refused:
    message = "the tenant {tenant} is being deleted. Finish that with `aictl tenant delete {tenant}`."
    return Refused(message, "tenant_being_deleted", tenant=tenant)


def half_removed(user: str) -> Refused:
    message = "the user {user} is being removed. Finish that with `aictl user remove {user}`."
    return Refused(message, "user_being_removed", user=user)


def user_secrets(api: Api, tenant: str | None = None) -> list[Item]:
    return api.items(f"/api/v1/namespaces/{USERS}/secrets", f"{TENANT}={tenant}" if tenant else TENANT)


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
        with suppress(Conflict):
            api.ask("PUT", path_of(live), live | {"data": replace(User.of(live), **fields).secret()["data"]})
            return
