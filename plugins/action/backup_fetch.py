"""Brings a control host's backup to the controller; see the module of this name."""

import secrets
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ansible import constants

from aictl.cluster import backup
from aictl.errors import AictlError
from ansible_collections.aictl.cluster.plugins.module_utils import archive
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


class ActionModule(Action):
    def _download(self, variables: dict[str, Any], passphrase: str, target: Path) -> Result:
        salt = secrets.token_hex(16)
        lock = {"salt": salt, "stretched": archive.stretch(passphrase, salt).hex()}
        user = self._templar.template(variables["ansible_user"])
        result = self.module(variables, "aictl.cluster.backup_fetch", **self._task.args, user=user, **lock)
        if result.get("failed"):
            return result
        copy = shlex.quote(result["copy"])
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".aictl-") as folder:
            received, sealed = Path(folder, "received"), Path(folder, "sealed")
            with received.open("wb") as stream:
                command = ssh_command(self._templar, variables, f"cat {copy} && rm {copy}")
                done = subprocess.run(
                    command, stdin=subprocess.DEVNULL, stdout=stream, stderr=subprocess.PIPE, text=True
                )
            if done.returncode:
                raise AictlError(f"the download failed: {done.stderr.strip()[-500:]}")
            archive.copy_with_slot(received, sealed, result["slot"])
            opened = backup.open_backup(str(sealed), passphrase)
            sealed.replace(target)
        facts = {key: value for key, value in opened.facts.items() if key != "nonce"}
        this_run().notes.add(archive={"file": str(target), "key": opened.key.hex(), "created": facts["created"]})
        return {"slot": result["slot"], "report": {"backup": facts | {"file": str(target)}}}

    def act(self, variables: dict[str, Any]) -> Result:
        intent = this_run().intent
        if not intent.request.backup_file:  # Only for this run, which keeps the key in memory.
            target, passphrase = Path(constants.DEFAULT_LOCAL_TMP, "recovery.backup"), secrets.token_hex(16)
        else:
            target, passphrase = Path(intent.request.backup_file).absolute(), backup.require_passphrase()
        return {"slot": {}} if self._task.check_mode else self._download(variables, passphrase, target)
