"""The vendor's guide, with a laptop that has no route out and can see neither the office's cache nor this checkout."""

import contextlib
import json
import shlex
import shutil
import sys
import threading
from pathlib import Path

import openpyxl
import pytest
import yaml

from aictl.engine import vault
from aictl.lab.lifecycle import find
from aictl.paths import cache_dir
from aictl.secrets import Secrets
from aictl.site.load import load_site
from guides import Guide
from lab_site import ROOT, LabSite, causes, needs_lab

pytestmark = [needs_lab, pytest.mark.full, pytest.mark.in_order]
SECRETS = {"shared": "Room-4 $ecret", "own": "Own'pass-77", "board": "Board#2026", "vault": "vault words 1"}
ONLY_A_PASSWORD = """
echo 'PermitRootLogin yes' >/etc/ssh/sshd_config.d/root.conf; systemctl reload ssh; rm -r /root/.ssh; chpasswd
"""
AS_DELIVERED = {
    "gpu01": ("root", "shared", "SUDO_FORCE_REMOVE=yes apt-get purge -y --auto-remove 'python3*' sudo"),
    "gpu02": ("root", "shared", "chage --lastday 0 root"),
    "npu01": ("vendor", "own", "true"),
}


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("offline") / "site").mkdir()
    guide = Guide(site := LabSite(folder, seconds=1800))
    guide.run("init")
    with site.booted("--kubernetes=1.33.4", "--system=debian-13"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("AICTL_VAULT_PASSWORD", SECRETS["vault"])
        guide.office = site.program
        try:
            yield guide
        finally:
            site.program = guide.office


@contextlib.contextmanager
def overriding(site):
    yield (settings := yaml.safe_load((file := site.folder / "overrides.yml").read_text()))
    file.write_text(yaml.safe_dump(settings))


@contextlib.contextmanager
def watching_processes():
    """Those of the lab's hosts are among this machine's."""
    seen, done = set(), threading.Event()

    def watch():
        while not done.wait(0.01):
            for path in Path("/proc").glob("[0-9]*/cmdline"):
                with contextlib.suppress(OSError):
                    seen.add(path.read_bytes())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield seen
    finally:
        done.set()


def test_in_the_office(guide):
    site = guide.site
    guide.run("inventory template")
    book = openpyxl.load_workbook(site.folder / "hosts.xlsx")
    book.active.append(["npu01", "192.0.2.13", *[""] * 5, "vendor", "mistyped"])
    book.save(site.folder / "hosts.xlsx")
    assert "npu01: set first_user to vendor" in guide.run("inventory import")
    guide.run("inventory import")
    guide.run("validate")
    built = guide.run("bundle build", "--json")
    assert (built["wanted"], built["platforms"]) == ([], ["debian-13/amd64"])
    assert guide.run("bundle verify", "--json")["signed_by"] == built["signed_by"]
    parts = {part["name"]: part for part in guide.run("bundle show", "--json")["components"]}
    assert (parts["kubelet"]["version"], parts["kubelet"]["licence"]) == ("1.33.4", "Apache-2.0")
    assert all(parts[name]["date"] and parts[name]["licence"] for name in ("chrony", "ansible_core"))
    bill = json.loads(site.run("bundle", "show", site.folder.parent / "usb/bundle", "--cyclonedx").stdout)
    assert {component["name"] for component in bill["components"]} == parts.keys()
    delta = guide.run("bundle build", "--json")
    assert 0 < delta["files"] < built["files"] / 10


def test_the_laptop_is_set_up_from_the_disk_alone(guide):
    site, work = guide.site, guide.site.folder.parent
    with overriding(site) as settings:
        shutil.copy(settings["catalog"], site.folder / "catalog.yml")
        settings["catalog"], settings["accelerators"]["ascend"]["folder"] = "catalog.yml", "ascend"
        settings["ssh"]["user"] = "ops"
    hide = "; ".join(f"mount -t tmpfs none {shlex.quote(str(folder))}" for folder in (cache_dir(), ROOT))
    offline = ["unshare", "--net", "--mount", "sh", "-ec", f'{hide}; ip link set lo up; exec "$@"', "sh", "env"]
    offline += [f"AICTL_CACHE={work}/cache", f"AICTL_SIGNING_KEY={work}/none", "PATH=/usr/sbin:/usr/bin"]
    guide.python = [*offline, Path(sys.executable).resolve()]
    guide.run("python3")
    site.program = work / "offline-aictl"
    site.program.write_text(f'#!/bin/sh\nexec {shlex.join(offline)} {work}/laptop/bin/aictl "$@"\n')
    site.program.chmod(0o755)
    assert guide.run("bundle load", "--json")["trust"] == "signature"


def test_the_bmcs_answer(guide):
    guide.run("secrets set bmc", stdin=SECRETS["board"])
    assert [host["power"] for host in guide.run("bmc status", "--json")["hosts"]] == ["on"] * 3
    assert "02:00:c0:00:02:0b" in guide.run("bmc inventory")
    assert "not reported" in guide.run("hardware check")
    # It runs an OS on which `ops` does not exist yet.
    assert "its work cannot be listed" in guide.run("bmc power off", "--yes", expect=3)


def test_bootstrap_takes_each_kind_of_host_and_spares_an_account(guide):
    site, office = guide.site, LabSite(guide.site.folder)
    with overriding(site) as settings:
        settings["ssh"]["user"] = "root"
    office.ssh("npu01", "useradd -m -G sudo vendor")
    for host, (user, secret, more) in AS_DELIVERED.items():
        office.run("ssh", host, "--", f"set -e{ONLY_A_PASSWORD}{more}", stdin=f"{user}:{SECRETS[secret]}\n")
    with overriding(site) as settings:
        settings["ssh"]["user"] = "ops"
    (site.folder / "lab/known_hosts").unlink()
    guide.run("secrets set login", stdin=SECRETS["shared"])
    with watching_processes() as guide.seen:
        report = guide.run("bootstrap", "--yes", "--json", expect=1)
        assert [host["name"] for host in report["hosts"] if host["ready"]] == ["gpu01", "gpu02"], causes(report)
        assert {"host": "gpu01", "what": "install python3 and sudo"} in report["changes"]
        assert any(change["what"].startswith("replace the expired") for change in report["changes"])
        assert "npu01 has refused the login" in causes(site.do("bootstrap", expect=1))
        site.run("secrets", "set", "hosts.npu01.password", stdin=SECRETS["own"])
        site.do("bootstrap", "--close-passwords")
    assert site.do("bootstrap", "--close-passwords")["changes"] == []
    assert site.ssh("npu01", "sudo journalctl -u ssh | grep -c 'Failed password'") == "1"
    for host in AS_DELIVERED:
        assert "passwordauthentication no" in site.ssh(host, "sudo sshd -T")
        site.ssh(host, "systemctl is-active aictl-ssh-revert.timer", expect=4)


def test_apply_names_any_kind_of_artifact_that_is_gone_or_spoilt_before_it_changes_a_host(guide):
    site, work = guide.site, guide.site.folder.parent
    names = {blob["name"]: d for d, blob in json.loads((work / "usb/bundle/bundle.json").read_text())["blobs"].items()}
    kinds = ["the file runc", "image registry.k8s.io/pause", "package conntrack", "package nvidia-smi", "npu-driver"]
    for number, kind in enumerate(kinds):
        name = next(name for name in names if kind in name)
        (blob := work / "cache/bundle/blobs/sha256" / names[name]).rename(aside := work / "aside")
        if number % 2:
            blob.write_bytes(b"\0" + aside.read_bytes()[1:])
        assert name in causes(report := site.apply(expect=3))
        assert report["changes"] == []
        aside.rename(blob)
    for host in AS_DELIVERED:
        site.ssh(host, "test ! -e /etc/aictl")


def test_the_campus_is_built_and_no_secret_has_shown(guide, monkeypatch):
    site = guide.site
    with watching_processes() as seen:
        guide.run("apply", "--yes")
        assert "3 of 3 hosts ready" in guide.run("status")
        site.do("bmc", "power", "cycle", "gpu02", "--dry-run")
    unlocked = load_site(site.folder, secrets=Secrets({"vault": SECRETS["vault"]}))
    secrets = [SECRETS["vault"], *vault.read(unlocked).values()]
    guide.run("secrets rotate", stdin="the customer's own")
    monkeypatch.setenv("AICTL_VAULT_PASSWORD", "the customer's own")
    assert len(secrets) == 1 + len(site.json("secrets", "list")["secrets"]) == 5
    hosts = find(site.folder).folder / "hosts"
    logs = [path for path in [*site.folder.rglob("*"), *hosts.glob("*/disk/var/log/**/*")] if path.is_file()]
    journals = [site.ssh(host, "sudo journalctl --all").encode() for host in AS_DELIVERED]
    everything = b"\n".join([*seen, *guide.seen, *journals, *(path.read_bytes() for path in logs)])
    assert all(sign in everything for sign in (b"useradd", b"aictl.engine.playbook", b"PLAY RECAP"))
    assert [secret for secret in secrets if secret.encode() in everything] == []


def test_the_delta_upgrades_it(guide):
    site = guide.site
    assert "the loaded bundle lacks" in causes(site.do("upgrade", "apply", "--kubernetes=1.34.3", expect=3))
    guide.run("bundle verify")
    guide.run("python3")
    guide.run("bundle load")
    guide.run("upgrade apply", "--yes")
    assert {(h["state"], h["kubelet_version"]) for h in site.json("status")["hosts"]} == {("ready", "v1.34.3")}
    # test_vm_install.py runs the first, and the campus's tests the others.
    assert [line.split()[1] for line in guide.unused] == ["os", "accept", "evidence", "report"]
