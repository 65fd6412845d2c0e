"""`aictl backup`."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import typer

from aictl.cli.common import (
    AssumedYesOption,
    DryRunOption,
    JsonOption,
    YesOption,
    open_site,
    print_json,
    print_rows,
    say,
    site_path,
)
from aictl.cli.operation import (
    HEALTH,
    BreakOption,
    EvictOption,
    HealthOption,
    confirm,
    make_request,
    operate,
)
from aictl.errors import AictlError, Refused

app = typer.Typer(help="Back up and restore etcd, the cluster's authorities and the site.", no_args_is_help=True)


def ask_passphrase(new: bool) -> str:
    from aictl.cluster.backup import given_passphrase, require_passphrase

    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return require_passphrase()
    # Read once, as its file may be a pipe.
    return given_passphrase() or str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True))


def _download(
    context: typer.Context, name: str | None, file: Path, break_lock: bool, dry_run: bool, as_json: bool
) -> None:
    site = open_site(context)
    request = make_request(site, backup_file=str(file.absolute()), backup_name=name, break_lock=break_lock)
    command = f"backup fetch {name}" if name else "backup create"
    operate(site, command, "backup.yml", request, dry_run, as_json, ask_passphrase(new=True))
    if not dry_run:
        say(f"Wrote and verified {file}. Keep it, and its passphrase, away from the cluster.")


@app.command()
def create(
    context: typer.Context,
    file: Path,
    break_lock: BreakOption = False,
    _yes: AssumedYesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write an encrypted backup to a new file here. The passphrase comes from a prompt or AICTL_PASSPHRASE.

    Example: aictl backup create campus.backup
    """
    _download(context, None, file, break_lock, dry_run, as_json)


@app.command("list")
def list_backups(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the backups that the control hosts keep.

    Example: aictl backup list
    """
    from aictl.cluster.backup import backups_on_hosts

    backups, silent = backups_on_hosts(open_site(context))
    for message in silent:
        say(f"warning: {message}")
    if as_json:
        print_json({"backups": backups})
    else:
        rows = [[backup["name"], backup["kubernetes"], f"{backup['bytes'] / 2**20:.1f}"] for backup in backups]
        print_rows([["Backup", "Kubernetes", "MiB"], *rows] if rows else [["No backups yet."]])


@app.command()
def fetch(
    context: typer.Context, name: str, file: Path, break_lock: BreakOption = False, as_json: JsonOption = False
) -> None:
    """Bring one of the control hosts' backups here, under a passphrase.

    Example: aictl backup fetch 20261201-031500-daily-gpu01.backup mysite.backup
    """
    _download(context, name, file, break_lock, False, as_json)


@app.command()
def verify(file: Path, as_json: JsonOption = False) -> None:
    """Check that a backup is whole and that the passphrase opens it. It needs no site and no host.

    Example: aictl backup verify mysite.backup
    """
    from aictl.cluster.backup import open_backup
    from aictl.site.intent import read_backup_head

    try:
        read_backup_head(str(file))
        opened = open_backup(str(file), ask_passphrase(new=False))
    except Refused as error:  # A check that did not pass, where a restore would be refused.
        raise AictlError(str(error)) from None
    facts = {key: value for key, value in opened.facts.items() if key != "nonce"}
    if as_json:
        print_json({"backup": facts | {"files": opened.files, "usage": opened.has_usage}})
    else:
        print("The backup is whole: {name}, Kubernetes {kubernetes}, made on {host} at {created}.".format(**facts))
        parts = ["etcd", "the authorities"]
        if opened.has_usage:
            parts.append("the usage records")
        print(f"It holds {', '.join([*parts, *dict.fromkeys(name.partition('/')[0] for name in opened.files)])}.")


@app.command()
def restore(
    context: typer.Context,
    file: Path,
    evict_jobs: EvictOption = False,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Take the cluster back to a backup. The hosts may be running, wiped, or partly lost.

    With no cluster.yml in the site's folder, the backup's own site is put there first.

    Example: aictl backup restore campus.backup
    """
    from aictl.cluster import identity
    from aictl.cluster.backup import open_backup, unpack_site
    from aictl.site.intent import read_backup_head
    from aictl.site.load import load_site

    facts, folder = read_backup_head(str(file)).facts, site_path(context)
    passphrase = ask_passphrase(new=False)
    question = f"Take {facts['name']} back to {facts['created']}? Its tenants and users stay as they are now."
    confirm(question, yes or dry_run)
    with ExitStack() as stack:
        if folder.is_file() or (folder / "cluster.yml").exists():
            site = open_site(context)
        else:
            if dry_run:
                folder = _with_overrides(folder, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            unpack_site(str(file), open_backup(str(file), passphrase), folder)
            identity.remember_id(site := load_site(folder), facts["id"])
            say("This dry run uses the backup's site." if dry_run else f"Put the backup's site in {folder}.")
        options = {"evict_jobs": evict_jobs, "health_timeout": health_timeout, "break_lock": break_lock}
        request = make_request(site, restore_file=str(file.absolute()), **options)
        operate(site, f"backup restore {file.name}", "restore.yml", request, dry_run, as_json, passphrase)


def _with_overrides(folder: Path, scratch: Path) -> Path:
    """A copy of the folder, if it has overrides.yml, which may name other files in it."""
    if (folder / "overrides.yml").exists():
        shutil.copytree(folder, scratch, symlinks=True, dirs_exist_ok=True)
    return scratch
