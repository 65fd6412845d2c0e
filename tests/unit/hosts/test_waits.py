"""How the tenancy service explains a wait. The campus lab has the same with a real quota and scheduler."""

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.waits import selected, waits_of
from tenant_work import GPU, job, pod, usage


def messages(*work, workloads=(), **settings):
    return [wait["message"] for wait in waits_of(usage(*work, **settings), workloads)]


def test_a_job_over_the_quota_is_told_what_is_short_and_who_holds_it():
    pods = [pod("bo", cards=2), pod("ann", cards=4), pod("ann", cards=1), pod("gone", "Succeeded", cards=8)]
    assert messages(*pods, job("cy", size=2, cards=2)) == [
        f"it needs 4 of {GPU}, and the tenant's quota has 1 of 8 left. In the tenant, ann holds 5, bo holds 2."
    ]


def test_it_is_the_limit_that_fills_the_quota_and_not_the_request():
    (message,) = messages(pod("ann", cpu="15", requested_cpu="250m"), pod("aictl-tenant"), job("cy"))
    assert message.endswith("has 0 of 16 left. In the tenant, ann holds 15, MLflow holds 1.")


def test_what_the_whole_quota_cannot_hold_is_not_said_to_wait_for_classmates():
    assert messages(job("cy", cards=9)) == [
        f"it needs 9 of {GPU}, and the tenant's quota is 8. Ask for less, or ask the admin for more."
    ]


def test_a_whole_class_of_holders_is_summed_up():
    (message,) = messages(*(pod(f"s{number}", cards=1) for number in range(8)), job("cy", cards=1))
    assert message.endswith("s3 holds 1, s4 holds 1, and others hold 3.")


def test_the_places_follow_priority_and_then_age():
    jobs = [
        job("old", cards=1),
        job("low", cards=1, priority="low"),
        job("new", cards=1),
        job("exam", cards=1, priority="urgent"),
    ]
    found = waits_of(usage(pod("ann", cards=8), *jobs))
    assert [(wait["place"], wait["metadata"]["name"]) for wait in found] == [
        (1, "job-exam"),
        (2, "job-old"),
        (3, "job-new"),
        (4, "job-low"),
    ]


def test_a_pod_with_no_node_is_told_what_the_nodes_lack():
    said = f"0/3 nodes are available: 1 Insufficient cpu, 2 Insufficient {GPU}. preemption: 0/3 nodes are available"
    own = job("cy", cards=2, admitted=1)
    closed = pod("bo", refusal="0/3 nodes are available: 3 node(s) were unschedulable.")
    assert messages(own, pod("ann", cards=6), pod("cy", of=own, refusal=said, cards=2), closed) == [
        f"it needs 2 of {GPU} on one node, and no node that suits it has so much free. In the tenant, ann holds 6.",
        "no node that suits it can take it now.",
    ]


@pytest.mark.parametrize("selector", ["cpu", "cpu=x", "owner=ann,cpu=1.2.3"])
def test_limits_that_cannot_be_read_raise_what_the_server_catches(selector):
    with pytest.raises((ValueError, ArithmeticError)):
        selected(selector)
