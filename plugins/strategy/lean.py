DOCUMENTATION = """
name: lean
short_description: Mitogen's linear strategy, with no process for a task that is skipped
description:
  - Ansible forks itself for each task and host, and only then looks at C(when). Most tasks are skipped.
  - It uses Ansible's internals, and so holds only for the pinned ansible-core.
"""

from typing import Any

from ansible._internal._templating._engine import TemplateEngine
from ansible.errors import AnsibleError
from ansible.executor.task_result import _RawTaskResult
from ansible_mitogen.plugins.strategy.mitogen_linear import StrategyModule as MitogenLinear


class StrategyModule(MitogenLinear):
    def _false_condition(self, task: Any, variables: dict[str, Any]) -> Any:
        """None also where only the task's own process can tell, or should report the error."""
        if not task.when or task.loop is not None or task.loop_with or task.delegate_to:
            return None
        templar = TemplateEngine(loader=self._loader, variables=variables)
        try:
            return next((condition for condition in task.when if not templar.evaluate_conditional(condition)), None)
        except AnsibleError:
            return None

    def _queue_task(self, host: Any, task: Any, task_vars: dict[str, Any], play_context: Any) -> None:
        if (condition := self._false_condition(task, task_vars)) is None:
            super()._queue_task(host, task, task_vars, play_context)
            return
        queued = {"host": host, "task": task, "task_vars": task_vars, "play_context": play_context}
        self._queued_task_cache[host.name, task._uuid] = queued
        self._tqm.send_callback("v2_runner_on_start", host, task)
        self._pending_results += 1
        skipped = {"changed": False, "skipped": True, "skip_reason": "Conditional result was False"}
        with self._results_lock:
            self._results.append(_RawTaskResult(host, task, skipped | {"false_condition": condition}, {}))
