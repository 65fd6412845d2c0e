"""Progress of a run, on stderr: a live table on a terminal, plain lines anywhere else."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from aictl.cli.output import can_redraw, say
from aictl.events import Step

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_STOPPED = ("failed", "unreachable")
_NAMED_HOSTS = 8
_SPINNER = "|/-\\"


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


class PlainLines:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.last = ("", "")
        self.changed = 0

    def end_step(self) -> None:
        if self.changed > _NAMED_HOSTS:
            say(f"[{_clock(time.monotonic() - self.started)}]   and {self.changed - _NAMED_HOSTS} more hosts: changed")
        self.changed = 0

    def __call__(self, step: Step) -> None:
        elapsed = _clock(time.monotonic() - self.started)
        if step.state == "running" and (step.phase, step.name) != self.last:
            self.end_step()
            self.last = step.phase, step.name
            say(f"[{elapsed}] {step.phase}: {step.name}")
        for host in dict.fromkeys(change.host for change in step.changes):
            self.changed += 1
            if self.changed <= _NAMED_HOSTS:
                say(f"[{elapsed}]   {host}: changed")
        for line in step.news:
            say(f"[{elapsed}]   {line}")
        if step.state in _STOPPED:
            say(f"[{elapsed}]   {step.host}: {step.state}")


class LiveTable:
    """Hosts appear as the run comes to them, since most operations involve only a few."""

    def __init__(self, console: "Console") -> None:
        self.started, self.console, self.rows = time.monotonic(), console, max(3, console.height - 4)
        self.steps: dict[str, Step] = {}
        self.changed: Counter[str] = Counter()

    def __call__(self, step: Step) -> None:
        if step.host != "localhost":
            self.steps = self.steps | {step.host: step}  # Not in place: another thread draws it.
        for line in step.news:
            self.console.print(line, markup=False, highlight=False)
        for change in step.changes:
            self.changed[change.host] += 1

    def __rich__(self) -> "RenderableType":
        from rich.table import Table
        from rich.text import Text

        steps = list(self.steps.values())
        if len(steps) > self.rows:  # Show the hosts that need a look.
            steps.sort(key=lambda step: (step.state not in _STOPPED, step.state != "running"))
        busy, stopped = (sum(step.state in states for step in steps) for states in (("running",), _STOPPED))
        whole = f", {len(steps) - self.rows} more hosts. Of all, {busy} are at work, {stopped} have stopped"
        hidden = f"{whole}, and {len(self.changed)} have changed." if len(steps) > self.rows else ""
        table = Table(box=None, caption=_clock(time.monotonic() - self.started) + hidden, caption_justify="left")
        for title in ("", "Host", "Changes", "Phase", "Step"):
            table.add_column(title, no_wrap=True)
        for step in steps[: self.rows]:
            mark = Text("x", "red") if step.state in _STOPPED else Text("·", "dim")
            if step.state == "running":
                mark = Text(_SPINNER[int(time.monotonic() * 4) % len(_SPINNER)], "cyan")
            name = Text(step.name if step.state in ("running", *_STOPPED) else "waiting")
            table.add_row(mark, step.host, str(self.changed[step.host]), Text(step.phase), name)
        return table


@contextmanager
def showing_progress() -> Iterator[Callable[[Step], None]]:
    if not can_redraw():
        yield (lines := PlainLines())
        lines.end_step()
        return
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    table = LiveTable(console)
    with Live(table, console=console, transient=True, redirect_stdout=False, redirect_stderr=False):
        yield table
