"""os-release and resolv.conf, as hosts have them."""

import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aictl.errors import AictlError
from aictl.onboard import bootstrap, first_packages
from aictl.site.catalog.systems import operating_systems
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.os import hostnames, os_files, resolvers, system
from field_inputs import field_input

# In the forms of which-distro/os-release: rocky/9.5; ubuntu_kylin/22.04; and wrlinux/7.0.0.2, which quotes no spaces.
RELEASES = {
    "rocky-9": 'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.6"\nANSI_COLOR="0;32"\n',
    "ubuntu-22.04": 'NAME="Ubuntu Kylin"\nVERSION_ID="22.04"\nVERSION_CODENAME=jammy\nID=ubuntu\nID_LIKE=debian\n',
    "debian-13": "# 机房\nID=debian\nNAME=Campus Linux\nVERSION_ID=13\nPRETTY_NAME=Campus Linux 13\n",
}
KUBERNETES = {"service_cidr": "10.96.0.0/16", "pod_cidr": "10.244.0.0/16", "dns_domain": "cluster.local", "kubelet": {}}
CLUSTER = resolvers.ClusterDns.of(KUBERNETES)
# As kubespray#3390 reports it, with two addresses of the cluster first.
TWO_OF_ITS_OWN = """\
domain cluster.local
search default.svc.cluster.local svc.cluster.local campus.example
nameserver 10.96.0.3
nameserver 10.96.0.4
nameserver 192.0.2.53
nameserver 192.0.2.54
options timeout:2
"""
# As kubespray#9948 reports it: dhclient puts the node's cache and the stub behind the stub.
BEHIND_THE_STUB = "# Do not edit.\nnameserver 169.254.25.10\nnameserver 127.0.0.53\nnameserver 192.0.2.53\nsearch .\n"


def system_at_bootstrap(site, content, folder, monkeypatch):
    """The probe runs in a real shell, on a host with no Python whose /etc is that folder."""
    (folder / "os-release").write_bytes(content)
    chosen = []

    def runner(script, _stdin):
        if "aictl-machine" not in script:
            return 0, "aictl: python3\n"
        done = subprocess.run(["sh", "-c", script.replace("/etc/", f"{folder}/")], capture_output=True, text=True)
        return done.returncode, f"Authorized users only.{done.stdout}{done.stderr}"

    def note(_site, name, _architecture):
        chosen.append(name)
        raise InterruptedError

    monkeypatch.setattr(first_packages, "platform_for", note)
    with suppress(InterruptedError):
        list(bootstrap.DeliveredHost(site, "cpu01")._equip(runner, dry_run=False))
    return chosen[0]


def test_bootstrap_knows_openeuler(campus, tmp_path, monkeypatch):
    content = field_input("openeuler-id.os-release").read_bytes()
    assert system_at_bootstrap(campus, content, tmp_path, monkeypatch) == "openeuler-24.03"


@pytest.mark.parametrize("name", RELEASES)
def test_bootstrap_and_the_survey_agree(name, campus, tmp_path, monkeypatch):
    assert system_at_bootstrap(campus, RELEASES[name].encode(), tmp_path, monkeypatch) == name
    monkeypatch.setattr(system, "OS_RELEASE_FILES", (tmp_path / "absent", tmp_path / "os-release"))
    assert (system.platform_of_host()["system"], system.own_release().warnings) == (name, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"ID=plan9\nVERSION_ID=4\n", "no packages for its OS, plan9-4 on"),
        (b'ID=debian\nVERSION_ID="13\n', "line 2 of os-release cannot be read"),
        (b"#" * 70_000, "size limit of 64 KiB"),
        ("ID=debian\n".encode("utf-16"), "UTF-16"),
    ],
    ids=["unknown", "cut", "large", "utf-16"],
)
def test_bootstrap_names_what_it_cannot_use(content, cause, campus, tmp_path, monkeypatch):
    with pytest.raises(AictlError, match=cause):
        system_at_bootstrap(campus, content, tmp_path, monkeypatch)


def test_a_line_that_decides_nothing_is_only_a_warning():
    release = system.parse_os_release('ID=debian\nNAME="Ann\nVERSION_ID=13\n')
    assert (release.system, release.warnings) == ("debian-13", ["line 2 of os-release cannot be read: 'NAME=\"Ann'"])


