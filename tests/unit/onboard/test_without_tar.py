"""All that travels before any package is installed, to a shell that finds only a few of coreutils' programs."""

import base64
import shutil
import subprocess
import tarfile
from types import SimpleNamespace

import pytest
from ansible.plugins.action import ActionBase

from aictl.bundle.store import Store
from aictl.onboard import first_packages
from ansible_collections.aictl.cluster.plugins.action import bundle_store, first_contact
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import INSTALLED, SYSTEM
from unit.bundle.archives import AptArchive, deb, needs_apt, with_sources

PROGRAMS = ["cat", "chmod", "dd", "ln", "mkdir", "mktemp", "mv", "rm", "rmdir", "sh", "uname"]


@pytest.fixture
def host(tmp_path):
    root = tmp_path / "host"
    for folder in ("bin", "home", "var/tmp"):
        (root / folder).mkdir(parents=True)
    for name in PROGRAMS:
        (root / "bin" / name).symlink_to(shutil.which(name))

    def command(line):
        for path in ("/var/tmp", SYSTEM, INSTALLED):
            line = line.replace(path, f"{root}{path}")
        return ["env", "-i", f"PATH={root}/bin", f"HOME={root}/home", "sh", "-c", line]

    return SimpleNamespace(root=root, command=command)


def action_on(host, module, kind, monkeypatch):
    monkeypatch.setattr(module, "ssh_command", lambda _templar, _variables, line: host.command(line))
    monkeypatch.setattr(ActionBase, "run", lambda *_: {})
    action = kind.__new__(kind)
    action._templar = None
    return action


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_the_bundle_reaches_a_control_host(host, monkeypatch):
    blobs = {Store().add_bytes(content): content for content in (b"kubelet", b"layer")}
    action = action_on(host, bundle_store, bundle_store.ActionModule, monkeypatch)
    action._fill = lambda _, **added: added or {"missing": list(blobs)}
    result = action.run()
    assert result.get("msg") is None
    assert {path.name: path.read_bytes() for path in (host.root / result["uploaded"]).iterdir()} == blobs


def test_a_newer_python_arrives_and_runs(host, campus, tmp_path, monkeypatch):
    write_program(tmp_path / "python/bin/python3", "echo Python 3.12.0")
    with tarfile.open(tmp_path / "python.tgz", "w:gz") as archive:
        archive.add(tmp_path / "python", "python")
    made = {"files": {"python": Store().add_bytes((tmp_path / "python.tgz").read_bytes())}}
    monkeypatch.setattr("aictl.onboard.python.add_artifact", lambda *_: made)
    action = action_on(host, first_contact, first_contact.ActionModule, monkeypatch)
    python = action._bring_python({"aictl_site_file": campus.file}, "machine x86_64")
    assert python.startswith(f"{host.root}/home/.cache/aictl/")


@needs_apt
def test_the_first_packages_reach_the_hosts_apt(host, campus, tmp_path):
    archive = AptArchive(tmp_path / "archive")
    archive.publish("noble", main=[deb("apt", Essential="yes"), deb("python3"), deb("sudo")])
    write_program(host.root / "bin/apt-get", 'cat ./*.deb >"$HOME/offered"')

    def shell(script, stdin):
        if not stdin:
            return "aictl-machine x86_64\naictl-release " + base64.b64encode(b"ID=ubuntu\nVERSION_ID=24.04").decode()
        done = subprocess.run(host.command(script), input=stdin, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    first_packages.install(with_sources(campus, "ubuntu-24.04", archive.sources), shell, ["python3", "sudo"])
    offered = (host.root / "home/offered").read_text()
    assert all(f"{name}_1_amd64.deb" in offered for name in ("python3", "sudo"))
