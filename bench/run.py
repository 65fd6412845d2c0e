"""Measures aictl beside its floors, in one run on the campus lab. Exits 1 if a target is missed."""

import argparse
import compileall
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from ipaddress import IPv4Network
from pathlib import Path

import payload
from timing import HERE, Command, measure, medians_of, print_ratios

import aictl
from aictl.engine import ssh
from aictl.site.load import load_site


def medians(commands: Mapping[str, Command], rounds: int) -> dict[str, float]:
    """In turn, so that a slow spell of the machine falls on all alike. The first round only warms up."""
    table = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(row[name] for row in table) for name in commands}


def large_site(folder: Path, size: int) -> Path:
    # The range that is set aside for benchmarks. `validate` contacts nothing.
    addresses = list(IPv4Network("198.18.0.0/20").hosts())[9:]
    hosts = "".join(
        f"  n{n}: {{profile: hgx-8xh800, address: {addresses[n]}, roles: [{'control' if n < 3 else 'compute'}]}}\n"
        for n in range(size)
    )
    folder.mkdir()
    (folder / "cluster.yml").write_text(
        "format: 1\nname: large\nkubernetes: {version: 1.34.3, vip: 198.18.0.2}\n"
        f"networks:\n  service: {{cidr: 198.18.0.0/20}}\nhosts:\n{hosts}"
    )
    return folder


def floor_b(site_folder: Path) -> Command:
    site = load_site(site_folder)
    variables = {
        "ansible_user": "root",
        "ansible_pipelining": True,
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_ssh_args": shlex.join(ssh.options(site)),
    }
    hosts = {name: {"ansible_host": str(host.address)} for name, host in site.servers.items()}
    inventory = site_folder / "floor-b.json"
    inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}))
    return ["ansible-playbook", "-i", inventory, "floor_b.yml"]


def _fresh_lab(site: Path) -> None:
    subprocess.run(["aictl", "-C", site, "lab", "down"], capture_output=True)
    measure(["aictl", "lab", "up", site, "--example", "campus", "--system=debian-13"])
    os.sync()


def install_each_way(work: Path, peaks: list[int]) -> dict[str, float]:
    """The floor repeats the install that aictl has just made."""
    site, packed = work / "campus", work / "payload"
    _fresh_lab(site)
    measure(["aictl", "-C", site, "plan"])  # Fills the controller's cache, and changes no host.
    ours = measure(["aictl", "-C", site, "apply", "--yes"], peaks)
    payload.pack_cluster(load_site(site), packed)
    _fresh_lab(site)
    payload.write_ssh_wrapper(load_site(site), packed)
    floor = measure([HERE / "floor_a.sh", packed, *load_site(site).servers])
    payload.require_same_end_state(site)
    shutil.rmtree(packed)
    return {"first install": ours, "floor A": floor}


def on_the_lab(work: Path, installs: int) -> dict[str, float]:
    peaks: list[int] = []
    try:
        return medians_of(install_each_way(work, peaks) for _ in range(installs)) | {"MiB": max(peaks) / 2**20}
    finally:
        subprocess.run(["aictl", "-C", work / "campus", "lab", "down"], capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--installs", type=int, default=3, help="pairs of first installs; 0 needs no lab")
    installs = parser.parse_args().installs
    # pip does this for an installed package, but not for an editable one.
    for source in (Path(aictl.__file__).parent, HERE.parent / "plugins"):
        compileall.compile_dir(source, quiet=1)
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as folder:
        work = Path(folder)
        offline: dict[str, Command] = {
            "ansible --version": ["ansible", "--version"],
            "--help": ["aictl", "--help"],
            "validate": ["aictl", "-C", HERE.parent / "inventories/campus", "validate"],
            "validate, 250 hosts": ["aictl", "-C", large_site(work / "250", 250), "validate"],
            "validate, 2,500 hosts": ["aictl", "-C", large_site(work / "2500", 2500), "validate"],
        }
        times = medians(offline, rounds=11) | (on_the_lab(work, installs) if installs else {})
    targets = [
        ("first install", "floor A", 1),
        ("--help", "ansible --version", 1),
        ("validate", "ansible --version", 1),
        ("validate, 2,500 hosts", "validate, 250 hosts", 12),
    ]
    missed = print_ratios(times, targets)
    if installs:
        print(f"\nPeak memory of the controller: {times['MiB']:.0f} MiB (target: under 1024)")
    sys.exit(missed or times.get("MiB", 0) >= 1024)


if __name__ == "__main__":
    main()
