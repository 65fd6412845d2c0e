"""What the hub knows of the cluster: the chart's values, and the users that aictl keeps."""

import asyncio
import base64
import hashlib
import hmac
import json
import os
import re
import time
from functools import cache
from pathlib import Path
from typing import Any

from kubernetes_asyncio.client.rest import ApiException
from kubespawner.clients import load_config, shared_client

VALUES = json.loads(Path("/settings/values.json").read_bytes())
WEB, NAMESPACE = VALUES["web"], os.environ["POD_NAMESPACE"]
USERS, OWNER, KIND = "aictl-users", "aictl.cluster/owner", "aictl.cluster/kind"
_KEY = Path("/store/key")
_RECENT_S = 10
_recent: "dict[str, tuple[float, dict[str, Any]]]" = {}


@cache
def _master_key() -> bytes:
    if not _KEY.exists():
        (partial := _KEY.with_suffix(".partial")).write_bytes(os.urandom(32))
        partial.rename(_KEY)
    return _KEY.read_bytes()


def secret_key(purpose: str) -> bytes:
    return hmac.digest(_master_key(), purpose.encode(), hashlib.sha256)


def core() -> Any:
    load_config()
    return shared_client("CoreV1Api")


async def record_of(name: str) -> "dict[str, Any] | None":
    """None also for a user who is being removed, and has no password any more."""
    if not re.fullmatch("[a-z0-9-]{1,63}", name):
        return None
    try:
        secret = await core().read_namespaced_secret(name, USERS)
    except ApiException as error:
        if error.status == 404:
            return None
        raise
    record: dict[str, Any] = json.loads(base64.b64decode(secret.data["record"]))
    if not record["password"]:
        return None
    _recent[name] = time.monotonic(), record
    return record


async def recent_record(name: str) -> "dict[str, Any] | None":
    """For what each open page asks again and again, just after the hub has read it to check the session."""
    if name in _recent and _recent[name][0] > time.monotonic() - _RECENT_S:
        return _recent[name][1]
    return await record_of(name)


def roles_of(record: "dict[str, Any]") -> "dict[str, str]":
    """By tenant, with the first tenant first."""
    return {record["tenant"]: record["role"], **dict(sorted(record.get("other_tenants", {}).items()))}


def working_in(record: "dict[str, Any]") -> "list[str]":
    return [tenant for tenant, role in roles_of(record).items() if role != "viewer"]


async def tenant_named(name: str) -> "dict[str, Any] | None":
    """Its record, with its namespace's annotations as `notes`. None if it is being deleted."""
    try:
        notes = (await core().read_namespace(name)).metadata.annotations
    except ApiException as error:
        if error.status in (403, 404):
            return None
        raise
    more = json.loads(notes.get("aictl.cluster/record-more", "{}"))
    return {**json.loads(notes["aictl.cluster/record"]), **more, "notes": notes}


async def open_tenants(record: "dict[str, Any]") -> "dict[str, dict[str, Any]]":
    """Those in which the user may have work."""
    found = await asyncio.gather(*map(tenant_named, working_in(record)))
    return {tenant["name"]: tenant for tenant in found if tenant and not tenant.get("archived")}


async def set_password(name: str, hashed: str) -> None:
    secret = await core().read_namespaced_secret(name, USERS)
    record = json.loads(base64.b64decode(secret.data["record"]))
    record["password"] = record["password"] and hashed
    secret.data["record"] = base64.b64encode(json.dumps(record, sort_keys=True).encode()).decode()
    await core().replace_namespaced_secret(name, USERS, secret)


async def kubeconfig(record: "dict[str, Any]", days: int) -> str:
    request = {"spec": {"audiences": [], "expirationSeconds": days * 86400}}
    granted = await core().create_namespaced_service_account_token(record["name"], USERS, request)
    ca = base64.b64encode(Path("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt").read_bytes()).decode()
    site, name = VALUES["name"], record["name"]
    contexts = {site: record["tenant"]}
    if record.get("other_tenants"):
        contexts |= {f"{site}/{tenant}": tenant for tenant in roles_of(record)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": site, "cluster": WEB["api"] | {"certificate-authority-data": ca}}],
        "users": [{"name": name, "user": {"token": granted.status.token}}],
        "contexts": [
            {"name": context, "context": {"cluster": site, "user": name, "namespace": tenant}}
            for context, tenant in contexts.items()
        ],
        "current-context": site,
    }
    return json.dumps(config, indent=2)
