"""A class's people, as its teacher sees them, and the resetting of a student's password."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.callers import SECRETS, Caller, user_in
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError, Record
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import TENANT, record_of, roles_of

# With a higher cost, each login would stall the hub.
_BCRYPT = re.compile(r"\$2b\$(0[4-9]|1[0-2])\$[./A-Za-z0-9]{53}")


def memberships(api: Api, name: str | None) -> list[Item]:
    """The caller's own tenants, with the first one first."""
    secret = api.find(f"{SECRETS}/{name}") if name else None
    roles, found = roles_of(user_in(secret)) if secret else {}, []
    for tenant, role in roles.items():
        namespace = api.find(f"/api/v1/namespaces/{tenant}")
        if namespace and TENANT in namespace["metadata"].get("labels", {}):
            record = record_of(namespace)
            facts = {"title": record.get("title", ""), "archived": record.get("archived", False), "role": role}
            found.append({"metadata": {"name": tenant}, **facts})
    return found


def list_members(caller: Caller) -> Iterator[Record]:
    caller.require_admin()
    for user in caller.tenant.members(caller.api):
        role = roles_of(user)[caller.tenant.name]
        yield {"entry": {"name": user["name"], "full_name": user["full_name"], "email": user["email"], "role": role}}
    yield {"result": {}}


def reset_password(caller: Caller, name: str, dry_run: bool, records: Iterator[Record]) -> Iterator[Record]:
    """The hash is in the request's body, which no log holds."""
    caller.require_admin()
    caller.tenant.require_open()
    caller.tenant.member(caller.api, name)
    secret, hashed = caller.api.get(f"{SECRETS}/{name}"), next(records).get("result")
    if not isinstance(hashed, str) or not _BCRYPT.fullmatch(hashed):
        raise FilesError("that is no password's hash", "invalid_value")
    user = user_in(secret)
    # Whoever knows a password has all of that person's roles.
    if "admin" in roles_of(user).values() or not user["password"]:
        message = f"{name} is an admin of a class, so only the cluster's admin can set that password"
        raise FilesError(message, "forbidden")
    if not dry_run:
        record = base64.b64encode(json.dumps(user | {"password": hashed}, sort_keys=True).encode()).decode()
        version = {"resourceVersion": secret["metadata"]["resourceVersion"]}
        caller.api.patch(f"{SECRETS}/{name}", {"metadata": version, "data": {"record": record}})
        print(f"{caller.name} has reset the password of {name}", flush=True)
    yield {"result": {}}
