"""The kernel's log, as `hardware parse`, the agent and `doctor` read it."""

import json
import re
import subprocess
import time

import pytest
import yaml
from typer.testing import CliRunner

from aictl.cli.main import app
from aictl.doctor import hosts
from aictl.hardware import saved_kernel_log
from aictl.hardware.saved import parse
from aictl.lab.simulated import kernel, state
from aictl.monitoring import rules
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import xid_catalog, xids
from ansible_collections.aictl.cluster.plugins.module_utils.common import execution
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.diagnostics import probes
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring import shared
from ansible_collections.aictl.cluster.plugins.module_utils.services.agent import host_metrics
from field_inputs import field_input
from lab_site import ROOT

LOST = [{"bus_id": "0000:b1:00", "code": 79, "fatal": True}]
# osapi.c of NVIDIA/open-gpu-kernel-modules 595.45.04
PROBE = [
    "NVRM: The NVIDIA GPU 0000:b1:00.0",
    "NVRM: (PCI ID: 10de:2330) installed in this system has",
    "NVRM: fallen off the bus and is not responding to commands.",
]
PREFIXES = [
    *("", "[   12.345678] ", "<4>[   12.345678] ", "kern  :warn  : [   12.345678] ", "[   12.345678][  T811] "),
    *("[Tue Mar  3 08:15:00 2026] ", "[二 3月  3 08:15:00 2026] ", "[Mar 3 08:15] ", "[  +0.000004] "),
    *("2026-03-03T08:15:00,123456+08:00 ", "4,1021,12345678,-;", "Mar  3 08:15:00 gpu01 kernel: [   12.345678] "),
    *("3月 03 08:15:00 gpu01 kernel: ", "2026-03-03T08:15:00.123456+08:00 gpu01.example.edu kernel: "),
    *("Tue 2026-03-03 08:15:00 CST gpu01 kernel: ", "[   12.345678] gpu01 kernel: ", "Mar 03 08:15:00 kernel: "),
    *("/var/log/kern.log.1:Mar  3 08:15:00 gpu01 kernel: ", "812:[   12.345678] "),
]


@pytest.fixture
def dmesg(monkeypatch):
    """Returns a function that gives the host a log. Its other programs are absent."""

    def give(log, status=0):
        def attempt(*command, **_):
            if command == ("dmesg",):
                return subprocess.CompletedProcess(command, status, log, "")
            return subprocess.CompletedProcess(command, 127, "", "not found")

        monkeypatch.setattr(execution, "attempt", attempt)

    monkeypatch.setattr(shared, "settings", lambda: {"cards": {"vendor": "nvidia"}})
    return give


@pytest.fixture
def doctor(monkeypatch):
    """Returns a function that gives the findings on a host of which only the kernel's log is read."""
    gather = probes.deadline.gather
    monkeypatch.setattr(
        probes.deadline, "gather", lambda given, seconds: gather({"kernel log": given["kernel log"]}, seconds)
    )
    monkeypatch.setattr(probes.identity, "read_identity", dict)
    monkeypatch.setattr(probes.identity, "interfaces", dict)
    monkeypatch.setattr(probes.kubeadm, "membership", lambda: "member")

    def findings(days_later=0):
        report = probes.report(Changes(), "127.0.0.1", None, [], [], [], "nvidia", None)["checkup"]
        report = json.loads(json.dumps(report)) | {"now": time.time() - time.monotonic() + 60 + days_later * 86400}
        return [finding.symptom for finding in hosts.examine(None, "gpu01", report)]

    return findings


def test_the_fields_card_that_fell_off_the_bus_is_seen_by_all_three(dmesg, doctor):
    file = field_input("fell-off-bus.log")
    found = json.loads(CliRunner().invoke(app, ["hardware", "parse", str(file), "--json"]).stdout)
    assert (found["xids"], found["unread"]) == ([{"bus_id": "0000:3a:00", "code": 79, "fatal": True}], [])
    dmesg(file.read_text())
    (sample,) = host_metrics.CardFaults()()
    assert sample.startswith('aictl_xid_timestamp_seconds{bus="0000:3a:00",xid="79",fatal="1"}')
    assert doctor() == doctor(days_later=9) == ["the card at 0000:3a:00 had Xid 79"]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_each_prefix_and_each_way_to_break_a_line(prefix):
    for separator in (f"\n{prefix}", "\n" + " " * len(prefix), "\\x0a", "#012", " "):
        found = parse(f"{prefix}usb 1-1: new device\n{prefix}{separator.join(PROBE)}\n")
        assert (found["xids"], found["unread"], found["partial"]) == (LOST, [], None)


