"""Who does what in an operation that has passed its gates."""

import statistics
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from aictl.cluster import identity, preflight, requirements
from aictl.cluster.state import RESTORING, ClusterState
from aictl.engine.inventory import platform_variables
from aictl.site import image_builds
from aictl.site.rules import images
from ansible_collections.aictl.cluster.plugins.module_utils.backup.backups import BACKUP_NAME

# The hosts of a play, or the sizes of its batches.
HostList = Callable[[ClusterState], list[str] | list[int]]


def _survivor(state: ClusterState) -> str:
    """The control host whose etcd has come furthest."""
    return max(state.control, key=lambda name: (state.surveys[name]["etcd_data"], state.surveys[name]["etcd_index"]))


def backup_source(state: ClusterState) -> list[str]:
    """The host that has the named backup, or else one that can make a new one."""
    if name := state.intent.request.backup_name:
        found = BACKUP_NAME.fullmatch(name)
        return [host for host in state.control if found and found[3] == host]
    return state.healthy_control[:1]


def _identities(state: ClusterState) -> dict[str, identity.HostIdentity]:
    def since(name: str) -> int:
        carried = state.answers[name]["identity"]
        return int(
            carried.get("since", 0) if carried and name not in state.removed_hosts else state.next_record["generation"]
        )

    return {name: identity.host_identity(state.site, name, state.cluster_id, since(name)) for name in state.surveys}


def _encryption(state: ClusterState) -> dict[str, Any]:
    """The numbers of the key that Secrets are written with, and of the one that they should be."""
    numbers = {
        state.surveys[name]["secrets_key"]
        for name in state.control
        if name in state.members or state.operation in RESTORING
    }
    present = max([*numbers, state.backup.get("secrets_key", 0) if state.backup else 0])
    is_unfinished = len(numbers) > 1 or any(state.surveys[name]["is_encrypting"] for name in state.control)
    return {
        "present": present,
        # A rotation that was cut short is finished, and no second one begun.
        "wanted": present + 1 if state.operation == "rotate" and not is_unfinished else max(present, 1),
        "is_due": is_unfinished or 0 in numbers,
        "hosts": state.control if state.operation in RESTORING else list(state.site.with_role("control")),
    }


def facts(state: ClusterState) -> dict[str, Any]:
    """What roles read as `preflight_cluster`."""
    found = preflight.plan(state.site, state.surveys, state.cluster_id)
    if state.operation == "recover":
        found["lead"] = _survivor(state)
    membership = {name: survey["membership"] for name, survey in state.surveys.items()}
    if state.operation in RESTORING:
        # So that no role starts its kubelet: etcd would make an empty cluster, in which every pod is unwanted.
        membership |= {name: "restore" for name in state.control if not state.surveys[name]["etcd_data"]}
        found |= {
            "exists": False,
            "joining": [name for name in state.surveys if name not in (*state.members, *state.control)],
        }
    elif state.operation != "apply":
        found["joining"] = [name for name in found["joining"] if name in state.intent.targets]
    removed = [name.rpartition("@")[0] for name in state.next_record["removed"]]
    encryption = _encryption(state)
    lacks_passphrase = not all(state.surveys[name]["backups_have_passphrase"] for name in state.control)
    return found | {
        # Nothing is left to create, join or encrypt, so `apply` can compare before it enters any role.
        "is_whole": found["exists"] and not (found["joining"] or encryption["is_due"] or lacks_passphrase),
        "identities": _identities(state),
        "platforms": state.next_record["platforms"],
        "kept_platform": platform_variables(state.site) if state.kept_scheduler else None,
        "membership": membership,
        "encryption": encryption,
        "backups_lack_passphrase": lacks_passphrase,
        "backup_passphrase_host": next(
            (name for name in state.control if state.surveys[name]["backups_have_passphrase"]), found["lead"]
        ),
        "removed_hosts": state.removed_hosts,
        "targets": state.intent.targets,
        "working": state.working,
        # Another control host where there is one, so that it still answers while this one is down.
        "delegates": {
            name: next((other for other in state.working if other != name), found["lead"]) for name in state.answers
        },
        "changes_control": state.intent.changes_control,
        "is_monitored": any(survey.get("is_monitored") for survey in state.surveys.values()),
        "leaving": state.dropped,
        "dead": [node for name, node in state.intent.leaving.items() if name not in state.departing],
        "unseen": state.unseen_nodes,
        "former_nodes": sorted({*removed, *found["joining"]} - {*state.members, *state.control}),
    }


def reached_targets(state: ClusterState) -> list[str]:
    return [name for name in state.intent.targets if name in state.surveys]


def control_members(state: ClusterState) -> list[str]:
    return [name for name in state.control if name in state.members]


def hosts_to_monitor(state: ClusterState) -> list[str]:
    if not state.site.monitoring.enabled:
        return []
    return sorted({*control_members(state), *reached_targets(state)})


# What the plays after preflight run on; see the lookup `planned`. An operation may plan lists of its own.
HOST_LISTS: dict[str, HostList] = {
    "reached": lambda state: list(state.surveys),
    "lead": lambda state: [facts(state)["lead"]],
    "members": lambda state: state.members,
    "control": lambda state: state.control,
    "healthy_control": lambda state: state.healthy_control,
    "control_members": control_members,
    "backup_source": backup_source,
    "targets": reached_targets,
    "monitored": hosts_to_monitor,
    "departing": lambda state: state.departing,
    "departing_control": lambda state: [name for name in state.departing if state.answers[name]["api_ready"]],
    "other_members": lambda state: [name for name in state.members if name not in state.intent.targets],
}


def _driver_warnings(state: ClusterState) -> list[str]:
    """`validate` has judged the drivers that the site pins. Ascend's stay as they were delivered, if it pins none."""
    if state.site.settings.accelerators.ascend.driver:
        return []
    targets = [
        replace(image_builds.target_of(state.site, name), drivers=[driver])
        for name, survey in state.surveys.items()
        if name in state.site.cards and (driver := survey["drivers"]["ascend"]["driver"])
    ]
    messages = (message for target in targets for message in images.driver_warnings(state.site, target))
    return list(dict.fromkeys(messages))


def warnings(state: ClusterState) -> list[str]:
    found = [
        f"{name} is left out: {cause}"
        for name, (cause, _) in state.unreachable.items()
        if name not in state.intent.leaving
    ]
    found += [
        f"{node} does not answer as itself, so nothing is removed from its disks. If it comes back, it stays out."
        for name, node in state.intent.leaving.items()
        if name not in state.departing and state.operation != "add"
    ]
    if state.operation in RESTORING:
        found += [
            f"{name} is dropped from etcd. When it is back, `aictl apply` makes it join anew." for name in state.dropped
        ]
    if state.operation in ("apply", "add"):
        found += [
            f"{name}: {warning}"
            for name, survey in state.surveys.items()
            for warning in requirements.warnings(state.site, survey)
        ]
        found += _driver_warnings(state)
        if state.kept_scheduler:
            found.append("the cluster keeps Volcano. Set `platform.scheduler` to volcano, or to the default, kueue.")
        offset = statistics.median(survey["clock_offset"] for survey in state.surveys.values())
        if abs(offset) > preflight.MAX_CLOCK_SKEW_S:
            found.append(f"the hosts' clocks are {offset:+.0f} s from this machine's; certificates get the hosts' time")
    return found
