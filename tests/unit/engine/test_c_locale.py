"""Every tool whose output is read runs in the C locale, whatever the host's and the user's language."""

import ast
import re
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

import aictl
from aictl.bundle import dnf
from aictl.engine import inventory, lock, ssh
from aictl.onboard.bootstrap import DeliveredHost
from aictl.onboard.password_login import PasswordLogin
from aictl.paths import COLLECTION
from ansible_collections.aictl.cluster.plugins.module_utils.common import execution
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command

SHOW = ["sh", "-c", 'echo "$LC_ALL $LANGUAGE"']
# Those that read a program's output and choose no environment for it.
NEED_NO_LOCALE = {
    # OpenSSH has no translations, and the tests below hold the commands that it runs.
    *("access", "replication", "site_records", "dial", "lock_holder", "ssh", "tunnel", "upload", "bootstrap", "keys"),
    *("host_session", "cache", "source", "backup_fetch", "network_interfaces", "restore_prepare", "host_shutdown"),
    # They run aictl's own code, the user's script for the vault's password, or an inventory script that prints JSON.
    *("lock", "node", "environment", "export"),
    # They take a tar stream, a sign of life from kubectl, or only the status of openssl.
    *("live_system", "volumes", "web"),
}


@pytest.fixture(autouse=True)
def _in_chinese(monkeypatch, tmp_path):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    monkeypatch.setenv("LANGUAGE", "zh_CN:zh")
    # As PAM does, this sudo gives the command the host's language again.
    script = 'echo "$LC_ALL $LANGUAGE" >&2; while [ "$1" != env ]; do shift; done; LC_ALL=zh_CN LANGUAGE=zh exec "$@"'
    (tmp_path / "sudo").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "sudo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")


def on_host(line):
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True, input="")
    return (done.stdout + done.stderr).splitlines()


def test_modules_and_the_resolver_of_rpms():
    assert execution.run(*SHOW) == "C C\n"
    assert dnf._run(*SHOW) == "C.UTF-8 C\n"


def test_a_unit_does_not_inherit_the_systems_language(monkeypatch, tmp_path):
    commands = []
    monkeypatch.setattr(systemd, "LOG_FOLDER", tmp_path)
    monkeypatch.setattr(systemd, "wait_until_idle", lambda *_: None)
    monkeypatch.setattr(systemd, "attempt", lambda *words, **_: commands.append(words) or SimpleNamespace(returncode=0))
    systemd.run_as_unit("aictl-test", ["dnf"])
    assert {"--property=Environment=LC_ALL=C", "--property=Environment=LANGUAGE=C"} <= set(commands[0])


def test_commands_over_ssh(campus, monkeypatch):
    assert on_host(ssh.unattended(campus, "cpu01", *SHOW)[-1]) == ["C C"]
    assert on_host(ssh.root_command(campus, "cpu01", *SHOW)[-1]) == ["C C"]
    assert on_host(shlex.join([*ssh.sudo("ops", True), *SHOW])) == ["C C", "C C"]
    assert on_host(ssh_command(SimpleNamespace(template=str), {}, SHOW[-1])[-1]) == ["C C"]
    assert lock.remote_line("root", False).startswith("env LC_ALL=C LANGUAGE=C ")
    monkeypatch.setattr(ssh, "command", lambda *_: ["sh", "-c"])
    assert DeliveredHost(campus, "cpu01").by_key(SHOW[-1]) == (0, "C C\n")


def test_commands_after_a_login_by_password(campus):
    login = PasswordLogin(campus, "cpu01", "root", "typed")
    login.link = MagicMock()
    login.as_root(SHOW[-1])
    channel = login.link.open_session().__enter__()
    assert on_host(channel.exec_command.call_args.args[0]) == ["C C"]


def test_ansible_asks_sshd_for_it_and_a_persons_shell_does_not(campus):
    arguments = shlex.split(inventory.connection_variables(campus)["ansible_ssh_args"])
    settings = subprocess.run(["ssh", "-G", *arguments, "host"], capture_output=True, text=True).stdout
    assert "setenv LC_ALL=C" in settings
    assert "LC_ALL" not in shlex.join(ssh.command(campus, "cpu01"))


def _reads_output_in_any_locale(call):
    if not isinstance(call, ast.Call) or not re.search(
        r"subprocess(\.(run|Popen|check_)|_exec)", ast.unparse(call.func)
    ):
        return False
    given = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    return "env" not in given and (
        "check_output" in ast.unparse(call.func) or given.keys() & {"capture_output", "stdout"}
    )


def test_no_other_program_is_read_in_the_users_language():
    files = [*Path(aictl.__file__).parent.rglob("*.py"), *(COLLECTION / "plugins").resolve().rglob("*.py")]
    sources = {file: file.read_text() for file in files if "lab" not in file.parts[-4:]}
    found = {
        file.stem
        for file, text in sources.items()
        if "subprocess" in text and any(map(_reads_output_in_any_locale, ast.walk(ast.parse(text))))
    }
    assert found == NEED_NO_LOCALE


def test_roles_run_programs_only_through_modules():
    files = [file for name in ("roles", "playbooks") for file in (COLLECTION / name).resolve().rglob("*.yml")]
    assert len(files) > 100
    assert [file for file in files if re.search(r"builtin\.(command|shell|raw|script)\b", file.read_text())] == []