@pytest.mark.parametrize("prefix", PREFIXES[1:-2])
def test_a_log_with_no_xid_gives_an_empty_list(prefix):
    found = parse(f"{prefix}usb 1-1: new device\n{prefix}r8169 0000:02:00.0 eth0: XID 541, IRQ 30\n")
    assert (found["kind"], found["xids"], found["unread"]) == ("kernel log", [], [])


@pytest.mark.parametrize(
    "message",
    [
        # osinit.c and kernel_rc.c of NVIDIA/open-gpu-kernel-modules 595.45.04
        "NVRM: GPU 0000:b1:00.0: GPU has fallen off the bus.",
        "NVRM: Xid (PCI:0000:b1:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
        "NVRM: Xid (PCI:0000:b1:00 GPU-I:05): 79, GPU has fallen off the bus.",
        # gpufallen_handler_test.go of NVIDIA/NVSentinel
        "NVRM: Xid (PCI:0000:B1:00.0): 79, pid=1, GPU has fallen off the bus.",
        f"{PROBE[0]}\nNVRM: installed in this system has\n{PROBE[2]}",
        # Older drivers
        "NVRM: GPU at 0000:b1:00.0 has fallen off the bus.",
    ],
)
def test_each_wording(message):
    assert parse(f"[    5.000000] {message}\n")["xids"] == LOST


@pytest.mark.parametrize(
    ("code", "message", "fatal"),
    [
        (13, "pid=5, name=a Fatal XC0 i0, Graphics Exception", False),
        (155, "NVLINK: SW Defined Error", True),
        # xid/parser/csv.go of NVIDIA/NVSentinel
        (154, "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)", True),
        (154, "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)", False),
        (149, "NETIR_LINK_EVT  Fatal   XC0 i0 Link 03 (0x1 0x0)", True),
        (145, "pid=5, name=a Fatal XC0 i0, RLW_CTRL Nonfatal XC0 i0 Link 03 (0x1 0x0)", False),
        (149, "of a new form", None),
        (999, "of a later driver", None),
    ],
)
def test_how_bad_an_xid_is(code, message, fatal, dmesg, doctor):
    dmesg(log := f"[    5.000000] NVRM: Xid (PCI:0000:b1:00): {code}, {message}\n")
    found = parse(log)
    assert (found["xids"], bool(found["unread"])) == ([LOST[0] | {"code": code, "fatal": fatal}], fatal is None)
    assert ["may or may not" in symptom for symptom in doctor()] == {True: [False], None: [True], False: []}[fatal]
    assert doctor(days_later=2) == []


@pytest.mark.parametrize("prefix", ["kernel: ", " kernel:[   12.345678] "])
def test_a_message_that_begins_at_the_kernels_tag(prefix):
    assert parse(f"{prefix}{' '.join(PROBE)}\n")["xids"] == LOST


def journal(*messages, transport="kernel"):
    entries = ({"__CURSOR": "s=1", "_TRANSPORT": transport, "_HOSTNAME": "gpu01", "MESSAGE": own} for own in messages)
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


def test_the_journal_as_json():
    whole = "\n".join(PROBE)
    for log, wanted in [(journal(whole), LOST), (journal(list(whole.encode())), LOST), (journal("usb 1-1", None), [])]:
        found = parse(log)
        assert (found["kind"], found["xids"], found["unread"]) == ("kernel log", wanted, [])
    found = parse(journal("NVRM: Xid (PCI:0000:b1:00): 79, from a user", transport="syslog"))
    assert (found["xids"], len(found["unread"])) == ([], 1)
    with pytest.raises(HostError, match="may hide an Xid"):
        parse(journal(whole)[:-10])


