"""`aictl network`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aictl.cli.common import DryRunOption, JsonOption, YesOption, finish, open_site, print_json, print_rows, say
from aictl.cli.hardware import Hosts, ask
from aictl.cli.operation import (
    HEALTH,
    WAIT,
    BreakOption,
    EvictOption,
    HealthOption,
    RevertOption,
    WaitOption,
    confirm,
    make_request,
    operate,
)
from aictl.errors import BadInput

if TYPE_CHECKING:
    from aictl.network.items import Item
    from aictl.site.model import Site

app = typer.Typer(help="Set up the hosts' bonds and VLANs, and check the cables.", no_args_is_help=True)


@app.command()
def apply(
    context: typer.Context,
    hosts: Hosts = None,
    revert_after: RevertOption = "2m",
    wait: WaitOption = WAIT,
    evict_jobs: EvictOption = False,
    health_timeout: HealthOption = HEALTH,
    break_lock: BreakOption = False,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give the hosts the links of the site, one at a time. A host that is cut off takes the change back by itself.

    Example: aictl network apply gpu01 --revert-after 5m
    """
    site = open_site(context)
    patience = {"revert_after": revert_after, "wait": wait, "health_timeout": health_timeout}
    request = make_request(site, hosts=hosts, evict_jobs=evict_jobs, break_lock=break_lock, **patience)
    confirm(f"Change the network of {', '.join(hosts or ['every host with links'])}?", yes or dry_run)
    operate(site, " ".join(["network apply", *(hosts or [])]), "network.yml", request, dry_run, as_json)


def _check(site: "Site", hosts: list[str], throughput: bool) -> tuple[list["Item"], list[dict[str, str]]]:
    from aictl.network import cables
    from aictl.network.check import judge

    found, errors = ask(site, "network_check.yml", hosts, "report", throughput=throughput)
    items = judge(site, {name: report["links"] for name, report in found.items()})
    return [*items, *(() if hosts else cables.between_devices(site))], errors


@app.command()
def check(
    context: typer.Context,
    hosts: Hosts = None,
    throughput: Annotated[bool, typer.Option(help="Fill each link for three seconds with iperf3.")] = True,
    every: Annotated[bool, typer.Option("--all", help="Also list what has passed.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check cables, speeds, bonds, errors, light, MTUs and InfiniBand. Exits 1 on a fault.

    Example: aictl network check --all
    """
    from collections import Counter

    items, errors = _check(open_site(context), hosts or [], throughput)
    counts = Counter(item.verdict for item in items)
    if as_json:
        print_json({"items": [item._asdict() for item in items], "errors": errors})
    else:
        shown = [item for item in items if every or item.verdict != "pass"]
        print_rows([[i.verdict.replace("fail", "FAIL"), i.host, i.port, i.check, i.detail] for i in shown])
        print("{pass} passed, {fail} failed, {warn} warnings, {untested} untested.".format_map(Counter[str](counts)))
    finish(errors, bool(counts["fail"]))


@app.command("map")
def draw_map(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="The SVG to write.")] = Path("network.svg"),
    offline: Annotated[bool, typer.Option("--offline", help="Draw the site alone, and ask no host.")] = False,
) -> None:
    """Draw the cables, with the faults that `check` finds.

    Example: aictl network map room.svg
    """
    from aictl.files import write_atomically
    from aictl.network.drawing import draw
    from aictl.network.items import Item

    site = open_site(context)
    if file.suffix.lower() != ".svg":
        raise BadInput(f"{file} is to be an SVG. End its name with .svg.")
    if not site.wiring.cables:
        raise BadInput("the site lists no cables. Add `links` to its hosts; docs/network.md shows how.")
    items, errors = ([], []) if offline else _check(site, [], throughput=False)
    items += [Item(error["where"], "", "host", "fail", error["message"]) for error in errors]
    write_atomically(file, draw(site, items, ", as planned" * offline))
    say(f"Wrote {file}, with {sum(item.verdict == 'fail' for item in items)} faults.")