@st.composite
def resaved(draw, lines):
    indent, end = draw(st.sampled_from(["", "  ", "\t"])), draw(st.sampled_from(["\n", "\r\n", " # a note\n"]))
    raw = "".join(indent + line + end for line in lines).encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "gbk"])))
    return os_files.as_text("file", raw)


@given(st.sampled_from(list(RELEASES)), st.data())
def test_os_release_means_the_same_in_any_order_and_form(name, data):
    release = system.parse_os_release(data.draw(resaved(data.draw(st.permutations(RELEASES[name].splitlines())))))
    assert (release.system, release.warnings) == (name, [])


@given(st.sampled_from(list(RELEASES)), st.integers(0, 100), st.booleans())
def test_a_cut_or_wrapped_os_release_is_never_another_system(name, place, is_cut):
    text = RELEASES[name]
    with suppress(HostError):
        found = system.parse_os_release(text[:place] if is_cut else f"{text[:place]}\n{text[place:]}").system
        assert found == name or found not in operating_systems()


def test_pods_get_only_the_resolver_outside_the_cluster(campus, monkeypatch):
    written, changes = {}, Changes(check_mode=True)
    monkeypatch.setattr(resolvers, "HOST_FILES", [str(field_input("resolv-own-dns.conf"))])
    monkeypatch.setattr(hostnames, "converge_text", lambda _, path, text, mode=None: written.update({path: text}))
    hostnames.converge(changes, "gpu01", {}, [], "192.0.2.10", campus.settings.kubernetes.model_dump(mode="json"))
    assert written[hostnames.POD_RESOLV_CONF] == "nameserver 192.0.2.53\n"
    (warning,) = changes.warnings
    assert "10.96.0.10" in warning
    assert "kubernetes.service_cidr" in warning


def for_pods(*texts, chosen=(), cluster=CLUSTER):
    return resolvers.for_pods(dict(zip(resolvers.HOST_FILES, texts, strict=False)), chosen, cluster)


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        ([TWO_OF_ITS_OWN], "nameserver 192.0.2.53\nnameserver 192.0.2.54\nsearch campus.example\n"),
        (["nameserver 127.0.0.53\n", BEHIND_THE_STUB], "nameserver 192.0.2.53\n"),
        (["nameserver 10.244.1.7\nnameserver ::ffff:10.96.0.10\nnameserver 0.0.0.0\n"], "nameserver 192.0.2.10\n"),
    ],
)
def test_no_way_leads_back_into_the_cluster(texts, wanted):
    assert for_pods(*texts).text("192.0.2.10") == wanted


def test_a_cache_that_kubelet_names_is_no_upstream():
    cluster = resolvers.ClusterDns.of(KUBERNETES | {"kubelet": {"clusterDNS": ["169.254.7.7"]}})
    assert for_pods("nameserver 169.254.7.7\nnameserver 192.0.2.53\n", cluster=cluster).servers == ["192.0.2.53"]


def test_a_playbooks_own_choice_is_checked_too():
    with pytest.raises(HostError, match=r"10\.96\.0\.10 is inside kubernetes\.service_cidr"):
        for_pods("", chosen=["10.96.0.10"])


@given(st.permutations(TWO_OF_ITS_OWN.splitlines()), st.data())
def test_resolv_conf_means_the_same_in_any_order_and_form(lines, data):
    found = for_pods(data.draw(resaved(lines)))
    assert found.servers == [line.split()[1] for line in lines if "192.0.2." in line]
    assert (found.search, len(found.warnings)) == (["campus.example"], 2)


@given(st.integers(0, len(TWO_OF_ITS_OWN)))
def test_a_wrapped_resolv_conf_is_the_same_or_reported(place):
    whole = resolvers.parse("file", TWO_OF_ITS_OWN)
    found = resolvers.parse("file", f"{TWO_OF_ITS_OWN[:place]}\n{TWO_OF_ITS_OWN[place:]}")
    assert found == whole or found.warnings


def test_a_resolver_that_is_cut_or_doubled_is_reported():
    found = resolvers.parse("file", "nameserver 192.0.2.53 192.0.2.54\nnameserver 192.0.")
    assert found.servers == ["192.0.2.53"]
    assert [warning[:6] for warning in found.warnings] == ["line 1", "line 2"]
