"""Goes through the roles' tasks for one host as Ansible would, up to the first that would change something.

So the roles stay the only definition of what a host should have. Whatever this does not understand counts as a
difference, and Ansible then runs that stage.
"""

import importlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from aictl.engine import host_code
from aictl.engine.host_session import LONG, HostSession, Timeouts
from aictl.paths import COLLECTION
from ansible_collections.aictl.cluster.plugins.lookup.host_code import ZIPS, packed
from ansible_collections.aictl.cluster.plugins.module_utils.common import files
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import WouldChange
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_modules import (
    PLUGINS,
    definition_of,
    module_call,
    open_session,
)
from ansible_collections.aictl.cluster.plugins.plugin_utils.stages import (
    IMPORT_ROLE,
    IMPORT_TASKS,
    INCLUDE_ROLE,
    Task,
    read,
    role_folder,
    role_variables,
    stages,
    tasks_of,
)

KEYWORDS = {"name", "when", "vars", "loop", "register", "run_once", "delegate_to"}
# These matter only to a task that changes something, or fails.
KEYWORDS |= {"any_errors_fatal", "throttle"}
ASSERT = "ansible.builtin.assert"
SLURP = "ansible.builtin.slurp"
_SLURP = Module(files.slurp, src={"type": "str", "required": True})
# The bundle's check reads every byte of it.
_ON_A_HOST = LONG._replace(answer_s=3600)
# These wait for the cluster to be ready. Ansible would wait again, and can say what for.
_ON_THE_CLUSTER = LONG._replace(answer_s=30)


class _ActionTask(NamedTuple):
    """What aictl's action plugins read of their task."""

    action: str
    args: Mapping[str, Any]
    check_mode: bool
    delegate_to: str | None


class _Scope(NamedTuple):
    role: Path
    # Those that the roles define, and those of `vars`.
    of_roles: Mapping[str, Any]
    of_tasks: Mapping[str, Any]
    runs_once: bool = False


@dataclass
class Findings:
    """Of one stage."""

    notes: list[str] = field(default_factory=list)
    # Those that action plugins have made, or planned, on the controller itself.
    changes: list[dict[str, str]] = field(default_factory=list)


class _WithResults(Mapping[str, Mapping[str, Any]]):
    """`hostvars`, with what the compared tasks would have registered."""

    def __init__(self, hostvars: Mapping[str, Any], registered: Mapping[str, dict[str, Any]]) -> None:
        self._hostvars, self._registered = hostvars, registered
        # Ansible gathers all of a host's variables anew at each access.
        self._of_host = cache(hostvars.__getitem__)

    def __getitem__(self, host: str) -> Mapping[str, Any]:
        return ChainMap(self._registered.get(host, {}), self._of_host(host))

    def __iter__(self) -> Iterator[str]:
        return iter(self._hostvars)

    def __len__(self) -> int:
        return len(self._hostvars)


@cache
def action_plugin_of(module: str) -> type[Action]:
    if (COLLECTION / f"plugins/action/{(name := module.removeprefix('aictl.cluster.'))}.py").exists():
        found: type[Action] = importlib.import_module(f"{PLUGINS}.action.{name}").ActionModule
        return found
    return Action


def _is_module(keyword: str) -> bool:
    return keyword == SLURP or keyword.startswith("aictl.cluster.")


def fill_caches() -> None:
    """With all that is the same for every host."""
    for stage in stages().values():
        role_variables(role_folder(stage[INCLUDE_ROLE]["name"]))
        for task in tasks_of(stage[INCLUDE_ROLE]):
            for module in (keyword for keyword in task if keyword.startswith("aictl.cluster.")):
                if action_plugin_of(module) is Action:
                    host_code.sources_of(definition_of(module).work)
    for program in ZIPS:
        packed(program)


