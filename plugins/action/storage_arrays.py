"""Makes the shares on every array; see the module of this name."""

from typing import Any

from aictl.engine import vault
from aictl.errors import AictlError
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


class ActionModule(ControllerAction):
    def act(self, variables: dict[str, Any]) -> Result:
        # Every host's worker would inherit its HTTP client, and only this task needs one.
        from aictl.storage import array_shares

        intent = this_run().intent
        site, changes, problems = intent.site, Changes(self._task.check_mode), []
        for name in (name for name, host in site.devices.items() if host.array and site.storage.shares(name)):
            mounts = ", ".join(share["name"] for share in site.storage.shares(name))
            former = site.storage.clients_lost(intent.current.storage, name)
            try:
                array_shares.converge(changes, site, name, former)
            except AictlError as error:
                if former and intent.leaving:  # Once the site is saved, nothing would know these addresses.
                    raise AictlError(f"{name} still serves {', '.join(former)}: {error}") from None
                if isinstance(error, vault.Locked):
                    changes.warnings.append(f"{name} was not asked about {mounts}: {error}")
                else:
                    problems.append(f"the share of {mounts} is not known to be as in the site: {error}")
        if changes.check_mode:
            changes.warnings += problems
        return changes.result() | {"problems_left": problems}
