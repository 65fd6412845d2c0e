"""The queries on hosts with a real sshd, sudo and systemd. They need no cluster."""

import json
import subprocess

import pytest
import yaml

from aictl.lab.container import Container
from aictl.lab.lifecycle import existing_lab
from lab_packages import shell
from lab_python import OLD_PYTHON, catalog_with_python
from lab_site import BARE, LabSite, needs_lab

pytestmark = [needs_lab, pytest.mark.full]
HOSTS = ["gpu01", "gpu02", "npu01"]
HANGING_PYTHON = (
    "printf '#!/bin/sh\\nexec sleep 9999\\n' >/run/hang; chmod +x /run/hang; mount --bind /run/hang /usr/bin/python3"
)
OPERATOR = """
useradd --create-home --shell /bin/bash ops; echo 'ops:open sesame' | chpasswd
cp -r /root/.ssh /home/ops; chown -R ops: /home/ops; sed -i '1i echo Welcome, ops' /home/ops/.bashrc
echo 'ops ALL=(ALL) ALL' >/etc/sudoers.d/ops
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LabSite(tmp_path_factory.mktemp("reading") / "site").booted("--example=campus") as booted:
        yield booted


def details(site):
    return {host["name"]: host["detail"] for host in site.json("status")["hosts"]}


def playbooks_results(site, name):
    done = subprocess.run([*site.playbook_command(name), "-v"], **BARE, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    lines = [
        line.removeprefix("ok: [").partition("] => ") for line in done.stdout.splitlines() if line.startswith("ok: [")
    ]
    return {host: json.loads(result) for host, _, result in lines if host in HOSTS}


def test_the_playbooks_give_what_the_commands_give(site):
    assert details(site) == dict.fromkeys(HOSTS, "not installed")
    health, diagnostics = playbooks_results(site, "status.yml"), playbooks_results(site, "doctor.yml")
    assert health["gpu01"]["stopped"] == ["containerd", "kubelet", "aictl-bundle", "haproxy", "keepalived"]
    assert {own["checkup"]["membership"] for own in diagnostics.values()} == {"none"}
    assert [own["kind"] for own in site.json("doctor", expect=1)["findings"]] == ["not-installed"] * 3
    discovered = {own.pop("name"): own for own in site.json("hardware", "discover")["hosts"]}
    assert discovered == {host: own["hardware"] for host, own in playbooks_results(site, "hardware.yml").items()}


def test_an_ordinary_user_needs_the_password_and_a_wrong_one_is_tried_once(site, monkeypatch):
    for host in HOSTS:
        site.ssh(host, OPERATOR)
    with site.edited("user: root", "user: ops", name="overrides.yml"):
        assert details(site) == dict.fromkeys(HOSTS, "sudo wants a password")
        monkeypatch.setenv("AICTL_SUDO_PASSWORD", "wrong")
        assert details(site) == dict.fromkeys(HOSTS, "sudo refused the password")
        monkeypatch.setenv("AICTL_SUDO_PASSWORD", "open sesame")
        assert details(site) == dict.fromkeys(HOSTS, "not installed")
    assert (
        site.ssh("gpu01", "journalctl --identifier=sudo --grep='incorrect password' --output=cat").count("1 incorrect")
        == 1
    )


def test_hosts_that_hang_or_are_off_are_named(site):
    frozen = Container(existing_lab(site.folder), "gpu02")
    assert set(details(site).values()) == {"not installed"}  # So the connections are open, and go silent.
    site.ssh("gpu01", HANGING_PYTHON)
    site.run("lab", "power", "off", "npu01")
    frozen._runc("pause")
    try:
        found = details(site)
    finally:
        frozen._runc("resume")
    assert found["gpu01"] == "its Python did not start in 11 s"
    assert all("SSH" in found[host] for host in ("gpu02", "npu01")), found
    assert details(site)["gpu02"] == "not installed"


def test_a_host_with_an_old_python_is_brought_the_bundles(tmp_path):
    with LabSite(tmp_path / "site").booted("--example=single-p100") as site:
        archive = shell(site, "gpu01", OLD_PYTHON)
        assert details(site) == {"gpu01": "its Python is 3.7"}
        settings = yaml.safe_load((overrides := site.folder / "overrides.yml").read_text())
        settings["catalog"] = catalog_with_python(tmp_path, settings["catalog"], archive)
        overrides.write_text(yaml.safe_dump(settings))
        assert details(site) == {"gpu01": "not installed"}
