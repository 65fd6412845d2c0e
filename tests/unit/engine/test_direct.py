"""Calls on hosts with no Ansible, with this machine's shell in the place of ssh. The lab's tests have a real sshd."""

import inspect
import json
import os
import pty
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from aictl.bundle.store import Store
from aictl.engine import direct, host_session
from aictl.engine.forks import forks_for, forks_of
from aictl.engine.outcome import Outcome
from aictl.errors import Cancelled
from aictl.events import Waiting, WaitingEnded
from aictl.operations.bundle import SurveyPackages
from aictl.operations.storage import MeasureMount
from aictl.queries.backup import ListBackups
from aictl.queries.cards import ListCards
from aictl.queries.certs import CertificateStatus
from aictl.queries.doctor import Diagnose
from aictl.queries.hardware import DiscoverHardware
from aictl.queries.hosts import ask_hosts
from aictl.queries.status import GetStatus
from aictl.queries.storage import ListDisks
from aictl.queries.versions import GetVersions
from aictl.secrets import Secrets
from aictl.site.context import SiteContext
from aictl.site.yaml.editor import Editor
from ansible_collections.aictl.cluster.plugins.module_utils.backup import backups
from ansible_collections.aictl.cluster.plugins.module_utils.common import direct_call
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import health
from ansible_collections.aictl.cluster.plugins.module_utils.storage import fio

pytestmark = pytest.mark.skipif(
    not Path(host_session.SYSTEM).exists(), reason=f"the hosts' end needs {host_session.SYSTEM}"
)
GIB = 1 << 30
HOSTS = ["gpu01", "gpu02", "npu01", "cpu01"]
ON_GPU02 = 'case "$*" in *192.0.2.12*) {};; esac'
SUDO = """#!/bin/sh
[ "$1" = -S ] || { echo 'sudo: a password is required' >&2; exit 1; }
while IFS= read -r tried; do
  echo "$tried" >>"$0.tried"
  if [ "$tried" = 'open 芝麻' ]; then shift 3; exec "$@"; fi
  echo 'Sorry, try again.' >&2
done
exit 1
"""


def context_of(site, **more):
    return SiteContext(site_path=site.folder, actor="ann", **more)


def put(site, path, value):
    (editor := Editor(site.folder / "overrides.yml")).put(path, value)
    editor.save()


def harmless(hosts=HOSTS):
    """It looks at a path that no host has mounted, and says so."""
    return {name: partial(fio.measure, path=f"/{name} 的 $(share)", is_mount=True, seconds=1) for name in hosts}


def causes(outcome):
    return {failure.host: failure.cause for failure in outcome.failures}


def not_mounted(hosts):
    return {name: f"/{name} 的 $(share) is not mounted" for name in hosts}


def test_each_host_gets_its_own_arguments_and_its_error_comes_with_the_advice(campus, ssh_is):
    ssh_is()
    outcome = ask_hosts(context_of(campus), harmless(), host_session.LONG)
    assert causes(outcome) == not_mounted(HOSTS)
    assert {failure.advice for failure in outcome.failures} == {"Run `aictl storage list`."}


def test_a_result_comes_back(campus, ssh_is, tmp_path):
    ssh_is()
    outcome = ask_hosts(
        context_of(campus), {"gpu01": partial(backups.listing, folder=str(tmp_path))}, host_session.LONG
    )
    assert (outcome.failures, outcome.results) == ([], {"gpu01": {"backups": []}})


@pytest.mark.parametrize(
    "query",
    [
        GetStatus,
        Diagnose,
        ListDisks,
        ListCards,
        ListBackups,
        CertificateStatus,
        GetVersions,
        DiscoverHardware,
        SurveyPackages,
    ],
)
def test_each_querys_function_takes_its_arguments_and_loads_from_what_is_sent(campus, ssh_is, monkeypatch, query):
    """An unknown argument stops it before it reads this machine."""
    asked = {}
    with monkeypatch.context() as patch:
        patch.setattr(direct, "call_hosts", lambda _site, calls, *_: asked.update(calls))
        query().run(context_of(campus))
    for call in asked.values():
        inspect.signature(call.func).bind(Changes(), **json.loads(json.dumps(call.keywords)))
    ssh_is()
    outcome = ask_hosts(context_of(campus), {"gpu01": partial(asked["gpu01"], unknown=1)}, host_session.LONG)
    assert "unexpected keyword argument 'unknown'" in causes(outcome)["gpu01"]


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (0, "its SSH login did not finish"),
        (1, "its Python did not start"),
        (2, "its Python did not load aictl's code"),
        (3, "it gave no answer"),
    ],
)
def test_a_host_that_hangs_is_named_with_the_step(campus, ssh_is, monkeypatch, marks, cause):
    lines = [direct_call.LOGGED_IN, direct_call.STARTED, direct_call.LOADED][:marks]
    # As a shared connection does, another process keeps its output open after it was killed.
    ssh_is(
        "exec cat >/dev/null" if marks < 2 else "cat >/dev/null; sleep 3 & wait",
        first=";".join(f"echo '{own}'" for own in lines),
    )
    outcome = ask_hosts(context_of(campus), harmless(["gpu01"]), host_session.Timeouts(0.5, 0.5))
    assert causes(outcome) == {"gpu01": f"{cause} in 0.5 s"}


