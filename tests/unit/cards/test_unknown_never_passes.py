"""`hardware check` and `discover` on what the parsers make of a host's output."""

import json
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import ascend_samples as samples
from aictl.cli.main import app
from aictl.hardware.card_check import check_cards
from aictl.hardware.check import check_host
from aictl.site.profile import Accelerators, Memory, Ports, Power, Profile
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import cards, npu_smi
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes
from ansible_collections.aictl.cluster.plugins.module_utils.hardware import discovery, lspci, pci
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import shared
from ansible_collections.aictl.cluster.plugins.module_utils.services.agent import host_metrics
from field_inputs import field_input


@pytest.fixture
def discover(tmp_path, monkeypatch):
    """Returns what `discover` finds on a host whose sysfs has these devices, and whose npu-smi prints this."""

    def find(listing, table=None):
        for device in lspci.parse(listing, [], []):
            (folder := tmp_path / "devices" / device.bus_id).mkdir(parents=True)
            values = [f"{device.kind}00", *device.pci_id.split(":")]
            for name, value in zip(("class", "vendor", "device"), values, strict=True):
                (folder / name).write_text(f"0x{value}\n")
        monkeypatch.setattr(pci, "DEVICES", tmp_path / "devices")
        monkeypatch.setattr(discovery, "shutil", SimpleNamespace(which=lambda name, path: table and name == "npu-smi"))
        monkeypatch.setattr(cards, "ask", lambda *_: table)
        return discovery.discover(Changes())["hardware"]

    return find


def command(campus, monkeypatch, name, found):
    monkeypatch.setattr("aictl.queries.hardware._discover", lambda *_: ({"npu01": found}, []))
    done = CliRunner().invoke(app, ["-C", str(campus.folder), "hardware", name, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)["hosts"][0], done.stderr


def test_a_kunpengs_engines_are_not_counted(discover, campus, monkeypatch):
    found = discover(field_input("kunpeng-zip.txt").read_text())
    host, warnings = command(campus, monkeypatch, "discover", found)
    assert (len(host["cards"]), warnings) == (8, "")
    items = {item["item"]: item for item in command(campus, monkeypatch, "check", found)[0]["items"]}
    assert (items["cards"]["found"], items["card PCI id"]["verdict"]) == ("8", "pass")


def test_an_unknown_accelerator_is_reported(discover, campus, monkeypatch):
    found = discover(samples.LSPCI_NUMBERS)
    assert "[19e5:dfff] at 0000:b1:00.0" in command(campus, monkeypatch, "discover", found)[1]
    items = {item["item"]: item["found"] for item in command(campus, monkeypatch, "check", found)[0]["items"]}
    assert (items["cards"][:2], items["unknown accelerators"]) == ("1,", "not counted: 19e5:dfff at 0000:b1:00.0")


def test_a_critical_chip_is_not_hidden_by_its_twin(discover, campus, monkeypatch):
    found = discover("05:00.0 1200: 19e5:d500\n", field_input("duo-chip-hidden.txt").read_text())
    items = {item["item"]: item for item in command(campus, monkeypatch, "check", found)[0]["items"]}
    health = items["card health"]
    assert (health["verdict"], health["found"]) == ("fail", "Critical at 0000:05:00.0, NPU 4, chip 0")


def test_self_healing_hears_of_each_chip(monkeypatch):
    table = field_input("duo-chip-hidden.txt").read_text()
    monkeypatch.setattr(cards, "ask", lambda *_: table)
    monkeypatch.setattr(shared, "settings", lambda: {"cards": {"vendor": "ascend"}})
    monkeypatch.setattr(shared, "fetch", lambda *_: b'npu_chip_info_health_status{id="0"} 0\n')
    first, second = host_metrics.CardFaults()()
    assert ('card="0",health="Critical"' in first, 'card="1",health="OK"' in second) == (True, True)


FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"


@pytest.mark.parametrize(
    ("table", "buses", "item", "verdict", "words"),
    [
        (samples.DUO, [FIRST], "card health", "fail", "Alarm at 0000:01:00.0, NPU 1, chip 1"),
        (samples.A950DT, [FIRST, SECOND], "card health", "fail", "Critical at NPU 5"),
        (samples.A950DT, [FIRST, SECOND], "cards that the driver sees", "untested", "no bus id for 2"),
        (samples.DUO.replace("Alarm", "Fine "), [FIRST], "card health", "fail", "Fine at"),
        (samples.DUO.replace("Alarm", "     "), [FIRST], "card health", "untested", "not reported"),
        (
            samples.duo((1, 0, "OK", FIRST), (1, 1, "OK", FIRST), (2, 0, "OK", SECOND)),
            [FIRST, SECOND],
            "cards that the driver sees",
            "fail",
            f"fewer than 2 chips at {SECOND}",
        ),
        (samples.DUO, [FIRST], "PCIe width", "untested", "not reported"),
    ],
    ids=["second chip", "no bus id", "unmatched", "unknown word", "no word", "lost chip", "no maximum width"],
)
def test_chips(table, buses, item, verdict, words):
    on_bus = [asdict(pci.Device(bus, "1200", "19e5:d500", width=8)) for bus in buses]
    found = {"cards": on_bus, "readings": {"ascend": asdict(npu_smi.parse_info(table))}, "acs": []}
    ordered = Accelerators(vendor="ascend", model="310P3", count=len(buses))
    (own,) = (own for own in check_cards(ordered, found, ()) if own.item == item)
    assert (own.verdict, words in own.found) == (verdict, True)


MODULE = {"slot": "DIMM 0", "gib": 32, "type": "DDR4", "rated_mt_per_s": 3200, "configured_mt_per_s": 3200}
PORT = {"name": "eth0", "fabric": "ethernet", "adapter": "a", "gbit_per_s": 10, "medium": None}
SUPPLY = {"slot": "PSU1", "watts": 2000, "working": None, "hot_swap": True}


@pytest.mark.parametrize(
    ("ordered", "found", "verdict"),
    [
        ({"ports": [Ports(gbit_per_s=10, medium="optical")]}, {"ports": [PORT]}, "untested"),
        ({"power": Power(supplies=1)}, {"supplies": [SUPPLY]}, "untested"),
        ({"memory": Memory(total_gib=32)}, {"memory_slots": [MODULE, MODULE | {"gib": None}]}, "untested"),
        ({"memory": Memory(module_gib=32)}, {"memory_slots": [MODULE | {"gib": 16}, MODULE]}, "fail"),
    ],
    ids=["medium", "supply's status", "module's size", "slots of one name"],
)
def test_other_parts(ordered, found, verdict):
    bare = {"architecture": "amd64", "processors": None, "disks": [], "ports": [], "cards": []}
    items = check_host(Profile.model_construct(**ordered), bare | found)
    assert [item.verdict for item in items if item.verdict != "info"] == [verdict]


@pytest.mark.parametrize(("model", "verdict"), [("Ascend-310P3", "pass"), ("310p3", "pass"), ("310P3-1", "fail")])
def test_a_chips_name_is_matched_whole_in_any_spelling(model, verdict):
    on_bus = [asdict(pci.Device(FIRST, "1200", "19e5:d500"))]
    found = {"cards": on_bus, "readings": {"ascend": asdict(npu_smi.parse_info(samples.DUO))}, "acs": []}
    items = check_cards(Accelerators(vendor="ascend", model=model, count=1), found, ())
    assert [own.verdict for own in items if own.item == "card model"] == [verdict]
