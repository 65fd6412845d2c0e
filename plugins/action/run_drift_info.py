"""Finds the stages of `apply` that have work to do; see the module of this name."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.comparison import Comparison, Findings, fill_caches
from ansible_collections.aictl.cluster.plugins.plugin_utils.stages import INCLUDE_ROLE, stages

# Each is followed by a new comparison, which costs about a third as much as entering all the later stages.
MOST_ENTERED_ALONE = 3

# Ansible imports this once, before it forks a process for each host, so they all inherit the work.
fill_caches()


class HostDrift(TypedDict):
    # The first that differs, and how.
    stage: str | None
    cause: str | None
    # Of the stages before that one.
    notes_by_stage: dict[str, list[str]]
    registered: dict[str, Any]


def _stages_after(entered: Sequence[str]) -> list[str]:
    names = list(stages())
    return names[names.index(entered[-1]) + 1 :] if entered else names


def _notes(drifts: Mapping[str, HostDrift], skipped: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """Those of the stages that each host skips. Ansible gives the others."""
    return [
        {"host": host, "what": note}
        for host, drift in drifts.items()
        for stage in skipped[host]
        for note in drift["notes_by_stage"].get(stage, [])
    ]


def _with_cluster(first: HostDrift, cluster: HostDrift) -> HostDrift:
    """Ansible runs the cluster's tasks as the first host's."""
    earlier = cluster if cluster["stage"] else first
    notes = {stage: [*own, *cluster["notes_by_stage"].get(stage, [])] for stage, own in first["notes_by_stage"].items()}
    return {**earlier, "notes_by_stage": notes, "registered": cluster["registered"]}


class ActionModule(ControllerAction):
    def _compare(self, comparison: Comparison, names: Sequence[str]) -> tuple[HostDrift, list[dict[str, str]]]:
        drift = HostDrift(stage=None, cause=None, notes_by_stage={}, registered=comparison.registered)
        changes: list[dict[str, str]] = []
        with closing(comparison):
            for name in names:
                findings = Findings()
                try:
                    comparison.compare(stages()[name], findings)
                except Exception as error:  # Ansible meets a fault again, and reports it under the right task.
                    drift["stage"], drift["cause"] = name, str(error)
                    if not self._task.check_mode:
                        changes += findings.changes
                    break
                drift["notes_by_stage"][name] = findings.notes
                changes += findings.changes
        return drift, changes

    def _conclude(self, variables: dict[str, Any], earlier: list[str], register: str) -> Result:
        names = _stages_after(earlier)
        first, *others = variables["ansible_play_batch"]
        drifts: dict[str, HostDrift] = {host: variables["hostvars"][host][register] for host in (first, *others)}
        hosts_differ = any(own["stage"] for own in drifts.values())
        # Not further, because the cluster's tasks would wait for what those hosts lack.
        end = min((names.index(own["stage"]) for own in drifts.values() if own["stage"]), default=len(names))
        results = {host: dict(own["registered"]) for host, own in drifts.items()}
        comparison = Comparison(self, variables, results)
        of_cluster, changes = self._compare(comparison, names[:end])
        drifts[first] = _with_cluster(drifts[first], of_cluster)
        differing = {own["stage"] for own in drifts.values() if own["stage"]}
        start = min(map(names.index, differing), default=len(names))
        is_last = len(earlier) + len(differing) > MOST_ENTERED_ALONE
        if is_last or not differing:
            entered, hosts, role = names[start:], [first, *others], {}
        else:
            entered, stage = [names[start]], stages()[names[start]]
            # The first host runs the tasks that run once, so it goes along wherever the stage is for it.
            hosts = [first] if comparison.is_for_host(stage) else []
            hosts += [host for host in others if drifts[host]["stage"] == names[start]]
            role = {"tasks_from": "main.yml", **stage[INCLUDE_ROLE]}
        skipped = {host: names[:start] if host in hosts else names[: start + 1] for host in drifts}
        for note in (notes := _notes(drifts, skipped)):
            self._display.warning(note["what"])
        return {
            "stages": entered,
            "entered": [*earlier, *entered],
            "role": role,
            "hosts": hosts,
            "is_last": is_last,
            "hosts_differ": hosts_differ,
            "causes": {host: f"{own['stage']}: {own['cause']}" for host, own in drifts.items() if own["stage"]},
            "registered": drifts[first]["registered"],
            "host_notes": notes,
            "changed": bool(changes),
            "changes": changes,
        }

    def act(self, variables: dict[str, Any]) -> Result:
        options = {"entered": {"type": "list", "default": []}, "hosts": {"type": "str"}, "kept": {"type": "str"}}
        _unused, arguments = self.validate_argument_spec(options)
        if arguments["kept"]:
            return dict(variables[arguments["kept"]])
        if arguments["hosts"]:
            return self._conclude(variables, arguments["entered"], arguments["hosts"])
        return dict(self._compare(Comparison(self, variables, None), _stages_after(arguments["entered"]))[0])