def test_hosts_that_hang_are_waited_for_together(campus, ssh_is, tmp_path, monkeypatch):
    """Each goes on only once all have begun, and they are more than the forks."""
    put(campus, ("ansible",), {"forks": "1"})
    monkeypatch.setattr(direct, "_TURN_S", 0.05)
    (begun := tmp_path / "begun").mkdir()
    ssh_is(first=f"touch {begun}/$$; while [ $(ls {begun} | wc -l) -lt 4 ]; do sleep 0.05; done")
    assert causes(ask_hosts(context_of(campus), harmless(), host_session.LONG)) == not_mounted(HOSTS)


def test_hosts_that_answer_take_turns(campus, ssh_is, tmp_path, monkeypatch):
    put(campus, ("ansible",), {"forks": "1"})
    monkeypatch.setattr(direct, "_TURN_S", 60)
    ssh_is(f"mkdir {tmp_path}/turn && sleep 0.1 && rmdir {tmp_path}/turn && echo alone; exit 255")
    outcome = ask_hosts(context_of(campus), harmless(), host_session.LONG)
    assert causes(outcome) == dict.fromkeys(HOSTS, "cannot be reached over SSH (alone)")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'root@x: Permission denied (publickey).' >&2; exit 255", "SSH refused the login"),
        ("echo 'Host key verification failed.' >&2; exit 255", "its SSH host key is not the pinned one"),
        ("echo 'This account is currently not available.'; exit 1", "it ended with no answer: This account is"),
        (f"printf '\\n{direct_call.ANSWER}{{\"found\"'; exit 255", "cannot be reached over SSH"),
    ],
)
def test_a_host_that_fails_does_not_stop_the_others(campus, ssh_is, script, cause):
    ssh_is(first=ON_GPU02.format(script))
    found = causes(ask_hosts(context_of(campus), harmless(["gpu01", "gpu02"]), host_session.LONG))
    assert found.pop("gpu02").startswith(cause)
    assert found == not_mounted(["gpu01"])


@pytest.mark.parametrize(
    ("password", "cause"),
    [("open 芝麻", "is not mounted"), ("wrong", "sudo refused the password"), (None, "sudo wants a password")],
)
def test_sudo_is_given_the_password_once_and_nothing_else(campus, ssh_is, tmp_path, password, cause):
    """A third wrong one locks the account on openEuler."""
    put(campus, ("ssh", "user"), "admin")
    ssh_is()
    (tmp_path / "sudo").write_text(SUDO)
    (tmp_path / "sudo").chmod(0o755)
    (tmp_path / "sudo.tried").touch()
    context = context_of(campus, secrets=Secrets({"sudo": password} if password else {}))
    assert cause in causes(ask_hosts(context, harmless(["gpu01"]), host_session.LONG))["gpu01"]
    assert (tmp_path / "sudo.tried").read_text().splitlines() == ([password] if password else [])


def test_a_user_whom_sudo_turns_away_is_brought_no_python(campus, ssh_is, tmp_path):
    put(campus, ("ssh", "user"), "admin")
    ssh_is()
    (tmp_path / "sudo").write_text("#!/bin/sh\necho 'admin is not in the sudoers file.' >&2; exit 1")
    (tmp_path / "sudo").chmod(0o755)
    outcome = ask_hosts(context_of(campus), harmless(["gpu01"]), host_session.LONG)
    assert causes(outcome) == {"gpu01": "its Python did not start: admin is not in the sudoers file."}


def test_a_password_that_is_not_needed_does_no_harm(campus, ssh_is):
    ssh_is()
    context = context_of(campus, secrets=Secrets({"sudo": "pass\udcffword"}))
    assert causes(ask_hosts(context, harmless(["gpu01"]), host_session.LONG)) == not_mounted(["gpu01"])


