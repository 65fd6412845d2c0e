"""Makes a key for a control host that has none; see the module of this name."""

from typing import Any

from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result


class ActionModule(Action):
    def act(self, variables: dict[str, Any]) -> Result:
        found = super().act(variables)
        if found.get("failed") or found["certificate"]:
            return found
        # Only now, as cryptography is slow to import.
        from aictl.bundle.server_key import new_key_pair

        address = self._task.args["address"]
        return self.module(variables, self._task.action, address=address, key_pair=new_key_pair(address))
