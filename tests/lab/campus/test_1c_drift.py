"""An `apply` enters only the stages in which something differs, and that costs no truth."""

import re
from pathlib import Path

import pytest

from lab_site import needs_lab

pytestmark = [needs_lab, pytest.mark.full]
CONFIG = "/etc/containerd/config.toml"
SYSCTLS = "/etc/sysctl.d/99-zz-aictl.conf"
KUBECTL = "kubectl --kubeconfig=/etc/kubernetes/admin.conf"
# The host, what is done there by hand, and what `plan` then says.
DRIFT = {
    "content": ("npu01", f"echo '# mine' >>{CONFIG}", f"rewrite {CONFIG}, restart containerd"),
    "mode": ("gpu02", "chmod 666 /etc/aictl/upkeep.json", "set the mode of /etc/aictl/upkeep.json to 0644"),
    "mode_of_a_modules_file": ("gpu01", f"chmod 666 {SYSCTLS}", f"set the mode of {SYSCTLS} to 0644"),
    "unit": ("gpu01", "systemctl disable --now aictl-freezer", "enable aictl-freezer, start aictl-freezer"),
    "package": ("gpu02", "dpkg --remove --force-depends ethtool", "install ethtool"),
    "sysctl": ("npu01", "sysctl -w net.ipv4.conf.default.forwarding=0", "net.ipv4.conf.default.forwarding"),
    "mount": ("gpu02", "systemctl stop '/class data'", "mount data on /class data"),
    "card": ("gpu01", "nvidia-smi -pm 0", "switch persistence on"),
    "object": ("gpu01", f"{KUBECTL} delete clusterrole aictl-freezer", "apply the nodes' right to list each other"),
    "field_of_an_object": (
        "gpu01",
        f"""{KUBECTL} patch clusterrole ascend-device-plugin --patch='{{"rules": []}}'""",
        "apply the device plugins",
    ),
}
THREE_STAGES = ["package", "content", "object"]


@pytest.fixture(scope="module", autouse=True)
def _applied(site, share):
    """The share has come with links, which only `apply` sets up."""
    site.apply()


def roles_entered(report):
    roles = re.findall(r"(?m)^TASK \[aictl\.cluster\.(\w+) :", Path(report["log"]).read_text())
    return set(roles) - {"preflight", "bundle"}


def assert_names(changes, kinds):
    assert len(changes) == len(kinds), changes
    for host, _, words in map(DRIFT.get, kinds):
        assert any(own["host"] == host and words in own["what"] for own in changes), (words, changes)


def test_with_no_drift_no_role_is_entered(site):
    for report in (site.json("plan"), site.apply()):
        assert (report["changes"], roles_entered(report)) == ([], set())


@pytest.mark.parametrize("kinds", [*([kind] for kind in DRIFT), THREE_STAGES, list(DRIFT)], ids="-".join)
def test_plan_names_the_drift_and_apply_repairs_it(site, kinds):
    for host, line, _ in map(DRIFT.get, kinds):
        site.ssh(host, line)
    for report in (site.json("plan"), site.apply()):
        assert_names(report["changes"], kinds)
        # Nothing differs there, so only many differences make a run go through it.
        assert ("nodes" in roles_entered(report)) == (len(kinds) > len(THREE_STAGES))
    assert site.json("plan")["changes"] == []
