"""Takes the cluster lock for the rest of the run; see the module of this name."""

from typing import Any

from aictl.engine import lock, ssh
from aictl.engine.run_state import Run
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run


class ActionModule(ControllerAction):
    def act(self, variables: dict[str, Any]) -> Result:
        run = this_run()
        if run.request_error:
            raise run.request_error
        if self._task.check_mode or "lock" in run.state.read():
            return {}
        intent, request = run.intent, run.intent.request
        for name in request.replace_hosts if request.new_host_key else ():
            ssh.forget_host_key(intent.site, str(intent.site.servers[name].address))
        password = self.sudo_password(variables)
        aliases, commands = {node: alias for alias, node in intent.leaving.items()}, {}
        for name, host in intent.current.with_role("control").items():
            own = variables["hostvars"][aliases.get(name, name)]
            commands[str(host.address)] = ssh_command(
                self._templar, own, lock.remote_line(own["ansible_user"], bool(password))
            )
        # Alerts for these hosts are silenced while the lock is held. This drill is to show that they fire.
        silenced = [] if request.options["drill"] == "node-failure" else [*intent.targets, *intent.leaving.values()]
        holder: Run = {**run.holder, "hosts": silenced}
        if request.break_lock:
            holder["broke_lock"] = True
        run.state.add(lock=lock.take(commands, password, holder, run.pid, run.state))
        return {}
