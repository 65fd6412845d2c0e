"""What the commands decide by themselves, with the work behind them stood in for."""

import json
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from aictl.cli import backup, operation, storage, switch, upgrade
from aictl.cli.main import app
from aictl.engine.events import Failure, Outcome


def aictl(site, *arguments):
    return CliRunner().invoke(app, ["-C", str(site.folder), *arguments], catch_exceptions=False)


def test_a_passphrase_can_come_from_a_pipe(monkeypatch):
    source, sink = os.pipe()
    os.write(sink, b"open sesame\n")
    os.close(sink)
    monkeypatch.setenv("AICTL_PASSPHRASE_FILE", f"/dev/fd/{source}")
    assert backup._passphrase(new=False) == "open sesame"
    os.close(source)


@pytest.mark.parametrize(("flag", "breaks"), [("--dry-run", False), ("--yes", True)])
def test_only_a_real_rollback_breaks_the_lock(campus, monkeypatch, flag, breaks):
    asked = []

    def run(site, command, playbook, request, *_):
        asked.append(request.break_lock)
        return Outcome(failures=[Failure("", "", "stopped", "")]), Path("log")

    kept = {"name": "old.backup", "reason": "upgrade", "kubernetes": "1.33.4", "created": "then"}
    monkeypatch.setattr("aictl.cluster.backup.backups_on_hosts", lambda site: ([kept], []))
    monkeypatch.setattr(upgrade, "run", run)
    aictl(campus, "upgrade", "rollback", "--break-lock", flag)
    assert asked == [breaks]


def test_an_upgrade_that_is_refused_before_its_question_gives_json(campus, monkeypatch):
    refused = Outcome(failures=[Failure("gpu01", "", "it is down", "", refused=True)])
    monkeypatch.setattr(upgrade, "require_terminal", lambda: None)
    monkeypatch.setattr(upgrade, "run", lambda *_, **__: (refused, Path("log")))
    done = aictl(campus, "upgrade", "apply", "--json")
    assert (done.exit_code, json.loads(done.stdout)["errors"][0]["where"]) == (3, "gpu01")


def test_a_switchs_commands_are_shown_before_the_question_also_with_json(campus, monkeypatch):
    for module in (switch, operation):
        monkeypatch.setattr(module, "require_terminal", lambda: None)
    monkeypatch.setattr(switch, "_switches", lambda *_: [])
    monkeypatch.setattr(switch, "_plan", lambda *_, **__: print("vlan 10") or True)
    done = aictl(campus, "switch", "apply", "--json")
    assert (done.exit_code, done.stderr.startswith("vlan 10\nSend these?"), "vlan" in done.stdout) == (1, True, False)


def test_pinning_on_a_silent_host_gives_json(campus, monkeypatch):
    errors = [{"where": "gpu01", "message": "no answer"}]
    monkeypatch.setattr(storage, "ask", lambda *_: ({}, errors))
    done = aictl(campus, "storage", "pin", "gpu01", "--json")
    assert (done.exit_code, json.loads(done.stdout)) == (1, {"changes": [], "errors": errors})


def test_a_drill_that_is_terminated_clears_its_scratch_tenants(campus, monkeypatch):
    cleared = []
    scratch = SimpleNamespace(clear=lambda: cleared.append(True))
    trial = SimpleNamespace(witness=SimpleNamespace(begin=str), scratch=scratch)
    monkeypatch.setattr("aictl.acceptance.judging.Trial", lambda *_: trial)
    monkeypatch.setattr("aictl.acceptance.drills.run", lambda *_: signal.raise_signal(signal.SIGTERM))
    earlier = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        assert (aictl(campus, "drill", "restore", "--yes").exit_code, len(cleared)) == (1, 2)
    finally:
        signal.signal(signal.SIGTERM, earlier)
