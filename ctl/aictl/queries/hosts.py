"""The ways in which a query asks the hosts."""

import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from aictl.engine import direct, host_session, ssh, upload
from aictl.engine.forks import forks_of
from aictl.engine.outcome import Failure, Outcome
from aictl.errors import AictlError, with_advice
from aictl.events import Waiting, WaitingEnded
from aictl.results import Notice
from aictl.site.context import SiteContext
from aictl.site.intent import require_servers
from aictl.site.model import Site
from aictl.site.request import make_request

if TYPE_CHECKING:
    from aictl.bmc.board import Board

Answer = TypeVar("Answer")
Result = TypeVar("Result", bound=Mapping[str, object])
# What a device or a vendor's tool has said of itself. The keys depend on it, and the manual lists them.
Facts = dict[str, Any]

# A quicker query shows nothing but its result.
_SHOW_EVERY_S = 0.5


class HostFacts(TypedDict):
    # Each with its `name`.
    hosts: list[Facts]
    errors: list[Notice]


def host_facts(by_host: Mapping[str, Facts], errors: list[Notice]) -> HostFacts:
    return HostFacts(hosts=[{"name": name, **facts} for name, facts in by_host.items()], errors=errors)


def named_or_all(site: Site, names: Sequence[str]) -> list[str]:
    named = make_request(hosts=names).hosts
    require_servers(site, named)
    return list(named or site.servers)


def _give_python(site: Site, failure: Failure) -> Failure | None:
    """Returns what is still wrong with that host."""
    from aictl.onboard import python

    host = failure.host

    def shell(script: str, stdin: Iterable[bytes] = ()) -> subprocess.CompletedProcess[str]:
        return upload.send(ssh.unattended(site, host, "sh", "-c", script), stdin, timeout=host_session.LONG.step_s)

    try:
        probe = shell(python.PROBE)
        if probe.returncode == ssh.SSH_FAILED or python.usable_python(probe.stdout):
            return failure
        python.bring_python(site, shell, probe.stdout)
    except subprocess.TimeoutExpired:
        return Failure(host, "", *ssh.explain("the login hung"), code="unreachable")
    except AictlError as error:
        return Failure(host, "", str(error), python.ADVICE, code=error.code)
    return None


def ask_hosts(
    context: SiteContext,
    calls: Mapping[str, host_session.Call],
    timeouts: host_session.Timeouts = host_session.SHORT,
    so_far: Callable[[Outcome], Mapping[str, object]] | None = None,
) -> Outcome:
    """Makes each call on its host. `so_far` gives the command's result from the answers that have come."""
    site, outcome, shown = context.site, Outcome(), time.monotonic()

    def tick() -> None:
        nonlocal shown
        context.raise_if_cancelled()
        if time.monotonic() > shown + _SHOW_EVERY_S:
            answered = {*outcome.results, *(failure.host for failure in outcome.failures)}
            context.emit(Waiting([name for name in calls if name not in answered], so_far(outcome) if so_far else None))
            shown = time.monotonic()

    try:
        direct.call_hosts(site, calls, timeouts, outcome, tick)
        if lacking := [failure for failure in outcome.failures if failure.code == host_session.NO_PYTHON]:
            with ThreadPoolExecutor(forks_of(site)) as pool:
                left = {own.host: own for own in pool.map(partial(_give_python, site), lacking) if own}
            outcome.failures = [own for own in outcome.failures if own.code != host_session.NO_PYTHON] + list(
                left.values()
            )
            again = {own.host: calls[own.host] for own in lacking if own.host not in left}
            direct.call_hosts(site, again, timeouts, outcome, tick)
    finally:
        context.emit(WaitingEnded())
    outcome.failures.sort()
    return outcome


def summarize_hosts(
    context: SiteContext,
    calls: Mapping[str, host_session.Call],
    summarize: Callable[[Outcome], Result],
    timeouts: host_session.Timeouts = host_session.SHORT,
) -> Result:
    """For a command whose result is a row for each host, so that it can be shown as the answers come."""
    return summarize(ask_hosts(context, calls, timeouts, summarize))


def host_errors(outcome: Outcome) -> list[Notice]:
    return [Notice(where=own.host, message=with_advice(own.cause, own.advice)) for own in outcome.failures]


def answers_under(key: str, outcome: Outcome) -> dict[str, Any]:
    return {name: result[key] for name, result in sorted(outcome.results.items()) if key in result}


def ask_bmcs(
    site: Site, names: Sequence[str], ask: Callable[["Board"], Answer]
) -> tuple[dict[str, Answer], list[Notice]]:
    from aictl.bmc import fleet

    return fleet.on_each(site, fleet.chosen(site, names), ask)
