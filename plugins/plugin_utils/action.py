"""What aictl's action plugins share: errors and refusals become results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ansible.plugins.action import ActionBase

from aictl.cluster.preflight import Problem
from aictl.errors import AictlError, BadInput, Refused, from_os_error, with_advice
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run

Result = dict[str, Any]


def problem_of(error: AictlError, advice: str = "") -> Problem:
    return Problem("", str(error), advice, isinstance(error, Refused), isinstance(error, BadInput), error.code)


def failure(problems: Sequence[Problem]) -> Result:
    message = "\n".join(f"{own.host or 'the site'}: {with_advice(own.cause, own.advice)}" for own in problems)
    refused = any(problem.refused for problem in problems)
    return {"failed": True, "msg": message, "refused": refused, "problems": [problem._asdict() for problem in problems]}


class Action(ActionBase):
    """As it stands, it runs the module of the task's name."""

    # Set while the roles are only compared. It then runs the modules, and stops each at its first change.
    comparing: Callable[[str, Mapping[str, Any]], Result] | None = None

    def act(self, variables: dict[str, Any]) -> Result:
        return self.module(variables, self._task.action, **self._task.args)

    def module(self, variables: dict[str, Any], module: str, /, **arguments: Any) -> Result:
        if self.comparing:
            return self.comparing(module, arguments)
        return dict(self._execute_module(module, module_args=arguments, task_vars=variables))

    def sudo_password(self, variables: Mapping[str, Any]) -> str | None:
        password = variables.get("ansible_become_password") or self._play_context.become_pass
        return str(self._templar.template(password)) if password else None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        try:
            result = self.act(task_vars or {})
        except (AictlError, OSError) as error:
            known = error if isinstance(error, AictlError) else from_os_error(error) or AictlError(str(error))
            result = failure([problem_of(known)])
        if result.get("refused"):
            this_run().state.add(result="refused")
        return result


class ControllerAction(Action):
    _requires_connection = False
