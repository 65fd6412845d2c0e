"""What a query has so far, and the hosts that it waits for. It is on a terminal only, and leaves no trace."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from aictl.masking import masked
from aictl.wording import listed


@contextmanager
def showing_wait() -> Iterator[Callable[[str, Sequence[str]], None]]:
    """Gives a function that takes the text of the result so far, and the hosts."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    with Live(
        console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    ) as live:

        def show(text: str, hosts: Sequence[str]) -> None:
            # What has scrolled off the screen could not be drawn again.
            lines = [*masked(text).splitlines()[: console.height - 2], f"Waiting for {listed(hosts)}"]
            live.update(Text("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)

        yield show
