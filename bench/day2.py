"""Measures `node add` in a large site, and the rolling upgrade beside a plain script. Exits 1 if a target is missed."""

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

from aictl.lab import lifecycle
from aictl.site.load import load_site
from aictl.site.yaml.editor import Editor

OLD, NEW, WORKER = "1.33.4", "1.34.3", "spare01"
# With the three control hosts, a site of 30. They have no machines, so any attempt to reach one would cost seconds.
LISTED = {f"n{number}": f"192.0.2.{number}" for number in range(100, 127)}
TARGETS = [
    ("node add, 30 hosts", "node add", 1.2),
    ("upgrade", "plain upgrade", 1.5),
]


class Bench:
    def __init__(self, work: Path) -> None:
        self.work, self.folder = work, work / "campus"
        self.boot = ["lab", "up", str(self.folder), "--spare=1", "--no-cards", "--system=debian-13", "--json"]
        up = subprocess.check_output(self.aictl(*self.boot, "--example=campus", f"--kubernetes={OLD}"))
        self.address = json.loads(up)["spares"][0]["address"]
        self.add = self.aictl("node", "add", WORKER, f"--address={self.address}", "--yes")

    def aictl(self, *arguments: str) -> Command:
        return ["aictl", "-C", self.folder, *arguments]

    def make_spare_bare(self) -> None:
        """With a new disk, so that each add installs the packages too."""
        lab = lifecycle.find(self.folder)
        assert lab
        host = lifecycle.host_named(lab, load_site(self.folder), WORKER)
        host.power_off()
        if WORKER in load_site(self.folder).servers:
            measure(self.aictl("node", "remove", WORKER, "--evict-jobs", "--yes"))
        measure(self.aictl("kubectl", "--", "delete", "node", WORKER, "--ignore-not-found"))
        force = [f"--field-selector=spec.nodeName={WORKER}", "--all-namespaces", "--force"]
        measure(self.aictl("kubectl", "--", "delete", "pods", *force))
        shutil.rmtree(host.folder)
        measure(self.aictl(*self.boot))
        os.sync()

    def add_in_large_site(self) -> float:
        editor = Editor(self.folder / "cluster.yml")
        for name, address in LISTED.items():
            editor.insert(("hosts", name), {"profile": "cpu-node", "address": address})
        editor.save()
        seconds, editor = measure(self.add), Editor(editor.file)
        for name in LISTED:
            editor.remove(("hosts", name))
        editor.save()
        return seconds

    def adds(self, rounds: int) -> dict[str, float]:
        measure(self.add)  # Only warms up.
        ways = {"node add, 30 hosts": self.add_in_large_site, "node add": lambda: measure(self.add)}
        return medians_of({name: self.make_spare_bare() or way() for name, way in ways.items()} for _ in range(rounds))

    def upgrades(self) -> dict[str, float]:
        """The floor goes second, after a rollback, and so finds the new images on the hosts already."""
        measure(self.aictl("upgrade", "plan", f"--kubernetes={NEW}"))  # Fills the controller's cache.
        ours = measure(self.aictl("upgrade", "apply", f"--kubernetes={NEW}", "--yes"))
        (packed := self.work / "upgrade").mkdir()
        site = load_site(self.folder)
        payload.copy_files(site, WORKER, ["usr/local/bin/kubeadm", "usr/local/bin/kubectl"], packed / "tools.tar")
        payload.copy_files(
            site, WORKER, ["usr/local/bin/kubelet", "etc/containerd/config.toml"], packed / "kubelet.tar"
        )
        payload.write_ssh_wrapper(site, packed)
        measure(self.aictl("upgrade", "rollback", "--yes"))
        ignored = ",".join(site.settings.kubernetes.ignore_preflight_errors)
        floor = measure([HERE / "floor_upgrade.sh", packed, NEW, ignored, WORKER, *site.with_role("control")])
        return {"upgrade": ours, "plain upgrade": floor}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of each way to add a node")
    parser.add_argument("--no-upgrade", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as folder, contextlib.ExitStack() as cleanup:
        cleanup.callback(subprocess.run, ["aictl", "-C", f"{folder}/campus", "lab", "down"], capture_output=True)
        bench = Bench(Path(folder))
        measure(bench.aictl("apply", "--yes"))
        times = bench.adds(arguments.rounds) | ({} if arguments.no_upgrade else bench.upgrades())
    sys.exit(print_ratios(times, TARGETS))


if __name__ == "__main__":
    main()
