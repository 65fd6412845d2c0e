"""`aictl bootstrap`."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, finish, open_site, print_changes, print_json, say
from aictl.cli.hardware import Hosts
from aictl.cli.operation import confirm, make_request, require_terminal
from aictl.cli.secret import ask_vault_password
from aictl.errors import AictlError

if TYPE_CHECKING:
    from aictl.site.model import Site

app = typer.Typer()


class _Passwords:
    """The vault's where it has one; else one for all, which is asked for when it is first needed."""

    def __init__(self, site: "Site") -> None:
        from aictl.engine import ssh, vault

        self.site, self.typed, self.asking = site, os.environ.pop(ssh.LOGIN_PASSWORD, None), threading.Lock()
        if (site.folder / vault.FILE).exists():
            ask_vault_password(site)
        self.stored = vault.read(site) if vault.password() or not self.typed else {}

    def typed_for(self, name: str) -> str | None:
        from aictl.engine import ssh

        if f"hosts.{name}.password" in self.stored or ("login.password" in self.stored and not self.typed):
            return None
        with self.asking:
            if not self.typed and not sys.stdin.isatty():
                raise AictlError(
                    f"it needs a password. Run `aictl secrets set login.password`, or set {ssh.LOGIN_PASSWORD}."
                )
            self.typed = self.typed or typer.prompt("the hosts' password", hide_input=True, err=True)
        return self.typed


@app.command()
def bootstrap(
    context: typer.Context,
    hosts: Hosts = None,
    user: Annotated[str, typer.Option(help="Whose password it is, on hosts with no `first_user`.")] = "root",
    close_passwords: Annotated[
        bool, typer.Option("--close-passwords", help="Close SSH to passwords, once the key is proved.")
    ] = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Log in by password, and set up ssh.user with the key, sudo and Python.

    Example: aictl bootstrap --close-passwords
    """
    from aictl.onboard import keys
    from aictl.onboard.bootstrap import Newcomer

    site = open_site(context)
    names = make_request(site, hosts=hosts).hosts or list(site.servers)
    if not (yes or dry_run):
        require_terminal()
    site = site if dry_run else keys.with_key(site)
    passwords, errors = None if dry_run else _Passwords(site), {}
    changes: dict[str, list[str]] = {name: [] for name in names}

    def look(name: str) -> Newcomer | None:
        try:
            (host := Newcomer(site, name)).look()
        except AictlError as error:
            errors[name] = str(error)
            return None
        return host

    def take_over(host: Newcomer) -> None:
        name, first = host.name, site.servers[host.name].first_user or user
        try:
            for what in host.take_over(
                first, lambda: passwords.typed_for(name) if passwords else None, close_passwords, dry_run
            ):
                changes[name].append(what)
        except AictlError as error:
            errors[name] = str(error)

    with ThreadPoolExecutor(site.settings.ansible.forks) as pool:
        found = list(filter(None, pool.map(look, names)))
        for host in found:
            state = "pinned" if host.is_pinned else "new"
            say(f"{host.name}  {site.servers[host.name].address}  {host.fingerprint}  {state}")
        confirm("Are these the hosts' keys?", yes or dry_run or not found)
        list(pool.map(take_over, found))
    made = [{"host": name, "what": what} for name, own in changes.items() for what in own]
    failed = [{"where": name, "message": message} for name, message in sorted(errors.items())]
    if as_json:
        listed = [{"name": h.name, "fingerprint": h.fingerprint, "ready": h.name not in errors} for h in found]
        print_json({"changes": made, "hosts": listed, "errors": failed})
    else:
        print_changes(made, bool(failed))
    finish(failed)
