"""The hardware check and the cutting of cards, against the lab's stand-ins in this process."""

import contextlib
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from aictl.hardware.check import check_host
from aictl.hardware.new_profile import profile_from
from aictl.lab import fitting
from aictl.lab.simulated import board, bus, kernel, npu_smi, nvidia_smi, state
from aictl.site.profile import Profile
from aictl.site.profiles import load_profiles
from ansible_collections.aictl.cluster.plugins.module_utils import cards, hardware, pci, slices, systemd
from ansible_collections.aictl.cluster.plugins.module_utils.work import Changes, HostError

PROGRAMS = {"dmidecode": board.dmidecode, "lsblk": board.lsblk, "nvidia-smi": nvidia_smi.main, "npu-smi": npu_smi.main}
L40S, NPU, H800 = "intel-4u-8xl40s", "kunpeng-8x910b4", "hgx-8xh800"


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Returns a function that fits the machine with a profile, with its driver loaded."""
    units = {"nvidia-persistenced"}

    def attempt(name, *arguments, **_):
        status = 0
        with contextlib.redirect_stdout(io.StringIO()) as said:
            try:
                PROGRAMS.get(name, lambda _: sys.exit(127))(list(arguments))
            except SystemExit as end:
                status = end.code
        return subprocess.CompletedProcess([name], status, said.getvalue(), "")

    def fit(name, faults=(), **accelerators):
        profile = load_profiles(tmp_path)[name]
        profile = profile.model_copy(update={"accelerators": profile.accelerators.model_copy(update=accelerators)})
        machine = fitting.machine(profile) | {"faults": dict(faults)}
        tool = cards.TOOLS.get(machine["vendor"])
        machine["loaded"] = {"name": "nvidia" if tool == "nvidia-smi" else "drv_pcie_host", "version": "580.178.04"}
        for card in machine["cards"]:
            card.update(limit=300, persistent=True)
        (tmp_path / "state.json").write_text(json.dumps(machine))
        bus.build(machine)
        monkeypatch.setattr(hardware.shutil, "which", lambda name, path: name in ("dmidecode", "lsblk", tool))
        return profile

    for owner, name, value in [
        *[(state, "FOLDER", tmp_path), (bus, "ROOT", tmp_path), (bus, "BUS", tmp_path / "pci")],
        (state, "PROCESSES", tmp_path / "proc"),  # A lab on this machine has device plugins of its own.
        *[(bus, "make_node", lambda path: None), (kernel, "installed", lambda part: ["580.178.04"])],
        *[(pci, "DEVICES", tmp_path / "pci/devices"), (cards, "attempt", attempt), (hardware, "attempt", attempt)],
        (hardware, "run", lambda *command: attempt(*command).stdout),
        (slices, "attempt", lambda *command: units.discard(command[-1])),
        (systemd, "act", lambda verb, unit: units.add(unit)),
        (nvidia_smi, "subprocess", SimpleNamespace(run=lambda c: SimpleNamespace(returncode=c[-1] not in units))),
    ]:
        monkeypatch.setattr(owner, name, value)
    return fit


def found():
    return hardware.discover(Changes())["hardware"]


def failures(profile):
    return {item.item: item.found for item in check_host(profile, found()) if item.verdict in ("fail", "untested")}


@pytest.mark.parametrize("name", [L40S, NPU, H800, "legacy-8xp100"])
def test_good_hardware_passes_and_so_does_the_profile_that_is_written_from_it(host, name):
    ordered = host(name)
    assert failures(ordered) == {}
    written = Profile.model_validate(profile_from("own", found()))
    assert (failures(written), written.accelerators.count, written.memory.total_gib) == (
        {},
        8,
        ordered.memory.total_gib,
    )


@pytest.mark.parametrize(
    ("name", "fault", "item", "said"),
    [
        (L40S, ("missing-card", 3), "cards", "7; empty: Slot 4 (0000:2a:00.0)"),
        (L40S, ("narrow-link", 5), "PCIe width", "x8 at 0000:3a:00.0 (slot 6)"),
        (L40S, ("missing-dimm", 18), "memory", "960 GiB; empty: CPU1_DIMM_B0"),
        (L40S, ("missing-supply", 1), "power supplies", "3; out: PSU2"),
        (L40S, ("acs", None), "ACS", "on at 0000:12:00.0, 0000:12:01.0, 0000:22:00.0"),
        (NPU, ("other-model", 2), "card model", "910B4-1 at 0000:29:00.0 (slot 3)"),
        (NPU, ("dcmi-error", None), "card names and memory", "npu-smi reports an error"),
    ],
)
def test_a_fault_is_named_by_its_slot(host, name, fault, item, said):
    assert {key: value[: len(said)] for key, value in failures(host(name, [fault])).items()} == {item: said}


def test_a_missing_card_is_named_from_its_twin_host(host):
    profile = host(L40S)
    usual = frozenset(card["bus_id"] for card in found()["cards"])
    host(L40S, [("missing-card", 0)])
    items = check_host(profile, found() | {"free_slots": []}, usual)
    assert [item.found for item in items if item.verdict == "fail"] == ["7; none at 0000:19:00.0"]


@pytest.mark.parametrize(
    ("vendor", "pci_id"), [("iluvatar", "1e3e:0001"), ("enflame", "1e36:0001"), ("kunlunxin", "1d22:3684")]
)
def test_other_vendors_cards_are_counted(host, vendor, pci_id):
    profile = host(NPU, vendor=vendor, pci_ids=[pci_id])
    assert list(failures(profile)) == ["card names and memory"]
    assert [profile_from("own", found())["accelerators"][key] for key in ("vendor", "count")] == [vendor, 8]


def test_acs_is_switched_off(host):
    host(L40S, [("acs", None)])
    for bridge in pci.acs_in_the_way(pci.scan()):
        pci.switch_acs_off(bridge)
    assert found()["acs"] == []


def layouts(vendor="nvidia"):
    return {str(card.index): slices.layout_of(card) for card in cards.read(vendor).accelerators}


def cut(wanted, vendor="nvidia"):
    chosen = {number: cards.read(vendor).accelerators[int(number)] for number in wanted}
    slices.change(chosen, layouts(vendor), wanted)


@pytest.mark.parametrize(
    ("card", "layout"),
    [
        ({}, ["1g.10gb", "1g.10gb", "2g.20gb", "3g.40gb"]),
        ({"model": "A100", "memory_gb": 40}, ["1g.10gb", "1g.5gb+me", "4g.20gb"]),
        ({"model": "A30", "memory_gb": 24, "mig_instances": 4}, ["1g.6gb", "2g.12gb"]),
        ({"model": "H200", "memory_gb": 141}, ["1g.18gb", "1g.35gb", "3g.71gb"]),
    ],
)
def test_a_card_is_cut_and_made_whole_again(host, card, layout):
    host(H800, **card)
    cut({"2": layout})
    assert {number: own for number, own in layouts().items() if own} == {"2": layout}
    cut({"2": []})
    assert not any(card.mig for card in cards.read("nvidia").accelerators)


@pytest.mark.parametrize(
    ("fault", "words"),
    [("mig-fails", "Insufficient"), ("mig-lies", "has no slices"), ("mig-pending", "did not change")],
)
def test_a_failure_on_one_card_puts_all_back(host, fault, words):
    host(H800, [(fault, 1)])
    cut({"0": ["7g.80gb"]})
    before = layouts()
    with pytest.raises(HostError, match=rf"(?s)card 1 .*{words}.*back on every card"):
        cut(dict.fromkeys("01", ("3g.40gb", "3g.40gb")))
    assert layouts() == before
    assert [(card.mig, card.mig_pending) for card in cards.read("nvidia").accelerators[:2]] == [
        (True, True),
        (False, False),
    ]
