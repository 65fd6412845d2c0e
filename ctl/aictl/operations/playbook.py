"""What the operations share that run a playbook."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NotRequired, Self, TypedDict, cast

from pydantic import Field

from aictl.cluster import gates
from aictl.cluster.gates import Gate
from aictl.cluster.planning import HostList
from aictl.cluster.replication import sync_copies
from aictl.cluster.upgrades import UpgradePlan
from aictl.command import Argument, Command, Operation, Option, Variable, marker_of
from aictl.durations import Seconds
from aictl.engine.history import run_recorded
from aictl.engine.outcome import Outcome, overall_exit_code
from aictl.events import PlaybookEnded, PlaybookStarted
from aictl.results import ChangeEntry, Notice
from aictl.site.context import SiteContext
from aictl.site.intent import Intent, SiteEdit, build_intent
from aictl.site.model import Site
from aictl.site.request import Request, make_request

WAIT_S, HEALTH_TIMEOUT_S = 1800, 300
Wait = Annotated[Seconds, Option("How long to wait for jobs, such as 90s, 30m or 8h.", "TIME"), Variable()]
EvictJobs = Annotated[bool, Option("End running jobs. Their work is lost."), Variable()]
HealthTimeout = Annotated[Seconds, Option("How long a host may take to pass its health gate.", "TIME"), Variable()]
RevertAfter = Annotated[
    Seconds, Field(ge=30, le=3600), Option("When a change that is not confirmed takes itself back.", "TIME"), Variable()
]


class RunError(Notice):
    step: str
    advice: str
    code: str
    exit_code: int


class RunResult(TypedDict):
    changes: list[ChangeEntry]
    errors: list[RunError]
    warnings: list[Notice]
    log: str | None
    dry_run: bool
    diffs: NotRequired[list[str]]
    # What some playbooks report.
    backup: NotRequired[dict[str, Any]]
    burnin: NotRequired[list[dict[str, Any]]]
    drill: NotRequired[dict[str, Any]]
    plan: NotRequired[UpgradePlan]
    alone: NotRequired[dict[str, dict[str, float]]]
    together: NotRequired[dict[str, dict[str, float]]]


def exit_code_of(result: Mapping[str, Any]) -> int:
    return overall_exit_code([error.get("exit_code", 1) for error in result.get("errors", [])])


def was_cancelled(result: RunResult) -> bool:
    return any(error["code"] == "cancelled" for error in result["errors"])


def _unified_diffs(outcome: Outcome) -> Iterator[str]:
    from difflib import unified_diff

    for host, diff in outcome.diffs:
        if "prepared" in diff:
            yield diff["prepared"]
        else:
            name = f"{host}:{diff['after_header']}"
            yield "\n".join(
                unified_diff(diff["before"].splitlines(), diff["after"].splitlines(), name, name, lineterm="")
            )


def play(
    context: SiteContext,
    label: str,
    playbook: str,
    request: Request | None,
    *,
    check: bool = False,
    passphrase: str | None = None,
    with_diffs: bool = False,
    forks: int | None = None,
) -> RunResult:
    """Runs a playbook, and records it in the history under `label`."""
    context.raise_if_cancelled()
    context.emit(PlaybookStarted(playbook))
    try:
        outcome, log = run_recorded(context, context.site, label, playbook, check, request, passphrase, forks)
    finally:
        context.emit(PlaybookEnded(playbook))
    if not check and not outcome.failures:
        sync_copies(context)
    errors = [
        RunError(
            where=own.host, message=own.cause, step=own.step, advice=own.advice, code=own.code, exit_code=own.exit_code
        )
        for own in outcome.failures
    ]
    result = RunResult(
        changes=[ChangeEntry(host=host, what=what) for host, what in outcome.changes],
        errors=errors,
        warnings=[Notice(where=host, message=message) for host, message in outcome.warnings],
        log=str(log),
        dry_run=check,
    )
    result.update(outcome.report)  # type: ignore[typeddict-item]
    if with_diffs:
        result["diffs"] = list(_unified_diffs(outcome))
    return result


def variable_names(model: type[Command]) -> dict[str, str]:
    """The playbook's variable for each field that has one."""
    markers = {name: marker_of(field, Variable) for name, field in model.model_fields.items()}
    return {name: marker.name or name for name, marker in markers.items() if marker}


class PlaybookOperation(Operation):
    """The playbook's preflight judges the gates and plans the hosts, so they hold under a bare ansible-playbook too."""

    playbook: ClassVar[str]
    # What the playbook gives as `preflight_operation`.
    preflight: ClassVar[str]
    # Every operation that does not list one of these refuses it, since it would derail that operation.
    exclusive_variables: ClassVar[Sequence[str]] = ()
    # One of these must be given.
    required_variables: ClassVar[Sequence[str]] = ()
    site_edit: ClassVar[SiteEdit | None] = None
    # These come first, and look only at the request.
    request_gates: ClassVar[Sequence[Gate]] = ()
    # In stages, since a later one would only repeat in other words what an earlier one has found.
    common_gates: ClassVar[Sequence[Sequence[Gate]]] = [
        [gates.targets_are_reachable],
        [gates.hosts_are_ours],
        [gates.site_is_current],
        [gates.lock_is_held],
    ]
    own_gates: ClassVar[Sequence[Gate]] = ()
    host_lists: ClassVar[Mapping[str, HostList]] = {}
    # Its result would be wrong if hosts took turns, so it gets a fork for each.
    needs_all_hosts_at_once: ClassVar[bool] = False

    break_lock: Annotated[bool, Option("Stop the run that holds the cluster lock."), Variable()] = False

    @classmethod
    def from_request(cls, request: Request) -> Self:
        """For gates and action plugins. It has only the fields that are variables."""
        values = request.values()
        fields: dict[str, Any] = {name: values.get(variable) for name, variable in variable_names(cls).items()}
        return cast(Self, cls.model_construct(**fields))

    def derived_variables(self, site: Site) -> Mapping[str, object]:
        """Those that are not simply a field."""
        return {}

    def question(self, site: Site) -> str | None:
        return None

    @property
    def label(self) -> str:
        """For the history: the command with its arguments."""
        words = [self.words]
        for name, field in type(self).model_fields.items():
            if marker_of(field, Argument):
                value = getattr(self, name)
                words += value if isinstance(value, list) else [value.name if isinstance(value, Path) else value]
        return " ".join(words)

    def intent(self, site: Site) -> Intent:
        """Raises at once if the request cannot be met, where the playbook would take seconds to say so."""
        values = {variable: getattr(self, name) for name, variable in variable_names(type(self)).items()}
        request = make_request(**(values | dict(self.derived_variables(site))))
        return build_intent(site, request, [self.site_edit] if self.site_edit else [])

    def prepare(self, context: SiteContext) -> Intent:
        """Checks the request, and has it confirmed."""
        intent = self.intent(context.site)
        if question := self.question(context.site):
            context.confirm(question)
        return intent

    def play(self, context: SiteContext, intent: Intent, passphrase: str | None = None) -> RunResult:
        label = f"{self.label} --dry-run" if context.dry_run else self.label
        forks = len(intent.site.servers) if self.needs_all_hosts_at_once else None
        return play(
            context, label, self.playbook, intent.request, check=context.dry_run, passphrase=passphrase, forks=forks
        )

    def run(self, context: SiteContext) -> Mapping[str, object]:
        return self.play(context, self.prepare(context))

    def exit_code(self, result: Mapping[str, object]) -> int:
        return exit_code_of(result)
