"""What a host service needs to follow the cluster: a client from a kubeconfig, watched lists, and a Lease."""

from __future__ import annotations

import re
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import read_text
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api, with_query
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import KUBELET_PEM, context_for
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item

_LEASE_S, _RENEW_S = 20, 5
# How long a host that cannot do all of the work leads, when no other has wanted to.
_UNFIT_TERM_S = 300
_last_errors: dict[str, str] = {}


class _KubeletApi(Api):
    @cached_property
    def _context(self) -> ssl.SSLContext:
        context = context_for("ca.crt")
        context.load_cert_chain(KUBELET_PEM)
        return context


def client(conf: Path) -> Api:
    """Make one for each piece of work, as certificates are renewed."""
    text = read_text(conf)
    if not (server := re.search(r"server: *https://(\S+):(\d+)", text)):
        raise HostError(f"{conf} names no server")
    kind = Api if "client-key-data" in text else _KubeletApi
    return kind(server[1], conf, int(server[2]))


@contextmanager
def logging_errors(task: str) -> Iterator[None]:
    """So that one task's trouble holds up no other. An error that lasts is logged once."""
    try:
        yield
    except (HostError, OSError) as error:
        if _last_errors.get(task) != str(error):
            print(f"{task}: {error}", flush=True)
        _last_errors[task] = str(error)
    else:
        _last_errors.pop(task, None)


class Informer:
    def __init__(self, conf: Path, path: str) -> None:
        self.conf, self.path = conf, path
        self._items: dict[str, Item] | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def items(self) -> list[Item]:
        if (items := self._items) is None:
            raise HostError(f"{self.path} has not been read yet")
        return list(items.copy().values())

    def _follow(self) -> None:
        api = client(self.conf)
        listing = api.get(self.path)
        version = listing["metadata"]["resourceVersion"]
        self._items = items = {item["metadata"]["uid"]: _trimmed(item) for item in listing.pop("items") or []}
        while True:
            for kind, item in api.watch(self.path, version, 30):
                version = item["metadata"]["resourceVersion"]
                if kind == "DELETED":
                    items.pop(item["metadata"]["uid"], None)
                elif kind != "BOOKMARK":
                    items[item["metadata"]["uid"]] = _trimmed(item)
            # A server that has lost etcd goes on watching, and sees nothing.
            api.get(with_query(self.path, "limit=1"))

    def _run(self) -> None:
        while True:
            with logging_errors(f"watching {self.path}"):
                self._follow()
            time.sleep(_RENEW_S)


def _trimmed(item: Item) -> Item:
    item["metadata"].pop("managedFields", None)
    return item


class Lease:
    """It has lapsed when this host has seen no renewal for a while, so the hosts' clocks need not agree."""

    def __init__(self, namespace: str, name: str, host: str) -> None:
        self.leases, self.name, self.host = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases", name, host
        self.holder = ""
        self._version, self._seen_at = "", 0.0
        self._renewed_at = self._taken_unfit_at = self._asked_at = float("-inf")

    @property
    def is_held(self) -> bool:
        return self.holder == self.host and time.monotonic() - self._renewed_at < _LEASE_S

    def keep(self, api: Api, is_fit: bool) -> None:
        """A host that is not fit gives the others time to take over."""
        now = time.monotonic()
        if now - self._asked_at < _RENEW_S:
            return
        self._asked_at = now
        stamp = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": self.host, "renewTime": stamp, "leaseDurationSeconds": _LEASE_S}
        if not (found := api.find(f"{self.leases}/{self.name}")):
            api.post(self.leases, {"metadata": {"name": self.name}, "spec": spec})
        else:
            self.holder, version = found["spec"].get("holderIdentity"), found["metadata"]["resourceVersion"]
            if version != self._version:
                self._version, self._seen_at = version, now
            goes_on = self.holder == self.host and (is_fit or now - self._taken_unfit_at < _UNFIT_TERM_S)
            has_lapsed = now - self._seen_at > (_LEASE_S if is_fit else 3 * _LEASE_S)
            if not goes_on and not has_lapsed:
                return
            api.patch(f"{self.leases}/{self.name}", {"metadata": {"resourceVersion": version}, "spec": spec})
            if not goes_on and not is_fit:
                self._taken_unfit_at = now
        self.holder, self._renewed_at = self.host, now