def test_a_host_with_no_python_is_brought_the_bundles(campus, ssh_is, tmp_path, monkeypatch):
    (program := tmp_path / "python/bin/python3").parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    program.chmod(0o755)
    with tarfile.open(tmp_path / "python.tgz", "w:gz") as archive:
        archive.add(tmp_path / "python", "python")
    made = {"files": {"python": Store().add_bytes((tmp_path / "python.tgz").read_bytes())}}
    monkeypatch.setattr("aictl.onboard.python.add_artifact", lambda *_: made)
    absent = f"sed 's,{host_session.SYSTEM},/absent,g; s,{host_session.INSTALLED},/absent,g'"
    ssh_is(f'for line; do :; done; HOME="{tmp_path}/a home" exec sh -c "$(printf %s "$line" | {absent})"')
    assert causes(ask_hosts(context_of(campus), harmless(["gpu01"]), host_session.LONG)) == not_mounted(["gpu01"])
    assert len(list(tmp_path.glob("a home/.cache/aictl/*/python/bin/python3"))) == 1


def test_the_caller_hears_who_is_waited_for_and_can_cancel(campus, ssh_is, tmp_path):
    ssh_is(first=ON_GPU02.format(f"echo $$ >{tmp_path}/pid; exec sleep 600"))
    events, cancelled = [], threading.Event()

    def follow(event):
        events.append(event)
        if isinstance(event, Waiting) and event.hosts == ["gpu02"]:
            cancelled.set()

    with pytest.raises(Cancelled):
        ask_hosts(context_of(campus, emit=follow, cancelled=cancelled), harmless(), host_session.LONG, causes)
    assert events[-2].result_so_far == not_mounted(["gpu01", "npu01", "cpu01"])
    assert isinstance(events[-1], WaitingEnded)
    assert not Path("/proc", (tmp_path / "pid").read_text().strip()).exists()


@pytest.mark.slow
def test_a_terminal_shows_the_rows_so_far_and_the_result_holds_none_of_that(campus, ssh_is, tmp_path):
    waits = ON_GPU02.format(f"until [ -e {tmp_path}/seen ]; do sleep 0.1; done")
    ssh_is("echo 'Permission denied' >&2; exit 255", first=waits)
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "aictl", "-C", campus.folder, "status"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200", "LINES": "50"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment, text=True) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # The command has ended.
            while chunk := os.read(screen, 65536):
                shown += chunk
                if b"Waiting for gpu02" in shown:
                    (tmp_path / "seen").touch()
        result = process.stdout.read()
    os.close(screen)
    assert b"SSH refused the login" in shown.partition(b"Waiting for gpu02")[0]
    assert (process.returncode, result.count("0 of 4 hosts ready"), "Waiting" in result) == (0, 1, False)


def test_a_hanging_api_server_leaves_the_rest_of_its_hosts_health(monkeypatch, tmp_path):
    ended = threading.Event()
    monkeypatch.setattr(health, "DEADLINE_S", 0.5)
    monkeypatch.setattr(health.etcd, "DATA", tmp_path)
    monkeypatch.setattr(health.etcd, "is_healthy", lambda _: True)
    monkeypatch.setattr(health.endpoints, "api_is_ready", lambda _: True)
    monkeypatch.setattr(health.Api, "items", lambda *_: ended.wait() and [])
    monkeypatch.setattr(health.identity, "interfaces", dict)
    found = health.report(Changes(), "192.0.2.1", None, [], ["/absent"])
    ended.set()
    assert (found["etcd"], found["api"], found["nodes"]) == (True, True, None)
    assert found["mounts"] == {"/absent": {"state": "not mounted"}}


@pytest.mark.parametrize(("cores", "gib", "forks"), [(1, 1, 8), (2, 24, 8), (8, 16, 32), (16, 4, 16), (192, 1024, 64)])
def test_the_forks_follow_the_cores_and_the_memory(cores, gib, forks):
    assert forks_for(cores, gib * GIB) == forks


def test_the_site_can_set_the_forks(campus):
    put(campus, ("ansible",), {"forks": "100"})
    assert forks_of(context_of(campus).site) == 100


def test_a_storage_test_gets_a_fork_for_each_host(campus, monkeypatch):
    given = []
    put(campus, ("ansible",), {"forks": "2"})
    monkeypatch.setattr("aictl.engine.history.run_playbook", lambda *_, forks, **__: given.append(forks) or Outcome())
    MeasureMount(name="local").run(context_of(campus, dry_run=True))
    assert given == [4]
