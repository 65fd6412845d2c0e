"""`aictl versions` and `aictl catalog`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from aictl.cli.common import DryRunOption, JsonOption, open_site, print_json, print_rows

app = typer.Typer()
catalog_app = typer.Typer(help="Maintain a release catalog.", no_args_is_help=True)
_AGE = {True: "over a year old", False: "", None: "date unknown"}


@app.command()
def versions(
    context: typer.Context,
    offline: Annotated[bool, typer.Option("--offline", help="Only what is pinned; contact no host.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what the site pins, what each host runs, and what is over a year old.

    Example: aictl versions --offline
    """
    from aictl.cluster.versions import report
    from aictl.engine.runner import ask_hosts

    site = open_site(context)
    found = report(site, None if offline else ask_hosts(site, "versions.yml"), date.today())
    if as_json:
        print_json(found)
        return
    pins = [
        [pin["component"], pin["version"], pin["released"] or "", _AGE[pin["over_a_year"]]] for pin in found["pinned"]
    ]
    print_rows([["Pinned", "Version", "Released", ""], *pins])
    print("\nImages", *found["images"], sep="\n  ")
    shown = ("kubelet", "containerd", "runc")
    rows = [
        [
            host["name"],
            *(host[key] or "" for key in ("system", "architecture", "kernel")),
            *((host["versions"] or {}).get(name) or "-" for name in shown),
            f"not as pinned: {', '.join(host['differs'])}"
            if host["differs"]
            else ""
            if host["versions"]
            else "unknown",
        ]
        for host in found["hosts"]
    ]
    if rows:
        print()
        print_rows([["Host", "OS", "Architecture", "Kernel", *shown, ""], *rows])


@catalog_app.command()
def refresh(file: Path, dry_run: DryRunOption = False) -> None:
    """Confirm a catalog's checksums and dates upstream, and add the newest patch of each Kubernetes minor.

    Example: aictl catalog refresh catalog.yml --dry-run
    """
    from aictl.bundle import refresh as catalogs
    from aictl.bundle.upstream import Upstream
    from aictl.files import write_atomically
    from aictl.site.load import load_catalog

    catalog, changes = catalogs.refresh(load_catalog(file), Upstream())
    if changes and not dry_run:
        write_atomically(file, catalogs.catalog_text(catalog))
    print(*changes or ["The catalog is up to date."], sep="\n")
