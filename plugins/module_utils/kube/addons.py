"""The teaching platform's releases: each with its folder, its certificate and its health check."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    attempt,
    retry,
    run,
    wait_for,
)
from ansible_collections.aictl.cluster.plugins.module_utils.kube import kueue_removal, served_certificates
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.helm import Release
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl
from ansible_collections.aictl.cluster.plugins.module_utils.storage.python_packages import has_site_packages

# The charts run as it. Tenants and users are numbered from the next one.
UID = "70000"
_PROBE = "aictl-scheduler-check"
_PROBE_S = 120
_MARK = "aictl.cluster/addon=true"


class Addon(TypedDict):
    name: str
    namespace: str
    # Both are None for a chart that comes with aictl.
    download: str | None
    image: str | None
    values: dict[str, Any]
    folder: str | None
    # The workloads to wait for.
    ready: list[str]
    certificate: bool
    # Only with a certificate.
    names: list[str]
    scheduler: str | None
    # Only with a scheduler.
    probe_image: str


def _write(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def fetch_chart(mirrors: Mirrors, digest: str, target: Path) -> None:
    """`digest` is that of an index. Its manifests are all the same, and the first layer of that is the chart."""
    for parts in ("manifests", "layers"):
        mirrors.fetch(digest, target)
        digest = json.loads(target.read_bytes())[parts][0]["digest"].removeprefix("sha256:")
    mirrors.fetch(digest, target)


def _ensure_folder(changes: Changes, folder: str, share: str) -> None:
    is_there = attempt("stat", "--format=%u", folder, timeout=20).stdout.strip() == UID
    if not is_there and changes.make(f"make {folder}"):
        if attempt("mountpoint", "--quiet", share, timeout=20).returncode:
            raise HostError(f"{share} is not mounted", "Run `aictl status`.")
        run("install", "--directory", "--mode=0700", f"--owner={UID}", f"--group={UID}", folder, timeout=20)


def _is_serving(address: str, namespace: str, workload: str) -> bool:
    kind, _unused, name = workload.partition("/")
    found = retry(lambda: Api(address).find(f"/apis/apps/v1/namespaces/{namespace}/{kind}s/{name}"), 30)
    if not found or (status := found["status"]).get("observedGeneration") != found["metadata"]["generation"]:
        return False
    if kind == "daemonset":
        return bool(status.get("updatedNumberScheduled") and status.get("numberReady"))
    counts = [status.get(name, 0) for name in ("replicas", "updatedReplicas", "availableReplicas")]
    return all(count == found["spec"]["replicas"] for count in counts)


def _is_rolled_out(address: str, namespace: str, workload: str, seconds: int) -> bool:
    is_serving = partial(_is_serving, address, namespace, workload)
    if workload.startswith("daemonset/"):  # Its rollout would wait for a host that is down.
        return wait_for(is_serving, seconds, pause=1)
    wait = ["rollout", "status", workload, f"--namespace={namespace}", f"--timeout={seconds}s"]
    return is_serving() or not attempt(*Kubectl(address).command, *wait, timeout=seconds + 30).returncode


def _require_ready(changes: Changes, address: str, own: Addon, seconds: int) -> None:
    for workload in own["ready"]:
        if not _is_rolled_out(address, own["namespace"], workload, 3 if changes.check_mode else seconds):
            cause = f"the add-on {own['name']} is not ready: {workload}"
            if not changes.check_mode:
                raise HostError(cause, f"See `aictl kubectl -- describe pods --namespace {own['namespace']}`.")
            changes.warnings.append(cause)


def require_scheduling(kubectl: Kubectl, own: Addon, seconds: int) -> None:
    """A scheduler can be ready and yet wait for ever, as Volcano does for an API that the cluster lacks."""
    where = [f"--namespace={own['namespace']}", f"pod/{_PROBE}"]
    # It asks for nothing and tolerates everything, so that a full or drained cluster passes.
    spec = {
        "schedulerName": own["scheduler"],
        "tolerations": [{"operator": "Exists"}],
        "automountServiceAccountToken": False,
        "containers": [{"name": "pause", "image": own["probe_image"]}],
    }
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": _PROBE, "namespace": own["namespace"]}, "spec": spec}
    remove = ["delete", *where, "--ignore-not-found", "--force", "--grace-period=0"]
    kubectl.run(*remove)
    # The add-on's own webhooks may not answer yet.
    retry(lambda: kubectl.run("create", "--filename=-", stdin=json.dumps(pod)), seconds)
    wait = ["wait", *where, "--for=condition=PodScheduled", f"--timeout={seconds}s"]
    is_placed = not attempt(*kubectl.command, *wait, timeout=seconds + 30).returncode
    kubectl.run(*remove)
    if not is_placed:
        advice = f"See the scheduler's log, with `aictl kubectl -- logs --namespace {own['namespace']}`."
        raise HostError(f"the add-on {own['name']} runs, but gave a test pod no node in {seconds} s", advice)


def _require_no_objects(kubectl: Kubectl, name: str, manifest: str) -> None:
    for text in manifest.split("\n---"):
        if "\nkind: CustomResourceDefinition" in text and "scope: Namespaced" in text:
            for kind in re.findall(r"(?m)^  name: (\S+)$", text):
                if kubectl.run("get", kind, "--all-namespaces", "--output=name", "--ignore-not-found").strip():
                    raise HostError(f"{name} still has {kind}", "Delete those first, or switch it on again.")


def _remove(changes: Changes, kubectl: Kubectl, release: Release) -> None:
    """A chart's kinds of object would go with it, and all jobs of those kinds."""
    if not (status := release.status()):
        raise HostError(f"Helm does not say what {release.name} holds, so it stays", "Run `aictl status`.")
    if release.name == "kueue":
        kueue_removal.require_idle(kubectl)
    else:
        _require_no_objects(kubectl, release.name, status.get("manifest", ""))
    if changes.make(f"remove the add-on {release.name}"):
        if release.name == "kueue":
            kueue_removal.delete_objects(kubectl)
        run(*release.helm, "uninstall", release.name, timeout=600)


