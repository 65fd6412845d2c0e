import errno
import os
from types import SimpleNamespace

import pytest
from ansible.plugins.action import ActionBase

from aictl.cli import main
from aictl.cluster.preflight import Problem
from aictl.files import write_atomically
from ansible_collections.aictl.cluster.plugins.module_utils.common import module
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, failure


@pytest.mark.parametrize(
    ("cause", "advice"),
    [("it is off", "Switch it on."), ("it is off. Switch it on.", ""), ("it is off.", "Switch it on.")],
)
def test_a_playbook_fails_in_whole_sentences(cause, advice):
    assert failure([Problem("gpu01", cause, advice)])["msg"] == "gpu01: it is off. Switch it on."


def full_disk(*_, number=errno.ENOSPC):
    raise OSError(number, os.strerror(number))


def said_by_aictl(work, monkeypatch, capsys):
    monkeypatch.delenv("AICTL_DEBUG", raising=False)
    monkeypatch.setattr(main, "app", lambda **_: work())
    with pytest.raises(SystemExit) as ended:
        main.main()
    assert ended.value.code == 1
    return capsys.readouterr().err


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT])
def test_a_full_disk_is_named_with_what_to_do(number, monkeypatch, capsys):
    said = said_by_aictl(lambda: full_disk(number=number), monkeypatch, capsys)
    assert said.startswith(f"error: a disk of this machine is full ({os.strerror(number)}). Free some space")


def test_a_full_disk_is_named_by_the_file_that_did_not_fit(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(os, "fsync", full_disk)
    said = said_by_aictl(lambda: write_atomically(tmp_path / "file", "text"), monkeypatch, capsys)
    assert f"the disk that holds {tmp_path}/file is full" in said
    assert list(tmp_path.iterdir()) == []


def test_a_task_on_the_controller_explains_a_full_disk(monkeypatch):
    monkeypatch.setattr(ActionBase, "run", lambda *_: {})
    monkeypatch.setattr(Action, "act", full_disk)
    assert "Free some space" in Action.__new__(Action).run()["msg"]


def test_a_module_explains_a_full_disk(monkeypatch):
    result = {}
    stand_in = SimpleNamespace(check_mode=False, params={}, fail_json=result.update)
    monkeypatch.setattr(module, "AnsibleModule", lambda **_: stand_in)
    module.Module(full_disk).run()
    assert "Free some space on the host" in result["advice"]
