"""Slices of a card's memory. HAMi cannot run here, so a stand-in places them on a node that is marked as shared."""

import base64
import sys

import pytest
import yaml

import hami_stand_in
from aictl.lab.lifecycle import existing_lab
from certificates import write_certificate
from hami_stand_in import ALLOCATED, COUNT, MEMORY
from lab_monitoring import running
from lab_queues import WAIT, await_reason, bare_pod, live_pods, marked_as_shared
from lab_site import IMAGE, ROOT, needs_lab, until
from lab_students import SMALL, Student

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.full, pytest.mark.usefixtures("share")]
NODE, SUBMIT = "gpu02", ["job", "submit", "never", "--framework=command", f"--image={IMAGE}", *SMALL]


@pytest.fixture(scope="module")
def hami(site, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("hami"), existing_lab(site.folder).gateway.partition("/")[0]
    write_certificate(folder, address)
    (folder / "kubeconfig").write_text(site.ssh("gpu01", "cat /etc/kubernetes/admin.conf"))
    values = yaml.safe_load((ROOT / "roles/device_plugins/vars/main.yml").read_bytes())["_device_plugins_hami"]
    policy = values["scheduler"].get("defaultSchedulerPolicy", {}).get("gpuSchedulerPolicy", "spread")
    ca = base64.b64encode((folder / "ca.pem").read_bytes()).decode()
    webhook = {
        "name": "vgpu.hami.io",
        "clientConfig": {"url": f"https://{address}:{hami_stand_in.PORT}/", "caBundle": ca},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
    with running(site.in_network(sys.executable, hami_stand_in.__file__, folder, NODE, "8", "46068", policy)):
        site.create(head | {"metadata": {"name": "hami-webhook"}, "webhooks": [webhook]})
        with marked_as_shared(site, NODE):
            yield
        site.kubectl("delete", "mutatingwebhookconfiguration", "hami-webhook")


@pytest.fixture(scope="module")
def kim(site, hami):
    site.json("tenant", "create", "slices", "--card-memory=10")
    site.json("user", "add", "kim", "--tenant=slices")
    yield Student(site, "kim")
    site.do("tenant", "delete", "slices", "--evict-jobs", "--delete-data")


def allocation(site, student, name):
    student.await_job(name, "running")
    (pod,) = live_pods(site, "slices", name)
    return pod["metadata"]["annotations"][ALLOCATED]


def test_two_slices_of_4_gb_share_one_card_and_each_counts_as_4_gb(site, kim):
    for name in ("one", "two"):
        kim.shell_job(name, WAIT, "--card-memory=4G")
    assert allocation(site, kim, "one") == allocation(site, kim, "two") == "GPU-0,NVIDIA,4096,0:;"
    assert (kim.job("one")["cards"], kim.job("one")["card_memory_gb"]) == ({COUNT: 1}, 4)
    (tenant,) = (own for own in site.json("tenant", "list")["tenants"] if own["name"] == "slices")
    assert (tenant["used"][MEMORY], tenant["quota"][MEMORY]) == ("8Gi", "10Gi")
    kim.shell_job("three", "true", "--card-memory=4", "--card=L40S")
    assert await_reason(kim, "three", "quota") == (
        f"it needs 4Gi of {MEMORY}, and the tenant's quota has 2Gi of 10Gi left. In the tenant, kim holds 8Gi."
    )


def test_kubectl_gets_no_more_than_is_counted(kim):
    pod = bare_pod(kim, "own", "--card-memory=2")
    resources = pod["spec"]["containers"][0]["resources"]
    usual = {key: resources["limits"][key] for key in ("cpu", "memory")}
    for limits, reason in [
        ({COUNT: "1"}, "say how much of the card's memory"),
        ({COUNT: "1", "nvidia.com/gpumem-percentage": "100"}, "say how much of the card's memory"),
        ({COUNT: "2", MEMORY: "2048"}, f"it needs 4Gi of {MEMORY}"),
    ]:
        resources.update(limits=usual | limits, requests={})
        assert reason in kim.kubectl("create", "--filename=-", item=pod, expect=1)


def test_a_slice_with_no_size_is_the_smallest(site, kim):
    kim.shell_job("small", WAIT, "--card=vgpu")
    assert allocation(site, kim, "small") == "GPU-0,NVIDIA,2048,0:;"
    kim.run("job", "cancel", "one", "--yes")
    until(lambda: kim.job("three")["state"] == "succeeded", "the third has had its turn", 90)


def test_what_can_never_fit_is_refused(kim):
    assert f"gpu02 has 48Gi of {MEMORY}, not 64Gi" in kim.refusal(*SUBMIT, "--card-memory=64", "true")
    assert "2 × 6Gi" in kim.refusal(*SUBMIT, "--card-memory=6", "--cards=2", "true")
    assert "has only the L40S" in kim.refusal(*SUBMIT, "--card-memory=4", "--card=910B4", "true", expect=2)
    assert "whole gigabytes" in kim.refusal(*SUBMIT, "--card-memory=4096Mi", "true", expect=2)
