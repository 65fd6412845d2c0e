"""`aictl cluster` and `aictl reset`."""

from typing import Annotated

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, open_site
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
    require_terminal,
)
from aictl.errors import BadInput

app = typer.Typer(help="Stop, start and recover the whole cluster.", no_args_is_help=True)
reset_app = typer.Typer()


@app.command()
def stop(
    context: typer.Context,
    power_off: Annotated[bool, typer.Option(help="Or only stop Kubernetes, and leave the hosts on.")] = True,
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Wait for jobs, back up, and power the hosts off in order, before a planned power cut.

    Example: aictl cluster stop --wait 2h
    """
    site = open_site(context)
    request = make_request(site, power_off=power_off, wait=wait, evict_jobs=evict_jobs, break_lock=break_lock)
    confirm(f"Stop {site.settings.name}{', and power every host off' * power_off}?", yes or dry_run)
    operate(site, "cluster stop", "cluster_stop.yml", request, dry_run, as_json)


@app.command()
def start(
    context: typer.Context,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Once the hosts are on again: wait for the cluster, and open its nodes.

    Example: aictl cluster start
    """
    site = open_site(context)
    request = make_request(site, health_timeout=health_timeout, break_lock=break_lock)
    confirm(f"Start {site.settings.name}?", yes or dry_run)
    operate(site, "cluster start", "cluster_start.yml", request, dry_run, as_json)


@app.command("rotate-key")
def rotate_key(
    context: typer.Context,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Move the Secrets in etcd to a new key. Nothing restarts, and earlier backups still restore.

    Example: aictl cluster rotate-key
    """
    site = open_site(context)
    request = make_request(site, break_lock=break_lock)
    confirm(f"Encrypt the Secrets of {site.settings.name} with a new key?", yes or dry_run)
    operate(site, "cluster rotate-key", "rotate_key.yml", request, dry_run, as_json)


@app.command()
def recover(
    context: typer.Context,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Rebuild an etcd that has lost its quorum, from a surviving member's own data.

    Example: aictl cluster recover --dry-run
    """
    site = open_site(context)
    request = make_request(site, health_timeout=health_timeout, break_lock=break_lock)
    confirm("Control hosts that do not answer are dropped from etcd. Are they really down?", yes or dry_run)
    operate(site, "cluster recover", "recover.yml", request, dry_run, as_json)


@reset_app.command()
def reset(
    context: typer.Context,
    evict_jobs: EvictOption = False,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Delete the cluster from every host. The site file, the backups and all shares stay.

    Example: aictl reset --dry-run
    """
    site = open_site(context)
    name = site.settings.name
    if not (yes or dry_run):
        require_terminal()
        if typer.prompt(f"This deletes the cluster {name} and all that is in it. Type its name", err=True) != name:
            raise BadInput("that is not its name. Nothing was changed.")
    request = make_request(site, confirm=name, evict_jobs=evict_jobs, break_lock=break_lock)
    operate(site, "reset", "reset.yml", request, dry_run, as_json)
