"""Gives each node its one device plugin, and opens it to jobs once that offers the right cards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict
from urllib.parse import quote

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import burn_in
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators.card_taints import (
    FAILED,
    TAINT,
    UNPROVED,
    taint_reason,
)
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import (
    Changes,
    HostError,
    last_lines,
    retry,
)
from ansible_collections.aictl.cluster.plugins.module_utils.kube import drain
from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.kube.kubectl import Kubectl, is_ready

LABEL = "aictl.cluster/device-plugin"
# No plugin selects such a value.
_PAUSED = "paused."
_PLUGINS = ["device-plugin", "hami-device-plugin"]


class HostResult(burn_in.Result):
    host: str


class Prepared(TypedDict):
    report: dict[str, list[HostResult]]
    ready: burn_in.Nodes
    untested: dict[str, str]


class Burned(TypedDict):
    report: dict[str, list[HostResult]]
    shortfalls: dict[str, str]


def _plugin(node: Item) -> str | None:
    return node.get("metadata", {}).get("labels", {}).get(LABEL)  # type: ignore[no-any-return]


def _label(kubectl: Kubectl, name: str, value: str | None) -> None:
    retry(lambda: kubectl.run("label", "--overwrite", "node", name, f"{LABEL}={value}" if value else f"{LABEL}-"), 30)


def _pods_by_node(api: Api, components: Sequence[str]) -> dict[str, Item]:
    selector = quote(f"app.kubernetes.io/component in ({','.join(components)})")
    pods = api.items(f"/api/v1/namespaces/kube-system/pods?labelSelector={selector}")
    return {pod["spec"].get("nodeName"): pod for pod in pods}


def _set_taint(kubectl: Kubectl, name: str, why: str | None) -> None:
    taint = f"{TAINT}={why}:NoSchedule" if why else f"{TAINT}:NoSchedule-"
    retry(lambda: kubectl.run("taint", "--overwrite", "node", name, taint), 30)


def assign(changes: Changes, address: str, cluster_exists: bool, plugins: Mapping[str, str | None]) -> None:
    kubectl = Kubectl(address)
    if (cluster_exists or not changes.check_mode) and not kubectl.answers(changes):
        return
    nodes = Api(address).nodes() if cluster_exists or not changes.check_mode else {}
    for name, plugin in sorted(plugins.items()):
        what = f"run the device plugin {plugin}" if plugin else "stop the device plugin"
        if _plugin(nodes.get(name, {})) != plugin and changes.make(what, host=name):
            _label(kubectl, name, plugin)
        if not plugin and name in nodes and taint_reason(nodes[name]) and changes.make("open it to jobs", host=name):
            _set_taint(kubectl, name, None)


def pause(changes: Changes, address: str, nodes: Sequence[str], paused: bool) -> None:
    """A plugin holds the cards open, and reads their layout only when it starts."""
    kubectl = Kubectl(address)
    for name, node in kubectl.nodes().items():
        plugin = _plugin(node)
        if name in nodes and plugin and plugin.startswith(_PAUSED) != paused:  # noqa: SIM102
            if changes.make(f"{'pause' if paused else 'resume'} the device plugin", host=name):
                _label(kubectl, name, _PAUSED + plugin if paused else plugin.removeprefix(_PAUSED))

    def require_gone() -> None:
        if left := sorted(_pods_by_node(Api(address), [*_PLUGINS, "card-exporter"]).keys() & nodes):
            raise HostError(
                f"the device plugin does not stop on {', '.join(left)}", "Read `journalctl -u kubelet` there."
            )

    if paused and not changes.check_mode:
        retry(require_gone, 120)


def _offer_problems(api: Api, wanted: burn_in.Nodes) -> dict[str, str]:
    nodes, pods, found = api.nodes(), _pods_by_node(api, _PLUGINS), {}
    for name, cards in wanted.items():
        offered, pod = nodes[name]["status"].get("allocatable", {}), pods.get(name, {})
        # Until kubelet's next report, the Node still shows what the last plugin offered.
        own = [key for key in offered if cards["runtimes"] and key.startswith(("nvidia.com/", "huawei.com/"))]
        wrong = [
            f"{offered.get(resource, 0)} of {count} {resource}"
            for resource, count in {**dict.fromkeys(own, 0), **cards["resources"]}.items()
            if int(offered.get(resource, 0)) != count
        ]
        if cards["runtimes"] and (not is_ready(pod) or pod["metadata"].get("deletionTimestamp")):
            found[name] = "its device plugin is not running"
        elif wrong:
            found[name] = f"its Node offers {', '.join(wrong)}"
    return found


def _plugin_log(api: Api, name: str) -> str:
    if not (pod := _pods_by_node(api, _PLUGINS).get(name)):
        return ""
    statuses = [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]
    stuck: Item = next((status for status in statuses if not status["ready"]), {})
    ended = stuck.get("state", {}).get("terminated") or stuck.get("lastState", {}).get("terminated") or {}
    message = ended.get("message") or stuck.get("state", {}).get("waiting", {}).get("message", "")
    return f" ({last_lines(message, 3)})" if message else ""


def prove(
    changes: Changes,
    address: str,
    nodes: burn_in.Nodes,
    problems: Mapping[str, str],
    timeout: int,
    burnin: burn_in.Options | None,
) -> None:
    """A plugin's pod is ready only after the vendor's tool has listed the cards from inside a container."""
    if changes.check_mode:
        return
    kubectl, api, failed = Kubectl(address), Api(address), dict(problems)
    healthy = {name: cards for name, cards in nodes.items() if cards and name not in failed}
    offer_problems: dict[str, str] = {}

    def require_offers() -> None:
        nonlocal offer_problems
        offer_problems = dict.fromkeys(healthy, "the API does not answer")
        if offer_problems := _offer_problems(api, healthy):
            raise HostError("")

    try:
        retry(require_offers, timeout, pause=0.25)
    except HostError:
        failed.update({name: problem + _plugin_log(api, name) for name, problem in offer_problems.items()})
    found = api.nodes()
    waiting = {name: why for name in nodes if name not in failed and (why := taint_reason(found[name]))}
    if burnin:
        new = {name: healthy[name] for name in waiting if name in healthy}
        for name, why in burn_in.prepare(changes, kubectl, new).items():
            if burn_in.why_untestable(new.pop(name)):
                changes.warnings.append(f"{name} gets no burn-in: {why}")
            else:
                failed[name] = why
        for name, result in burn_in.run(changes, kubectl, new, **burnin).items():
            waiting[name] = UNPROVED
            if result["problem"]:
                failed[name] = result["problem"]
                _set_taint(kubectl, name, FAILED)
    for name, why in waiting.items():
        if why == FAILED:
            changes.warnings.append(f"{name} failed its burn-in, and takes no jobs until `aictl burnin {name}` passes")
        elif name not in failed and changes.make("open it to jobs, now that its cards are proved", host=name):
            _set_taint(kubectl, name, None)
    if done := [name for name in nodes if name not in failed and drain.cordoned_for(found[name]) == "cards"]:
        drain.release(changes, address, done, ["cards"])
    if failed:
        causes = "\n".join(f"{name}: {cause}" for name, cause in sorted(failed.items()))
        raise HostError(f"the cards are not proved.\n{causes}", "Run `aictl hardware check` and `aictl gpu list`.")


def prepare_burn(changes: Changes, address: str, nodes: burn_in.Nodes) -> Prepared:
    untested = burn_in.prepare(changes, Kubectl(address), nodes)
    return {
        "report": {"burnin": []},
        "ready": {name: cards for name, cards in nodes.items() if name not in untested},
        "untested": {name: f"it was not tested: {why}" for name, why in untested.items()},
    }


def burn(changes: Changes, address: str, nodes: burn_in.Nodes, burnin: burn_in.Options) -> Burned:
    kubectl = Kubectl(address)
    try:
        results = burn_in.run(changes, kubectl, nodes, **burnin)
    finally:
        drain.release(changes, address, list(nodes), ["cards"])
    for name, node in kubectl.nodes().items():
        if (
            name in results
            and not results[name]["problem"]
            and taint_reason(node)
            and changes.make("open it to jobs", name)
        ):
            _set_taint(kubectl, name, None)
    return {
        "report": {"burnin": [{"host": name, **result} for name, result in results.items()]},
        "shortfalls": {name: result["problem"] for name, result in results.items() if result["problem"]},
    }
