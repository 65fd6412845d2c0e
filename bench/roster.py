"""Measures `user import` of 450 students beside one `kubectl apply` of the same objects. Exits 1 if it is too slow."""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import measure, print_ratios

STUDENTS = 450
TARGETS = [("user import", "kubectl apply", 3.0)]


def _as_written(item: dict[str, Any]) -> dict[str, Any]:
    kept = {
        key: value for key, value in item["metadata"].items() if key in ("name", "namespace", "labels", "annotations")
    }
    return {key: value for key, value in item.items() if key != "status"} | {"metadata": kept}


def one_round(folder: Path, tenant: str) -> tuple[float, float]:
    aictl = ["aictl", "-C", str(folder)]
    kubectl = [*aictl, "kubectl", "--"]
    roster, objects = folder / f"{tenant}.csv", folder / f"{tenant}.json"
    roster.write_text("Username,Full name\n" + "".join(f"{tenant}-{n},Student {n}\n" for n in range(STUDENTS)))
    measure([*aictl, "tenant", "create", tenant])
    ours = measure([*aictl, "user", "import", roster, f"--tenant={tenant}", "--yes"])
    people = ["secrets,serviceaccounts", "--namespace=aictl-users", f"--selector=aictl.cluster/tenant={tenant}"]
    roles = ["rolebinding/aictl-member", f"namespace/{tenant}", f"--namespace={tenant}"]
    policies = ["networkpolicies", f"--namespace={tenant}", "--selector=aictl.cluster/owner"]
    queries = [[*kubectl, "get", *own, "--output=json"] for own in (people, roles, policies)]
    found = [json.loads(subprocess.check_output(query)) for query in queries]
    objects.write_text("\n".join(json.dumps(_as_written(item)) for own in found for item in own["items"]))
    for own in (people, policies):
        measure([*kubectl, "delete", *own, "--wait=false"])
    floor = measure([*kubectl, "apply", f"--filename={objects}"])
    measure([*aictl, "tenant", "delete", tenant, "--delete-data", "--yes"])
    print(f"{ours:.1f} s beside {floor:.1f} s", file=sys.stderr)
    return ours, floor


def run(folder: Path, rounds: int) -> bool:
    ours, floor = zip(*(one_round(folder, f"class{number}") for number in range(rounds)), strict=True)
    return print_ratios({"user import": statistics.median(ours), "kubectl apply": statistics.median(floor)}, TARGETS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as work, contextlib.ExitStack() as cleanup:
        aictl = ["aictl", "-C", folder := Path(work, "campus")]
        cleanup.callback(subprocess.run, [*aictl, "lab", "down"], capture_output=True)
        measure([*aictl, "lab", "up", "--example=campus", "--no-cards"])
        measure([*aictl, "apply", "--yes"])
        measure([*aictl, "storage", "add", "data", "--path=/data", "--source=192.0.2.20:/data", "--yes"])
        sys.exit(run(folder, rounds))


if __name__ == "__main__":
    main()
