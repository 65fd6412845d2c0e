"""`aictl secret`."""

import os
import sys
from typing import Annotated

import typer

from aictl.cli.common import JsonOption, open_site, print_json, print_rows, say

app = typer.Typer(help="Keep the passwords of switches, arrays and mounts in the site's vault.", no_args_is_help=True)


@app.command("list")
def list_secrets(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the secrets that the site needs, and which are set. It shows no value."""
    from aictl.engine import vault

    site = open_site(context)
    needed, stored = vault.names(site), vault.read(site)
    states = dict.fromkeys(stored, "unused") | {name: "set" if name in stored else "missing" for name in needed}
    if as_json:
        print_json({"secrets": [{"name": name, "state": state} for name, state in sorted(states.items())]})
    else:
        print_rows(sorted(states.items()) or [["The site needs no secrets."]])


@app.command("set")
def set_secret(context: typer.Context, name: Annotated[str, typer.Argument(help="As `secret list` has it.")]) -> None:
    """Store a secret, from a prompt or from the first line of stdin.

    Example: aictl secret set hosts.sw01.password
    """
    from aictl.engine import vault

    site, asks = open_site(context), sys.stdin.isatty()
    if asks and not vault.password():
        is_new = not (site.folder / vault.FILE).exists()
        os.environ[vault.PASSWORD] = typer.prompt(
            "vault password", hide_input=True, confirmation_prompt=is_new, err=True
        )
    typed = typer.prompt(name, hide_input=True, confirmation_prompt=True, err=True) if asks else sys.stdin.readline()
    vault.store(site, name, typed.rstrip("\r\n"))
    say(f"{name} is in {site.folder / vault.FILE}.")
