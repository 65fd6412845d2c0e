"""`aictl plan` and `aictl apply`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, open_site, say
from aictl.cli.operation import BreakOption, confirm, make_request, report, require_terminal, run

if TYPE_CHECKING:
    from aictl.engine.events import Outcome
    from aictl.site.model import Site

app = typer.Typer()


def _plan(site: "Site") -> tuple["Outcome", Path]:
    return run(site, "plan", "site.yml", None, check=True)


def _open(context: typer.Context) -> "Site":
    site = open_site(context)
    for where, message in site.warnings:
        say(f"warning: {where}: {message}")
    return site


def _print_diffs(outcome: "Outcome") -> None:
    from difflib import unified_diff

    for host, diff in outcome.diffs:
        if "prepared" in diff:
            print(diff["prepared"])
        else:
            name = f"{host}:{diff['after_header']}"
            print(
                *unified_diff(diff["before"].splitlines(), diff["after"].splitlines(), name, name, lineterm=""),
                sep="\n",
            )


@app.command()
def plan(
    context: typer.Context,
    diff: Annotated[bool, typer.Option("--diff", help="Also show how each file and object would change.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what `apply` would change. It changes nothing on any host.

    Example: aictl plan --diff
    """
    outcome, log = _plan(_open(context))
    if diff and not as_json:
        _print_diffs(outcome)
    report(outcome, log, True, as_json)


@app.command()
def apply(
    context: typer.Context,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make the hosts match the site. Run it again to resume, or to mend what has drifted.

    Example: aictl apply --yes
    """
    site = _open(context)
    if dry_run:
        report(*_plan(site), True, as_json)
        return
    if not yes:
        require_terminal()
        planned, log = _plan(site)
        # Hosts that cannot be reached do not stand in the way of mending the others.
        if planned.interrupted or (planned.failures and not planned.changes):
            report(planned, log, True, as_json)
        for host, what in sorted(planned.changes, key=lambda change: change.host):
            say(f"{host}: {what}")
        for host, doubt in [*planned.warnings, *((failure.host, failure.cause) for failure in planned.failures)]:
            say(f"warning: {host}: {doubt}")
        # With nothing to change there is nothing to ask, but only the real run checks the cluster's health.
        confirm(f"Apply the site to {site.settings.name}?", assumed=not (planned.changes or planned.warnings))
    report(*run(site, "apply", "site.yml", make_request(site, break_lock=break_lock), check=False), False, as_json)
