"""The CIS Kubernetes Benchmark: each control passes, or docs/cis.md says why not."""

import json
import re

import pytest
import yaml

import cis
from lab_site import ROOT, needs_lab
from upstream_charts import checkout

pytestmark = needs_lab


def explained():
    rows = re.findall(r"(?m)^\| (\d[^|]*) \|", (ROOT / "docs/cis.md").read_text())
    return {number for row in rows for number in row.split(", ")}


# The host that made the cluster, and one that joined it.
@pytest.mark.parametrize("host", ["gpu01", "npu01"])
def test_each_control_passes_or_has_its_reason(site, host):
    controls = cis.controls(checkout("aquasecurity/kube-bench", "v0.15.6") / "cfg/cis-1.12")
    chosen = {number: control for number, control in controls.items() if cis.is_of_a_host(number, control)}
    outputs = json.loads(site.run("ssh", host, "--", "python3", stdin=cis.audit_script(chosen)).stdout)
    kubelet = yaml.safe_load(site.ssh(host, "cat /var/lib/kubelet/config.yaml"))
    kubelet |= json.loads(site.ssh(host, "cat /etc/kubernetes/kubelet.conf.d/50-aictl.conf"))
    proxy = yaml.safe_load(site.get("configmap", "kube-proxy", "--namespace=kube-system")["data"]["config.conf"])
    # An empty setting is the default.
    config = {key: value for key, value in proxy.items() if value} | kubelet
    passed = {number for number, control in chosen.items() if cis.passes(control, outputs[number], config)}
    print(f"{len(passed)} of {len(chosen)} audits pass, of {len(controls)} controls")
    assert controls.keys() - passed == explained()
