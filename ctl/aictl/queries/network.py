"""`aictl network check` and `map`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypedDict

from aictl.command import Argument, Hosts, Option, Query, Variable
from aictl.engine.outcome import Outcome
from aictl.engine.runner import run_playbook
from aictl.errors import AictlError, BadInput
from aictl.events import PlaybookEnded, PlaybookStarted
from aictl.files import write_atomically
from aictl.network.items import Item
from aictl.queries.hosts import answers_under, host_errors
from aictl.results import Notice, WrittenFiles
from aictl.site.context import SiteContext
from aictl.site.intent import require_servers
from aictl.site.request import make_request


class NetworkCheck(TypedDict):
    # The fields of network.items.Item.
    items: list[dict[str, Any]]
    errors: list[Notice]


def _read_links(context: SiteContext, hosts: Sequence[str], throughput: bool) -> Outcome:
    """By a playbook, because the hosts measure in step with each other."""
    playbook, request = "network_check.yml", make_request(hosts=hosts, throughput=throughput)
    require_servers(context.site, request.hosts)
    context.emit(PlaybookStarted(playbook))
    try:
        outcome = run_playbook(context.site, playbook, request=request, cancelled=context.cancelled)
    finally:
        context.emit(PlaybookEnded(playbook))
    if stopped := [failure for failure in outcome.failures if not failure.host]:
        raise AictlError(stopped[0].cause, stopped[0].code)
    return outcome


def _check(context: SiteContext, hosts: Sequence[str], throughput: bool) -> tuple[list[Item], list[Notice]]:
    from aictl.network import cables
    from aictl.network.check import judge

    outcome = _read_links(context, hosts, throughput)
    items = judge(context.site, {name: own["links"] for name, own in answers_under("report", outcome).items()})
    return [*items, *(() if hosts else cables.between_devices(context.site))], host_errors(outcome)


class CheckNetwork(Query):
    """Check cables, speeds, bonds, errors, light, MTUs and InfiniBand. Exits 1 on a fault.

    Example: aictl network check --all
    """

    words = "network check"
    hosts: Hosts = []
    throughput: Annotated[bool, Option("Fill each link for three seconds with iperf3."), Variable()] = True
    all: Annotated[bool, Option("Also list what has passed.")] = False

    def run(self, context: SiteContext) -> NetworkCheck:
        items, errors = _check(context, self.hosts, self.throughput)
        return NetworkCheck(items=[item._asdict() for item in items], errors=errors)

    def exit_code(self, result: NetworkCheck) -> int:
        return 1 if result["errors"] or any(item["verdict"] == "fail" for item in result["items"]) else 0


class DrawNetwork(Query):
    """Draw the cables, with the faults that `check` finds.

    Example: aictl network map room.svg
    """

    words = "network map"
    file: Annotated[Path, Argument("The SVG to write.")] = Path("network.svg")
    offline: Annotated[bool, Option("Draw the site alone, and ask no host.")] = False

    def run(self, context: SiteContext) -> WrittenFiles:
        from aictl.network.drawing import draw

        site = context.site
        if self.file.suffix.lower() != ".svg":
            raise BadInput("{file} is to be an SVG. End its name with .svg.", "invalid_file_name", file=self.file)
        if not site.wiring.cables:
            raise BadInput(
                "the site lists no cables. Add `links` to its hosts; docs/network.md shows how.", "no_cables"
            )
        items, errors = ([], []) if self.offline else _check(context, [], throughput=False)
        items += [Item(error["where"], "", "host", "fail", error["message"]) for error in errors]
        write_atomically(self.file, draw(site, items, ", as planned" if self.offline else ""))
        context.say(f"Wrote {self.file}, with {sum(item.verdict == 'fail' for item in items)} faults.")
        return WrittenFiles(files=[str(self.file)])
