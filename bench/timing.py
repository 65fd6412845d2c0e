"""Times commands, and sets each figure beside its floor."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

HERE = Path(__file__).parent
Command = Sequence[str | Path]

# ssh starts a lab's ProxyCommand with this shell. Bash would run the user's .bashrc first, at every login.
os.environ["SHELL"] = "/bin/sh"


def tree_memory(pid: int) -> int:
    """Resident bytes of a process and all below it. Shared pages count once for each, so this errs high."""
    try:
        children = [
            child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
    return own + sum(tree_memory(int(child)) for child in children)


def measure(command: Command, peaks: list[int] | None = None, statuses: Sequence[int] = (0,)) -> float:
    with tempfile.TemporaryFile("w+") as output:
        started, ended = time.monotonic(), threading.Event()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=HERE)

        def sample() -> None:
            while peaks is not None and not ended.wait(0.2):
                peaks.append(tree_memory(process.pid))

        threading.Thread(target=sample).start()
        process.wait()
        ended.set()
        if process.returncode not in statuses:
            output.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{output.read()[-3000:]}")
        return time.monotonic() - started


def medians_of(rounds: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """It prints each round as it ends, and then the spread."""
    table = []
    for row in rounds:
        print({name: round(seconds, 2) for name, seconds in row.items()}, file=sys.stderr)
        table.append(row)
    times = {name: [row[name] for row in table] for name in table[0]} if table else {}
    for name, own in times.items():
        print(f"{name}: {min(own):.2f} to {max(own):.2f} s", file=sys.stderr)
    return {name: statistics.median(own) for name, own in times.items()}


def print_ratios(times: Mapping[str, float], targets: Sequence[tuple[str, str, float]]) -> bool:
    """Says whether a target was missed."""
    missed = False
    print("| Measure | Seconds | Floor | Seconds | Ratio | Target |\n|---|---|---|---|---|---|")
    for name, floor, target in targets:
        if name in times:
            ratio = times[name] / times[floor]
            missed |= ratio > target
            print(f"| {name} | {times[name]:.2f} | {floor} | {times[floor]:.2f} | {ratio:.2f} | {target} |")
    return missed
