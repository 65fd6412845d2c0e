"""What the commands decide by themselves, with the work behind them stood in for."""

import json
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from aictl.cli.main import app
from aictl.cli.terminal import TerminalPrompts
from aictl.cluster import backup
from aictl.context import Context
from aictl.engine.outcome import Failure, Outcome
from aictl.environment import EnvironmentSecrets
from aictl.hardware.items import Item
from aictl.operations import playbook


def aictl(site, *arguments):
    return CliRunner().invoke(app, ["-C", str(site.folder), *arguments], catch_exceptions=False)


def test_a_passphrase_can_come_from_a_pipe(monkeypatch):
    source, sink = os.pipe()
    os.write(sink, b"open sesame\n")
    os.close(sink)
    monkeypatch.setenv("AICTL_PASSPHRASE_FILE", f"/dev/fd/{source}")
    assert backup.ask_passphrase(Context(actor="ann", secrets=EnvironmentSecrets(os.environ))) == "open sesame"
    os.close(source)


@pytest.fixture
def rollback_runs(monkeypatch):
    """The request of each playbook that a rollback starts."""
    requests = []

    def run(context, site, label, playbook, check, request, *_):
        requests.append(request)
        return Outcome(failures=[Failure("", "", "stopped", "")]), Path("log")

    kept = {"name": "old.backup", "reason": "upgrade", "kubernetes": "1.33.4", "created": "then"}
    monkeypatch.setattr("aictl.queries.backup.ListBackups.run", lambda *_: {"backups": [kept]})
    monkeypatch.setattr(playbook, "run_recorded", run)
    return requests


def test_a_rollback_can_break_the_lock(campus, rollback_runs):
    aictl(campus, "upgrade", "rollback", "--break-lock", "--yes")
    assert [request.break_lock for request in rollback_runs] == [True]


def test_a_dry_rollback_names_the_backup_and_does_not_fetch_it(campus, rollback_runs):
    done = aictl(campus, "upgrade", "rollback", "--break-lock", "--dry-run", "--json")
    assert (done.exit_code, rollback_runs) == (0, [])
    changes = {change["host"]: change["what"] for change in json.loads(done.stdout)["changes"]}
    assert changes["gpu01"] == "restore old.backup of then, go back to Kubernetes 1.33.4"
    assert changes["cpu01"] == "go back to Kubernetes 1.33.4"


@pytest.mark.parametrize(
    ("verdicts", "verdict", "status"),
    [
        (["pass", "manual", "info"], "pass", 0),
        (["untested", "info"], "untested", 0),
        (["pass", "untested"], "untested", 0),
        (["manual", "info"], "untested", 0),
        (["pass", "untested", "fail"], "fail", 1),
    ],
)
def test_a_host_passes_the_hardware_check_only_if_all_was_tested(campus, monkeypatch, verdicts, verdict, status):
    items = [Item("part", "", "", own) for own in verdicts]
    monkeypatch.setattr("aictl.queries.hardware._discover", lambda *_: ({}, []))
    monkeypatch.setattr("aictl.queries.hardware.check_site", lambda *_: {"gpu01": items})
    done = aictl(campus, "hardware", "check", "--json")
    assert (json.loads(done.stdout)["hosts"][0]["verdict"], done.exit_code) == (verdict, status)


@pytest.fixture
def _on_a_terminal(monkeypatch):
    monkeypatch.setattr(TerminalPrompts, "__init__", lambda self: setattr(self, "can_confirm", True))


@pytest.mark.usefixtures("_on_a_terminal")
def test_an_upgrade_that_is_refused_before_its_question_gives_json(campus, monkeypatch):
    refused = Outcome(failures=[Failure("gpu01", "", "it is down", "", refused=True)])
    monkeypatch.setattr(playbook, "run_recorded", lambda *_, **__: (refused, Path("log")))
    done = aictl(campus, "upgrade", "apply", "--json")
    assert (done.exit_code, json.loads(done.stdout)["errors"][0]["where"]) == (3, "gpu01")


@pytest.mark.usefixtures("_on_a_terminal")
def test_a_switchs_commands_are_shown_before_the_question_also_with_json(campus, monkeypatch):
    plan = {"changes": [{"host": "sw01", "what": "a"}], "switches": [{"name": "sw01", "commands": ["vlan 10"]}]}
    monkeypatch.setattr("aictl.operations.switch.chosen_switches", lambda *_: [])
    monkeypatch.setattr("aictl.queries.switch.PlanSwitches.run", lambda *_: plan)
    done = aictl(campus, "switch", "apply", "--json")
    assert (done.exit_code, "vlan 10\nSend these?" in done.stderr, "vlan" in done.stdout) == (1, True, False)


def test_pinning_on_a_silent_host_gives_json(campus, monkeypatch):
    errors = [{"where": "gpu01", "message": "no answer"}]
    monkeypatch.setattr("aictl.operations.storage.read_disks", lambda *_: {"hosts": [], "errors": errors})
    done = aictl(campus, "storage", "pin", "gpu01", "--json")
    assert (done.exit_code, json.loads(done.stdout)) == (1, {"changes": [], "errors": errors})


def test_a_drill_that_is_terminated_clears_its_scratch_tenants(campus, monkeypatch):
    cleared = []
    scratch = SimpleNamespace(clear=lambda: cleared.append(True))
    monkeypatch.setattr(
        "aictl.acceptance.evaluation.CheckContext", lambda own, *_: SimpleNamespace(recorder=own, scratch=scratch)
    )
    monkeypatch.setattr("aictl.operations.drill.run_drill", lambda *_: signal.raise_signal(signal.SIGTERM))
    earlier = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        assert (aictl(campus, "drill", "restore", "--yes").exit_code, len(cleared)) == (1, 2)
    finally:
        signal.signal(signal.SIGTERM, earlier)
