from ipaddress import IPv4Address, IPv4Network

import pytest

from aictl.site.examples import example_folder
from aictl.site.tenant_network import egress_rules
from unit.site.sites import SITE, changed, load

LINKS = "links: {eth0: {untagged: service}, eth1: {untagged: storage}}"
EVERYWHERE = "tenants: {egress: [{cidr: 0.0.0.0/0}]}\n"


def example(folder, name, more=""):
    return load(folder, (example_folder(name) / "cluster.yml").read_text() + more)


def reaches(site, address, port=2049):
    """By the rules of the NetworkPolicy API."""

    def holds(block):
        inside = [IPv4Address(address) in IPv4Network(cidr) for cidr in (block["cidr"], *block.get("except", []))]
        return inside[0] and not any(inside[1:])

    return any(
        any(holds(peer["ipBlock"]) for peer in rule["to"] if "ipBlock" in peer)
        and port in [own["port"] for own in rule.get("ports", [{"port": port}])]
        for rule in egress_rules(site)
    )


def test_by_default_only_the_api_is_open(tmp_path):
    site = example(tmp_path, "campus")
    opened = [
        (address, port)
        for address in ("192.0.2.10", "192.0.2.11", "192.0.2.20", "192.0.2.99", "203.0.113.9")
        for port in (22, 443, 2379, 6443)
        if reaches(site, address, port)
    ]
    assert opened == [("192.0.2.10", 6443), ("192.0.2.11", 6443)]


def test_an_entry_opens_only_its_own_addresses_and_ports(tmp_path):
    site = example(tmp_path, "campus", "tenants: {egress: [{cidr: 203.0.113.8/31, ports: [443]}]}\n")
    tries = [("203.0.113.9", 443), ("203.0.113.9", 22), ("203.0.113.10", 443)]
    assert [reaches(site, *target) for target in tries] == [True, False, False]


@pytest.mark.parametrize("entry", [EVERYWHERE, "tenants: {egress: [{cidr: 192.0.2.20/32}]}\n"])
def test_no_entry_opens_a_machine_of_the_site(tmp_path, entry):
    site = example(tmp_path, "campus-wired", entry)
    own = [str(place) for host in site.settings.hosts.values() for place in (host.address, host.bmc) if place]
    assert [address for address in (*own, "198.51.100.20", "198.51.100.21") if reaches(site, address)] == []
    assert reaches(site, "192.0.2.99") == (entry == EVERYWHERE)


@pytest.mark.parametrize("mount", ["server: b", "source: '192.0.2.12:/srv'"])
def test_a_server_that_exports_is_closed_on_each_network_and_at_the_vip_that_it_may_hold(tmp_path, mount):
    text = changed("roles: [control]}", f"roles: [control, storage], {LINKS}}}", SITE)
    text = changed("networks:", "networks:\n  storage: {cidr: 203.0.113.0/24}", text)
    site = load(tmp_path, f"{text}storage: {{mounts: {{data: {{path: /data, {mount}}}}}}}\n{EVERYWHERE}")
    assert not any(reaches(site, address) for address in ("192.0.2.10", "192.0.2.12", "203.0.113.12"))
