"""First contact with a host: pins its key and finds it a Python, which a module cannot do, then runs a module.

meta/runtime.yml lists the modules that come here.
"""

import shlex
import subprocess
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from aictl.engine import ssh, upload
from aictl.errors import AictlError
from aictl.onboard.python import ADVICE, PROBE, bring_python, usable_python
from aictl.site.load import load_site
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import SYSTEM
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_modules import ReadingAction
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command


class ActionModule(ReadingAction):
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
        result = super().act(variables)
        if "clock" in result:
            result["clock_offset"] = result["clock"] - time.time()
        return result | {"python": python}
