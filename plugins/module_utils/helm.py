"""A Helm release, from a chart in the bundle."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible_collections.aictl.cluster.plugins.module_utils.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.endpoints import API_PORT
from ansible_collections.aictl.cluster.plugins.module_utils.kubectl import ADMIN_CONF, Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, attempt, run


def converge(
    changes: Changes, address: str, name: str, chart: str, values: Mapping[str, Any], mirrors: Sequence[str]
) -> None:
    helm = [
        "helm",
        f"--kubeconfig={ADMIN_CONF}",
        f"--kube-apiserver=https://{address}:{API_PORT}",
        "--namespace=kube-system",
    ]
    if Kubectl(address).answers(changes):
        status = json.loads(attempt(*helm, "status", name, "--output=json").stdout or "{}")
        info = status.get("info", {})
        if (info.get("status"), info.get("description"), status.get("config")) == ("deployed", chart, values):
            return
    if changes.make(f"install the chart {name}"):
        with tempfile.TemporaryDirectory() as folder:
            Mirrors(mirrors).fetch(chart, archive := Path(folder, "chart.tgz"))
            options = ["--install", "--values=-", f"--description={chart}"]
            run(*helm, "upgrade", name, archive, *options, stdin=json.dumps(values), timeout=900)
