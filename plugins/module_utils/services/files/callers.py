"""Who is asking the file service, and which folders that person may reach."""

from __future__ import annotations

import base64
import json
from typing import Any, NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.places import Place
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError, parts_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import accounts, tenants
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    TENANT,
    members_of,
    record_of,
    roles_of,
)

SECRETS = "/api/v1/namespaces/aictl-users/secrets"
# In a home. Each tenant has a folder there.
JOB_LOGS = ".job-logs"


def user_in(secret: Item) -> Item:
    return dict(json.loads(base64.b64decode(secret["data"]["record"])))


class Class(NamedTuple):
    """A tenant."""

    namespace: Item
    record: Item

    @classmethod
    def of(cls, namespace: Item) -> Class:
        return cls(namespace, record_of(namespace))

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def folder(self) -> str:
        if not self.record["folder"]:
            raise FilesError("the site has no share, so there are no files. Ask the admin for one", "no_share")
        return str(self.record["folder"])

    def require_open(self) -> None:
        if self.record.get("archived"):
            raise FilesError(f"{self.name} is archived, so it can only be read", "tenant_archived")

    def member(self, api: Api, name: str) -> Item:
        secret = api.find(f"{SECRETS}/{name}") if name in members_of(self.namespace) else None
        if not secret or not (user := user_in(secret))["password"] or self.name not in roles_of(user):
            raise FilesError(f"{name} is not in {self.name}. `aictl class members` shows who is", "unknown_name")
        return user

    def members(self, api: Api) -> list[Item]:
        selectors = (f"{TENANT}%3D{self.name}", f"member.aictl.cluster/{self.name}")
        users = [user_in(secret) for own in selectors for secret in api.items(f"{SECRETS}?labelSelector={own}")]
        return sorted((user for user in users if user["password"]), key=lambda user: str(user["name"]))

    def home(self, user: Item) -> Place:
        return Place(f"{self.folder}/home/{user['name']}.{user['uid']}", user["uid"], self.record["gid"], "~")

    def assignments(self) -> Place:
        """Under the tenant's own UID, which no user's pod can have."""
        return Place(f"{self.folder}/assignments", self.record["gid"], self.record["gid"], "/assignments", umask=0o077)


class Caller(NamedTuple):
    api: Api
    tenant: Class
    user: Item

    @classmethod
    def of(cls, api: Api, tenant: str, name: str | None) -> Caller:
        namespace = api.find(f"/api/v1/namespaces/{tenant}")
        if not name or not namespace or TENANT not in namespace["metadata"].get("labels", {}):
            raise FilesError("only a tenant's users can do that. As the admin, add --user", "forbidden")
        own = Class.of(namespace)
        return cls(api, own, own.member(api, name))

    @property
    def name(self) -> str:
        return str(self.user["name"])

    @property
    def role(self) -> str:
        return roles_of(self.user)[self.tenant.name]

    def require_admin(self) -> None:
        if self.role != "admin":
            raise FilesError(f"only an admin of {self.tenant.name}, such as its teacher, can do that", "forbidden")

    def _area(self, top: str, to_change: bool) -> Place:
        home = self.tenant.home(self.user)
        if top == "shared" and self.role != "viewer":
            if to_change:
                self.tenant.require_open()
            return home._replace(root=f"{self.tenant.folder}/shared", shown="/shared")
        if top == "public" and not to_change:
            return home._replace(root=f"{self.tenant.folder.rsplit('/', 2)[0]}/public", shown="/public")
        if top == "assignments" and not to_change:
            self.require_admin()
            return self.tenant.assignments()
        if top in ("shared", "public", "assignments"):
            raise FilesError(f"you may not {'change' if to_change else 'read'} /{top}", "forbidden")
        raise FilesError(
            f"/{top} is not on the cluster. A path begins with /shared or /public, or is within your home",
            "invalid_path",
        )

    def place(self, path: Any, to_change: bool = False) -> Place:
        """The paths are those that a pod has. One that does not begin with `/` is in the home."""
        parts = parts_of(path)
        if not path.startswith("/"):
            return self.tenant.home(self.user).below("/".join(parts[1:] if parts[:1] == ["~"] else parts))
        if parts[:2] == ["home", self.name]:
            return self.tenant.home(self.user).below("/".join(parts[2:]))
        if parts[:1] == ["home"]:
            raise FilesError(
                f"of /home, you can reach only /home/{self.name}. Leave out ~/ if it led there", "forbidden"
            )
        return self._area(parts[0] if parts else "", to_change).below("/".join(parts[1:]))

    def job_logs(self, owner: str) -> Place:
        """All that an admin can read of a student's home."""
        if owner != self.name:
            self.require_admin()
        return self.tenant.home(self.tenant.member(self.api, owner)).below(f"{JOB_LOGS}/{self.tenant.name}")

    def room(self) -> list[int]:
        """The bytes and the files that the caller's disk limit still allows."""
        if over_limit := self.tenant.namespace["metadata"]["annotations"].get(f"disk.aictl.cluster/{self.name}"):
            raise FilesError(over_limit, "over_disk_limit")
        name = f"{self.tenant.name}.{self.tenant.record['gid']}"
        measured = self.api.find(f"/api/v1/namespaces/{accounts.NAMESPACE}/configmaps/{name}") or {}
        account = tenants.accounts_in(measured).get(f"user/{self.user['uid']}")
        if account and account.limit != accounts.NOTHING:
            return list(account.headroom)
        return list(tenants.Tenant(self.tenant.namespace).limit_of(self.name)[0])
