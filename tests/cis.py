"""Judges a host by the controls in kube-bench's configuration. kube-bench itself is packaged nowhere."""

import json
import re
import shlex

import yaml

SECTIONS = ["master", "etcd", "controlplane", "node", "policies"]
_MANIFESTS = "/etc/kubernetes/manifests"
# Where this cluster has what the audits ask for. kube-bench would not find kubelet's unit, and then not judge it.
_PLACES = {
    "apiserverbin": "kube-apiserver",
    "apiserverconf": f"{_MANIFESTS}/kube-apiserver.yaml",
    "controllermanagerbin": "kube-controller-manager",
    "controllermanagerconf": f"{_MANIFESTS}/kube-controller-manager.yaml",
    "controllermanagerkubeconfig": "/etc/kubernetes/controller-manager.conf",
    "schedulerbin": "kube-scheduler",
    "schedulerconf": f"{_MANIFESTS}/kube-scheduler.yaml",
    "schedulerkubeconfig": "/etc/kubernetes/scheduler.conf",
    "etcdbin": "etcd",
    "etcdconf": f"{_MANIFESTS}/etcd.yaml",
    "etcddatadir": "/var/lib/etcd",
    "kubeletbin": "kubelet",
    "kubeletconf": "/var/lib/kubelet/config.yaml",
    "kubeletsvc": "/usr/local/lib/systemd/system/kubelet.service",
    "kubeletkubeconfig": "/etc/kubernetes/kubelet.conf",
    "kubeletcafile": "/etc/kubernetes/pki/ca.crt",
    "proxybin": "kube-proxy",
    "proxykubeconfig": "/etc/kubernetes/proxy.conf",
}
_COMPARISONS = {
    "eq": lambda found, wanted: found.lower() == wanted.lower(),
    "noteq": lambda found, wanted: found.lower() != wanted.lower(),
    "gte": lambda found, wanted: int(found) >= int(wanted),
    "has": lambda found, wanted: wanted in found,
    "nothave": lambda found, wanted: wanted not in found,
    "bitmask": lambda found, wanted: int(found, 8) & ~int(wanted, 8) == 0,
    "valid_elements": lambda found, wanted: set(found.split(",")) <= set(wanted.split(",")),
}


def controls(folder):
    """By their numbers."""
    sections = [yaml.safe_load((folder / f"{name}.yaml").read_bytes()) for name in SECTIONS]
    return {str(check["id"]): check for own in sections for group in own["groups"] for check in group["checks"]}


def is_of_a_host(number, control):
    """Section 5 asks how the whole cluster is used, and is for a person to judge."""
    return not number.startswith("5.") and control.get("type") != "manual"


def audit_script(chosen):
    """For `python3` on the host. It prints each audit's output, as JSON."""
    exports = "".join(f"{name}={shlex.quote(place)}; " for name, place in _PLACES.items())
    audits = {number: f"set -a; {exports}\n{control['audit']}" for number, control in chosen.items()}
    return f"""
import json, subprocess
run = lambda text: subprocess.run("sh", input=text, capture_output=True, text=True).stdout
print(json.dumps({{number: run(text) for number, text in {audits!r}.items()}}))
"""


def _text(value):
    if isinstance(value, list):
        return ",".join(value)
    return value if isinstance(value, str) else json.dumps(value)


def _setting(config, path):
    for key in re.search(r"\.([\w.]+)", path)[1].split("."):
        config = (config or {}).get(key)
    return None if config is None else _text(config)


def _holds(item, output, config):
    flag, value = item.get("flag"), None
    if found := re.search(rf"{re.escape(flag)}(?:=|: *)*(\S*)", output):
        value = found[1] or ("true" if flag.startswith("--") else flag)
    elif "path" in item:
        value = _setting(config, item["path"])
    if not item.get("set", True):
        return value is None
    if value is None or "compare" not in item:
        return value is not None
    return _COMPARISONS[item["compare"]["op"]](value, _text(item["compare"]["value"]))


def passes(control, output, config):
    """`config` has kubelet's and kube-proxy's settings, for the controls that look there."""
    lines = output.strip().split("\n") if control.get("use_multiple_values") else [output]
    results = [all(_holds(item, line, config) for line in lines) for item in control["tests"]["test_items"]]
    return any(results) if control["tests"].get("bin_op") == "or" else all(results)
