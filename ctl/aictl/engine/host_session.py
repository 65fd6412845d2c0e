"""One SSH command in which a host runs functions of module_utils as root, with no Ansible.

A function is stopped at the first change that it would make. Changes are Ansible's to make, behind its gates.
"""

import json
import os
import shlex
import socket
import subprocess
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from aictl.engine import host_code, ssh
from aictl.engine.outcome import Failure
from ansible_collections.aictl.cluster.plugins.module_utils.common import direct_call
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import WouldChange
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import INSTALLED, OLDEST, SYSTEM, USER_CACHE

# The function, with all its arguments by name but for `changes`.
Call = partial[Any]

# The code of a failure after the login and before Python has started. As a rule it is absent or too old.
NO_PYTHON = "no_python"
SUDO_REFUSED = "sudo_refused"
# The function itself has failed, and the session can go on.
CALL_FAILED = "call_failed"
_EXIT_S = 2
# A Python of aictl's is there only if the host's own is too old.
_ANY_PYTHON = f"{INSTALLED} {USER_CACHE}/python/bin/python3 {SYSTEM}"
_SHELL = """
exec 2>&1
echo; echo '{mark}'
loader=$1; shift
for python in {pythons}; do
  if [ -x "$python" ]; then exec "$@" "$python" -I -S -c "$loader"; fi
done
exit 1
"""
# It passes over the password, which sudo leaves unread where it needs none.
_PROGRAM = "#aictl program "
_LOADER = f"""import json, sys
if sys.version_info < {OLDEST}: sys.exit('it is too old')
print('\\n{direct_call.STARTED}', flush=True)
exec(next(json.loads(line[{len(_PROGRAM)}:]) for line in sys.stdin.buffer if line.startswith(b'{_PROGRAM}')))
main()"""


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


class Answer(NamedTuple):
    found: dict[str, Any]
    # The function's warnings.
    notes: list[str]


class HostFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.cause)
        self.failure = failure


def remote_words(sudo: Sequence[str], python: str | None = None) -> list[str]:
    """The command that ssh is to run. With no `python`, it finds one."""
    script = _SHELL.format(mark=direct_call.LOGGED_IN, pythons=shlex.quote(python) if python else _ANY_PYTHON)
    return ["sh", "-c", script, "sh", _LOADER, *sudo]


class HostSession:
    """It talks through a socket, because a write to a pipe cannot time out."""

    def __init__(self, host: str, command: Sequence[str], sudo_password: str | None) -> None:
        """`command` is ssh's, and runs `remote_words`."""
        self.host, self._sudo_password = host, sudo_password
        self._socket, theirs = socket.socketpair()
        with theirs:
            end = theirs.fileno()
            self._process = subprocess.Popen(command, stdin=end, stdout=end, stderr=end)
        self._lines = self._socket.makefile("rb")
        # What ssh, the login shell, sudo or Python have said since the last mark.
        self._said: deque[str] = deque(maxlen=40)
        self._awaited = self._timeout_cause = ""
        self._sent_sources: set[str] = set()

    def _send(self, line: str) -> None:
        with suppress(ConnectionError):  # It has ended, and its output says why.
            self._socket.sendall(os.fsencode(f"{line}\n"))

    def _expect(self, mark: str, seconds: float, failing: str) -> None:
        self._awaited, self._timeout_cause = mark, f"{failing} in {seconds:g} s"
        self._deadline = time.monotonic() + seconds
        self._socket.settimeout(seconds)

    def _read_to_mark(self) -> str:
        """Returns the rest of that line."""
        while (left := self._deadline - time.monotonic()) > 0:
            self._socket.settimeout(left)
            line = self._lines.readline().decode(errors="replace")
            if line.startswith(self._awaited) and line.endswith("\n"):
                self._said.clear()
                return line.removeprefix(self._awaited)
            if line.strip() and not line.startswith(self._awaited):
                self._said.append(line.strip()[:400])
            if not line or ssh.SUDO_ASKS_AGAIN in line:
                raise EOFError
        raise TimeoutError

    def _why_it_ended(self) -> Failure:
        said = "\n".join(self._said)
        if ("sudo" in said or ssh.SUDO_ASKS_AGAIN in said) and (known := ssh.recognize(said)):
            return Failure(self.host, "", *known, code=SUDO_REFUSED if ssh.SUDO_ASKS_AGAIN in said else "failed")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_S)
        if (status := self._process.returncode) == ssh.SSH_FAILED:
            return Failure(self.host, "", *ssh.explain(said), code="unreachable")
        detail = "; ".join(list(self._said)[-2:]) or f"exit status {status}"
        if self._awaited == direct_call.STARTED:
            return Failure(self.host, "", f"its Python did not start: {detail}", "", code=NO_PYTHON)
        return Failure(self.host, "", f"it ended with no answer: {detail}", "")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            advice = f"Look for what hangs there, with `aictl ssh {self.host}` or at its console."
            raise HostFailed(Failure(self.host, "", self._timeout_cause, advice, code="unreachable")) from None
        except (EOFError, ConnectionError):
            raise HostFailed(self._why_it_ended()) from None

    def _start(self, seconds: float) -> None:
        self._expect(direct_call.LOGGED_IN, seconds, "its SSH login did not finish")
        self._send(self._sudo_password or "")
        self._read_to_mark()
        self._expect(direct_call.STARTED, seconds, "its Python did not start")
        self._read_to_mark()
        # Not before, or sudo would take it for a second password.
        self._send(_PROGRAM + json.dumps(Path(direct_call.__file__).read_text(encoding="utf-8")))

    def _request(self, call: Call, check_mode: bool) -> direct_call.Request:
        needed = host_code.sources_of(call.func)
        new = {f"{host_code.PACKAGE}.{name}": text for name, text in needed.items() if name not in self._sent_sources}
        self._sent_sources.update(needed)
        return direct_call.Request(
            sources=new,
            package=host_code.PACKAGE,
            module=call.func.__module__,
            function=call.func.__name__,
            arguments=call.keywords,
            check_mode=check_mode,
        )

    def call(self, call: Call, timeouts: Timeouts, check_mode: bool = False) -> Answer:
        """Raises WouldChange or HostFailed."""
        with self._explaining():
            if not self._awaited:
                self._start(timeouts.step_s)
            self._expect(direct_call.LOADED, timeouts.step_s, "its Python did not load aictl's code")
            self._send(json.dumps(self._request(call, check_mode)))
            self._read_to_mark()
            self._expect(direct_call.ANSWER, timeouts.answer_s, "it gave no answer")
            answer = json.loads(self._read_to_mark())
        if "would_change" in answer:
            raise WouldChange(answer["would_change"])
        if "cause" in answer:
            raise HostFailed(Failure(self.host, "", answer["cause"], answer["advice"], code=CALL_FAILED))
        return Answer(**answer)

    def interrupt(self) -> None:
        """From any thread. The shared connection holds the socket's other end too, and outlives the command."""
        self._process.kill()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.interrupt()
        self._process.wait()
        self._lines.close()
        self._socket.close()