def test_a_harmless_message_does_not_hide_a_fatal_one_of_the_same_code():
    lines = [f"NVRM: Xid (PCI:0000:b1:00): 145, RLW_CTRL {word} XC0 i0 Link 00\n" for word in ("Fatal", "Nonfatal")]
    assert [xid["fatal"] for xid in parse("".join(lines))["xids"]] == [True]


@pytest.mark.parametrize(
    "line",
    [
        "Mar  3 08:15:00 gpu01 python[7]: NVRM: Xid (PCI:0000:b1:00): 79, from a user",
        "[    6.000000] traps: NVRM: Xid (PCI:0000:b1:00): 79, general protection fault",
        "[    6.000000] nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30",
        "[    6.000000] NVRM: The NVIDIA GPU 0000:b1:00.0 installed in the system",
        "[    6.000000] NVRM: GPU 0000:b1:00.0: RmInitAdapter failed! (0x1:0x2:3)",
    ],
)
def test_what_is_no_xid_of_the_driver_is_only_reported(line):
    found = parse(f"[    5.000000] NVRM: No NVIDIA GPU found.\n{line}\n")
    assert (found["xids"], [entry["line"] for entry in found["unread"]]) == ([], [2])


@pytest.mark.parametrize("message", [PROBE[0], "NVRM: Xid (PCI:0000:b1:00): 7", "NVRM: Xid (GPU 3): 79, new"])
def test_a_line_that_may_hide_an_xid_is_never_a_pass(message, dmesg, doctor):
    dmesg(log := f"[    5.000000] NVRM: loading\n[    6.000000] {message}\n")
    with pytest.raises(HostError, match=r"line 2 .* may hide an Xid"):
        parse(log)
    assert doctor() == ["a line of its kernel log may hide an Xid"]


def test_a_log_that_cannot_be_read_is_a_finding(dmesg, doctor):
    dmesg("", status=1)
    assert doctor() == ["its kernel log could not be read"]


def test_grep_may_drop_the_card_and_syslog_may_mix_hosts():
    assert parse(f"{PROBE[2]}\n")["xids"] == [LOST[0] | {"bus_id": None}]
    log = "".join(f"Mar  3 08:15:00 {host} kernel: {' '.join(PROBE)}\n" for host in ("gpu01", "gpu02"))
    assert "gpu01, gpu02" in parse(log)["partial"]


def test_a_message_on_the_console_does_not_make_other_output_a_kernel_log():
    text = "[    5.000000] usb 1-1: new device\nipaddr:192.0.2.1\nnetmask:255.255.255.0\n"
    assert not re.search(saved_kernel_log.MARK, text, re.MULTILINE)


def test_the_labs_log_is_read(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(state, "FOLDER", tmp_path)
    (tmp_path / "state.json").write_text(json.dumps({"cards": [{"bus_id": "0000:b1:00.0"}]}))
    for code in ("13", "79"):
        kernel.xid([code])
    kernel.dmesg([])
    log = xids.read(capsys.readouterr().out)
    assert ([(xid.code, xid.fatal) for xid in log.xids], log.unread, log.damaged) == ([(13, False), (79, True)], [], [])


def test_the_alerts_the_device_plugin_and_the_docs_follow_the_catalog():
    def codes(text):
        return set(map(int, re.findall(r"\d+", text)))

    assert not xid_catalog.FATAL & xid_catalog.HARMLESS
    for alert, match in {"CardXid": "=~", "CardXidUnknown": "!~"}.items():
        assert codes(re.search(f'xid{match}"(.*?)"', rules.alerts()[alert]["expr"])[1]) == xid_catalog.KNOWN
    plugin = (ROOT / "roles/device_plugins/templates/nvidia.yml.j2").read_text()
    assert (
        codes(yaml.safe_load(re.search("{name: DP_DISABLE_HEALTHCHECKS.*", plugin)[0])["value"]) <= xid_catalog.HARMLESS
    )
    documented = re.search(r"An Xid that needs a reset: ([^|]*)", (ROOT / "docs/monitoring.md").read_text())[1]
    assert codes(documented) == xid_catalog.FATAL