def _conditions(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


class Comparison:
    def __init__(
        self, caller: Action, variables: Mapping[str, Any], hosts_results: Mapping[str, dict[str, Any]] | None
    ) -> None:
        """It goes through the host's own tasks. With what those gave on all hosts, it takes those that run once."""
        self._caller, self._host = caller, str(variables["inventory_hostname"])
        self._is_of_cluster = hosts_results is not None
        self.registered: dict[str, Any] = dict((hosts_results or {}).get(self._host, {}))
        hostvars = _WithResults(variables["hostvars"], {**(hosts_results or {}), self._host: self.registered})
        self._variables = {**variables, "hostvars": hostvars}
        self._sessions: dict[str, HostSession] = {}
        self._findings = Findings()

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    def is_for_host(self, stage: Task) -> bool:
        return self._holds(stage.get("when", []), _Scope(COLLECTION, {}, stage["vars"]))

    def compare(self, stage: Task, findings: Findings) -> None:
        """Raises if it differs, or may differ."""
        self._findings = findings
        if self.is_for_host(stage):
            self._role(stage[INCLUDE_ROLE], _Scope(COLLECTION, {}, stage["vars"]))

    def _variables_in(self, scope: _Scope) -> dict[str, Any]:
        """The inventory and -e win over a role's defaults. Its other variables are private, so they never meet."""
        paths = {"role_path": str(scope.role), "ansible_search_path": [str(scope.role)]}
        return {**scope.of_roles, **self._variables, **paths, **scope.of_tasks, **self.registered}

    def _templar(self, scope: _Scope) -> Any:
        return self._caller._templar.copy_with_new_env(available_variables=self._variables_in(scope))

    def _holds(self, conditions: Any, scope: _Scope) -> bool:
        return all(self._templar(scope).evaluate_conditional(own) for own in _conditions(conditions))

    def _role(self, arguments: Mapping[str, str], outer: _Scope) -> None:
        folder = role_folder(arguments["name"])
        scope = outer._replace(role=folder, of_roles={**outer.of_roles, **role_variables(folder)})
        self._file(arguments.get("tasks_from", "main.yml"), scope)

    def _file(self, name: str, scope: _Scope) -> None:
        for task in read(scope.role / "tasks" / name):
            runs_once = scope.runs_once or bool(task.get("run_once"))
            # An import may hold tasks of both kinds, and a condition may read the results of both.
            if runs_once == self._is_of_cluster or (self._is_of_cluster and not any(map(_is_module, task))):
                variables = {**scope.of_tasks, **task.get("vars", {})}
                self._task(task, scope._replace(of_tasks=variables, runs_once=runs_once))

    def _task(self, task: Task, scope: _Scope) -> None:
        if "loop" in task:
            for item in self._templar(scope).template(task["loop"]):
                self._step(task, scope._replace(of_tasks={**scope.of_tasks, "item": item}))
        elif "register" in task:
            self.registered[task["register"]] = self._step(task, scope)
        else:
            self._step(task, scope)

    def _step(self, task: Task, scope: _Scope) -> Result:
        if not self._holds(task.get("when", []), scope):
            return {"changed": False, "skipped": True}
        action, *unknown = task.keys() - KEYWORDS
        if unknown or ("loop" in task and "register" in task):
            raise WouldChange(f"the task `{task['name']}` cannot be compared")
        if action == IMPORT_TASKS:
            self._file(task[action], scope)
        elif action == IMPORT_ROLE:
            self._role(task[action], scope)
        elif _is_module(action):
            return self._module(task, action, scope)
        # An include is there for work that is seldom due, such as a reboot.
        elif action != ASSERT or not self._holds(task[action]["that"], scope):
            raise WouldChange(task["name"])
        return {}

    def _session(self, host: str) -> HostSession:
        if host not in self._sessions:
            own = self._variables if host == self._host else self._variables["hostvars"][host]
            templar = self._caller._templar
            python = str(templar.template(own["ansible_python_interpreter"]))
            self._sessions[host] = open_session(templar, own, self._caller.sudo_password(own), python)
        return self._sessions[host]

    def _runner(self, host: str, timeouts: Timeouts) -> Callable[[str, Mapping[str, Any]], Result]:
        def run(module: str, arguments: Mapping[str, Any]) -> Result:
            call = module_call(_SLURP if module == SLURP else definition_of(module), arguments)
            answer = self._session(host).call(call, timeouts, self._caller._task.check_mode)
            return {"changed": False, "changes": [], "notes": answer.notes, **answer.found}

        return run

    def _module(self, task: Task, module: str, scope: _Scope) -> Result:
        templar, caller = self._templar(scope), self._caller
        delegate = str(templar.template(task["delegate_to"])) if "delegate_to" in task else None
        own_task = _ActionTask(module, templar.template(task[module] or {}), caller._task.check_mode, delegate)
        action = action_plugin_of(module)(own_task, caller._connection, caller._play_context, caller._loader, templar)
        action.comparing = self._runner(delegate or self._host, _ON_THE_CLUSTER if delegate else _ON_A_HOST)
        result = action.act(self._variables_in(scope))
        if result.get("failed"):
            raise WouldChange(f"{task['name']}: {result.get('msg')}")
        self._findings.notes += result.get("notes", [])
        self._findings.changes += result.get("changes", [])
        return result
