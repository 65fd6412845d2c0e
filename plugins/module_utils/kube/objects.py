"""Kubernetes objects, applied on the server's side so that only the fields given here are aictl's."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    attempt,
    last_lines,
    retry,
    run,
)
from ansible_collections.aictl.cluster.plugins.module_utils.kube import dry_run
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl

SERVER_SIDE = ["--server-side", "--field-manager=aictl", "--force-conflicts", "--filename=-"]


def _patched(manifest: str, patches: Sequence[Item], mirrors: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Mirrors(mirrors).fetch(manifest, Path(folder, "upstream.yaml"))
        kustomization = {"resources": ["upstream.yaml"], "patches": [{"patch": json.dumps(patch)} for patch in patches]}
        Path(folder, "kustomization.yaml").write_text(json.dumps(kustomization))
        return run("kubectl", "kustomize", folder)


def converge(
    changes: Changes,
    address: str,
    cluster_exists: bool,
    name: str,
    manifest: str | None,
    objects: Sequence[Item],
    mirrors: Sequence[str],
    only_with: str | None = None,
) -> None:
    kubectl = Kubectl(address)
    if changes.check_mode and not cluster_exists:
        changes.make(f"apply {name}")
        return
    if not kubectl.answers(changes):
        return
    if only_with and not retry(lambda: kubectl.run("get", only_with, "--ignore-not-found", "--output=name"), 30):
        return
    if not manifest and dry_run.changes_nothing(Api(address), objects):
        return
    try:
        text = _patched(manifest, objects, mirrors) if manifest else "\n---\n".join(map(json.dumps, objects))
    except HostError:
        if not changes.check_mode:
            raise
        changes.make(f"apply {name}, which the control hosts do not serve yet")
        return

    def difference() -> str:
        done = attempt(*kubectl.command, "diff", *SERVER_SIDE, stdin=text)
        # A dry run cannot see into a namespace that it has only pretended to make.
        if missing := re.search(r'namespaces "[^"]+" not found', done.stderr):
            return missing[0]
        if done.returncode not in (0, 1) or (done.returncode and not done.stdout):
            raise HostError(f"cannot compare {name}: {last_lines(done.stderr)}")
        return done.stdout

    if diff := retry(difference, 30):
        changes.diffs.append({"prepared": diff[:20000]})
        if changes.make(f"apply {name}"):
            retry(lambda: kubectl.run("apply", *SERVER_SIDE, stdin=text), 30)


def remove(changes: Changes, address: str, selector: str, kinds: Sequence[str]) -> None:
    kubectl, chosen = Kubectl(address), [",".join(kinds), "--namespace=kube-system", f"--selector={selector}"]
    found = kubectl.run("get", *chosen, "--output=name").split() if kubectl.answers(changes) else []
    if found and changes.make(f"delete {', '.join(found)}"):
        kubectl.run("delete", *chosen)
