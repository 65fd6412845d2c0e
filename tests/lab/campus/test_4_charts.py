"""The vendors' plugins cannot run here, so aictl's objects are set beside upstream's, and tried on the API server."""

import json
import re
import shutil
import subprocess

import pytest
import yaml

from aictl.site.catalog.releases import OFFICIAL, load_catalog
from lab_site import BARE, BIN, ROOT, needs_lab
from upstream_charts import by_identity, checkout, dry_run, images, parse, render, unknown_values

pytestmark = [needs_lab]
ADDONS = load_catalog(OFFICIAL).addons


def live(site, kind, name):
    return site.get(kind, name, "--namespace=kube-system")


def essentials(daemon_set, name):
    """What the plugin's own container runs, is told and is given."""
    spec = daemon_set["spec"]["template"]["spec"]
    (container,) = (container for container in spec["containers"] if container["name"] == name)
    paths = {volume["name"]: volume.get("hostPath", {}).get("path") for volume in spec["volumes"]}
    mounts = {
        (m["mountPath"], "/".join(filter(None, (paths[m["name"]], m.get("subPath")))))
        for m in container["volumeMounts"]
    }
    environment = {(entry["name"], entry.get("value")) for entry in container["env"]}
    return container, mounts, environment


def test_nvidias_plugin_is_as_its_chart_would_run_it(site, tmp_path):
    image = ADDONS["nvidia"].images["nvidia-device-plugin"]
    source = checkout("NVIDIA/k8s-device-plugin", image.tag)
    chart = shutil.copytree(source / "deployments/helm/nvidia-device-plugin", tmp_path / "chart")
    # Its one dependency is switched off, and is not in the repository.
    (chart / "Chart.yaml").write_text((chart / "Chart.yaml").read_text().partition("dependencies:")[0])
    config = live(site, "configmap", "nvidia-device-plugin")["data"]["config.yaml"]
    values = {"runtimeClassName": "nvidia", "nvidiaDriverRoot": "/", "config": {"map": {"default": config}}}
    values |= {"securityContext": {"privileged": True}}
    objects = render(chart, values, "kube-system", "--name-template=upstream")
    assert unknown_values(chart, values) == []
    dry_run(site, objects)
    upstream = by_identity(objects)["DaemonSet", "kube-system", "upstream-nvidia-device-plugin"]
    ours, mounts, environment = essentials(live(site, "daemonset", "nvidia-device-plugin"), "plugin")
    theirs, their_mounts, their_environment = essentials(upstream, "nvidia-device-plugin-ctr")
    assert [ours[key] for key in ("image", "command", "securityContext")] == [
        theirs[key] for key in ("image", "command", "securityContext")
    ]
    environment = {entry for entry in environment if entry[0] != "DP_DISABLE_HEALTHCHECKS"}  # No value of the chart's.
    assert (environment, mounts <= their_mounts) == ({e for e in their_environment if e[0] != "MPS_ROOT"}, True)
    assert {path for path, _ in their_mounts - mounts} == {"/dev/shm", "/mps", "/available-configs"}
    schema = "".join(path.read_text() for path in (source / "api/config/v1").glob("*.go"))
    keys = re.findall(r"'(\w+)':", (ROOT / "roles/device_plugins/templates/nvidia.yml.j2").read_text())
    assert "migStrategy" in keys
    assert [key for key in keys if f'json:"{key}' not in schema] == []
    assert all(value in config and f'"{value}"' in schema for value in ("mixed", "cdi-cri"))


def test_ascends_plugin_is_as_its_manifest_runs_it(site):
    """Its chart holds no objects: they are made from this manifest when it is built."""
    tag = ADDONS["ascend"].images["ascend-device-plugin"].tag.partition("-")[0]
    source = checkout("Ascend/mind-cluster", tag) / "component/ascend-device-plugin"
    upstream = {item["kind"]: item for item in parse((source / "build/ascendplugin.yaml").read_text())}
    dry_run(site, list(upstream.values()))
    ours, mounts, environment = essentials(live(site, "daemonset", "ascend-device-plugin"), "plugin")
    theirs, their_mounts, their_environment = essentials(upstream["DaemonSet"], "device-plugin-01")
    assert [ours[key] for key in ("command", "securityContext")] == [
        theirs[key] for key in ("command", "securityContext")
    ]
    assert set(ours["args"][0].split()) <= set(theirs["args"][0].split())
    assert (environment, mounts) == (their_environment, their_mounts - {("/etc/localtime", "/etc/localtime")})

    def rights(role):
        return {(resource, verb) for rule in role["rules"] for resource in rule["resources"] for verb in rule["verbs"]}

    assert rights(live(site, "clusterrole", "ascend-device-plugin")) == rights(upstream["ClusterRole"])


def test_hamis_chart_takes_aictls_values(site, campus_with_hami, tmp_path):
    chart = checkout("Project-HAMi/HAMi", ADDONS["hami"].images["hami"].tag) / "charts/hami"
    write = f"content={{{{_device_plugins_hami|to_json}}}} dest={tmp_path}/values.json"
    command = [BIN / "ansible", "localhost", "-i", campus_with_hami, "-m", "copy", "-a", write]
    subprocess.run([*command, "-e", "@roles/device_plugins/vars/main.yml"], **BARE, check=True, capture_output=True)
    values = json.loads((tmp_path / "values.json").read_text())
    # A selector takes any label.
    assert unknown_values(chart, values) == ["devicePlugin.nvidiaNodeSelector.aictl.cluster/device-plugin"]
    objects = render(chart, values, "kube-system", "--name-template=hami", "--kube-version=1.34.3")
    dry_run(site, objects)
    found = by_identity(objects)
    bundled = {f"{image.name}:{image.tag}" for image in ADDONS["hami"].images.values()}
    assert images(objects) == bundled | {"registry.k8s.io/kube-scheduler:v1.34.3"}
    template = found["DaemonSet", "kube-system", "hami-device-plugin"]["spec"]["template"]
    assert template["spec"]["nodeSelector"] == {"aictl.cluster/device-plugin": "hami"}
    assert template["metadata"]["labels"]["app.kubernetes.io/component"] == "hami-device-plugin"
    nodes = json.loads(found["ConfigMap", "kube-system", "hami-device-plugin"]["data"]["config.json"])["nodeconfig"]
    assert [(node["name"], node["devicesplitcount"]) for node in nodes] == [("gpu01", 44)]
    devices = yaml.safe_load(found["ConfigMap", "kube-system", "hami-scheduler-device"]["data"]["device-config.yaml"])
    assert devices["nvidia"]["resourceCountName"] == "nvidia.com/vgpu"
    assert devices["nvidia"]["resourceMemoryName"] == "nvidia.com/gpumem"
    assert "--gpu-scheduler-policy=binpack" in json.dumps(found["Deployment", "kube-system", "hami-scheduler"])


@pytest.fixture
def campus_with_hami(tmp_path):
    shutil.copy(ROOT / "inventories/campus/cluster.yml", tmp_path)
    (tmp_path / "overrides.yml").write_text("format: 1\nhosts: {gpu01: {accelerators: {share: {memory_gb: 1}}}}\n")
    return tmp_path / "cluster.yml"
