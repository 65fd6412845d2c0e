from ipaddress import IPv4Address
from pathlib import Path

import pytest

from aictl.errors import BadInput
from aictl.site.load import load_site
from unit.site.sites import SITE, assert_only, changed, errors_of, load, with_host, with_kubernetes, write


def taints(site, name):
    return [f"{taint.key}={taint.value}:{taint.effect}" for taint in site.node_taints(name)]


def test_servers_and_devices_are_sorted_and_roles_filled_in(tmp_path):
    site = load(tmp_path, with_host(name="a0") + "  sw: {profile: switch-10gbe, address: 198.51.100.2}\n")
    assert list(site.servers) == ["a", "a0", "b", "c"]
    assert list(site.with_role("compute")) == ["a", "a0"]
    assert {name: host.roles for name, host in site.devices.items()} == {"sw": []}
    assert site.endpoint == ("192.0.2.10", 8443)


def test_version_loses_its_v(tmp_path):
    assert load(tmp_path, changed("1.34.3", "v1.34.3")).settings.kubernetes.version == "1.34.3"


def test_paths(tmp_path, monkeypatch):
    write(tmp_path, SITE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", "/home/someone")
    site = load_site(Path())
    assert (site.folder, site.file) == (tmp_path, tmp_path / "cluster.yml")
    assert [site.resolve(text) for text in ("a/b", "~/a", "/a")] == [
        tmp_path / "a/b",
        Path("/home/someone/a"),
        Path("/a"),
    ]


def test_no_site(tmp_path):
    with pytest.raises(BadInput, match="aictl init"):
        load_site(tmp_path)
    write(tmp_path, SITE, "cluster.yaml")
    with pytest.raises(BadInput, match="Rename it"):
        load_site(tmp_path)


def test_labels(tmp_path):
    site = load(tmp_path, changed("bmc: 198", "labels: {aictl.cluster/class: inference, rack: 010}, bmc: 198"))
    assert site.node_labels("a") == {
        "node-role.kubernetes.io/control-plane": "",
        "node-role.kubernetes.io/compute": "",
        "aictl.cluster/profile": "intel-4u-8xl40s",
        "aictl.cluster/accelerator-vendor": "nvidia",
        "aictl.cluster/accelerator-model": "L40S",
        "aictl.cluster/accelerator-count": "8",
        "aictl.cluster/accelerator-memory-gb": "48",
        "aictl.cluster/class": "inference",
        "rack": "010",
    }


def test_taints_from_roles(tmp_path):
    site = load(tmp_path, with_host("roles: [storage, login]"))
    assert taints(site, "a") == []
    assert taints(site, "b") == taints(site, "c") == ["node-role.kubernetes.io/control-plane=:NoSchedule"]
    assert taints(site, "d") == ["aictl.cluster/role=login:NoSchedule"]


def test_a_hosts_taint_replaces_the_profiles(tmp_path):
    profile = "format: 1\nname: p\nkind: server\ntaints: [{key: a, effect: NoExecute}, {key: b, effect: NoSchedule}]"
    write(tmp_path, profile, "hardware_profiles/p.yml")
    site = load(tmp_path, with_host("roles: [storage], taints: [{key: b, value: x, effect: NoSchedule}]", profile="p"))
    assert taints(site, "d") == ["aictl.cluster/role=storage:NoSchedule", "a=:NoExecute", "b=x:NoSchedule"]


@pytest.mark.parametrize(
    ("service", "pods", "subnet"),
    [
        ("192.0.2.0/24", "10.244.0.0/16", "10.244.11.0/24"),
        ("192.0.2.0/24", "10.244.0.0/17", "10.244.5.128/25"),
        ("192.0.0.0/22", "10.244.0.0/14", "10.246.11.0/24"),
    ],
)
def test_pod_subnet(tmp_path, service, pods, subnet):
    text = with_kubernetes(f"network: bridge\n  pod_cidr: {pods}", changed("192.0.2.0/24", service))
    assert str(load(tmp_path, text).pod_subnet(IPv4Address("192.0.2.11"))) == subnet


def test_overrides_merge_mappings_and_replace_the_rest(tmp_path):
    overrides = "format: 1\nkubernetes: {network: bridge}\nhosts: {a: {bmc: null}, c: {roles: [control]}}\n"
    write(tmp_path, overrides, "overrides.yml")
    site = load(tmp_path)
    assert (site.settings.kubernetes.network, site.settings.kubernetes.version) == ("bridge", "1.34.3")
    assert (site.servers["a"].bmc, site.servers["c"].roles) == (None, ["control"])


@pytest.mark.parametrize(
    ("overrides", "where", "words"),
    [
        ("format: 1\nhosts:\n  b:\n    address: 192.0.2.11\n", "overrides.yml:4", "cluster.yml:10)"),
        ("format: 1\nkubernetes:\n  vip: 192.0.2.12\n", "cluster.yml:11", "overrides.yml:3)"),
        ("format: 1\nkubernetes:\n  netwrk: bridge\n", "overrides.yml:3", "Did you mean 'network'?"),
        ("ssh: {port: 22}\n", "overrides.yml:1", "format: is missing"),
        ("format: 2\nnew: key\n", "overrides.yml:1", "Upgrade aictl"),
        ("format: 1\na: [\n", "overrides.yml:2", "not valid YAML"),
    ],
)
def test_errors_name_the_file_that_the_value_came_from(tmp_path, overrides, where, words):
    write(tmp_path, overrides, "overrides.yml")
    assert_only(errors_of(tmp_path), where, words)