def converge(
    changes: Changes,
    address: str,
    cluster_exists: bool,
    releases: Sequence[Addon],
    charts: Mapping[str, Mapping[str, str]],
    downloads: Mapping[str, Mapping[str, str]],
    images: Mapping[str, str],
    mirrors: Sequence[str],
    site_certificate: served_certificates.SiteCertificate | None,
    site_key: str | None,
    share: str | None,
    timeout: int,
) -> dict[str, bool]:
    kubectl, running = Kubectl(address), []
    found = {"has_site_packages": has_site_packages(share)}
    if changes.check_mode and not cluster_exists:
        for own in releases:
            changes.make(f"install the add-on {own['name']}")
        return found
    if not kubectl.answers(changes):
        return found
    served_in = {own["namespace"] for own in releases if own["certificate"]}
    site_chain = ""
    if site_certificate:
        for namespace in served_in:
            site_chain = served_certificates.ensure_site_certificate(
                changes, address, namespace, site_certificate, site_key
            )
    for own in releases:
        name, release = own["name"], Release(address, own["name"], own["namespace"])
        if own["download"]:
            (digest,) = downloads[own["download"]].values()
            fetch = partial(Mirrors(mirrors).fetch, digest)
        elif own["image"]:
            digest = images[own["image"]]
            fetch = partial(fetch_chart, Mirrors(mirrors), digest)
        elif name in charts:
            digest = hashlib.sha256(json.dumps(charts[name], sort_keys=True).encode()).hexdigest()
            fetch = partial(_write, charts[name])
        else:
            raise HostError(f"no chart {name} comes with aictl", "Give the add-on's chart a `download` in the catalog.")
        if own["folder"]:
            _ensure_folder(changes, own["folder"], share or "")
        values = own["values"]
        if own["certificate"]:
            # In the values, so that a new one restarts its servers.
            pem = served_certificates.ensure(changes, address, own["namespace"], f"{name}-tls", own["names"])
            values = values | {"certificate": hashlib.sha256((pem + site_chain).encode()).hexdigest()[:16]}
        if release.is_at(digest, values):
            running.append(own)
        elif changes.make(f"install the add-on {name}"):
            release.install(digest, values, fetch, "--create-namespace", f"--labels={_MARK}", "--history-max=5")
            running.append(own)
    for own in running:
        _require_ready(changes, address, own, timeout)
        if own.get("scheduler") and not changes.check_mode:
            require_scheduling(kubectl, own, min(timeout, _PROBE_S))
    if not site_certificate:
        for namespace in served_in:
            served_certificates.remove_site_certificate(changes, address, namespace)
    records = Api(address).items(f"/api/v1/secrets?labelSelector=owner=helm,{_MARK}")
    installed = {(record["metadata"]["labels"]["name"], record["metadata"]["namespace"]) for record in records}
    for name, namespace in sorted(installed - {(own["name"], own["namespace"]) for own in releases}):
        _remove(changes, kubectl, Release(address, name, namespace))
    return found
