"""The stages of `apply` keep to what the comparison understands. Else it would stay right, and grow slow unnoticed."""

from pathlib import Path

import pytest

from aictl.engine.outcome import Outcome
from ansible_collections.aictl.cluster.plugins.module_utils.common import component
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, WouldChange
from ansible_collections.aictl.cluster.plugins.plugin_utils import comparison, stages
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_modules import definition_of

# A cluster that needs one of these is not whole, and is not compared.
NEVER_COMPARED = {"join", "encryption", "passphrase", "early_images"}
SELDOM_DUE = {stages.INCLUDE_ROLE, "ansible.builtin.include_tasks", "ansible.builtin.fail"}


def test_each_stage_includes_a_role_and_has_a_name_of_its_own():
    def entries(file):
        for task in stages.read(file):
            if stages.IMPORT_TASKS in task:
                assert task.keys() == {"name", stages.IMPORT_TASKS}
                yield from entries(file.parent / task[stages.IMPORT_TASKS])
            else:
                assert task.keys() - {"when"} == {"name", stages.INCLUDE_ROLE, "vars"}
                yield task["vars"]["_stage"]

    assert list(entries(stages.BUILD)) == list(stages.stages())
    assert set(stages.stages()) >= NEVER_COMPARED


@pytest.mark.parametrize("name", [name for name in stages.stages() if name not in NEVER_COMPARED])
def test_each_task_of_a_stage_can_be_compared(name):
    for task in stages.tasks_of(stages.stages()[name][stages.INCLUDE_ROLE]):
        (action,) = task.keys() - comparison.KEYWORDS
        if action in SELDOM_DUE:
            assert "when" in task, task["name"]
        elif action not in (comparison.ASSERT, comparison.SLURP):
            plugin = comparison.action_plugin_of(action)
            assert issubclass(plugin, Action), task["name"]
            assert plugin is not Action or definition_of(action), task["name"]


def test_a_file_that_differs_stops_the_comparison_before_its_unit_is_marked_for_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(component, "RUN_FOLDER", tmp_path / "run")
    file = {"path": tmp_path / "config", "content": "new", "mode": "0644", "restart": True}
    for check_mode in (False, True):
        with pytest.raises(WouldChange, match=r"write /.*/config"):
            component.converge(Changes(check_mode, stops_at_first=True), [file], "kubelet", True, "restart", None, [])
    assert list(Path(tmp_path).iterdir()) == []


def test_the_steps_shown_leave_out_the_includes_and_keep_the_notes_of_skipped_stages():
    def event(action, **result):
        return {"event": "runner_on_ok", "event_data": {"host": "a", "task": "t", "task_action": action, "res": result}}

    outcome = Outcome()
    assert outcome.take(event(stages.INCLUDE_ROLE)) is None
    assert outcome.take(event("aictl.cluster.run_drift_info", host_notes=[{"host": "b", "what": "is degraded"}]))
    assert outcome.warnings == [("b", "is degraded")]
