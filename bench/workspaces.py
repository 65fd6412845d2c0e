"""Measures 50 students who start workspaces at once, beside `kubectl apply` of the same pods. Exits 1 if too slow.

Each is the lab's JupyterLab, with no card and no VS Code. Both sides are timed until all pods are Running.
It runs under Kueue where `AICTL_UPSTREAM` has that program, and else under Kubernetes' own scheduler.
"""

import argparse
import contextlib
import csv
import json
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from timing import HERE, measure, medians_of, print_ratios

from aictl.clients import https
from aictl.clients.kubernetes import Api, Item
from aictl.engine.dial import dial
from aictl.site.load import load_site
from aictl.site.model import Site
from aictl.teaching.admin.session import open_admin_session

sys.path.append(str(HERE.parent / "tests"))
import real_kueue

STUDENTS, TENANT = 50, "lesson"
TARGETS = [("workspaces", "kubectl apply", 1.5)]
# A node reserves an eighth of a workspace's cores, and the lab's three have only three cores free.
PLATFORM = {
    "addons": ["workspaces"],
    "workspaces": {"memory_gb": 1},
    "values": {"workspaces": {"workspaces": {"cpu": 0.4}}},
}
_PODS, _LIMIT_S = f"/api/v1/namespaces/{TENANT}/pods", 1200


def _wait(what: str, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _LIMIT_S
    while not is_done():
        if time.monotonic() > deadline:
            sys.exit(f"after {_LIMIT_S} s, it is still not so that {what}")
        time.sleep(1)


class Browser:
    def __init__(self, site: Site, ca: str, name: str, password: str) -> None:
        context = https.tls_context(ca)

        def connect(host: str, port: int) -> ssl.SSLSocket:
            return context.wrap_socket(dial(site, host, port, timeout=_LIMIT_S), server_hostname=host)

        self.client, self.url = https.direct_client(connect, _LIMIT_S), site.platform.info["url"]
        self.client.get(f"{self.url}/hub/login")
        self._post("/hub/login?next=/hub/home", username=name, password=password)
        self.client.get(f"{self.url}/hub/home").raise_for_status()

    def _post(self, path: str, **form: str) -> httpx.Response:
        guard = next(cookie.value for cookie in self.client.cookies.jar if cookie.name.endswith("_xsrf"))
        answer = self.client.post(self.url + path, data=form | {"_xsrf": guard})
        if not answer.is_redirect:
            sys.exit(f"{path} answers {answer.status_code}: {answer.text[-500:]}")
        return answer

    def start(self) -> None:
        self._post("/hub/spawn", card="")

    def state(self) -> str:
        answer = self.client.get(f"{self.url}/hub/spawn")
        if not answer.is_redirect:
            return "stopped"
        return "pending" if "spawn-pending" in answer.headers["Location"] else "ready"


def _await_running(api: Api) -> None:
    """It asks only whether there are fifty, as whole lists would take the cores that are measured."""

    def are_running() -> bool:
        first = api.ask("GET", _PODS, fieldSelector="status.phase!=Running", limit="1", resourceVersion="0")
        if first["items"]:
            return False
        page = api.ask("GET", _PODS, limit="1")
        return bool(page["metadata"].get("remainingItemCount", 0) + 1 == STUDENTS)

    _wait("all are running", are_running)


def _clear(api: Api) -> None:
    api.ask("DELETE", _PODS, {"gracePeriodSeconds": 1})
    _wait("all have gone", lambda: not api.ask("GET", _PODS, limit="1")["items"])


def _as_written(pod: Item) -> Item:
    """Kueue puts the chosen node in `nodeSelector`. What else it has added, the tenancy service drops."""
    metadata = {key: pod["metadata"][key] for key in ("name", "namespace", "labels", "annotations")}
    spec = {key: value for key, value in pod["spec"].items() if key not in ("nodeName", "nodeSelector", "priority")}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _rounds(folder: Path, passwords: Mapping[str, str], count: int) -> Iterator[dict[str, float]]:
    site, file = load_site(folder), folder / "pods.json"
    with open_admin_session(site) as admin, ThreadPoolExecutor(STUDENTS) as pool:
        api = admin.api
        browsers = [Browser(site, api.ca, *login) for login in passwords.items()]
        for _ in range(count):
            began = time.monotonic()
            starts = [pool.submit(browser.start) for browser in browsers]
            _await_running(api)
            times = {"workspaces": time.monotonic() - began}
            for start, browser in zip(starts, browsers, strict=True):
                start.result()
                _wait("the hub has an answer", lambda own=browser: own.state() != "pending")  # type: ignore[misc]
            times["until JupyterLab answers"] = time.monotonic() - began
            if failed := sum(browser.state() != "ready" for browser in browsers):
                sys.exit(f"{failed} workspaces did not start")
            file.write_text("\n".join(json.dumps(_as_written(pod)) for pod in api.items(_PODS)))
            _clear(api)
            _wait("the hub knows that", lambda: all(browser.state() == "stopped" for browser in browsers))
            began = time.monotonic()
            measure(["aictl", "-C", folder, "kubectl", "--", "apply", f"--filename={file}"])
            _await_running(api)
            yield times | {"kubectl apply": time.monotonic() - began}
            _clear(api)


def run(folder: Path, rounds: int) -> bool:
    aictl, roster = ["aictl", "-C", str(folder)], folder / "lesson.csv"
    roster.write_text("Username\n" + "".join(f"student-{number}\n" for number in range(STUDENTS)))
    measure([*aictl, "tenant", "create", TENANT, "--cpu=100", "--memory=100Gi"])
    measure([*aictl, "user", "import", roster, f"--tenant={TENANT}", "--yes"])
    with (folder / "lesson-passwords.csv").open(encoding="utf-8-sig") as stream:
        passwords = {row["Username"]: row["Password"] for row in csv.DictReader(stream)}
    # The first round pulls the image, which both sides then have.
    measured = _rounds(folder, passwords, rounds + 1)
    print("with the pull:", next(measured), file=sys.stderr)
    return print_ratios(medians_of(measured), TARGETS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as work, contextlib.ExitStack() as cleanup:
        aictl = ["aictl", "-C", folder := Path(work, "campus")]
        cleanup.callback(subprocess.run, [*aictl, "lab", "down"], capture_output=True)
        measure(["aictl", "init", folder, "--example=campus"])
        share = {"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}}
        platform = PLATFORM if real_kueue.is_there() else PLATFORM | {"scheduler": "kubernetes"}
        print("scheduler:", platform.get("scheduler", "kueue"), file=sys.stderr)
        with (folder / "cluster.yml").open("a") as stream:
            stream.write(f"storage: {json.dumps(share)}\nplatform: {json.dumps(platform)}\n")
        measure([*aictl, "lab", "up", "--no-cards"])
        if real_kueue.is_there():
            cleanup.enter_context(real_kueue.in_the_catalog(folder, Path(work)))
        measure([*aictl, "apply", "--yes"])
        sys.exit(run(folder, rounds))


if __name__ == "__main__":
    main()
