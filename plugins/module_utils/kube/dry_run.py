"""Whether a server-side apply would change objects, asked of the API server with no kubectl."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item

_AT_ONCE = 4


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _path(item: Item, resources: Sequence[Item]) -> str:
    for resource in resources:
        if resource["kind"] == item["kind"] and "/" not in resource["name"]:
            metadata = item["metadata"]
            space = f"/namespaces/{metadata.get('namespace', 'default')}" if resource["namespaced"] else ""
            return f"{_root(item['apiVersion'])}{space}/{resource['name']}/{quote(metadata['name'])}"
    raise HostError(f"the API server knows no {item['kind']}")


def _without_managers(item: Item) -> Item:
    """`kubectl diff` leaves them out too."""
    return {**item, "metadata": {**item["metadata"], "managedFields": None}}


def changes_nothing(api: Api, objects: Sequence[Item]) -> bool:
    """False also where it cannot tell. `kubectl diff` then decides, and says what differs."""

    def stays(item: Item) -> bool:
        path = _path(item, resources[item["apiVersion"]])
        return _without_managers(api.get(path)) == _without_managers(api.apply(path, item, dry_run=True))

    try:
        resources = {version: api.get(_root(version))["resources"] for version in {o["apiVersion"] for o in objects}}
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return all(pool.map(stays, objects))
    except HostError:
        return False
