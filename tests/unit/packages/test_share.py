"""What `apply` keeps on the share, and the real pip that reads it."""

import os
import shutil
import subprocess
import sys

import pytest

from aictl.files import sha256_of
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError, WouldChange
from ansible_collections.aictl.cluster.plugins.module_utils.storage import package_index, python_packages
from tiny_wheels import tiny_wheel

MIRROR = "http://127.0.0.1:9/simple"


@pytest.fixture
def share(tmp_path, monkeypatch):
    (folder := tmp_path / "share").mkdir()
    monkeypatch.setattr(python_packages, "is_mounted", lambda path: path == str(folder))
    return folder


@pytest.fixture
def top(share):
    return share / "public/python-packages"


@pytest.fixture
def apply(tmp_path, share):
    """Plans first, and holds the run to that plan. Gives the changes."""
    (blobs := tmp_path / "blobs").mkdir()

    def run(*paths, mirror=None):
        wheels = {path.name: sha256_of(path) for path in paths}
        for path in paths:
            shutil.copy(path, blobs / wheels[path.name])
        arguments = (str(share), wheels, mirror, [f"{blobs.as_uri()}/"])
        before = snapshot(share)
        python_packages.converge(plan := Changes(check_mode=True), *arguments)
        if plan.by_host:
            with pytest.raises(WouldChange):
                python_packages.converge(Changes(stops_at_first=True), *arguments)
        assert snapshot(share) == before
        python_packages.converge(done := Changes(), *arguments)
        assert done.by_host == plan.by_host
        python_packages.converge(Changes(stops_at_first=True), *arguments)
        return done.by_host.get("", [])

    return run


def snapshot(folder):
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_everyone_can_read_it_whatever_the_umask(apply, share, tmp_path):
    umask = os.umask(0o077)
    try:
        assert apply(tiny_wheel(tmp_path, "course"))
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in share.rglob("*")} == {0o755, 0o644}


def test_a_site_with_nothing_gets_nothing(apply, share):
    assert apply() == []
    assert list(share.iterdir()) == []
    assert not python_packages.has_site_packages(str(share))


def test_drift_is_repaired(apply, top, tmp_path):
    apply(wheel := tiny_wheel(tmp_path, "course"))
    good = snapshot(top)
    (top / "site" / wheel.name).write_bytes(b"rot")
    (top / "simple/course/index.html").unlink()
    (top / "config").chmod(0o700)
    assert [change.split()[0] for change in apply(wheel)] == ["put", "update", "let"]
    assert snapshot(top) == good


def test_what_leaves_the_list_goes_and_what_was_added_stays(apply, share, top, tmp_path):
    course, other = tiny_wheel(tmp_path, "course"), tiny_wheel(tmp_path, "other")
    apply(course, other)
    added = tiny_wheel(top / "added", "course")
    apply(other)
    assert python_packages.has_site_packages(str(share))
    apply()
    assert not python_packages.has_site_packages(str(share))
    assert sorted(path.name for path in (top / "simple").iterdir()) == ["course", "index.html"]
    assert "find-links = /public/python-packages/added\n" in (top / "config/pip/pip.conf").read_text()
    added.unlink()
    apply()
    assert [path for path in top.rglob("*") if path.is_file()] == []


def test_a_mirror_takes_the_place_of_the_index(apply, share, top, tmp_path):
    apply(mirror=MIRROR)
    settings = top / "config/pip/pip.conf"
    assert settings.read_text().splitlines()[2:4] == [f"index-url = {MIRROR}", "trusted-host = 127.0.0.1:9"]
    assert python_packages.has_site_packages(str(share))
    apply(tiny_wheel(tmp_path, "course"))
    assert settings.read_text().splitlines()[2:] == [
        "index-url = file:///public/python-packages/simple",
        "find-links = /public/python-packages/site",
        "[install]",
        "break-system-packages = true",
    ]


def test_nothing_is_written_below_a_folder_that_is_not_mounted(tmp_path):
    arguments = (str(tmp_path), {}, MIRROR, [])
    with pytest.raises(HostError, match="is not mounted"):
        python_packages.converge(Changes(), *arguments)
    python_packages.converge(plan := Changes(check_mode=True), *arguments)
    assert "once" in plan.by_host[""][0]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [[], ["--no-index"], ["--isolated", "--index-url=file://TOP/simple"]],
    ids=["as typed", "by find-links alone", "by the index alone"],
)
def test_the_real_pip_installs_with_no_network(apply, top, tmp_path, monkeypatch, options):
    monkeypatch.setattr(package_index, "IN_PODS", str(top))
    monkeypatch.setattr(package_index, "_OWN_INDEX", f"{top.as_uri()}/simple")
    tiny_wheel(top / "added", "Tiny.Base", "1.0+campus")
    newer_python = tiny_wheel(tmp_path, "tiny-course", "2.0", python=">=4")
    apply(tiny_wheel(tmp_path, "tiny-course", requires=["tiny_base"]), newer_python)
    environment = {"HOME": str(tmp_path), "http_proxy": "http://127.0.0.1:9", "https_proxy": "http://127.0.0.1:9"}
    if "--isolated" not in options:
        environment["XDG_CONFIG_DIRS"] = f"{top}/config"
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", f"--target={tmp_path}/installed"]
    command += [option.replace("TOP", str(top)) for option in options]
    done = subprocess.run([*command, "Tiny-Course"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    installed = {path.stem: path.read_text() for path in tmp_path.glob("installed/*.py")}
    assert installed == {"tiny_course": "VERSION = '1.0'\n", "tiny_base": "VERSION = '1.0+campus'\n"}
