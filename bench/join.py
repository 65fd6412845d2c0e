"""Measures `node add` of workers with cards and monitoring: one beside its floor, and eight at once."""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import payload
from timing import HERE, Command, measure, medians_of, print_ratios

from aictl.engine import ssh
from aictl.lab import lifecycle
from aictl.site.load import load_site

PROFILE, WORKERS = "intel-4u-8xl40s", 8
# What the control hosts know of the workers.
_OF_WORKERS = ["etc/hosts", "etc/aictl"]
TARGETS = [("node add", "plain add", 1.5), ("node add of eight", "eight single adds", 0.5)]


class Bench:
    def __init__(self, work: Path) -> None:
        self.folder, self.packed = work / "campus", work / "payload"
        measure(["aictl", "init", self.folder, "--example=campus"])
        with (self.folder / "cluster.yml").open("a") as site_file:
            site_file.write("monitoring: {enabled: true}\n")
        self.boot = self.aictl("lab", "up", *[f"--spare-profile={PROFILE}"] * WORKERS, "--system=debian-13", "--json")
        spares = json.loads(subprocess.check_output(self.boot))["spares"]
        self.addresses = {spare["name"]: spare["address"] for spare in spares}
        measure(self.aictl("apply", "--yes"))
        self.control = list(load_site(self.folder).with_role("control"))

    def aictl(self, *arguments: str) -> Command:
        return ["aictl", "-C", self.folder, *arguments]

    def add(self, names: list[str]) -> float:
        addresses = [f"--address={self.addresses[name]}" for name in names]
        return measure(self.aictl("node", "add", *names, *addresses, "--yes"))

    def make_bare(self, names: list[str], remove: bool) -> None:
        """With new disks, so that each add installs the packages too."""
        site = load_site(self.folder)
        hosts = [lifecycle.host_named(lifecycle.existing_lab(self.folder), site, name) for name in names]
        for host in hosts:
            host.power_off()
        if remove:
            measure(self.aictl("node", "remove", *names, "--evict-jobs", "--yes"))
        measure(self.aictl("kubectl", "--", "delete", "node", *names, "--ignore-not-found"))
        for name, host in zip(names, hosts, strict=True):
            pods = ["pods", f"--field-selector=spec.nodeName={name}", "--all-namespaces", "--force"]
            measure(self.aictl("kubectl", "--", "delete", *pods))
            shutil.rmtree(host.folder)
        measure(self.boot)
        os.sync()

    def _pack_control_hosts(self, name: str) -> None:
        for host in self.control:
            (self.packed / host).mkdir(parents=True, exist_ok=True)
            payload.copy_files(load_site(self.folder), host, _OF_WORKERS, self.packed / host / name)

    def one_each_way(self) -> dict[str, float]:
        """The floor repeats the add that aictl has just made, from the state before it."""
        worker = next(iter(self.addresses))
        shutil.rmtree(self.packed, ignore_errors=True)
        self._pack_control_hosts("before.tar")
        ours = self.add([worker])
        self._pack_control_hosts("after.tar")
        payload.pack_host(site := load_site(self.folder), worker, self.packed)
        self.make_bare([worker], remove=False)
        for host in self.control:
            with (self.packed / host / "before.tar").open("rb") as before:
                line = "tar -x -C / && systemctl restart aictl-port-guard"
                subprocess.run([*ssh.command(site, host), line], stdin=before, check=True)
        payload.write_ssh_wrapper(site, self.packed)
        floor = measure([HERE / "floor_add.sh", self.packed, worker, *self.control])
        payload.require_same_end_state(self.folder)
        self.make_bare([worker], remove=True)
        return {"node add": ours, "plain add": floor}

    def all_at_once(self) -> dict[str, float]:
        seconds = self.add(list(self.addresses))
        self.make_bare(list(self.addresses), remove=True)
        return {"node add of eight": seconds}


def run(bench: Bench, rounds: int) -> bool:
    times = medians_of(bench.one_each_way() | bench.all_at_once() for _ in range(rounds))
    # Real ones would take longer, as each would share the machine with the workers before it.
    return print_ratios(times | {"eight single adds": WORKERS * times["node add"]}, TARGETS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as folder, contextlib.ExitStack() as cleanup:
        cleanup.callback(subprocess.run, ["aictl", "-C", f"{folder}/campus", "lab", "down"], capture_output=True)
        sys.exit(run(Bench(Path(folder)), rounds))


if __name__ == "__main__":
    main()
