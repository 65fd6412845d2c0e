"""`aictl report`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aictl.cli.common import JsonOption, Language, open_site, print_json, print_rows, say

app = typer.Typer(help="Reports on the cluster.", no_args_is_help=True)


class View(StrEnum):
    cluster = "cluster"
    group = "group"
    node = "node"
    tenant = "tenant"
    user = "user"


@app.command()
def usage(
    context: typer.Context,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="A year, month, day or moment. By default this month.")
    ] = None,
    finish: Annotated[str | None, typer.Option("--to", metavar="TIME", help="Up to its end. By default now.")] = None,
    by: Annotated[list[View] | None, typer.Option(help="Only these tables. Repeatable.")] = None,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help="A .html, .xlsx or .csv. Repeatable.")
    ] = None,
    language: Annotated[Language, typer.Option(help="English or Chinese.")] = Language.en,
    as_json: JsonOption = False,
) -> None:
    """Jobs, hours, utilisation and storage, by cluster, node group, node, tenant and user.

    Example: aictl report usage --from 2026-09 --to 2026-12 --output term.xlsx
    """
    from aictl.usage import source, tables
    from aictl.usage.period import read_period
    from aictl.usage.tally import VIEWS, Tally

    site, period = open_site(context), read_period(start, finish, datetime.now())
    views = [view for view in VIEWS if not by or view in by]
    for file in output or []:
        tables.require_kind(file)
    warnings: list[str] = []
    report = Tally(site.settings.name, period).add(source.lines(site, period, warnings)).report()
    for warning in warnings:
        say(f"warning: {warning}")
    for file in output or []:
        tables.write(file, report, views, language)
        say(f"Wrote {file}.")
    if as_json:
        print_json(
            {key: value for key, value in report.items() if key in views or key not in VIEWS} | {"warnings": warnings}
        )
    elif not output:
        print(f"{report['from']} – {report['to']}")
        for table in tables.tables(report, views, language):
            print()
            print_rows([list(map(tables.figure, row)) for row in table.rows])


@app.command()
def acceptance(
    context: typer.Context,
    run: Annotated[
        Path | None, typer.Argument(help="A folder of the site's `acceptance`. By default the last.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a run's report again, with the evidence that is attached by now. It contacts no host.

    Example: aictl report acceptance
    """
    from aictl.acceptance import folder, report

    path = folder.find_run(site := open_site(context), run)
    files = list(map(str, report.write(site, folder.read_run(path), path.parent)))
    print_json({"files": files}) if as_json else print(*files, sep="\n")
