"""`aictl doctor`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from aictl.cli.common import JsonOption, open_site, print_json, say
from aictl.errors import BadInput

app = typer.Typer()


@app.command()
def doctor(
    context: typer.Context,
    bundle: Annotated[
        bool, typer.Option("--bundle", help="Also write a support archive, with the secrets taken out.")
    ] = False,
    file: Annotated[Path | None, typer.Argument(help="The archive. By default SITE-support-TIME.tar.gz.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Find what is wrong, causes first. It changes nothing, needs no API, and exits 1 on a finding.

    Example: aictl doctor --bundle
    """
    from aictl.doctor import diagnosis
    from aictl.sheets.words import visible

    site = open_site(context)
    if file and (not bundle or file.exists()):
        raise BadInput(f"{file} exists. Name another file." if bundle else "a file is only for --bundle. Add that.")
    found = diagnosis.examine(site)
    if bundle:
        from aictl.doctor import archive

        file = file or Path(f"{site.settings.name}-support-{time.strftime('%Y%m%d-%H%M%S')}.tar.gz")
        for host in archive.write(site, found, file):
            say(f"warning: {host} gave no logs.")
        say(f"Wrote {file}. It names hosts, addresses and users, so look through it before you send it.")
    if as_json:
        print_json(found | ({"bundle": str(file)} if bundle else {}))
    else:
        for number, own in [*enumerate(found["findings"], 1), *(("Advice", own) for own in found["advice"])]:
            evidence = " ".join(own["evidence"].split())
            print(f"{number}. {own['host'] or 'the cluster'}: {own['symptom']}")
            print(f"   evidence: {visible(evidence)}\n   next:     {own['next']}\n")
        if count := len(found["findings"]):
            print(
                f"{count} finding{'s' * (count > 1)}.{' Begin with the first: it may cause the others.' * (count > 1)}"
            )
        else:
            print(f"Nothing is wrong on {len(found['hosts'])} hosts.")
    raise typer.Exit(bool(found["findings"]))
