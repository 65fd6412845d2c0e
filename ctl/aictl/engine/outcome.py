"""Turns ansible-runner's events into steps, changes and failures."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aictl.engine import ssh
from aictl.errors import AictlError, BadInput, Refused
from aictl.events import Change, Step, StepState

_STATES: dict[str, StepState] = {
    "runner_on_start": "running",
    "runner_on_ok": "ok",
    "runner_on_skipped": "skipped",
    "runner_on_failed": "failed",
    "runner_on_unreachable": "unreachable",
}
# No user would take these for steps.
_PLUMBING = {"validate_argument_spec", "include_role", "include_tasks", "set_fact"}


class Failure(NamedTuple):
    host: str
    step: str
    cause: str
    advice: str
    refused: bool = False
    bad_input: bool = False
    code: str = "failed"

    @property
    def exit_code(self) -> int:
        if self.bad_input:
            return BadInput.exit_code
        return Refused.exit_code if self.refused else AictlError.exit_code


def overall_exit_code(codes: Collection[int]) -> int:
    """Bad input counts before a refusal, and a refusal before a failure."""
    return BadInput.exit_code if BadInput.exit_code in codes else max(codes, default=0)


@dataclass
class Outcome:
    changes: list[Change] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    warnings: list[Change] = field(default_factory=list)
    diffs: list[tuple[str, dict[str, str]]] = field(default_factory=list)
    # The last result of each host, for playbooks of one task.
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    # What Ansible printed outside any task; it explains a run that failed before the first.
    stray_output: list[str] = field(default_factory=list)
    # What tasks have given under `report`, for the command to show.
    report: dict[str, Any] = field(default_factory=dict)
    interrupted: bool = False

    @property
    def exit_code(self) -> int:
        return overall_exit_code({failure.exit_code for failure in self.failures})

    def take(self, event: dict[str, Any]) -> Step | None:
        data = event.get("event_data", {})
        if not (state := _STATES.get(event.get("event", ""))):
            if event.get("event") in ("verbose", "error") and (text := event.get("stdout", "").strip()):
                self.stray_output.append(text)
            return None
        host, name, result = data["host"], data["task"], data.get("res") or {}
        action = data.get("task_action", "").rpartition(".")[2]
        if action in _PLUMBING and state != "failed":
            return None
        if action == "validate_argument_spec":
            name = "Check the role's variables"
        changes = []
        self.warnings += [Change(host, note) for note in result.get("notes", [])]
        self.warnings += [Change(**note) for note in result.get("host_notes", [])]
        self.report |= result.get("report", {})
        if result.get("changed"):
            # A step that failed had begun these, and may not have finished the last.
            listed = result.get("changes") or [{"host": "", "what": name}]
            note = " (failed)" if state == "failed" else ""
            changes = [Change(change["host"] or host, change["what"] + note) for change in listed]
            self.changes += changes
            self.diffs += [(host, diff) for diff in result.get("diff", []) if isinstance(diff, dict)]
        if state == "ok":
            self.results[host] = result
            state = "changed" if changes else "ok"
        elif state == "unreachable":
            cause, advice = ssh.explain(result.get("msg", ""))
            self.failures.append(Failure(host, name, cause, advice, code="unreachable"))
        elif state == "failed":
            self.failures += _failures(host, name, result)
        phase = (data.get("role") or data.get("play") or "").rpartition(".")[2].replace("_", " ")
        return Step(host, phase, name, state, changes, result.get("news", ()))


def _failures(host: str, step: str, result: dict[str, Any]) -> list[Failure]:
    if problems := result.get("problems"):
        return [Failure(**{"step": step, "advice": ""} | problem) for problem in problems]
    if (
        "sudo" in (message := f"{result.get('msg')} {result.get('module_stderr')}")
        and "advice" not in result
        and (known := ssh.recognize(message))
    ):
        return [Failure(host, step, *known)]
    cause = result.get("msg") or ("the details are secret, and hidden" if "censored" in result else "no reason given")
    detail = (result.get("stderr") or result.get("module_stderr") or "").strip().splitlines()[-4:]
    cause = re.sub(r"^(Task failed: |Module failed: |Action failed: )+", "", "\n".join([str(cause), *detail]))
    refused = bool(result.get("refused"))
    return [Failure(host, step, cause, result.get("advice", ""), refused, code="refused" if refused else "failed")]
