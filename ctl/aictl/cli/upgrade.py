"""`aictl upgrade`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, open_site, print_changes, print_json, say
from aictl.cli.operation import (
    HEALTH,
    WAIT,
    BreakOption,
    EvictOption,
    HealthOption,
    WaitOption,
    confirm,
    make_request,
    operate,
    report,
    require_terminal,
    run,
)

if TYPE_CHECKING:
    from aictl.site.model import Site
    from aictl.site.request import Request

app = typer.Typer(help="Upgrade Kubernetes, containerd, add-ons, card drivers and OS packages.", no_args_is_help=True)
_Version = Annotated[str | None, typer.Option(metavar="VERSION", help="By default, the site's.")]
_Os = Annotated[bool, typer.Option("--os", help="Also update OS packages, and reboot where they need it.")]
_Batch = Annotated[int | None, typer.Option(min=1, help="Workers at a time, after the canary. By default, a fifth.")]
_VERSIONS = {
    "kubernetes": "kubernetes_version",
    "containerd": "containerd_version",
    "nvidia_driver": "nvidia_driver",
    "ascend_driver": "ascend_driver",
    "ascend_firmware": "ascend_firmware",
    "cann": "ascend_cann",
}


def _stops(site: "Site", request: "Request") -> list["Request"]:
    """One for each minor release on the way. Everything else is done with the last."""
    from aictl.cluster.upgrades import route

    *between, _ = route(site, request.kubernetes_version or site.settings.kubernetes.version)
    only_kubernetes = dict.fromkeys(_VERSIONS.values()) | {"os_packages": False}
    return [*(request.model_copy(update=only_kubernetes | {"kubernetes_version": stop}) for stop in between), request]


def _describe(planned: dict[str, Any]) -> list[str]:
    steps = [
        f"{step['host']}: control plane {step['from']} to {planned['kubernetes']}" for step in planned["control_planes"]
    ]
    steps += [
        "; ".join(f"{step['host']}: drain, {', '.join(step['work'])}" for step in batch) for batch in planned["batches"]
    ]
    sections = {
        "In this order, after a backup": [f"{number}. {step}" for number, step in enumerate(steps, 1)] or ["nothing"],
        "Then, in the same way": [f"Kubernetes {version}" for version in planned["later"]],
        "Jobs in the way": [f"{job['host']}: {job['name']} of {job['owner']}" for job in planned["jobs"]] or ["none"],
        "Rules": planned["rules"],
        "Can be rolled back": [f"{what.replace('_', ' ')}: {how}" for what, how in planned["rollback"].items()],
    }
    return [line for title, lines in sections.items() if lines for line in (title, *(f"  {line}" for line in lines))]


def _plan(site: "Site", stops: list["Request"], as_json: bool, to_confirm: bool = False) -> list[str]:
    outcome, log = run(site, "upgrade plan", "upgrade.yml", stops[0], check=True)
    if planned := outcome.report.get("plan"):
        planned["later"] = [stop.kubernetes_version for stop in stops[1:]]
    if (as_json and not to_confirm) or outcome.failures:
        report(outcome, log, True, as_json)
        return []
    return [*_describe(outcome.report["plan"]), *(f"warning: {message}" for _, message in outcome.warnings)]


@app.command()
def plan(
    context: typer.Context,
    kubernetes: _Version = None,
    containerd: _Version = None,
    nvidia_driver: _Version = None,
    ascend_driver: _Version = None,
    ascend_firmware: _Version = None,
    cann: _Version = None,
    os_packages: _Os = False,
    batch: _Batch = None,
    as_json: JsonOption = False,
) -> None:
    """Show the order of an upgrade, its rules, and whose jobs are in the way. It changes no host.

    Example: aictl upgrade plan --kubernetes 1.34.3
    """
    site, versions = open_site(context), {field: context.params[option] for option, field in _VERSIONS.items()}
    for line in _plan(
        site, _stops(site, make_request(site, os_packages=os_packages, batch=batch, **versions)), as_json
    ):
        print(line)


@app.command()
def apply(
    context: typer.Context,
    kubernetes: _Version = None,
    containerd: _Version = None,
    nvidia_driver: _Version = None,
    ascend_driver: _Version = None,
    ascend_firmware: _Version = None,
    cann: _Version = None,
    os_packages: _Os = False,
    batch: _Batch = None,
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Upgrade, with a backup first and a health gate after each host. Run it again to resume.

    Example: aictl upgrade apply --kubernetes 1.34.3
    """
    site, versions = open_site(context), {field: context.params[option] for option, field in _VERSIONS.items()}
    pace = {"batch": batch, "wait": wait, "evict_jobs": evict_jobs, "health_timeout": health_timeout}
    stops = _stops(site, make_request(site, os_packages=os_packages, break_lock=break_lock, **versions, **pace))
    if dry_run:
        for line in _plan(site, stops, as_json):
            print(line)
        return
    if not yes:
        require_terminal()
        say("\n".join(_plan(site, stops, as_json, to_confirm=True)))
        confirm(f"Upgrade {site.settings.name}?", assumed=False)
    earlier: list[Any] = []
    for stop in stops:
        command = f"upgrade apply {stop.kubernetes_version or ''}".strip()
        outcome, log = run(open_site(context), command, "upgrade.yml", stop, check=False)
        earlier = outcome.changes = earlier + outcome.changes
        if outcome.failures:
            break
    report(outcome, log, False, as_json)


def _plan_rollback(site: "Site", backup: dict[str, Any], as_json: bool) -> None:
    """Not the restore in check mode: that needs the backup here, and fetching it takes the lock."""
    from aictl.cluster.upgrades import rollback_changes

    changes = rollback_changes(site, backup)
    warning = "the backup, the hosts and their jobs are checked only by the real run, before it changes anything."
    if as_json:
        print_json({"changes": changes, "errors": [], "warnings": [{"where": "", "message": warning}], "log": None})
    else:
        print_changes(changes)
    say(f"warning: {warning}")


@app.command()
def rollback(
    context: typer.Context,
    evict_jobs: EvictOption = False,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Go back to the Kubernetes version before the last upgrade, by restoring the backup that it made.

    Example: aictl upgrade rollback --dry-run
    """
    import secrets
    import tempfile

    from aictl.cluster.backup import backups_on_hosts, made_before_upgrade

    site = open_site(context)
    chosen = made_before_upgrade(site, backups_on_hosts(site)[0])
    if dry_run:
        _plan_rollback(site, chosen, as_json)
        return
    loss = f"All that changed in the cluster since {chosen['created']} is lost, and the API is away for a minute."
    confirm(f"Go back to Kubernetes {chosen['kubernetes']}? {loss}", yes)
    with tempfile.TemporaryDirectory(prefix="aictl-rollback-") as folder:
        file, passphrase = f"{folder}/{chosen['name']}", secrets.token_hex(16)
        fetch = make_request(site, backup_file=file, backup_name=chosen["name"], break_lock=break_lock)
        outcome, log = run(site, f"backup fetch {chosen['name']}", "backup.yml", fetch, False, passphrase)
        if outcome.failures:
            report(outcome, log, False, as_json)
        request = make_request(site, restore_file=file, evict_jobs=evict_jobs, health_timeout=health_timeout)
        operate(site, "upgrade rollback", "restore.yml", request, False, as_json, passphrase)
