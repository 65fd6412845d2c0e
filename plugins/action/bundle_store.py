"""Uploads to a control host what its store lacks; see the module of this name."""

import shlex
from typing import Any

from aictl.bundle.store import Store
from aictl.engine import upload
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command

# The first command clears what a killed upload has left.
RECEIVE = f"""{upload.RECEIVE}
rm -rf /var/tmp/aictl-upload.* 2>/dev/null
folder=$(mktemp -d /var/tmp/aictl-upload.XXXXXXXX) && cd "$folder" && receive && echo "$folder"
"""


class ActionModule(Action):
    def _fill(self, variables: dict[str, Any], **added: Any) -> Result:
        return self.module(variables, "aictl.cluster.bundle_store", **self._task.args, **added)

    def act(self, variables: dict[str, Any]) -> Result:
        store = Store()
        result = self._fill(variables)
        if not (missing := result.get("missing")):
            return result
        # One stream is several times quicker than Ansible's file transfer.
        receive = ssh_command(self._templar, variables, f"sh -c {shlex.quote(RECEIVE)}")
        sent = upload.send(receive, upload.of_files({digest: store.path(digest) for digest in missing}))
        if sent.returncode:
            advice = "Check the free space in /var/tmp on the host."
            return {"failed": True, "msg": f"the upload failed: {sent.stderr.strip()[-500:]}", "advice": advice}
        result = self._fill(variables, uploaded=sent.stdout.splitlines()[-1])
        if result.get("failed") and (corrupt := [digest for digest in missing if not store.holds(digest)]):
            for digest in corrupt:
                store.path(digest).unlink(missing_ok=True)
            result["advice"] = "The controller's own copy was corrupt. The next run downloads it again."
        return result
