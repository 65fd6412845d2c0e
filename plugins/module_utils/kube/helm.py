"""A Helm release, from a chart in the bundle or one that comes with aictl."""

from __future__ import annotations

import base64
import gzip
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, retry, run
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.endpoints import API_PORT
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import ADMIN_CONF, Kubectl


class Release:
    def __init__(self, address: str, name: str, namespace: str) -> None:
        self.name, self.namespace, self.kubectl = name, namespace, Kubectl(address)
        self.api = Api(address)
        server = f"--kube-apiserver=https://{address}:{API_PORT}"
        self.helm = ["helm", f"--kubeconfig={ADMIN_CONF}", server, f"--namespace={namespace}"]

    def status(self) -> dict[str, Any]:
        """What `helm status` gives, from Helm's newest record. Starting Helm would take many times longer."""
        path = f"/api/v1/namespaces/{self.namespace}/secrets?labelSelector=owner=helm,name={self.name}"
        if not (records := retry(lambda: self.api.items(path), 30)):
            return {}
        newest = max(records, key=lambda record: int(record["metadata"]["labels"]["version"]))
        # Helm encodes it once, and the Secret once more.
        return dict(json.loads(gzip.decompress(base64.b64decode(base64.b64decode(newest["data"]["release"])))))

    def is_at(self, digest: str, values: Mapping[str, Any]) -> bool:
        info = (status := self.status()).get("info", {})
        return (info.get("status"), info.get("description"), status.get("config", {})) == ("deployed", digest, values)

    def install(self, digest: str, values: Mapping[str, Any], fetch: Callable[[Path], Any], *options: str) -> None:
        """`fetch` puts the chart at the path that it is given."""
        status = self.status()
        # Helm refuses to go on after a run that was killed. The cluster's lock says that none is at work.
        if status.get("info", {}).get("status", "").startswith("pending-"):
            record = f"secret/sh.helm.release.v1.{self.name}.v{status['version']}"
            self.kubectl.run("delete", f"--namespace={self.namespace}", record)
        with tempfile.TemporaryDirectory() as folder:
            fetch(chart := Path(folder, "chart"))
            own = ["--install", "--values=-", f"--description={digest}", *options]
            run(*self.helm, "upgrade", self.name, chart, *own, stdin=json.dumps(values), timeout=900)


def converge(
    changes: Changes, address: str, name: str, chart: str, values: Mapping[str, Any], mirrors: Sequence[str]
) -> None:
    release = Release(address, name, "kube-system")
    is_current = Kubectl(address).answers(changes) and release.is_at(chart, values)
    if not is_current and changes.make(f"install the chart {name}"):
        release.install(chart, values, lambda path: Mirrors(mirrors).fetch(chart, path))
