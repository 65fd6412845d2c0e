"""Measures `apply`, `plan`, `status` and `doctor` beside floor B, on 3, 16 and 128 hosts. Exits 1 on a miss."""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import hollow
from run import floor_b
from timing import measure, medians_of, print_ratios

from aictl.lab.container import Container
from aictl.lab.lifecycle import existing_lab
from aictl.site.load import load_site
from aictl.site.yaml.editor import Editor

MODEL, FIRST = "w100", 100
FEATURES = """
# Self-healing would take a hollow host for a dead one.
monitoring: {enabled: true, healing: {enabled: false}}
platform: {scheduler: kubernetes, addons: [registry, workspaces, mlflow, finetune, serve]}
storage:
  mounts:
    data: {path: /data, source: "192.0.2.20:/data"}
"""
LINKS = {"eth0": {"untagged": "service"}}
_MOST_MIB, _GROWTH = 1536, 1.2
# What five lost hosts may add to `status`.
_LOST_HOSTS_S = 15


def add_workers(folder: Path, numbers: range) -> list[str]:
    editor = Editor(folder / "cluster.yml")
    for number in numbers:
        # The taint keeps the platform's pods on real nodes.
        taints = [{"key": "bench", "effect": "NoSchedule"}]
        host = {"profile": "intel-4u-8xl40s", "address": f"192.0.2.{number}", "taints": taints, "links": LINKS}
        editor.put(("hosts", f"w{number}"), host)
    editor.save()
    return [f"w{number}" for number in numbers]


def report_of(folder: Path, *words: str) -> dict:
    done = subprocess.run(["aictl", "-C", folder, *words, "--json"], capture_output=True, text=True)
    return json.loads(done.stdout)


def _changes_of_last_run(folder: Path) -> list[dict[str, str]]:
    return json.loads(max(folder.glob(".aictl/runs/*/run.json")).read_bytes())["changes"]


def _apply_unchanged(folder: Path, peaks: list[int]) -> float:
    seconds = measure(["aictl", "-C", folder, "apply", "--yes"], peaks)
    if changes := _changes_of_last_run(folder):
        sys.exit(f"that apply had something to change: {changes[:5]}")
    return seconds


def _apply_on_stock(folder: Path) -> float:
    before = (file := folder / "cluster.yml").read_text()
    file.write_text(f"{before}ansible: {{strategy: linear}}\n")
    try:
        return _apply_unchanged(folder, [])
    finally:
        file.write_text(before)


def _apply_one_setting(folder: Path, peaks: list[int]) -> float:
    editor = Editor(folder / "cluster.yml")
    editor.put(("hosts", "gpu02", "labels"), {"round": f"at-{time.time_ns()}"})
    editor.save()
    seconds = measure(["aictl", "-C", folder, "apply", "--yes"], peaks)
    if [change["host"] for change in _changes_of_last_run(folder)] != ["gpu02"]:
        sys.exit(f"that apply was to change one label: {_changes_of_last_run(folder)[:5]}")
    return seconds


def measure_size(folder: Path, size: int, peaks: list[int]) -> dict[str, float]:
    """The commands take turns, so a slow spell falls on all alike."""
    aictl, floor = ["aictl", "-C", folder], floor_b(folder)
    commands = {
        "floor B": partial(measure, floor),
        "status": partial(measure, [*aictl, "status"], peaks),
        "doctor": partial(measure, [*aictl, "doctor"], peaks, statuses=(0, 1)),
        "apply": partial(_apply_unchanged, folder, peaks),
        "plan": partial(measure, [*aictl, "plan"], peaks),
        "apply on the stock strategy": partial(_apply_on_stock, folder),
        "apply of one setting": partial(_apply_one_setting, folder, peaks),
    }
    measure(floor)  # Opens the connections.
    rounds = range(1 if size >= 128 else 3)
    times = medians_of({f"{name}, {size}": command() for name, command in commands.items()} for _ in rounds)
    print(f"Peak memory up to {size} hosts: {max(peaks) / 2**20:.0f} MiB", file=sys.stderr)
    return times


