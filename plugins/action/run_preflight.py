"""Checks all surveys on the controller; see the module of this name."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from aictl.cluster import backup, generation, identity, planning
from aictl.cluster.profile_match import pick_profile
from aictl.cluster.state import CLAIMING, ClusterState
from aictl.operations import registry
from aictl.site.load import load_site
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import ControllerAction, Result, failure
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run

_INSTALLING = (*CLAIMING, "replace", "upgrade", "cards", "storage")


class ActionModule(ControllerAction):
    def _cluster_state(self, variables: dict[str, Any]) -> ClusterState:
        required, run = {"type": "str", "required": True}, this_run()
        operation = {"type": "str", "choices": list(registry.operations()), "default": "apply"}
        _unused, arguments = self.validate_argument_spec(
            {"site": required, "surveys": required, "operation": operation}
        )
        intent, file = run.intent, Path(arguments["site"])
        if file != intent.current.file:
            intent = registry.intend(load_site(file, secrets=run.secrets), intent.request)
        found = {name: variables["hostvars"][name][arguments["surveys"]] for name in variables["ansible_play_hosts"]}
        # Through JSON, to shed Ansible's lazy containers.
        plain = json.loads(json.dumps(found))
        answers = {name: survey for name, survey in plain.items() if "silent" not in survey}
        unreachable = {name: tuple(survey["silent"]) for name, survey in plain.items() if "silent" in survey}
        return ClusterState(arguments["operation"], intent, answers, unreachable, run.state.read().get("lock"))

    def act(self, variables: dict[str, Any]) -> Result:
        state, run_state = self._cluster_state(variables), this_run().state
        if state.operation == "restore" and (file := state.intent.request.restore_file):
            opened = backup.open_backup(file, backup.require_passphrase(this_run().secrets))
            run_state.add(archive={"file": file, "key": opened.key.hex(), "created": opened.facts["created"]})
            state = replace(state, backup=opened.facts)
        unprofiled = [name for name in state.intent.unprofiled if name in state.answers]
        # Someone else's host is refused for that, and not for its hardware.
        own = [name for name in unprofiled if state.is_ours(state.answers[name]) or not state.answers[name]["identity"]]
        profiles = {name: pick_profile(state.site, name, state.answers[name]) for name in own}
        state = replace(state, intent=state.intent.with_profiles(profiles))
        problems = registry.problems(state)
        own_hosts = [
            state.intent.address_of(name)
            for name, found in state.answers.items()
            if state.is_ours(found) or not problems
        ]
        run_state.add(
            cluster=state.cluster_id,
            own_hosts=own_hosts,
            containerd=state.kept_containerd,
            scheduler=state.kept_scheduler,
        )
        if problems:
            return failure(problems)
        transactions: dict[str, Any] = {}
        if state.operation in _INSTALLING:
            # Slow to import, and few operations need it.
            from ansible_collections.aictl.cluster.plugins.plugin_utils.image_pins import record_pins
            from ansible_collections.aictl.cluster.plugins.plugin_utils.readiness import check_bundle

            if not self._task.check_mode:
                record_pins(state)
            problems, transactions = check_bundle(state)
            if problems:
                return failure(problems)
            run_state.add(package_transactions=transactions)
        if not state.control:
            run_state.add(lists=registry.host_lists(state))
            return {"notes": planning.warnings(state)}
        if not self._task.check_mode and (state.record or state.operation in CLAIMING):
            identity.remember_id(state.site, state.cluster_id)
        run_state.add(
            record=state.next_record | {"files": generation.packed(state.files)}, lists=registry.host_lists(state)
        )
        for warning in (warnings := planning.warnings(state)):
            self._display.warning(warning)
        news = [f"{name} fits the profile {profile}" for name, profile in profiles.items()]
        messages = {"notes": warnings, "news": news, "backup_created": state.backup and state.backup["created"]}
        return messages | {"installing": sorted(transactions)} | planning.facts(state)
