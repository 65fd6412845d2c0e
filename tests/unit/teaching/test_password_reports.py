"""A first password is printed before the command has ended, and a later error must not spoil its JSON."""

import json
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from aictl.cli import main
from aictl.errors import AictlError
from aictl.operations import user
from aictl.teaching.admin import enrolment


def test_user_add_prints_one_document_when_the_last_copy_of_the_accounts_fails(monkeypatch, capsys):
    @contextmanager
    def failing_at_the_end(*_):
        yield SimpleNamespace(api=None, report=lambda: {"changes": [], "warnings": []})
        raise AictlError("gpu01: no space left")

    monkeypatch.setattr(user, "account_change", failing_at_the_end)
    monkeypatch.setattr(user, "tenant_named", lambda _, name: SimpleNamespace(name=name))
    monkeypatch.setattr(enrolment, "enrol", lambda _, __, hand_out: hand_out({"ann": "first"}))
    monkeypatch.setattr(enrolment, "forget_passwords", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["aictl", "user", "add", "ann", "--tenant=vision", "--json"])
    with pytest.raises(SystemExit) as ended:
        main.main()
    said = capsys.readouterr()
    assert (json.loads(said.out)["passwords"], ended.value.code) == ({"ann": "first"}, 1)
    assert "no space left" in said.err