def lose_five(folder: Path, names: list[str], status_s: float) -> bool:
    """Two are off, two are frozen, and on one Python hangs. Says whether the rest finish, and just those are named."""
    lab, lost = existing_lab(folder), names[:: len(names) // 5][:5]
    hosts = [Container(lab, name) for name in lost]
    hang = "printf '#!/bin/sh\\nexec sleep 9999\\n' >/run/hang; chmod +x /run/hang; "
    hang += "mount --bind /run/hang /usr/bin/python3"
    measure(["aictl", "-C", folder, "ssh", lost[4], "--", hang])
    measure(["aictl", "-C", folder, "ssh", names[-1], "--", "rm /usr/local/sbin/aictl-fence"])
    for host in hosts[:2]:
        host.power_off()
    with contextlib.ExitStack() as thaw:
        for host in hosts[2:4]:
            host._runc("pause")
            thaw.callback(host._runc, "resume")
        started, status = time.monotonic(), report_of(folder, "status")
        added_s = time.monotonic() - started - status_s
        started, report = time.monotonic(), report_of(folder, "apply", "--yes")
    named, mended = sorted({error["where"] for error in report["errors"]}), [c["host"] for c in report["changes"]]
    print(f"\nWith {lost} lost, apply took {time.monotonic() - started:.0f} s, named {named} and mended {mended}")
    unknown = sorted(host["name"] for host in status["hosts"] if host["state"] == "unknown")
    print(f"status took {added_s:.1f} s more (target: {_LOST_HOSTS_S}), and named {unknown}")
    return named == lost == unknown and mended == names[-1:] and added_s <= _LOST_HOSTS_S


def grow(folder: Path, size: int) -> list[str]:
    names = add_workers(folder, range(FIRST + len(load_site(folder).servers) - 3, FIRST + size - 3))
    hollow.boot(existing_lab(folder), load_site(folder), MODEL, names)
    hollow.join(load_site(folder), MODEL, names)
    measure(["aictl", "-C", folder, "apply", "--yes"])
    return names


def targets_at(size: int) -> dict[str, float]:
    applies = {"apply": 5, "plan": 5, "apply on the stock strategy": 12, "apply of one setting": 7}
    return applies | {"status": 0.5 if size >= 128 else 1.5, "doctor": 2}


def run(folder: Path, sizes: list[int]) -> bool:
    aictl, peaks = ["aictl", "-C", folder], list[int]()
    times = measure_size(folder, 3, peaks)
    add_workers(folder, range(FIRST, FIRST + 1))
    measure([*aictl, "lab", "up", "--system=debian-13"])
    measure([*aictl, "apply", "--yes"])
    hollow.prepare_control_hosts(existing_lab(folder), load_site(folder))
    names = []
    for size in sizes:
        names += grow(folder, size)
        times |= measure_size(folder, size, peaks)
    is_robust = lose_five(folder, names, times[f"status, {sizes[-1]}"])
    rows = [(f"{name}, {n}", f"floor B, {n}", ratio) for n in (3, *sizes) for name, ratio in targets_at(n).items()]
    missed = print_ratios(times, rows)
    growth = times[f"apply, {sizes[-1]}"] / sizes[-1] / (times[f"apply, {sizes[0]}"] / sizes[0])
    print(f"\nTime for each host at {sizes[-1]}, over that at {sizes[0]}: {growth:.2f} (target: {_GROWTH})")
    print(f"Peak memory of the controller: {max(peaks) / 2**20:.0f} MiB (target: under {_MOST_MIB})")
    return missed or growth > _GROWTH or max(peaks) >= _MOST_MIB << 20 or not is_robust


def build(folder: Path) -> None:
    measure(["aictl", "init", folder, "--example=campus"])
    with (folder / "cluster.yml").open("a") as site_file:
        site_file.write(FEATURES)
    editor = Editor(folder / "cluster.yml")
    for name in load_site(folder).servers:
        editor.put(("hosts", name, "links"), LINKS)
    editor.save()
    measure(["aictl", "-C", folder, "lab", "up", "--system=debian-13"])
    measure(["aictl", "-C", folder, "apply", "--yes"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[16, 128], help="rising, from 10 to 158")
    sizes = parser.parse_args().sizes
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as work, contextlib.ExitStack() as cleanup:
        folder = Path(work, "campus")
        cleanup.callback(subprocess.run, ["aictl", "-C", folder, "lab", "down"], capture_output=True)
        build(folder)
        sys.exit(run(folder, sizes))


if __name__ == "__main__":
    main()
