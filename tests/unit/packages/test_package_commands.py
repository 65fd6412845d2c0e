"""`aictl package`. The command that ssh would run on a control host runs here, with a folder mounted as the share."""

import subprocess
import zipfile
from types import SimpleNamespace

import pytest

from aictl.cli.areas import packages as views
from aictl.errors import BadInput, Refused
from aictl.operations.packages import AddPackages, RemovePackage
from aictl.queries.packages import ListPackages
from aictl.site.context import SiteContext
from aictl.site.platform import SitePlatform
from aictl.teaching.admin import package_share
from real_programs import example_site
from tiny_wheels import tiny_wheel

pytestmark = pytest.mark.slow
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def usb(tmp_path):
    return tmp_path / "usb"


@pytest.fixture
def host(tmp_path, monkeypatch):
    if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot make a mount namespace")
    (share := tmp_path / "share").mkdir()
    example_site(
        tmp_path,
        "campus",
    )
    # No site may have a share in the temporary folder.
    monkeypatch.setattr(SitePlatform, "root", str(share))
    own = SimpleNamespace(top=share / "public/python-packages", mount='mount --bind "$0" "$0"')

    def root_command(_site, _host, *words):
        return [*OWN_MOUNTS, "sh", "-ec", f'umask 077; {own.mount}; exec "$@"', str(share), *words]

    monkeypatch.setattr(package_share, "first_control_plane", lambda _: SimpleNamespace(host="gpu01"))
    monkeypatch.setattr(package_share.ssh, "root_command", root_command)
    return own


@pytest.fixture
def run(tmp_path):
    def run(request, **flags):
        return request.run(SiteContext(site_path=tmp_path, actor="ann@laptop", **{"confirmed": True} | flags))

    return run


def said(result, key):
    return [own.get("what") or own["message"] for own in result[key]]


def test_add_list_and_remove(host, usb, run, capsys):
    course = tiny_wheel(usb, "My-Course", requires=["base"])
    tiny_wheel(usb / "more", "base")
    (usb / f"._{course.name}").write_bytes(b"of macOS")
    plan = run(AddPackages(paths=[usb, course]), dry_run=True)
    assert not host.top.exists()
    assert run(AddPackages(paths=[usb])) == plan
    assert ([what.split()[0] for what in said(plan, "changes")], plan["warnings"]) == (["put", "update", "write"], [])
    assert (host.top / "added" / course.name).read_bytes() == course.read_bytes()
    assert {path.stat().st_mode & 0o777 for path in host.top.parent.rglob("*")} == {0o755, 0o644}
    assert run(AddPackages(paths=[usb]))["changes"] == []

    listed = run(ListPackages())
    assert [(own["name"], own["version"], own["source"]) for own in listed["packages"]] == [
        ("base", "1.0", "added"),
        ("my-course", "1.0", "added"),
    ]
    views._packages(listed)
    assert course.name in capsys.readouterr().out

    plan = run(RemovePackage(name="My_Course"), dry_run=True)
    assert run(ListPackages()) == listed
    assert run(RemovePackage(name="My_Course")) == plan
    run(RemovePackage(name="base-1.0-py3-none-any.whl"))
    assert [path for path in host.top.rglob("*") if path.is_file()] == []


def test_adding_again_finishes_an_index_and_keeps_the_sites_mirror(host, usb, run):
    wheel = tiny_wheel(usb, "course")
    tiny_wheel(host.top / "added", "course")
    (settings := host.top / "config/pip/pip.conf").parent.mkdir(parents=True)
    settings.write_text("[global]\nindex-url = https://mirror.example/simple\n")
    run(AddPackages(paths=[wheel]))
    assert wheel.name in (host.top / "simple/course/index.html").read_text()
    assert "index-url = https://mirror.example/simple\nfind-links" in settings.read_text()


def test_the_sites_wheels_are_not_removed(host, usb, run):
    of_site = tiny_wheel(host.top / "site", "course")
    with pytest.raises(BadInput, match=r"comes with platform\.packages"):
        run(RemovePackage(name="course"))
    with pytest.raises(BadInput, match="Did you mean 'course'"):
        run(RemovePackage(name="corse"))
    run(AddPackages(paths=[tiny_wheel(usb, "course", "2.0")]))
    assert "that stays" in said(run(RemovePackage(name="course")), "warnings")[0]
    assert list(host.top.rglob("*.whl")) == [of_site]


def test_it_warns_of_what_will_not_install(host, usb, run):
    tiny_wheel(host.top / "site", "base", "1.0")
    tiny_wheel(usb, "course", requires=["base>=2", "native", "torch", "colours; os_name == 'nt'", "x; extra == 'all'"])
    tiny_wheel(usb, "native", tag="cp39-abi3-manylinux2014_x86_64")
    tiny_wheel(usb, "windows", tag="cp312-cp312-win_amd64")
    (usb / "jieba-0.42.1.tar.gz").write_bytes(b"source")
    source, base, native, windows = said(run(AddPackages(paths=[usb]), dry_run=True), "warnings")
    assert "not jieba-0.42.1.tar.gz" in source
    assert "needs base>=2, which is not there. " in base
    assert "needs native, which is not there for Python 3.12 on arm64, Python 3.13 on arm64." in native
    assert windows.startswith("windows-1.0-cp312-cp312-win_amd64.whl is for none of")


def test_a_share_that_is_not_mounted_is_refused(host, usb, run):
    host.mount = "true"
    with pytest.raises(Refused, match=r"gpu01: the share .* is not mounted"):
        run(AddPackages(paths=[tiny_wheel(usb, "course")]))
    assert not host.top.parent.exists()


def test_nothing_changes_with_nobody_to_confirm(host, usb, run):
    with pytest.raises(BadInput, match="--yes"):
        run(AddPackages(paths=[tiny_wheel(usb, "course")]), confirmed=False)
    assert not host.top.exists()


def test_a_site_with_no_share_is_told_what_to_do(tmp_path, run):
    example_site(tmp_path, "campus")
    with pytest.raises(Refused, match="aictl storage add"):
        run(ListPackages())


def cut(wheel):
    wheel.write_bytes(wheel.read_bytes()[:-30])


def flip(wheel):
    wheel.write_bytes(wheel.read_bytes().replace(b"VERSION", b"VERSIOM"))


def empty(wheel):
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("course-1.0.dist-info/METADATA", "")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (cut, "not a zip file"),
        (flip, "course.py in it is damaged"),
        (empty, "no WHEEL file"),
        (lambda wheel: wheel.rename(wheel.with_name("course-2.0-py3-none-any.whl")), "than its name says"),
        (lambda wheel: wheel.rename(wheel.with_name(f"{wheel.stem} (1).whl")), "its name is not like"),
        (lambda wheel: tiny_wheel(wheel.parent, "course", requires=["base>>1"]), "requirements cannot be read"),
        (lambda wheel: tiny_wheel(wheel.parent / "b", "course", requires=["base"]), "have one name, and differ"),
        (lambda wheel: wheel.unlink(), "holds no .whl file"),
        (lambda wheel: (wheel.unlink(), wheel.parent.rmdir()), "is no file or folder"),
    ],
)
def test_bad_input_is_named_before_a_host_is_asked(usb, run, spoil, words):
    spoil(tiny_wheel(usb, "course"))
    with pytest.raises(BadInput, match=words):
        run(AddPackages(paths=[usb]))
