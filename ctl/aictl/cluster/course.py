"""Who does what in an operation that has passed its gates."""

import statistics
from dataclasses import replace
from typing import Any

from aictl.cluster import fitness, identity, power, preflight
from aictl.cluster.situation import RESTORING, Situation
from aictl.site import builds, compatibility_rules
from ansible_collections.aictl.cluster.plugins.module_utils.backups import BACKUP_NAME


def _survivor(s: Situation) -> str:
    """The control host whose etcd has come furthest."""
    return max(s.control, key=lambda name: (s.surveys[name]["etcd_data"], s.surveys[name]["etcd_index"]))


def backup_source(s: Situation) -> list[str]:
    """The host that has the named backup, or else one that can make a new one."""
    if name := s.intent.request.backup_name:
        found = BACKUP_NAME.fullmatch(name)
        return [host for host in s.control if found and found[3] == host]
    return s.healthy_control[:1]


def mounting(s: Situation) -> list[str]:
    """The members on which the mount that is asked for can be measured."""
    mount, asked = s.site.storage.mounts.get(s.intent.request.mount or ""), s.intent.targets or s.members
    return [
        name
        for name in asked
        if name in s.members and (s.site.storage.is_on(mount, name) if mount else s.site.servers[name].disks)
    ]


def _identities(s: Situation) -> dict[str, Any]:
    def since(name: str) -> int:
        carried = s.answers[name]["identity"]
        return int(carried.get("since", 0) if carried and name not in s.outcasts else s.next_record["generation"])

    return {name: identity.host_identity(s.site, name, s.cluster_id, since(name)) for name in s.surveys}


def _encryption(s: Situation) -> dict[str, Any]:
    """The numbers of the key that Secrets are written with, and of the one that they should be."""
    numbers = {s.surveys[name]["secrets_key"] for name in s.control if name in s.members or s.operation in RESTORING}
    present = max([*numbers, s.backup.get("secrets_key", 0) if s.backup else 0])
    is_unfinished = len(numbers) > 1 or any(s.surveys[name]["is_encrypting"] for name in s.control)
    return {
        "present": present,
        # A rotation that was cut short is finished, and no second one begun.
        "wanted": present + 1 if s.operation == "rotate" and not is_unfinished else max(present, 1),
        "is_due": is_unfinished or 0 in numbers,
        "hosts": s.control if s.operation in RESTORING else list(s.site.with_role("control")),
    }


def facts(s: Situation) -> dict[str, Any]:
    """What roles read as `preflight_cluster`."""
    found = preflight.course(s.site, s.surveys, s.cluster_id)
    if s.operation == "recover":
        found["lead"] = _survivor(s)
    membership = {name: survey["membership"] for name, survey in s.surveys.items()}
    if s.operation in RESTORING:
        # So that no role starts its kubelet: etcd would make an empty cluster, in which every pod is unwanted.
        membership |= {name: "restore" for name in s.control if not s.surveys[name]["etcd_data"]}
        found |= {"exists": False, "joining": [name for name in s.surveys if name not in (*s.members, *s.control)]}
    elif s.operation != "apply":
        found["joining"] = [name for name in found["joining"] if name in s.intent.targets]
    removed = [name.rpartition("@")[0] for name in s.next_record["removed"]]
    return found | {
        "identities": _identities(s),
        "platforms": s.next_record["platforms"],
        "membership": membership,
        "encryption": _encryption(s),
        "backups_lack_passphrase": not all(s.surveys[name]["backups_have_passphrase"] for name in s.control),
        "backup_passphrase_host": next(
            (n for n in s.control if s.surveys[n]["backups_have_passphrase"]), found["lead"]
        ),
        "outcasts": s.outcasts,
        "targets": s.intent.targets,
        "working": s.working,
        # Another control host where there is one, so that it still answers while this one is down.
        "helpers": {name: next((o for o in s.working if o != name), found["lead"]) for name in s.answers},
        "changes_control": s.intent.changes_control,
        "is_monitored": any(survey.get("is_monitored") for survey in s.surveys.values()),
        "leaving": s.dropped,
        "dead": [node for name, node in s.intent.leaving.items() if name not in s.departing],
        "unseen": power.unseen(s),
        "former_nodes": sorted({*removed, *found["joining"]} - {*s.members, *s.control}),
    }


