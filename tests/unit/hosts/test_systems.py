"""Each operating system, from what it says of itself to the packages that it gets."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aictl.bundle import build
from aictl.errors import AictlError
from aictl.onboard.python import pythons_in
from aictl.site.catalog.systems import operating_systems
from aictl.site.sections.cluster import PackageSource
from ansible_collections.aictl.cluster.plugins.module_utils.os import dnf, system

# The identifying lines, with the quoting of the real files: as which-distro/os-release and chef/os_release collect
# them, and for Kylin as its users have posted them.
RELEASES = {
    "debian-12": 'VERSION_ID="12"\nVERSION="12 (bookworm)"\nID=debian',
    "debian-13": 'VERSION_ID="13"\nVERSION="13 (trixie)"\nID=debian',
    "ubuntu-22.04": 'VERSION_ID="22.04"\nID=ubuntu\nID_LIKE=debian',
    "ubuntu-24.04": 'VERSION_ID="24.04"\nID=ubuntu\nID_LIKE=debian',
    "rocky-9": 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.5"',
    "openeuler-22.03": 'VERSION="22.03 (LTS-SP4)"\nID="openEuler"\nVERSION_ID="22.03"',
    "openeuler-24.03": 'VERSION="24.03 (LTS-SP2)"\nID="openEuler"\nVERSION_ID="24.03"',
    "kylin-V10": 'VERSION="V10 (Lance)"\nID="kylin"\nVERSION_ID="V10"',
    "kylin-V11": 'VERSION="V11 (Swan25)"\nID="kylin"\nVERSION_ID="V11"',
}
KYLIN_DESKTOP = 'VERSION="银河麒麟桌面操作系统V10 (SP1)"\nID=kylin\nID_LIKE=debian\nVERSION_ID="v10"'


def name_of(text):
    return system.parse_os_release(text).system


def test_each_system_is_known_by_its_os_release():
    assert [name_of(text) for text in RELEASES.values()] == list(RELEASES)
    assert RELEASES.keys() == operating_systems().keys()


@pytest.mark.parametrize("text", [KYLIN_DESKTOP, RELEASES["rocky-9"].replace("9.5", "10.0"), ""])
def test_a_lookalike_is_not_taken_for_one(text):
    assert name_of(text) not in operating_systems()


@pytest.mark.parametrize("name", RELEASES)
def test_each_system_gets_its_familys_packages(campus, name):
    names = build.package_names(campus, build.Platform(name, "arm64"))
    is_deb = name.startswith(("debian", "ubuntu"))
    assert (operating_systems()[name].manager, "conntrack" in names, "conntrack-tools" in names) == (
        ("apt", True, False) if is_deb else ("dnf", False, True)
    )
    assert operating_systems()[name].packages.keys() == {"base", "load_balancer", "apparmor"}


def test_a_missing_keyring_is_named(campus):
    source = PackageSource(url="http://127.0.0.1:9", suite="noble", keyring="keys/ubuntu.gpg")
    bundle = campus.settings.bundle.model_copy(update={"package_sources": {"ubuntu-24.04": [source]}})
    site = dataclasses.replace(campus, settings=campus.settings.model_copy(update={"bundle": bundle}))
    with pytest.raises(AictlError, match=r"campus/keys/ubuntu\.gpg on this machine|need apt-get"):
        build.add_packages(build.Store(), site, build.Platform("ubuntu-24.04", "amd64"), ["chrony"])


REPOSITORIES = """
[baseos]
mirrorlist=https://mirror.test/list?arch=$basearch&repo=BaseOS-$releasever$rltype
#baseurl=http://commented.test/
[OS]
metalink=https://mirror.test/metalink
baseurl = http://mirror.test:8080/${contentdir}/OS/$basearch/
  http://second.test/
enabled = 1
[debug]
baseurl=http://mirror.test/debug
enabled=0
[dvd]
baseurl=file:///mnt
[paid]
baseurl=https://user:secret@mirror.test/
"""


def test_dnf_sources(tmp_path):
    files = {"yum.repos.d/a.repo": REPOSITORIES, "yum.repos.d/b.repo": "broken", "dnf/vars/rltype": "\n"}
    for name, text in (files | {"dnf/vars/contentdir": "pub/rocky\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = [PackageSource(**source) for source in dnf.network_sources(tmp_path, "9")]
    assert [(source.suite, source.kind, source.url) for source in found] == [
        ("baseos", "mirrorlist", "https://mirror.test/list?arch=$basearch&repo=BaseOS-9"),
        ("OS", "baseurl", "http://mirror.test:8080/pub/rocky/OS/$basearch/"),
    ]


NAMES = st.lists(st.from_regex(r"[a-z][a-z*-]{0,6}", fullmatch=True), max_size=4)
OTHER_LINES = st.lists(st.sampled_from(["gpgcheck=1", "# exclude=old", "best=True"]), max_size=3)


@given(OTHER_LINES, OTHER_LINES, st.sampled_from(["", "exclude=a b", "excludepkgs = a,\n  b"]), st.booleans(), NAMES)
def test_locking_changes_only_the_list_of_main(above, below, own, has_main, names):
    main = ["[main]", *above, *([own] if own else []), *below] if has_main else []
    config = "\n".join([*main, "[local]", "exclude=theirs"])
    assert dnf.excluded(config) == (["a", "b"] if own and has_main else [])
    changed = dnf.with_excluded(config, names)
    assert dnf.excluded(changed) == names
    assert changed.endswith("[local]\nexclude=theirs")
    assert [line for line in changed.splitlines() if line in above + below] == (above + below if has_main else [])


def test_the_probe_reads_past_a_banner_and_a_missing_python():
    probed = (
        "Welcome\nmachine aarch64\nPython 3.7.9 at /usr/bin/python3\n at /opt/x\nPython 3.13.13 at /home/a b/python3\n"
    )
    assert pythons_in(probed) == {"/usr/bin/python3": (3, 7), "/home/a b/python3": (3, 13)}
