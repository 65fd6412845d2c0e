"""What a student reads when the API server refuses their workspace. The hub's libraries are stood in for."""

import asyncio
import importlib
import json
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from aictl.paths import COLLECTION

WAIT = "it needs 1 of nvidia.com/gpu, and the tenant's quota has 0 of 4 left. In the tenant, bo holds 4."


class ApiException(Exception):
    def __init__(self, status, message):
        self.status, self.body = status, json.dumps({"kind": "Status", "message": message, "code": status})
        super().__init__(f"({status}) HTTP response body: {self.body}")


class KubeSpawner:
    """It lets the client's exception through, and the hub shows that unless it has a `jupyterhub_message`."""

    user, namespace = SimpleNamespace(name="ann"), "art"
    cpu_limit, mem_limit, extra_resource_limits = 2, "8G", {"nvidia.com/gpu": "1"}

    async def _start(self):
        raise self.answer


@pytest.fixture
def shown(monkeypatch):
    waits = []

    async def listed(*_path, field_selector):
        return {"items": waits if "nvidia.com/gpu=1" in field_selector else []}

    client = SimpleNamespace(list_namespaced_custom_object=listed)
    modules = {
        "aictl_cluster": {"VALUES": {"workspaces": {}, "offer": {}}},
        "kubernetes_asyncio.client.rest": {"ApiException": ApiException},
        "kubespawner": {"KubeSpawner": KubeSpawner},
        "kubespawner.clients": {"shared_client": lambda _name: client},
        "tornado.web": {"HTTPError": Exception},
    }
    for name, content in modules.items():
        monkeypatch.setitem(sys.modules, name, Mock(**content))
    monkeypatch.syspath_prepend(COLLECTION / "roles/addons/files/charts/workspaces/files")
    # Or the chart would gain a __pycache__.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def start(answer, wait=None):
        waits.extend([{"metadata": {"name": "new"}, "message": wait}] if wait else [])
        spawner = importlib.import_module("aictl_spawner").Workspace()
        spawner.answer = answer
        with pytest.raises(Exception, match=r"\w") as caught:
            asyncio.run(spawner._start())
        return getattr(caught.value, "jupyterhub_message", str(caught.value))

    known = set(sys.modules)
    yield start
    for name in [name for name in sys.modules.keys() - known if name.startswith("aictl_")]:
        del sys.modules[name]


def test_a_full_quota_is_explained_with_who_holds_the_cards(shown):
    answer = ApiException(403, 'pods "workspace-ann" is forbidden: exceeded quota: tenant')
    assert shown(answer, WAIT) == f"Your workspace cannot start now: {WAIT}"


def test_of_a_policys_refusal_only_its_own_sentence_is_shown(shown):
    answer = ApiException(403, "ValidatingAdmissionPolicy 'aictl-disk' with binding 'aictl-disk' denied request: full")
    assert shown(answer) == "Your workspace was refused: full"


def test_a_fault_of_the_cluster_says_what_to_do(shown):
    assert shown(ApiException(500, "etcdserver: timeout")).endswith("Try again in a minute, and then tell your admin.")
