"""What the templates write of their throughput, and what `job list` reads of it."""

import importlib
from types import SimpleNamespace

import pytest

from aictl.teaching.user.job_objects import PAYLOAD
from aictl.teaching.user.throughput import last_throughput

METADATA = {"name": "a", "namespace": "t", "labels": {"batch.kubernetes.io/job-completion-index": "0"}}
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": METADATA, "status": {"phase": "Running"}}


def read(log):
    return last_throughput(SimpleNamespace(lines=lambda *_, **__: log.splitlines()), [POD])


def test_the_last_report_counts_and_nothing_else_of_the_log_is_shown():
    assert read("throughput: 3 samples/s\n[rank0] Throughput: 1200.5 tokens/s \x1b[2J\nloss 1") == "1200.5 tokens/s"
    assert read("throughput: high") is None


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("0:00:10", "0:00:14", "2.500 steps/s"),
        ("23:59:50", "1 day, 0:00:10", "0.500 steps/s"),
        ("1:00:00", "0:00:04", None),
    ],
)
def test_fine_tuning_reports_by_the_trainers_clock(monkeypatch, capsys, earlier, later, expected):
    monkeypatch.setenv("AICTL_RANK", "1")
    monkeypatch.syspath_prepend(PAYLOAD)
    report = importlib.import_module("finetune").report_throughput
    report({"current_steps": 5, "elapsed_time": earlier}, {"current_steps": 15, "elapsed_time": later})
    assert read(capsys.readouterr().out) == expected
