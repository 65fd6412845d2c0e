"""Each Calico release of the catalog, against upstream's chart and source. Its images cannot be had, so none runs."""

import copy
import subprocess
from base64 import b64encode
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from aictl.files import sha256_of
from aictl.site.catalog.releases import OFFICIAL, load_catalog
from ansible_collections.aictl.cluster.plugins.module_utils.common import execution
from ansible_collections.aictl.cluster.plugins.module_utils.kube import objects
from lab_site import BIN, ROOT, LabSite, needs_lab
from real_programs import example_site, kubernetes_program, needs_x86, role_value
from upstream_charts import by_identity, checkout, dry_run, images, parse, render, unknown_values

pytestmark = needs_x86
CATALOG = load_catalog(OFFICIAL)
# A Kubernetes version for each Calico release.
RELEASES = {CATALOG.downloads_for(version, "calico")["calico"].version: version for version in CATALOG.kubernetes}
NODE = ("DaemonSet", "kube-system", "calico-node")
CONFIG = ("ConfigMap", "kube-system", "calico-config")
POD_CIDR = "10.244.0.0/16"


@pytest.fixture(scope="module", params=RELEASES)
def calico(request, tmp_path_factory):
    source = checkout("projectcalico/calico", f"v{request.param}")
    kubernetes, manifest = RELEASES[request.param], source / "manifests/calico-vxlan.yaml"
    digest = CATALOG.downloads_for(kubernetes, "calico")["calico"].sha256["any"]
    assert sha256_of(manifest) == digest
    folder = example_site(tmp_path_factory.mktemp("calico"), "single-p100")
    own, live = "[_pod_network_calico_node, _pod_network_calico_config]", {"content": b64encode(b"9000\n").decode()}
    (patches,) = role_value(folder, "pod_network", own, _pod_network_live_mtu=live).values()
    (folder / digest).symlink_to(manifest)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(execution, "PATH", str(kubernetes_program("kubectl", "kubernetes-client", "1.34.3").parent))
        patched = parse(objects._patched(digest, patches, [f"{folder.as_uri()}/"]))
    return SimpleNamespace(source=source, manifest=manifest.read_text(), digest=digest, patched=patched)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A function, so that no lab is booted for tests that skip."""
    site = LabSite(tmp_path_factory.mktemp("calico") / "site")

    @cache
    def boot():
        stack.enter_context(site.booted("--example=single-p100", "--no-cards")).apply()
        return site

    with ExitStack() as stack:
        yield boot


def node_container(daemon_set):
    (container,) = daemon_set["spec"]["template"]["spec"]["containers"]
    return container


def test_the_pinned_manifest_is_the_chart_with_values_that_it_knows(calico):
    chart = calico.source / "charts/calico"
    values = yaml.safe_load((calico.source / "charts/values/calico-vxlan.yaml").read_bytes())
    assert unknown_values(chart, values | {"vxlam": True}) == ["vxlam"]
    assert by_identity(render(chart, values, "kube-system")) == by_identity(parse(calico.manifest))


def test_the_patch_only_sets_the_mtu_and_adds_variables_that_calico_reads(calico):
    upstream, patched = by_identity(parse(calico.manifest)), by_identity(copy.deepcopy(calico.patched))
    before, after = (
        {variable["name"]: variable for variable in node_container(found[NODE]).pop("env")}
        for found in (upstream, patched)
    )
    # The site's 1500 bytes, though the host's interface takes more. With 0, Calico would look at the ports.
    assert [found[CONFIG]["data"].pop("veth_mtu") for found in (upstream, patched)] == ["0", "1450"]
    assert patched[NODE]["spec"]["template"]["metadata"].pop("annotations") == {"aictl.cluster/mtu": "1450"}
    assert before["FELIX_VXLANMTU"]["valueFrom"]["configMapKeyRef"]["key"] == "veth_mtu"
    assert patched == upstream
    assert before.items() <= after.items()
    added = {name: after[name]["value"] for name in after.keys() - before.keys()}
    startup = calico.source / "node/pkg/lifecycle/startup"
    assert [name for name in added if f'os.Getenv("{name}")' not in (startup / "startup.go").read_text()] == []
    assert added["CALICO_IPV4POOL_CIDR"] == POD_CIDR
    assert f'= "{added["IP_AUTODETECTION_METHOD"]}"' in (startup / "autodetection/autodetection_methods.go").read_text()


def test_its_images_are_exactly_the_catalogs(calico):
    for version in CATALOG.kubernetes:
        if CATALOG.downloads_for(version, "calico")["calico"].sha256["any"] == calico.digest:
            pinned = CATALOG.images_for(version, "calico")
            own = pinned.keys() - CATALOG.kubernetes[version].images.keys()
            assert images(calico.patched) == {f"{pinned[key].name}:{pinned[key].tag}" for key in own}


@needs_lab
def test_the_api_server_accepts_it_in_a_dry_run(calico, cluster):
    done = dry_run(cluster(), calico.patched)
    assert (done.stdout.count("(server dry run)"), done.stderr) == (len(calico.patched), "")

    misspelt = copy.deepcopy(by_identity(calico.patched)[NODE])
    node_container(misspelt)["environment"] = []
    pool = {"apiVersion": "crd.projectcalico.org/v1", "kind": "IPPool", "metadata": {"name": "bad"}, "spec": {}}
    refusal = dry_run(cluster(), [misspelt, pool], expect=1).stderr
    assert "environment: field not declared in schema" in refusal
    assert "spec.cidr: Required value" in refusal


def play(site, calico, tag):
    site.run("ssh", "gpu01", "--", f"cat >/root/{calico.digest}", stdin=calico.manifest)
    command = [BIN / "ansible-playbook", "-i", site.folder / "cluster.yml", Path(__file__).with_name("calico.yml")]
    command += ["-e", f"digest={calico.digest}", f"--tags={tag}"]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs_lab
def test_the_role_applies_it_once(calico, cluster):
    """Each release goes over the one before, as in an upgrade."""
    site = cluster()
    for changed in (1, 0):
        assert f"changed={changed} " in play(site, calico, "apply")
    container = node_container(site.get("daemonset", "calico-node", "-n", "kube-system"))
    assert {"name": "CALICO_IPV4POOL_CIDR", "value": POD_CIDR} in container["env"]
    assert site.get("configmap", "calico-config", "-n", "kube-system")["data"]["veth_mtu"] == "1450"
    assert container["image"] == node_container(by_identity(calico.patched)[NODE])["image"]


@needs_lab
def test_the_comparison_passes_it_until_it_is_changed_by_hand(calico, cluster):
    site = cluster()
    play(site, calico, "apply")
    assert "it is the same" in play(site, calico, "compare")
    site.run("kubectl", "--", "set", "env", "daemonset/calico-node", "-n", "kube-system", "CALICO_IPV4POOL_VXLAN=Never")
    assert "pod_network: apply Calico" in play(site, calico, "compare")
    assert "changed=1 " in play(site, calico, "apply")
    assert "it is the same" in play(site, calico, "compare")
