"""Calls a function of module_utils on many hosts side by side, over SSH and with no Ansible.

It is only for reading: it takes no lock, passes no gate, and leaves no record.
"""

import json
import os
import socket
import subprocess
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from aictl.engine import host_code, ssh
from aictl.engine.forks import forks_of
from aictl.engine.outcome import Failure, Outcome
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.common import direct_call
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import INSTALLED, OLDEST, SYSTEM, USER_CACHE

# The function, with all its arguments by name but for `changes`.
Call = partial[Any]
Answer = dict[str, Any] | Failure

# The code of a failure after the login and before Python has started. As a rule it is absent or too old.
NO_PYTHON = "no_python"
# A host that takes longer is only being waited for, which costs the controller nothing. So the next one may begin.
_TURN_S = 2
_TICK_S = 0.2
# A Python of aictl's is there only if the host's own is too old.
_SHELL = f"""
exec 2>&1
echo; echo '{direct_call.LOGGED_IN}'
loader=$1; shift
for python in {INSTALLED} {USER_CACHE}/python/bin/python3 {SYSTEM}; do
  if [ -x "$python" ]; then exec "$@" "$python" -I -S -c "$loader"; fi
done
exit 1
"""
# The request is the last line, as sudo leaves the password unread where it needs none.
_LOADER = f"""import json, sys
if sys.version_info < {OLDEST}: sys.exit('it is too old')
print('\\n{direct_call.STARTED}', flush=True)
program, request = json.loads(sys.stdin.buffer.read().splitlines()[-1])
exec(program)
main(request)"""


class Timeouts(NamedTuple):
    # For each of the login, Python's start and the imports.
    step_s: float
    answer_s: float


# One second more than ssh has, so that it can say why a host does not answer.
SHORT = Timeouts(ssh.CONNECT_TIMEOUT_S + 1, ssh.CONNECT_TIMEOUT_S + 1)
# npu-smi is asked several times for each card, and nvidia-smi may first have to wake them.
SLOW_TOOLS = SHORT._replace(answer_s=600)
# For hosts that may be new, and wait for a name server at each login.
LONG = Timeouts(60, 600)


@cache
def _sources(module: str) -> dict[str, str]:
    found = host_code.sources([module.removeprefix(f"{host_code.PACKAGE}."), "common.execution"])
    return {f"{host_code.PACKAGE}.{name}": text for name, text in found.items()}


def _request(call: Call) -> bytes:
    request = direct_call.Request(
        sources=_sources(call.func.__module__),
        package=host_code.PACKAGE,
        module=call.func.__module__,
        function=call.func.__name__,
        arguments=call.keywords,
    )
    return json.dumps([Path(direct_call.__file__).read_text(encoding="utf-8"), request]).encode()


class _Session:
    """One ssh command. It talks through a socket, because a write to a pipe cannot time out."""

    def __init__(self, site: Site, host: str) -> None:
        self.host, self.began = host, time.monotonic()
        self._password_line = os.fsencode(ssh.password_line(site.secrets))
        command = ssh.unattended(site, host, "sh", "-c", _SHELL, "sh", _LOADER, *ssh.as_root(site))
        self._socket, theirs = socket.socketpair()
        with theirs:
            end = theirs.fileno()
            self._process = subprocess.Popen(command, stdin=end, stdout=end, stderr=end)
        self._lines = self._socket.makefile("rb")
        # What ssh, the login shell, sudo or Python have said since the last mark.
        self._said: deque[str] = deque(maxlen=40)
        self._awaited = self._timeout_cause = ""

    def _send(self, data: bytes) -> None:
        with suppress(ConnectionError):  # It has ended, and its output says why.
            self._socket.sendall(data)

    def _await(self, mark: str, seconds: float, failing: str) -> str:
        """Returns the rest of the line that begins with `mark`."""
        self._awaited, self._timeout_cause = mark, f"{failing} in {seconds:g} s"
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._socket.settimeout(left)
            line = self._lines.readline().decode(errors="replace")
            if line.startswith(mark) and line.endswith("\n"):
                self._said.clear()
                return line.removeprefix(mark)
            if line.strip() and not line.startswith(mark):
                self._said.append(line.strip()[:400])
            if not line or ssh.SUDO_ASKS_AGAIN in line:
                raise EOFError
        raise TimeoutError

    def _converse(self, call: Call, timeouts: Timeouts) -> dict[str, Any]:
        self._send(self._password_line)
        self._await(direct_call.LOGGED_IN, timeouts.step_s, "its SSH login did not finish")
        self._await(direct_call.STARTED, timeouts.step_s, "its Python did not start")
        # Not before, or sudo would take it for a second password.
        self._send(_request(call))
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._await(direct_call.LOADED, timeouts.step_s, "its Python did not load aictl's code")
        return dict(json.loads(self._await(direct_call.ANSWER, timeouts.answer_s, "it gave no answer")))

    def _why_it_ended(self) -> Failure:
        said = "\n".join(self._said)
        if ("sudo" in said or ssh.SUDO_ASKS_AGAIN in said) and (known := ssh.recognize(said)):
            return Failure(self.host, "", *known)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_TURN_S)
        if (status := self._process.returncode) == ssh.SSH_FAILED:
            return Failure(self.host, "", *ssh.explain(said), code="unreachable")
        detail = "; ".join(list(self._said)[-2:]) or f"exit status {status}"
        if self._awaited == direct_call.STARTED:
            return Failure(self.host, "", f"its Python did not start: {detail}", "", code=NO_PYTHON)
        return Failure(self.host, "", f"it ended with no answer: {detail}", "")

    def ask(self, call: Call, timeouts: Timeouts) -> Answer:
        try:
            answer = self._converse(call, timeouts)
        except TimeoutError:
            advice = f"Look for what hangs there, with `aictl ssh {self.host}` or at its console."
            return Failure(self.host, "", self._timeout_cause, advice, code="unreachable")
        except (EOFError, ConnectionError):
            return self._why_it_ended()
        finally:
            self.stop()
            self._process.wait()
            self._lines.close()
            self._socket.close()
        if "found" not in answer:
            return Failure(self.host, "", answer["cause"], answer["advice"])
        return dict(answer["found"])

    def stop(self) -> None:
        """From any thread. The shared connection holds the socket's other end too, and outlives the command."""
        self._process.kill()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


def call_hosts(
    site: Site, calls: Mapping[str, Call], timeouts: Timeouts, outcome: Outcome, tick: Callable[[], None]
) -> None:
    """Adds each host's result or failure to `outcome` as it comes. Hosts begin in the order of `calls`.

    Meanwhile it calls `tick`, at least a few times a second. An exception from that ends all calls.
    """
    waiting, forks = deque(calls), forks_of(site)
    running: dict[Future[Answer], _Session] = {}
    with ThreadPoolExecutor(max(1, len(calls))) as pool:
        try:
            while waiting or running:
                tick()
                having_a_turn = sum(time.monotonic() < own.began + _TURN_S for own in running.values())
                for _ in range(min(len(waiting), forks - having_a_turn)):
                    session = _Session(site, waiting.popleft())
                    running[pool.submit(session.ask, calls[session.host], timeouts)] = session
                for done in wait(running, _TICK_S, FIRST_COMPLETED).done:
                    host, answer = running.pop(done).host, done.result()
                    if isinstance(answer, Failure):
                        outcome.failures.append(answer)
                    else:
                        outcome.results[host] = answer
        finally:
            for session in running.values():
                session.stop()
