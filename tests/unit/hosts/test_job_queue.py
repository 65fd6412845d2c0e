"""Which jobs a tenant's queue lets start, and what limits a member."""

import random
from collections import Counter

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import job_queue, kueue, volcano
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import amounts, job_owner
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import BY_DEFAULT, limits_for
from tenant_work import GPU, job, pod, spec, usage

QUOTA = {"cpu": "16", "memory": "64Gi", "storage": "500Gi", "disk": "100Gi", GPU: "5", "huawei.com/Ascend910": "0"}


def starting(*work, **settings):
    return [job_owner(turn.job) for turn in job_queue.turns(usage(*work, **settings)) if not turn.shortage]


@pytest.mark.parametrize("seed", range(200))
def test_it_never_gives_more_than_there_is_and_leaves_none_waiting_that_fits(seed):
    chance = random.Random(seed)
    quota, limit, most_jobs = chance.randint(1, 16), chance.randint(1, 8), chance.randint(1, 3)
    asked = [(chance.choice("abc"), chance.randint(1, 3), chance.randint(1, 3)) for _ in range(chance.randint(1, 12))]
    jobs = [job(owner, size, cards=cards, cpu="10m") for owner, size, cards in asked]
    turns = list(job_queue.turns(usage(*jobs, cards=quota, each={GPU: limit, "jobs": most_jobs})))
    cards, count = Counter(), Counter()
    for (owner, size, each), turn in zip(asked, turns, strict=True):
        fits = cards.total() + size * each <= quota and cards[owner] + size * each <= limit and count[owner] < most_jobs
        assert fits == (turn.shortage is None)
        if fits:
            cards[owner] += size * each
            count[owner] += 1


def test_room_is_held_for_pods_that_are_still_to_be_made_and_not_twice_for_those_that_are():
    first = job("ann", 2, admitted=2, cards=3)
    for pods in ([], [pod("ann", of=first, cards=3)], [pod("ann", of=first, cards=3), pod("ann", of=first, cards=3)]):
        assert starting(first, *pods, job("bo", cards=3), job("cy", cards=2)) == ["cy"]


def test_a_job_that_ran_before_there_was_a_queue_keeps_its_pods_whatever_the_limits():
    old = job("ann", cards=8)
    assert starting(old, pod("ann", of=old, cards=8), cards=4, each={GPU: 1, "jobs": 0}) == ["ann"]


def test_a_job_that_grows_needs_only_the_difference_and_is_still_one_job():
    growing = job("ann", 3, admitted=2, cards=2)
    assert starting(growing, each={GPU: 6, "jobs": 1}) == ["ann"]
    assert starting(growing, each={GPU: 5}) == []


def test_smaller_jobs_do_not_starve_one_of_higher_priority():
    work = [pod("ann", cards=6), job("small", cards=1), job("cpu"), job("exam", cards=4, priority="urgent")]
    assert starting(*work) == ["cpu"]


def test_a_job_that_can_never_fit_or_waits_for_its_owner_holds_up_nobody():
    for first in (job("ann", cards=9, priority="high"), job("ann", cards=5, priority="high")):
        assert starting(first, job("bo", cards=1), each={GPU: 4}) == ["bo"]


def test_a_job_that_has_ended_holds_nothing():
    ended = job("ann", admitted=1, cards=8, status={"conditions": [{"type": "Failed", "status": "True"}]})
    assert starting(ended, job("bo", cards=8)) == ["bo"]


def test_sidecars_count_beside_the_containers_and_other_init_containers_before_them():
    def container(cards, **more):
        return spec(cards)["containers"][0] | more

    sidecar = container(2, restartPolicy="Always")
    assert amounts({"initContainers": [sidecar, sidecar], "containers": [container(1)]})[GPU] == 5
    assert amounts({"initContainers": [container(4), sidecar], "containers": [container(1)]})[GPU] == 4
    assert amounts({"initContainers": [sidecar, container(4)], "containers": [container(1)]})[GPU] == 6
    assert amounts({"containers": [{}]}) == {"cpu": 0.5, "memory": 2**29}


def test_by_default_a_student_of_a_class_gets_half_of_its_quota():
    assert limits_for(QUOTA | BY_DEFAULT, {"disk": "1Gi"}, 10, False) == {"cpu": 8, "memory": 32 * 2**30, GPU: 3}


@pytest.mark.parametrize(
    ("quota", "members", "is_admin"),
    [(QUOTA, 40, False), (QUOTA | BY_DEFAULT, 9, False), (QUOTA | BY_DEFAULT, 40, True)],
)
def test_an_older_tenant_a_small_team_and_a_teacher_have_no_limit_by_default(quota, members, is_admin):
    assert limits_for(quota, {}, members, is_admin) == {}


def test_a_users_own_limit_goes_before_the_tenants_and_that_before_the_default():
    quota = QUOTA | BY_DEFAULT | {"user.cpu": "none", f"user.{GPU}": "1", "user.jobs": "2"}
    assert limits_for(quota, {GPU: "4", "jobs": "none"}, 40, False) == {"memory": 32 * 2**30, GPU: 4}
    assert limits_for(quota, {GPU: "4"}, 40, True) == {GPU: 4}


def test_jobs_get_different_spread_slots_and_a_growing_job_keeps_its_own():
    workloads = []
    for number in range(len(kueue.SLOTS)):
        new = {"metadata": {"ownerReferences": [{"uid": number}]}}
        new["metadata"]["labels"] = {"aictl.cluster/spread-slot": kueue.slot_for(new, workloads)}
        workloads.append(new)
    slots = [own["metadata"]["labels"]["aictl.cluster/spread-slot"] for own in workloads]
    assert sorted(slots) == sorted(kueue.SLOTS)
    assert kueue.slot_for({"metadata": {"ownerReferences": [{"uid": 7}]}}, workloads) == slots[7]


def test_kueue_gets_no_slice_of_a_card():
    sliced = pod("ann")
    sliced["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/vgpu"] = "1"
    for item, is_queued in ((pod("ann", cards=1), True), (sliced, False)):
        labels = kueue.patch_for(None, {"resource": {"resource": "pods"}, "object": item})[0]["value"]
        assert ("kueue.x-k8s.io/queue-name" in labels) == is_queued


@pytest.mark.parametrize("seed", range(50))
def test_volcanos_shares_use_all_cards_that_are_wanted_and_follow_the_weights(seed):
    chance = random.Random(seed)
    cards, wanted = chance.randint(0, 32), {name: chance.randint(0, 16) for name in "abcd"}
    weights = {name: chance.randint(1, 4) for name in wanted}
    shares = volcano.divided(cards, wanted, weights)
    assert sum(shares.values()) == min(cards, sum(wanted.values()))
    for short in (name for name in wanted if shares[name] < wanted[name]):
        assert all(shares[other] / weights[other] <= (shares[short] + 1) / weights[short] for other in wanted)
