"""The `aictl` command: what comes before a command's name, and the one place where errors become exit codes."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import aictl
from aictl import masking
from aictl.cli.invocation import Invocation, is_student_edition
from aictl.cli.menu import Menu
from aictl.cli.output import print_json, say
from aictl.environment import EnvironmentSecrets
from aictl.errors import AictlError, BadInput, Finding, InvalidFiles, from_os_error
from aictl.secrets import VARIABLES, SecretKind

app = typer.Typer(
    cls=Menu,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_HAS_NO_SITES = is_student_edition()


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"aictl {aictl.__version__}")
        raise typer.Exit


def _ask_password(invocation: Invocation, kind: SecretKind) -> None:
    if not sys.stdin.isatty():
        raise BadInput(
            "there is no terminal to ask on. Set {variable} instead.", "no_terminal", variable=VARIABLES[kind]
        )
    invocation.secrets.set(kind, typer.prompt(f"{kind} password", hide_input=True, err=True))


@app.callback()
def _choose_site(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Option(
            "-C",
            "--site",
            metavar="SITE",
            envvar="AICTL_SITE",
            hidden=_HAS_NO_SITES,
            help="The folder with cluster.yml.",
        ),
    ] = Path(),
    ask_sudo_password: Annotated[
        bool,
        typer.Option(
            "--ask-sudo-password",
            "-K",
            hidden=_HAS_NO_SITES,
            help="Ask for ssh.user's sudo password; or set AICTL_SUDO_PASSWORD.",
        ),
    ] = False,
    ask_vault_password: Annotated[
        bool,
        typer.Option(
            "--ask-vault-password", "-J", hidden=_HAS_NO_SITES, help="Ask for the vault's; or set AICTL_VAULT_PASSWORD."
        ),
    ] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Take bare-metal AI servers to a highly available Kubernetes platform, and keep it running."""
    invocation = context.obj = Invocation(EnvironmentSecrets(dict(os.environ)), folder)
    if ask_sudo_password:
        _ask_password(invocation, "sudo")
    if ask_vault_password:
        _ask_password(invocation, "vault")


def _remember_secrets() -> None:
    """Libraries and tools repeat what they were given, in words that aictl does not choose."""
    for argument in sys.argv[1:]:
        masking.remember_those_in(argument)
    for name, value in os.environ.items():
        if name.startswith("AICTL_") and masking.names_secret(name):
            masking.remember([value])
        elif name.upper().endswith(("_PROXY", "INDEX_URL")):
            masking.remember_those_in(value)


def _report(error: Exception) -> int:
    if isinstance(error, OSError):
        error = from_os_error(error) or error
    if not isinstance(error, AictlError):
        advice = "Set AICTL_DEBUG=1 to see where, and report it."
        error = AictlError(
            "unexpected {kind}: {error}. {advice}", "unexpected", kind=type(error).__name__, error=error, advice=advice
        )
    findings = error.findings if isinstance(error, InvalidFiles) else [Finding("", str(error))]
    for where, message in findings:
        say(f"error: {where}: {message}" if where else f"error: {message}")
    own_arguments = sys.argv[: sys.argv.index("--") if "--" in sys.argv else None]
    if "--json" in own_arguments and error.code != "declined":
        print_json({"errors": [own._asdict() | {"code": error.code, "fields": error.fields} for own in findings]})
    return error.exit_code


def main() -> None:
    # Names and descriptions may be in a script that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        # There, a pipe or a file would get the system's code page, which lacks most of what a job may print.
        if sys.platform == "win32":
            sys.stdout.reconfigure(encoding="utf-8")
    _remember_secrets()
    try:
        app(prog_name="aictl")
    except Exception as error:
        if os.environ.get("AICTL_DEBUG"):
            raise
        sys.exit(_report(error))
    finally:
        gc.freeze()  # Or the collector's last pass would take a fifth of a short command's time.
