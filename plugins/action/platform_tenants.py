"""Does for a playbook what the tenant commands do; see the module of this name."""

from datetime import datetime
from typing import Any

from aictl.errors import AictlError
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.kube.tenancy import CARRYING_OVER
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


class ActionModule(Action):
    def _take_step(self, host: str, step: str) -> Result:
        # Slow to import, and a cluster with no tenants never needs them.
        from aictl.teaching.admin import carry_over, tenants
        from aictl.teaching.admin.session import open_admin_session
        from aictl.teaching.admin.transaction import changing

        site, changes = this_run().intent.site, Changes()
        with (
            open_admin_session(site, self._task.check_mode, host) as opened,
            changing(opened, step, this_run().holder["user"], restoring=step in CARRYING_OVER) as admin,
        ):
            if step == "sync":
                admin.warnings += tenants.sync(admin)
            elif step == "carry_over_access":
                backed_up = datetime.fromisoformat(this_run().state.read()["archive"]["created"])
                carry_over.carry_over_access(admin, backed_up)
            elif step == "carry_over_tenants":
                carry_over.carry_over_tenants(admin)
        for change in admin.changes:
            changes.make(f"{change['host']}: {change['what']}")
        changes.warnings = admin.warnings
        return changes.result()

    def act(self, variables: dict[str, Any]) -> Result:
        found = super().act(variables)
        if found.get("failed") or not found["has_work"]:
            return found
        # This is a worker of its own, so the password goes with it.
        if password := self.sudo_password(variables):
            this_run().secrets.set("sudo", password)
        host = self._task.delegate_to or variables["inventory_hostname"]
        step = str(self._task.args.get("step", "sync"))
        try:
            return self._take_step(str(host), step)
        except AictlError as error:
            if step != "save":
                raise
            # The restore may be what repairs this.
            return {"notes": [f"the restore goes by the copies of the accounts that there are already, as {error}"]}
