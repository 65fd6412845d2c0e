"""Measures a usage report as its jobs grow tenfold."""

import argparse
import contextlib
import json
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import measure, print_ratios

from aictl.engine import ssh
from aictl.site.load import load_site
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ledger import Ledger, Span

SMALL, LARGE = 100_000, 1_000_000
TARGETS = [(f"{LARGE:,} jobs", f"{SMALL:,} jobs", 12)]
_MOST_MIB = 500
_YEAR_2020, _YEAR_S = 1577836800, 365 * 86400


def make_ledger(file: Path, jobs: int) -> None:
    """A year of 450 users on 128 nodes."""
    dice = random.Random(1)

    def job(number: int) -> Span:
        user, start = dice.randrange(450), _YEAR_2020 + number * _YEAR_S / jobs
        facts = {
            "node": f"n{dice.randrange(128)}",
            "group": "hgx",
            "model": "H800",
            "kind": "job",
            "name": f"j{number}",
        }
        held = {"tenant": f"t{user % 15}", "user": f"u{user}", "cores": 8, "cards": dice.choice([0, 0.25, 1, 8])}
        key = f"{dice.getrandbits(128):036x}"
        return Span(key, "run", key, start, start + dice.expovariate(1 / 3600), True, json.dumps(facts | held))

    with contextlib.closing((ledger := Ledger(file)).db):
        ledger.note(map(job, range(jobs)))


def reports(folder: Path) -> dict[str, float]:
    """The first control host answers. Its agent is stopped, so that the made-up jobs go to no other."""
    site, times, peaks = load_site(folder), {}, []
    on_host = ssh.command(site, min(site.with_role("control")))
    path = shlex.quote(f"{site.settings.monitoring.folder}/ledger/ledger.db")
    measure([*on_host, f"systemctl stop aictl-agent; mv {path} {path}.kept"])
    for jobs in (SMALL, LARGE):
        make_ledger(file := folder / f"{jobs}.db", jobs)
        with file.open("rb") as stream:
            subprocess.run([*on_host, f"rm -f {path}-*; cat >{path}"], stdin=stream, check=True)
        file.unlink()
        command = [
            "aictl",
            "-C",
            str(folder),
            "report",
            "usage",
            "--from=2020",
            "--to=2020",
            f"--output={folder}/r.html",
        ]
        times[f"{jobs:,} jobs"] = statistics.median(measure(command, peaks) for _ in range(3))
    measure([*on_host, f"mv {path}.kept {path}; systemctl start aictl-agent"])
    return times | {"MiB": max(peaks) / 2**20}


def run(folder: Path) -> bool:
    times = reports(folder)
    missed = print_ratios(times, TARGETS)
    print(f"\nPeak memory of a report: {times['MiB']:.0f} MiB (target: under {_MOST_MIB})")
    return missed or times["MiB"] >= _MOST_MIB


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as work, contextlib.ExitStack() as cleanup:
        aictl = ["aictl", "-C", folder := Path(work, "campus")]
        cleanup.callback(subprocess.run, [*aictl, "lab", "down"], capture_output=True)
        measure([*aictl, "lab", "up", "--example=campus"])
        with (folder / "cluster.yml").open("a") as site_file:
            site_file.write("\nmonitoring: {enabled: true}\n")
        measure([*aictl, "apply", "--yes"])
        sys.exit(run(folder))


if __name__ == "__main__":
    main()
