"""`aictl os`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aictl.cli.bmc import ask_boards
from aictl.cli.common import (
    DryRunOption,
    JsonOption,
    YesOption,
    clean_up_on_sigterm,
    finish,
    open_site,
    print_changes,
    print_json,
    say,
)
from aictl.cli.operation import confirm, make_request
from aictl.errors import AictlError, BadInput, Refused

if TYPE_CHECKING:
    from aictl.osinstall.target import Target
    from aictl.site.model import Site

app = typer.Typer(help="Install the hosts' operating system, unattended.", no_args_is_help=True)
_Interface = Annotated[str | None, typer.Option(help="This machine's, on the service network; or install.interface.")]


def _require_idle(site: "Site", targets: list["Target"]) -> None:
    """Only `bmc power` stops a host, so that its guards always apply."""
    from aictl.engine.dial import answers_ssh

    managed = [target.name for target in targets if site.servers[target.name].bmc]
    powers, errors = ask_boards(site, managed, lambda board: board.power()) if managed else ({}, [])
    if errors:
        raise AictlError(" ".join("{where}: {message}".format(**error) for error in errors))
    for target in targets:
        if powers.get(target.name) != "off" and not target.wipe and answers_ssh(site, target.name):
            raise Refused(f"{target.name} already has an OS. To erase its system disk, add --wipe {target.name}.")
    if running := " ".join(name for name, power in powers.items() if power != "off"):
        raise Refused(f"these are on: {running}. Run `aictl bmc power off {running}` first.")


@app.command()
def install(
    context: typer.Context,
    hosts: Annotated[list[str], typer.Argument(metavar="HOST...")],
    interface: _Interface = None,
    media: Annotated[bool, typer.Option("--media", help="Boot from the BMC's virtual drive, with no DHCP.")] = False,
    wipe: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Its system disk may be erased. Repeatable.")
    ] = None,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="How long it may all take.")] = "90m",
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Power hosts on, and install the site's OS on their system disks. It ends when they answer to the site's key.

    Example: aictl os install gpu01 gpu02 --interface eth1
    """
    from aictl.bmc import fleet
    from aictl.onboard.keys import with_key
    from aictl.osinstall.port import find_port
    from aictl.osinstall.run import Installer
    from aictl.osinstall.target import targets

    site = open_site(context)
    chosen, seconds = targets(site, hosts, wipe or []), make_request(site, wait=timeout).wait
    port = find_port(site, interface)
    if media:
        fleet.chosen(site, hosts)
    if any(str(target.address.ip) == port.address for target in chosen):
        raise BadInput(f"this machine has {port.address} itself. Give it another address.")
    if not dry_run:
        site = with_key(site)
    _require_idle(site, chosen := targets(site, hosts, wipe or []))
    changes = [
        {"host": t.name, "what": f"install {t.system} on the disk {t.disk}{', erasing it' * t.wipe}"} for t in chosen
    ]
    errors, refused = [], False
    if not dry_run:
        say("\n".join("{host}: {what}".format(**change) for change in changes))
        confirm("Go ahead?", yes)
        clean_up_on_sigterm()
        (installer := Installer(chosen, port, media, say)).run(seconds)
        errors = [{"where": own.target.name, "message": own.error} for own in installer.installs if own.error]
        changes = [change for change, own in zip(changes, installer.installs, strict=True) if own.ready]
        refused = all(own.refused for own in installer.installs)
    if as_json:
        print_json({"changes": changes, "errors": errors})
    else:
        print_changes(changes, bool(errors))
    finish(errors, status=Refused.exit_code if refused else 1)


@app.command()
def render(
    context: typer.Context, host: str, folder: Path, interface: _Interface = None, as_json: JsonOption = False
) -> None:
    """Write what `os install` would tell a host's installer into a folder. It contacts nothing.

    Example: aictl os render gpu01 /tmp/gpu01
    """
    from aictl.files import write_atomically
    from aictl.onboard.keys import public_key, with_key
    from aictl.osinstall.answers import Answers
    from aictl.osinstall.port import find_port
    from aictl.osinstall.run import apt_sources
    from aictl.osinstall.target import targets

    targets(site := open_site(context), [host])
    (target,) = targets(site := with_key(site), [host])
    address = find_port(site, interface).address if interface else "CONTROLLER"
    files = Answers(target, f"{address}:{site.settings.install.port}", public_key(site), apt_sources(target)).files()
    for name, text in files.items():
        write_atomically(folder / name, text)
    paths = [str(folder / name) for name in files]
    print_json({"files": paths}) if as_json else print(*paths, sep="\n")
