"""First contact with a host: pins its key and finds it a Python, which a module cannot do, then runs a module.

meta/runtime.yml lists the modules that come here.
"""

import shlex
import subprocess
import time
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from aictl.engine import ssh, upload
from aictl.engine.host_session import CALL_FAILED, LONG, SUDO_REFUSED, HostFailed
from aictl.errors import AictlError
from aictl.onboard.python import ADVICE, PROBE, bring_python, usable_python
from aictl.site.load import load_site
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import SYSTEM
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_modules import (
    definition_of,
    module_call,
    open_session,
)
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command

# The survey waits for what a killed run has left at work.
_TIMEOUTS = LONG._replace(answer_s=24 * 3600)


class ActionModule(Action):
    def _shell(
        self, variables: dict[str, Any], script: str, stdin: Iterable[bytes] = ()
    ) -> subprocess.CompletedProcess[str]:
        command = ssh_command(self._templar, variables, f"sh -c {shlex.quote(script)}")
        try:
            return upload.send(command, stdin, timeout=60)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, ssh.SSH_FAILED, "", "the login hung")

    def _bring_python(self, variables: dict[str, Any], probed: str) -> str:
        return bring_python(load_site(Path(variables["aictl_site_file"])), partial(self._shell, variables), probed)

    def _run_module(self, variables: dict[str, Any], python: str) -> Result:
        """With no Ansible if it can, so that a host on which nothing differs needs no connection of Mitogen's."""
        call = module_call(definition_of(self._task.action), self._task.args)
        try:
            with closing(open_session(self._templar, variables, self.sudo_password(variables), python)) as session:
                answer = session.call(call, _TIMEOUTS, self._task.check_mode)
        except HostFailed as error:
            # One more wrong password could lock the account.
            if error.failure.code in (CALL_FAILED, SUDO_REFUSED):
                return {"failed": True, "msg": error.failure.cause, "advice": error.failure.advice}
            return super().act(variables)
        for note in answer.notes:
            self._display.warning(note)
        return {"notes": answer.notes, **answer.found}

    def act(self, variables: dict[str, Any]) -> Result:
        probe, python = self._shell(variables, PROBE), SYSTEM
        if probe.returncode != ssh.SSH_FAILED:
            try:
                python = usable_python(probe.stdout) or self._bring_python(variables, probe.stdout)
            except AictlError as error:
                return {"failed": True, "msg": str(error), "advice": ADVICE}
        elif "Permission denied" not in probe.stderr:  # Ansible may have a password or key that this probe has not.
            return {"unreachable": True, "msg": probe.stderr.strip()}
        variables["ansible_python_interpreter"] = python
        result = self._run_module(variables, python)
        if "clock" in result:
            result["clock_offset"] = result["clock"] - time.time()
        return result | {"python": python}
