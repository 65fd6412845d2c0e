"""Measures `cache add` on three nodes beside three plain rsyncs. Exits 1 if a target is missed."""

import argparse
import contextlib
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import measure, print_ratios

from aictl.engine import ssh
from aictl.site.load import load_site

MAKE = {
    "large": "for n in 1 2 3 4; do head -c 500M /dev/urandom >$n; done",
    "tenth": "for n in 1 2 3 4; do head -c 50M /dev/urandom >$n; done",
    "small": "for n in $(seq 100); do mkdir $n; head -c 4000k /dev/urandom | split -b 4k -a 3 - $n/; done",
}
TARGETS = [(f"cache add, {kind} files", f"rsync, {kind} files", 1.2) for kind in ("large", "small")]
# The largest of the copy's processes, in KiB.
PEAK = "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); print(resource.getrusage(-1).ru_maxrss)"


class Bench:
    def __init__(self, folder: Path) -> None:
        self.aictl, self.site = ["aictl", "-C", folder], load_site(folder)

    def on(self, host: str, line: str) -> str:
        return subprocess.check_output([*ssh.command(self.site, host), line], text=True)

    def everywhere(self, line: str) -> float:
        starts = [f'{shlex.join([*ssh.command(self.site, host), line])} & all="$all $!"' for host in self.site.servers]
        return measure(["bash", "-c", "\n".join([*starts, "for one in $all; do wait $one || exit; done"])])

    def clear(self, kind: str) -> None:
        measure([*self.aictl, "cache", "evict", kind, "--yes"])
        self.everywhere("rm -rf /local/plain; sync")

    def times(self, kind: str, rounds: int) -> dict[str, float]:
        ours, floor = [], []
        for _ in range(rounds):
            self.clear(kind)
            floor.append(self.everywhere(f"rsync -a /data/{kind}/ /local/plain && sync -f /local"))
            self.clear(kind)
            ours.append(measure([*self.aictl, "cache", "add", kind, f"/data/{kind}", "--yes"]))
            print(f"{kind}: {ours[-1]:.1f} s beside {floor[-1]:.1f} s", file=sys.stderr)
        self.clear(kind)
        return {f"cache add, {kind} files": statistics.median(ours), f"rsync, {kind} files": statistics.median(floor)}

    def peak_mib(self, kind: str) -> float:
        request = json.dumps({"action": "add", "name": kind, "source": f"/data/{kind}"})
        return int(self.on("gpu01", shlex.join(["python3", "-c", PEAK, "aictl-cache", request])).split()[-1]) / 1024

    def run(self, rounds: int) -> bool:
        measure(
            [
                *self.aictl,
                "storage",
                "add",
                "data",
                "--path=/data",
                "--source=192.0.2.20:/data",
                "--package=rsync",
                "--yes",
            ]
        )
        for kind, line in MAKE.items():
            self.on("gpu01", f"mkdir -p /local /data/{kind} && cd /data/{kind} && {line}")
        self.everywhere("mkdir -p /local")
        missed = print_ratios(self.times("large", rounds) | self.times("small", rounds), TARGETS)
        tenth, whole = self.peak_mib("tenth"), self.peak_mib("large")
        print(f"Peak memory: {tenth:.0f} MiB for 200 MiB, and {whole:.0f} MiB for 2,000 MiB.")
        return missed or whole > 1.2 * tenth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as work, contextlib.ExitStack() as cleanup:
        aictl = ["aictl", "-C", folder := Path(work, "campus")]
        cleanup.callback(subprocess.run, [*aictl, "lab", "down"], capture_output=True)
        measure([*aictl, "lab", "up", "--example=campus", "--no-cards"])
        measure([*aictl, "apply", "--yes"])
        sys.exit(Bench(folder).run(rounds))


if __name__ == "__main__":
    main()
