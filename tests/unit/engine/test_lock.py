"""The cluster lock, with its real holder and shell script. Folders on this machine stand in for the hosts' /run."""

import json
import os
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from aictl.engine import lock
from aictl.engine.run_state import RunState
from aictl.errors import Refused
from lab_site import until

SCRIPT = Path(lock.__file__).with_name("lock.sh").read_text()
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::ResourceWarning")]


@pytest.fixture
def start(tmp_path):
    def command(host):
        script = SCRIPT.replace("/run/aictl", str(tmp_path / host)).replace("/var/log/aictl", str(tmp_path / host))
        return ["bash", "-c", script]

    def start(user, down=(), **holder):
        """Returns the process that stands in for ansible-playbook, and what came of its attempt."""
        run = stack.enter_context(subprocess.Popen(["sleep", "60"]))
        stack.callback(run.kill)
        notes = RunState(stack.enter_context(tempfile.TemporaryFile("ab+")).fileno())  # noqa: SIM115
        notes.add(cluster="ours", own_hosts=["a"])
        commands = {host: ["false"] if host in down else command(host) for host in "abc"}
        try:
            return run, lock.take(commands, None, {"user": user, "command": "apply", **holder}, run.pid, notes)
        except Refused as refusal:
            return run, str(refusal)

    with ExitStack() as stack:
        yield start


@pytest.mark.parametrize("views", [("", "", ""), ("a", "b", "c")], ids=["all hosts", "each misses another host"])
def test_of_those_who_start_together_exactly_one_holds_it(start, views):
    with ThreadPoolExecutor() as pool:
        results = [result for _, result in pool.map(start, ["u0", "u1", "u2"], views)]
    assert sum(isinstance(result, list) for result in results) == 1


def test_it_names_its_holder_and_lapses_with_it(start, tmp_path):
    first, held = start("vendor@laptop", down="c")
    assert held == ["a", "b"]
    assert "vendor@laptop has run `apply`" in start("admin", down="a")[1]
    first.kill()
    assert start("admin")[1] == ["a", "b", "c"]
    entries = [json.loads(line) for line in (tmp_path / "a/history.jsonl").read_text().splitlines()]
    assert [entry["result"] for entry in entries if entry["user"] == "vendor@laptop"] == ["running", "interrupted"]
    assert not (tmp_path / "b/history.jsonl").exists()


def test_whoever_breaks_it_gets_it_only_once_the_holders_run_has_stopped(start, tmp_path):
    first, _ = start("vendor")
    assert start("admin", broke_lock=True)[1] == ["a", "b", "c"]
    assert first.poll() == -signal.SIGTERM
    entries = [json.loads(line) for line in (tmp_path / "a/history.jsonl").read_text().splitlines()]
    assert [entry["result"] for entry in entries if entry["user"] == "vendor"][-1] == "interrupted"


def test_a_holder_that_sleeps_loses_it_too_and_stops_when_it_wakes(start, tmp_path):
    first, _ = start("vendor", down="c")
    shell = (tmp_path / "a/holder").read_text().split()[0]
    lock_holder = int(Path(f"/proc/{shell}/stat").read_text().split()[3])
    os.kill(lock_holder, signal.SIGSTOP)
    try:
        assert start("admin", down="b", broke_lock=True)[1] == ["a", "c"]
    finally:
        os.kill(lock_holder, signal.SIGCONT)
    until(first.poll, "the holder is stopped", seconds=20, pause=0.1)
