"""Prometheus and Alertmanager, asked from their own host through SSH, so that it works wherever SSH does."""

import json
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

from aictl.engine import ssh
from aictl.errors import AictlError, BadInput
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.deployment import PROGRAMS

_TOOL = str(PROGRAMS / "tool")
# Longer than ssh waits, so that it can say why a host does not answer.
_ANSWER_S = ssh.CONNECT_TIMEOUT_S + 5


class Request(NamedTuple):
    server: str
    path: str
    method: str = "GET"
    body: Any = None


def require_monitoring(site: Site) -> None:
    if not site.monitoring.enabled:
        raise BadInput(
            "monitoring is off. Add `monitoring: {enabled: true}` to the site file, and run `aictl apply`.",
            "monitoring_off",
        )


def tool(site: Site, host: str, *arguments: str) -> list[str]:
    return ssh.root_command(site, host, _TOOL, *arguments)


def complaint(host: str, status: int, said: str) -> str:
    if status == ssh.SSH_FAILED or ssh.recognize(said):
        return "{}: {}. {}".format(host, *ssh.explain(said))
    return f"{host}: {said.strip()[-300:]}. Run `aictl doctor`, or `aictl apply` if monitoring is new."


def run_tool(site: Site, host: str, *arguments: str) -> Any:
    try:
        done = ssh.run_as_root(site, host, _TOOL, *arguments, timeout=_ANSWER_S)
    except subprocess.TimeoutExpired:
        raise AictlError(
            "{host}: it gave no answer in {seconds} s. Run `aictl doctor`.",
            "command_failed",
            host=host,
            seconds=_ANSWER_S,
        ) from None
    if done.returncode:
        raise AictlError("{problem}", "command_failed", problem=complaint(host, done.returncode, done.stderr))
    return json.loads(done.stdout)


def ask_host(site: Site, host: str, *requests: Request) -> list[Any]:
    return list(run_tool(site, host, "ask", json.dumps(requests)))


def from_each(site: Site, question: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    """The monitoring hosts' answers, as they come. It raises only if none gives one."""
    require_monitoring(site)
    ssh.options(site)
    pool, errors = ThreadPoolExecutor(), []
    asked = {pool.submit(question, host): host for host in site.monitoring.hosts}
    pool.shutdown(wait=False)
    for answer in as_completed(asked):
        try:
            yield asked[answer], answer.result()
        except AictlError as error:
            errors.append(f"  {error}")
    if len(errors) == len(asked):
        causes = "\n".join(sorted(errors))
        raise AictlError("no monitoring host answers.\n{causes}", "no_monitoring_host", causes=causes)


def alertmanager_api(path: str, method: str = "GET", body: Any = None) -> Request:
    return Request("alertmanager", f"/api/v2/{path}", method, body)
