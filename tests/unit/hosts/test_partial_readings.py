"""What a host does when a reading is short, fails, or catches something midway."""

from subprocess import CompletedProcess
from types import SimpleNamespace

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import card_settings
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.common.parsing import Card, Reading
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import health
from ansible_collections.aictl.cluster.plugins.module_utils.kube import addons, helm
from ansible_collections.aictl.cluster.plugins.module_utils.network import firewall
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd


def answering(status, output):
    return lambda *command, **_: CompletedProcess(command, status, output, "")


@pytest.mark.parametrize(
    ("chips", "given"), [([0, 1], ["0 the address 192.0.2.1", "1 the address 192.0.2.2"]), ([1], [])]
)
def test_no_chip_gets_the_address_of_one_that_is_gone(monkeypatch, tmp_path, chips, given):
    reading = Reading(None, [Card("ascend", "910B4", None, index=chip, minor=chip) for chip in chips])
    monkeypatch.setattr(card_settings.cards, "read", lambda _: reading)
    monkeypatch.setattr(card_settings.partitions, "layout_of", lambda _: [])
    monkeypatch.setattr(card_settings.drivers, "REBOOT_FLAG", tmp_path / "flag")
    monkeypatch.setattr(card_settings, "SETTINGS", tmp_path / "cards.json")
    monkeypatch.setattr(card_settings, "attempt", answering(0, ""))
    hccn = {"cidr": "192.0.2.0/24", "gateway": None, "addresses": ["192.0.2.1", "192.0.2.2"]}
    wanted = dict.fromkeys(card_settings._KEPT) | {"vendor": "ascend", "count": 2, "layouts": {}, "hccn": hccn}
    problem = card_settings.converge(changes := Changes(check_mode=True), wanted, may_partition=False)["problem"]
    assert [step.removeprefix("give chip ") for step in changes.by_host[""] if "chip " in step] == given
    assert bool(problem) == (not given)


def test_an_add_on_stays_if_helm_cannot_say_which_kinds_would_go_with_it(monkeypatch):
    monkeypatch.setattr(helm.Api, "items", lambda *_: [])
    with pytest.raises(HostError, match="Helm does not"):
        addons._remove(Changes(check_mode=True), None, helm.Release("192.0.2.1", "volcano", "volcano-system"))


def test_status_counts_a_unit_that_is_reloading_as_running(monkeypatch, tmp_path):
    monkeypatch.setattr(systemd, "attempt", answering(3, "reloading\nfailed\nactive\n"))
    monkeypatch.setattr(health.etcd, "DATA", tmp_path / "member")
    for reader in ("read_identity", "kubelet_version", "interfaces"):
        monkeypatch.setattr(health.identity, reader, dict)
    monkeypatch.setattr(health.kubeadm, "membership", lambda: "member")
    monkeypatch.setattr(health.maintenance, "unfinished_step", lambda: None)
    assert health.report(Changes(), "192.0.2.1", None, ["haproxy", "kubelet", "containerd"])["stopped"] == ["kubelet"]


def test_a_firewall_rule_that_has_vanished_is_no_longer_aictls(monkeypatch, tmp_path):
    monkeypatch.setattr(firewall, "RECORD", tmp_path / "firewall.json")
    rules = set()
    wall = SimpleNamespace(name="ufw", present=lambda _: rules)
    wall.change = lambda changed, add: rules.update(changed) if add else rules.difference_update(changed)
    firewall.set_rules(Changes(check_mode=False), wall, [("allow", "80")])
    rules.clear()
    firewall.set_rules(Changes(check_mode=False), wall, [])
    rules.add(("allow", "80"))
    firewall.set_rules(Changes(check_mode=False), wall, [])
    assert rules == {("allow", "80")}
