"""Makes the shares on every array; see the module of this name."""

from typing import Any

from aictl.engine import vault
from aictl.errors import AictlError
from aictl.storage import array_shares
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


class ActionModule(ControllerAction):
    def act(self, variables: dict[str, Any]) -> Result:
        site, changes, problems = this_run().intent.site, Changes(self._task.check_mode), []
        for name in (name for name, host in site.devices.items() if host.array and site.storage.shares(name)):
            mounts = ", ".join(share["name"] for share in site.storage.shares(name))
            former = site.storage.clients_lost(this_run().intent.current.storage, name)
            try:
                array_shares.converge(changes, site, name, former)
                former = []
            except vault.Locked as error:
                changes.warnings.append(f"{name} was not asked about {mounts}: {error}")
            except AictlError as error:
                problems.append(f"the share of {mounts} is not known to be as in the site: {error}")
            if former:
                changes.warnings.append(f"{name} may still serve {', '.join(former)}. Remove those clients there")
        changes.warnings += problems if changes.check_mode else []
        return changes.result() | {"problems_left": problems}
