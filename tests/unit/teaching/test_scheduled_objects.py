"""What aictl hands to Volcano and HAMi, which the lab cannot run. Each rule names the source that it follows."""

import json

import pytest
import yaml

from aictl.clients.kubernetes import manifest
from aictl.operations.job import SubmitJob
from aictl.site.load import load_site
from aictl.teaching.admin import enrolment, tenants
from aictl.teaching.names import USERS
from aictl.teaching.user import jobs
from aictl.teaching.user.job_objects import Job, parts_of
from aictl.teaching.user.session import UserSession
from real_programs import example_site
from unit.teaching.in_memory import Cluster

GPU, SLICE = "nvidia.com/gpu", "nvidia.com/vgpu"
PLUGIN = "aictl.cluster/device-plugin"


def node(name, cards, more_labels=()):
    labels = {"aictl.cluster/accelerator-vendor": "nvidia", "aictl.cluster/accelerator-model": "L40S"}
    labels |= {"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name} | dict(more_labels)
    return manifest(
        "Node", name, labels=labels, spec={}, status={"allocatable": {"cpu": "64", "memory": "1Ti"} | cards}
    )


NODES = [
    node("gpu01", {GPU: "8"}),
    node("gpu02", {GPU: "8"}),
    node("shared", {GPU: "32"}, {PLUGIN: "nvidia-shared-4"}),
    node("sliced", {SLICE: "176"}, {"aictl.cluster/smallest-slice-gb": "2"}),
]


@pytest.fixture
def site(tmp_path):
    return load_site(example_site(tmp_path, "campus", platform={"scheduler": "volcano"}))


@pytest.fixture
def cluster(site, tmp_path, monkeypatch):
    made = Cluster(site, tmp_path / "host", monkeypatch)
    made.api.create(manifest("ConfigMap", "offer", USERS, data={"offer.json": json.dumps(site.platform.info)}))
    for own in NODES:
        made.api.create(own)
    return made


def submitted(cluster, tenant="art", nodes=1, min_nodes=None, **options):
    with cluster.command() as admin:
        tenants.create(admin, tenant, {GPU: "16", SLICE: "8"})
        enrolment.enrol(admin, [{"name": "ann", "tenant": tenant}], dict)
    resources = SubmitJob(name="a", image="course:1", cpu="1", memory="1Gi", **options).resources()
    job = Job("a", "pytorch", resources, nodes=nodes, min_nodes=min_nodes or nodes, max_nodes=nodes)
    return jobs.submit(UserSession.of(cluster.api, "ann", tenant), job, dry_run=True).objects[0]


def scheduler_of(item):
    return item["spec"].get("schedulerName") or parts_of(item)[1].get("schedulerName")


def restarting_events(item):
    policies = item["spec"].get("policies", [])
    return [event for own in policies if own["action"] == "RestartJob" for event in own["events"]]


def test_volcano_places_a_job_but_its_controller_does_not_own_it(cluster):
    """volcano v1.15.0, job_controller.go: `handleJobError` terminates its own Jobs when a quota refuses their pods."""
    item = submitted(cluster, card=["L40S"])
    assert (item["apiVersion"], scheduler_of(item)) == ("batch/v1", "volcano")


def test_volcano_lends_idle_cards(site):
    """volcano v1.15.0, proportion.go: `queueAllocatable` gives no queue more than it deserves."""
    (release,) = site.platform.releases()
    tiers = yaml.safe_load(release["values"]["custom"]["scheduler_config_override"])["tiers"]
    assert {plugin["name"] for tier in tiers for plugin in tier["plugins"]} & {"proportion", "capacity"} == {"capacity"}


def test_being_displaced_uses_up_no_restart(cluster):
    item = submitted(cluster, card=["L40S"])
    assert "PodEvicted" not in restarting_events(item)
    ignored = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
    assert ignored in item["spec"]["podFailurePolicy"]["rules"]


def test_a_slice_is_left_to_hami(cluster):
    """HAMi v2.10.0, pkg/scheduler/webhook.go: it passes over a pod that names another scheduler."""
    assert scheduler_of(submitted(cluster, card=["vgpu"])) is None


def test_a_slice_has_a_size(cluster):
    _pods, spec = parts_of(submitted(cluster, card=["vgpu"]))
    assert spec["containers"][0]["resources"]["limits"].get("nvidia.com/gpumem") == "2048"


def test_a_job_with_two_cards_may_not_go_to_a_time_shared_node(cluster):
    _pods, spec = parts_of(submitted(cluster, card=["L40S"], cards=2))
    (term,) = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    assert {"key": PLUGIN, "operator": "NotIn", "values": ["nvidia-shared-4"]} in term["matchExpressions"]


def test_the_pod_that_a_smaller_size_drops_restarts_no_other(cluster):
    """volcano v1.15.0, job_controller_handler.go: a dropped pod that SIGTERM ends is a PodFailed event too."""
    item = submitted(cluster, nodes=2, min_nodes=1, card=["L40S"])
    assert restarting_events(item) == []
    assert item["spec"]["completionMode"] == "Indexed"


def test_a_restart_keeps_the_failed_pods_with_their_logs(cluster):
    """volcano v1.15.0, state/restarting.go: RestartJob deletes the pods. A plain Job makes new ones beside them."""
    item = submitted(cluster, card=["L40S"])
    assert "PodFailed" not in restarting_events(item)
    assert (parts_of(item)[1]["restartPolicy"], item["spec"]["backoffLimit"]) == ("Never", 3)


def test_a_tenant_named_root_leaves_volcanos_root_queue_alone(cluster):
    queues = "/apis/scheduling.volcano.sh/v1beta1/queues"
    item = submitted(cluster, "root", card=["L40S"])
    (queue,) = (own["metadata"]["name"] for own in cluster.api.items(queues))
    assert queue != "root"
    assert item["spec"]["template"]["metadata"]["annotations"]["scheduling.volcano.sh/queue-name"] == queue


def test_volcanos_webhooks_outlast_one_host(site):
    """volcano v1.15.0: the chart's values.yaml has one replica."""
    (release,) = site.platform.releases()
    assert release["values"]["custom"].get("admission_replicas", 1) > 1
