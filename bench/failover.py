"""Holds how long each fault lasts to its limit. The lab's tests cause the faults, and record the seconds."""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from timing import HERE

from ansible_collections.aictl.cluster.plugins.module_utils.services.freezer.isolation import FROZEN_WITHIN_S

LIMITS_S = {
    "API silent: power lost": 10,
    "API silent: HAProxy failed": 10,
    "API silent: upgrade": 5,
    "API silent: node replace": 5,
    "API silent: node reboot": 5,
    "Node out: card failed": 90,
    "Node out: power lost": 90,
    "Pods frozen: host cut off": FROZEN_WITHIN_S,
}
TESTS = [
    "campus/test_1b_failover.py",
    "campus/test_6g_cut_off.py",
    "campus/test_8_monitoring.py",
    "drills/test_1_upgrade.py",
    "drills/test_2_hosts.py",
]


def read_seconds(reports: list[Path]) -> dict[str, list[float]]:
    seconds = defaultdict(list)
    for report in reports:
        for recorded in ElementTree.parse(report).iter("property"):
            if recorded.attrib["name"] in LIMITS_S:
                seconds[recorded.attrib["name"]].append(float(recorded.attrib["value"]))
    return seconds


def print_table(seconds: dict[str, list[float]]) -> bool:
    """Says whether a limit was missed. A fault that was not measured counts as missed."""
    missed = False
    print("| Measure | Seconds | Limit |\n|---|---|---|")
    for name, limit in LIMITS_S.items():
        figures = sorted(seconds.get(name, []))
        if not figures or figures[-1] > limit:
            missed = True
        print(f"| {name} | {', '.join(f'{figure:.1f}' for figure in figures) or 'not measured'} | {limit} |")
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="*", type=Path, help="of `pytest --junitxml`, to read instead of a new run")
    reports = parser.parse_args().reports
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as folder:
        if not reports:
            reports = [Path(folder) / "report.xml"]
            tests = [f"tests/lab/{name}" for name in TESTS]
            subprocess.run(["pytest", f"--junitxml={reports[0]}", *tests], cwd=HERE.parent, check=True)
        sys.exit(print_table(read_seconds(reports)))


if __name__ == "__main__":
    main()
