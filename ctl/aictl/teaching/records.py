"""Tenants and users as the cluster keeps them: a tenant on its namespace, a user in a Secret."""

import base64
import json
from dataclasses import asdict, dataclass, field

from aictl.errors import BadInput
from aictl.site.wording import unknown
from aictl.teaching.api import Api, Item, encoded, manifest
from aictl.teaching.names import TENANT, USERS
from aictl.teaching.office import FORMAT, stored

RECORD = "aictl.cluster/record"


@dataclass
class Tenant:
    name: str
    gid: int = 0
    description: str = ""
    # By resource: cpu, memory, storage, and each kind of card.
    quota: dict[str, str] = field(default_factory=dict)
    weight: int = 1
    mlflow: bool = True
    folder: str | None = None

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


def all_tenants(api: Api) -> dict[str, Tenant]:
    return {item["metadata"]["name"]: Tenant.of(item) for item in api.items("/api/v1/namespaces", TENANT)}


def tenant_named(api: Api, name: str) -> Tenant:
    if name not in (tenants := all_tenants(api)):
        raise BadInput(unknown("tenant", name, tenants))
    return tenants[name]


def all_users(api: Api, tenant: str | None = None) -> dict[str, User]:
    secrets = api.items(f"/api/v1/namespaces/{USERS}/secrets", f"{TENANT}={tenant}" if tenant else TENANT)
    return {item["metadata"]["name"]: User(**stored(base64.b64decode(item["data"]["record"]))) for item in secrets}


def user_named(api: Api, name: str) -> User:
    if name not in (users := all_users(api)):
        raise BadInput(unknown("user", name, users))
    return users[name]