def target_lists(s: Situation) -> dict[str, list[Any]]:
    """The lists that need no control host."""
    targets = [name for name in s.intent.targets if name in s.surveys]
    drainable = [name for name in targets if name in s.members and s.working]
    return {"targets": targets, "drainable": drainable, "undrainable": [n for n in targets if n not in drainable]}


def host_lists(s: Situation) -> dict[str, list[Any]]:
    """What the later plays run on; see the lookup `planned`."""
    control = [name for name in s.control if name in s.members]
    well = s.healthy_control
    storage = [name for name in s.members if "storage" in s.site.servers[name].roles and name not in control]
    workers = [name for name in s.members if name not in (*control, *storage)]
    ours = [name for name, survey in s.answers.items() if s.is_ours(survey) and name in s.surveys]
    return {
        "reached": list(s.surveys),
        "lead": [facts(s)["lead"]],
        "members": s.members,
        "ours_workers": [name for name in ours if name not in s.control],
        "ours_control": [name for name in ours if name in s.control],
        "control": s.control,
        "healthy_control": well,
        "backup_source": backup_source(s),
        # Restarting a member that is out costs nothing, and may be what the others need in order to be spared.
        "control_by_need": [*(name for name in control if name not in well), *well],
        "control_batches": [len(control) - len(well) or 1, 1],
        "control_members": control,
        "stopping": [*workers, *control, *storage],
        "stopping_batches": [len(group) for group in (workers, control, storage) if group],
        **target_lists(s),
        "mounting": mounting(s),
        # The control hosts last, when the change has worked on others.
        "wired": sorted(
            (name for name in s.intent.targets or s.surveys if s.site.servers[name].links), key=s.control.__contains__
        ),
        "watched": sorted({*control, *(n for n in s.intent.targets if n in s.surveys)}) * s.site.monitoring.is_on,
        "departing": s.departing,
        "departing_control": [name for name in s.departing if s.answers[name]["api_ready"]],
        "bystanders": [name for name in s.members if name not in s.intent.targets],
    }


def _driver_doubts(s: Situation) -> list[str]:
    """`validate` has judged the drivers that the site pins. Ascend's stay as they were delivered, if it pins none."""
    if s.site.settings.accelerators.ascend.driver:
        return []
    targets = [
        replace(builds.target_of(s.site, name), drivers=[driver])
        for name, survey in s.surveys.items()
        if name in s.site.cards and (driver := survey["drivers"]["ascend"]["driver"])
    ]
    in_doubt = (message for target in targets for message in compatibility_rules.driver_doubts(s.site, target))
    return list(dict.fromkeys(in_doubt))


def warnings(s: Situation) -> list[str]:
    found = [f"{name} is left out: {cause}" for name, (cause, _) in s.silent.items() if name not in s.intent.leaving]
    found += [
        f"{node} does not answer as itself, so nothing is removed from its disks. If it comes back, it stays out."
        for name, node in s.intent.leaving.items()
        if name not in s.departing and s.operation != "add"
    ]
    if s.operation in RESTORING:
        found += [
            f"{name} is dropped from etcd. When it is back, `aictl apply` makes it join anew." for name in s.dropped
        ]
    if s.operation in ("apply", "add"):
        found += [f"{name}: {doubt}" for name, survey in s.surveys.items() for doubt in fitness.doubts(s.site, survey)]
        found += _driver_doubts(s)
        offset = statistics.median(survey["clock_offset"] for survey in s.surveys.values())
        if abs(offset) > preflight.MAX_CLOCK_SKEW_S:
            found.append(f"the hosts' clocks are {offset:+.0f} s from this machine's; certificates get the hosts' time")
    return found
