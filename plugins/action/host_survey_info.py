from typing import Any

from ansible.errors import AnsibleError

from aictl.engine import ssh
from ansible_collections.aictl.cluster.plugins.action import first_contact


class ActionModule(first_contact.ActionModule):
    def act(self, variables: dict[str, Any]) -> dict[str, Any]:
        if not self._task.args.get("optional"):
            return super().act(variables)
        try:
            result = super().act(variables)
        except AnsibleError as error:
            result = {"unreachable": True, "msg": str(error)}
        if result.get("failed") and "advice" in result:
            return {"silent": [result["msg"], result["advice"]]}
        if result.get("failed") or result.get("unreachable"):
            return {"silent": list(ssh.explain(f"{result.get('module_stderr', '')}\n{result.get('msg')}"))}
        return result
