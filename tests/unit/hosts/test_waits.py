"""How the tenancy service explains a wait. The campus lab has the same with a real quota and scheduler."""

import random

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import OWNER
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.waits import (
    quota_wait,
    selected_limits,
    waits_of,
)

GPU = "nvidia.com/gpu"


def spec(cards=0, cpu="1", requested_cpu=None):
    limits = {"cpu": cpu} | ({GPU: str(cards)} if cards else {})
    return {"containers": [{"resources": {"limits": limits, "requests": limits | {"cpu": requested_cpu or cpu}}}]}


def pod(owner, phase="Running", of=None, refusal=None, **asked):
    metadata = {"name": f"workspace-{owner}", "uid": f"uid-{owner}", "labels": {OWNER: owner}}
    if of:
        metadata["ownerReferences"] = [{"uid": of}]
    if refusal:
        status = {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "message": refusal}]}
        return {"metadata": metadata, "spec": spec(**asked), "status": status}
    return {"metadata": metadata, "spec": spec(**asked) | {"nodeName": "gpu01"}, "status": {"phase": phase}}


def job(size=1, status=None, **asked):
    own = {"parallelism": size, "completions": size, "template": {"spec": spec(**asked)}}
    return {"metadata": {"name": "job-cy-a", "uid": "a"}, "spec": own, "status": status or {}}


def quota(cards_used=0, cpu_used="0"):
    hard = {f"requests.{GPU}": "8", "requests.cpu": "16", "limits.cpu": "16"}
    used = {f"requests.{GPU}": str(cards_used), "requests.cpu": "1", "limits.cpu": cpu_used}
    return {"spec": {"hard": hard}, "status": {"used": used}}


def messages(*arguments):
    return [wait["message"] for wait in waits_of(*arguments)]


def test_a_job_over_the_quota_is_told_what_is_short_and_who_holds_it():
    pods = [pod("bo", cards=2), pod("ann", cards=4), pod("ann", cards=1), pod("gone", "Succeeded", cards=8)]
    assert messages(quota(7, "16"), pods, [job(2, cards=2)]) == [
        f"it needs 4 of {GPU}, and the tenant's quota has 1 of 8 left. In the tenant, ann holds 5, bo holds 2."
    ]


def test_it_is_the_limit_that_fills_the_quota_and_not_the_request():
    pods = [pod("ann", cpu="15", requested_cpu="250m"), pod("aictl-tenant")]
    wait = quota_wait(quota(cpu_used="16"), pods, selected_limits("cpu=2.0,memory=8589934592"))
    assert wait["message"].endswith("has 0 of 16 left. In the tenant, ann holds 15, MLflow holds 1.")


def test_what_the_whole_quota_cannot_hold_is_not_said_to_wait_for_classmates():
    assert messages(quota(), [], [job(cards=9)]) == [
        f"it needs 9 of {GPU}, and the tenant's whole quota is 8. Ask the admin for a larger one."
    ]


def test_a_whole_class_of_holders_is_summed_up():
    (message,) = messages(quota(8), [pod(f"s{number}", cards=1) for number in range(8)], [job(cards=1)])
    assert message.endswith("s3 holds 1, s4 holds 1, and others hold 3.")


@pytest.mark.parametrize(
    ("own", "status"),
    [
        ([pod("cy", of="a", cards=4), pod("cy", of="a", cards=4)], {}),
        ([pod("cy", of="a", cards=4), pod("cy", "Succeeded", of="a", cards=4)], {}),
        ([], {"conditions": [{"type": "Failed", "status": "True"}]}),
        ([], {"state": {"phase": "Terminated"}}),
    ],
)
def test_a_job_that_needs_no_more_pods_does_not_wait(own, status):
    assert messages(quota(8), own, [job(2, status, cards=4)]) == []


def test_volcanos_job_is_read_too():
    gang = job() | {"spec": {"tasks": [{"replicas": 2, "template": {"spec": spec(cards=3)}}]}}
    assert messages(quota(4), [], [gang])[0].startswith(f"it needs 6 of {GPU}")


def test_a_pod_with_no_node_is_told_what_the_nodes_lack():
    said = f"0/3 nodes are available: 1 Insufficient cpu, 2 Insufficient {GPU}. preemption: 0/3 nodes are available"
    pods = [pod("ann", cards=6), pod("cy", of="a", refusal=said, cards=2)]
    pods.append(pod("bo", refusal="0/3 nodes are available: 3 node(s) were unschedulable."))
    assert {wait["metadata"]["name"]: wait["message"] for wait in waits_of(quota(8), pods, [job(cards=2)])} == {
        "job-cy-a": f"it needs 2 of {GPU} on one node, and no node that suits it has so much free. "
        "In the tenant, ann holds 6.",
        "workspace-bo": "no node that suits it can take it now.",
    }


@pytest.mark.parametrize("seed", range(20))
def test_a_job_waits_for_the_quota_just_when_its_missing_pods_do_not_fit(seed):
    chance = random.Random(seed)
    size, cards, used = chance.randint(1, 4), chance.randint(1, 4), chance.randint(0, 8)
    own = [pod("cy", chance.choice(["Running", "Failed"]), of="a", cards=cards) for _ in range(chance.randint(0, size))]
    missing = size - sum(item["status"]["phase"] == "Running" for item in own)
    assert bool(messages(quota(used), own, [job(size, cards=cards)])) == (missing * cards > 8 - used)


@pytest.mark.parametrize("selector", ["cpu", "cpu=x", "cpu=1.2.3"])
def test_limits_that_cannot_be_read_raise_what_the_server_catches(selector):
    with pytest.raises((ValueError, ArithmeticError)):
        selected_limits(selector)
