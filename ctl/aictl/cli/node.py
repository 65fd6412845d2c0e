"""`aictl node`."""

from typing import TYPE_CHECKING, Annotated

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, open_site, say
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
)
from aictl.errors import AictlError, BadInput

if TYPE_CHECKING:
    from aictl.site.model import Site
    from aictl.site.request import Request

app = typer.Typer(help="Add, remove, replace, drain and reboot hosts.", no_args_is_help=True)
AbandonOption = Annotated[
    bool, typer.Option("--abandon-volumes", help="Go on although users' local volumes stay behind on its disks.")
]
Names = Annotated[list[str], typer.Argument(metavar="NAME...")]
_Profile = Annotated[str | None, typer.Option(help="By default, the one that fits the host.")]


def _one_each(option: str, given: list[str] | None, names: list[str]) -> list[str | None]:
    if given and len(given) != len(names):
        raise BadInput(f"give {option} once for each name, in the same order.")
    return [*given] if given else [None] * len(names)


def _power_on(site: "Site", request: "Request", names: list[str]) -> None:
    from aictl.cli.bmc import ask_boards
    from aictl.engine.dial import await_ssh
    from aictl.site.intent import intend

    wanted = intend(site, request).site
    if errors := ask_boards(wanted, names, lambda board: board.set_power("on"))[1]:
        raise AictlError(" ".join("{where}: {message}".format(**error) for error in errors))
    for name in names:
        say(f"Waiting for SSH on {name}")
        await_ssh(wanted, name)


@app.command()
def add(
    context: typer.Context,
    names: Names,
    address: Annotated[list[str] | None, typer.Option(metavar="IP", help="One for each name.")] = None,
    profile: _Profile = None,
    role: Annotated[
        list[str] | None, typer.Option(help="compute by default, or control, login, storage. Repeatable.")
    ] = None,
    bmc: Annotated[list[str] | None, typer.Option(metavar="IP", help="One for each name.")] = None,
    burnin: Annotated[bool, typer.Option(help="Whether its cards must pass an all-reduce first.")] = True,
    power_on: Annotated[bool, typer.Option("--power-on", help="Switch it on through its BMC first.")] = False,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Add hosts to the site file and to the cluster. Nothing restarts on any other host.

    Example: aictl node add gpu03 --address 192.0.2.14
    """
    if len(set(names)) < len(names):
        raise BadInput("a name is given twice.")
    site = open_site(context)
    entries = zip(names, _one_each("--address", address, names), _one_each("--bmc", bmc, names), strict=True)
    roles = ",".join(role or [])
    hosts = {name: {"profile": profile, "address": ip, "bmc": board, "roles": roles} for name, ip, board in entries}
    request = make_request(site, new_hosts=hosts, burnin=burnin, break_lock=break_lock)
    confirm(f"Add {', '.join(names)} to {site.settings.name}?", yes or dry_run)
    if power_on and not dry_run:
        _power_on(site, request, names)
    operate(site, f"node add {' '.join(names)}", "node_add.yml", request, dry_run, as_json)


@app.command()
def remove(
    context: typer.Context,
    names: Names,
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    abandon_volumes: AbandonOption = False,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Take hosts, alive or dead, out of the cluster and the site file.

    Example: aictl node remove gpu03
    """
    site = open_site(context)
    options = {"wait": wait, "evict_jobs": evict_jobs, "abandon_volumes": abandon_volumes, "break_lock": break_lock}
    request = make_request(site, remove_hosts=names, **options)
    confirm(f"Remove {', '.join(names)} from {site.settings.name}, and delete Kubernetes' data there?", yes or dry_run)
    operate(site, f"node remove {' '.join(names)}", "node_remove.yml", request, dry_run, as_json)


@app.command()
def replace(
    context: typer.Context,
    name: str,
    address: Annotated[str | None, typer.Option(metavar="IP", help="By default, the old one.")] = None,
    profile: Annotated[str | None, typer.Option(help="By default, the old one.")] = None,
    new_host_key: Annotated[bool, typer.Option("--new-host-key", help="Forget the address's pinned SSH key.")] = False,
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    abandon_volumes: AbandonOption = False,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Put another machine, or a reinstalled one, in a host's place.

    Example: aictl node replace gpu02 --new-host-key
    """
    site = open_site(context)
    hosts = {name: {"address": address, "profile": profile}}
    options = {"wait": wait, "evict_jobs": evict_jobs, "abandon_volumes": abandon_volumes, "break_lock": break_lock}
    request = make_request(site, replace_hosts=hosts, new_host_key=new_host_key, **options)
    confirm(f"Remove the present {name} from {site.settings.name}, and join it anew?", yes or dry_run)
    operate(site, f"node replace {name}", "node_replace.yml", request, dry_run, as_json)


@app.command()
def drain(
    context: typer.Context,
    names: Names,
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Close hosts to new pods, wait for their jobs, and move their replicas.

    Example: aictl node drain gpu02 --wait 8h
    """
    site = open_site(context)
    request = make_request(site, hosts=names, wait=wait, evict_jobs=evict_jobs, break_lock=break_lock)
    confirm(f"Drain {', '.join(names)}?", yes or dry_run)
    operate(site, f"node drain {' '.join(names)}", "node_drain.yml", request, dry_run, as_json)


@app.command()
def resume(
    context: typer.Context,
    names: Names,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Open healthy hosts to new pods again.

    Example: aictl node resume gpu03
    """
    site = open_site(context)
    request = make_request(site, hosts=names, health_timeout=health_timeout, break_lock=break_lock)
    confirm(f"Open {', '.join(names)} to new pods?", yes or dry_run)
    operate(site, f"node resume {' '.join(names)}", "node_resume.yml", request, dry_run, as_json)


@app.command()
def reboot(
    context: typer.Context,
    names: Names,
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Drain, reboot and resume hosts, one at a time.

    Example: aictl node reboot gpu03 --wait 8h
    """
    site, jobs = open_site(context), {"wait": wait, "evict_jobs": evict_jobs}
    request = make_request(site, hosts=names, health_timeout=health_timeout, break_lock=break_lock, **jobs)
    confirm(f"Reboot {', '.join(names)}?", yes or dry_run)
    operate(site, f"node reboot {' '.join(names)}", "node_reboot.yml", request, dry_run, as_json)
