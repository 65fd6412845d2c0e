"""Options and output that all commands share."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from aictl.site.model import Site

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


def site_path(context: typer.Context) -> Path:
    """The folder given with -C."""
    path: Path = context.obj
    return path


def open_site(context: typer.Context) -> "Site":
    from aictl.site.load import load_site

    return load_site(site_path(context))


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def say(message: str) -> None:
    """Progress and advice go to stderr, so that stdout holds only the result."""
    print(message, file=sys.stderr, flush=True)


def size(amount: float) -> str:
    """Of bytes, in decimal units, as disks are sold."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if amount < 999.5:
            return f"{amount:.3g} {unit}"
        amount /= 1000
    return f"{amount:.3g} PB"


def print_rows(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    from rich.cells import cell_len  # A Chinese character takes two columns.

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            indent
            + "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
