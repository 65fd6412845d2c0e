"""Whose work makes way for a lesson, and what may start beside it."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import (
    booking_gate,
    job_queue,
    limits,
    usage,
    waits,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.booking_gate import Bookings
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.displacement import in_the_way
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.occupancy import Cards
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usable_cards import MODEL
from booked_nodes import GIB, MONDAY, Served, admitted, booking, cluster, kept, node, spec, workspace
from tenant_work import GPU, job
from tenant_work import usage as usage_of

ONE, TWO = [node("gpu01")], [node("gpu01"), node("gpu02")]
MIXED = [node("gpu01"), node("gpu02", "H800"), node("cpu01", cards=0)]
NOW = "Mon 00:00-01:00"
SEAT = {"cards": 1, "cpu": "250m", "memory": "2Gi"}


@pytest.fixture(autouse=True)
def _in_the_lesson(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: MONDAY + 60)


def going(booked, nodes, *work):
    booked = booked if isinstance(booked, dict) else {"vision": [booked]}
    return [item["metadata"]["name"] for item in in_the_way(Cards(cluster(nodes, *work), booked))]


def shortage(api, asked, tenant="class", pods=1, reading=None, held=()):
    needed = {resource: count * pods for resource, count in usage.amounts(asked).items()}
    return Bookings(api, tenant, reading).shortage(needed, dict(held), asked, pods)


@pytest.mark.parametrize(
    ("count", "expected"),
    [(2, ["job-low"]), (3, ["job-low", "job-new"]), (8, ["job-low", "job-new", "job-old", "workspace-ann"])],
)
def test_the_lowest_priority_and_the_newest_make_way_and_workspaces_last(count, expected):
    jobs = [admitted("low", cards=2, priority="low"), admitted("old", cards=2), admitted("new", cards=2)]
    assert going(kept(count), ONE, *jobs, workspace("ann", cards=2)) == expected


def test_a_small_job_stays_where_a_large_one_must_go_anyway():
    assert going(kept(4), ONE, admitted("small", cards=1, priority="low"), admitted("large", cards=7)) == ["job-large"]


def test_work_on_a_closed_node_stays_and_displaces_no_other():
    nodes = [*ONE, node("drained", unschedulable=True)]
    work = [workspace("near", cards=4), workspace("far", "drained", cards=8)]
    assert going(kept(4), nodes, *work) == []
    assert going(kept(8), nodes, *work) == ["workspace-near"]


def test_the_class_that_has_booked_loses_nothing():
    assert going({"class": [kept(2)]}, ONE, admitted("ann", cards=8), admitted("bo", cpu=15)) == []


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"cpu": 15}, []),
        ({"cpu": 15.001}, ["job-sums"]),
        ({"memory": "56Gi"}, []),
        ({"memory": "57Gi"}, ["job-sums"]),
    ],
)
def test_work_with_no_card_makes_way_for_the_cores_and_the_memory(asked, expected):
    assert going(kept(4), ONE, admitted("sums", **asked)) == expected


def test_free_cores_are_of_no_use_on_another_node_than_the_free_cards():
    work = [admitted("cards", "gpu01", cards=8), admitted("cores", "gpu02", cpu=16), admitted("far", "cpu01", cpu=16)]
    assert going(kept(4), [*TWO, node("cpu01", cards=0)], *work) == ["job-cores"]


def test_both_go_where_one_holds_the_cards_and_another_the_cores():
    assert going(kept(4), ONE, admitted("cards", cards=8, cpu="10m"), admitted("cores", cpu="15990m")) == [
        "job-cores",
        "job-cards",
    ]


def test_the_systems_pods_stay_and_count_for_what_they_request():
    (proxy,), (etcd,) = workspace("", tenant="kube-system"), workspace("", tenant="kube-system", cpu=13)
    proxy["spec"]["containers"] = [{}]
    assert going(kept(8), ONE, [proxy, etcd], admitted("sums", cpu=1)) == []
    assert going(kept(8), ONE, [proxy, etcd], admitted("sums", cpu=2)) == ["job-sums"]


def test_free_cards_of_another_model_do_not_count():
    work = [admitted("l40s", "gpu01", cards=8), admitted("h800", "gpu02", cards=4, priority="low")]
    assert going(kept(4, "L40S"), MIXED, *work) == ["job-l40s"]
    assert going(kept(4), MIXED, *work) == []


def test_a_job_that_waits_for_a_node_goes_back_only_if_it_could_take_what_is_booked():
    waiting = [admitted(name, None, cards=8, model=model) for name, model in (("any", None), ("h800", "H800"))]
    assert going(kept(4, "L40S"), MIXED, *waiting, workspace("ann", cards=1)) == ["job-any"]


def test_a_class_keeps_its_cards_while_the_next_lesson_is_near_but_not_its_other_work():
    booked = {"class": [kept(8)], "vision": [kept(8)]}
    assert going(booked, ONE, admitted("ann", cards=4, cpu=8), workspace("bo", **SEAT)) == []
    assert going(booked, TWO, workspace("bo", **SEAT), admitted("sums", "gpu02", cpu=16)) == ["job-sums"]


def random_case(chance):
    nodes = [node(f"n{number}", chance.choice(["L40S", "H800"]), 4, 8) for number in range(3)]
    free, work = {own["metadata"]["name"]: [4, 8] for own in nodes}, []
    for number in range(12):
        name, cards, cores = chance.choice(list(free)), chance.choice([0, 0, 1, 2]), chance.randint(1, 5)
        if cards <= free[name][0] and cores <= free[name][1]:
            free[name] = [free[name][0] - cards, free[name][1] - cores]
            work.append(chance.choice([admitted, workspace])(f"u{number}", name, cards=cards, cpu=cores))
    model = chance.choice(["", nodes[0]["metadata"]["labels"][MODEL]])
    return nodes, work, kept(chance.randint(1, 4 if model else 12), model, chance.choice([250, 1000, 2000]))


def can_start(nodes, work, lesson):
    """As a scheduler would find out: one workspace after the other."""
    started = 0
    for own in (own for own in nodes if lesson.model in ("", own["metadata"]["labels"][MODEL])):
        pods = [pod for pod in cluster(nodes, *work).pods if pod["spec"]["nodeName"] == own["metadata"]["name"]]
        taken = usage.total(usage.amounts(pod["spec"]) for pod in pods)
        cards, cores = 4 - taken.get(GPU, 0), 8 - taken.get("cpu", 0)
        while (cards := cards - 1) >= 0 and (cores := cores - Fraction(lesson.millicores, 1000)) >= 0:
            started += 1
    return started >= lesson.cards


@pytest.mark.parametrize("seed", range(150))
def test_the_workspaces_can_start_afterwards_and_nothing_has_gone_without_need(seed):
    nodes, work, lesson = random_case(random.Random(seed))
    names = going(lesson, nodes, *work)
    staying = [own for own in work if own[0]["metadata"]["name"] not in names]
    assert can_start(nodes, staying, lesson)
    assert not any(can_start(nodes, [*staying, own], lesson) for own in work if own not in staying)


@pytest.mark.parametrize("seed", range(150))
def test_what_is_let_in_is_in_the_way_on_no_node_and_what_has_gone_stays_out(seed):
    chance = random.Random(seed)
    nodes, work, lesson = random_case(chance)
    names = going(lesson, nodes, *work)
    staying = [own for own in work if own[0]["metadata"]["name"] not in names]
    booked = booking(NOW, lesson.cards, model=lesson.model)._replace(millicores=lesson.millicores)
    api = Served(cluster(nodes, *work), booked)
    for gone in (own[-1]["spec"] for own in work if own not in staying):
        assert shortage(api, {"containers": gone["containers"]})
    asked, pods = {"cards": chance.choice([0, 1]), "cpu": chance.randint(1, 4)}, chance.randint(1, 2)
    if not shortage(api, spec(**asked), pods=pods):
        for hosts in itertools.product(["n0", "n1", "n2"], repeat=pods):
            after = [*staying, *(workspace("new", host, **asked) for host in hosts)]
            placed = [pod["spec"] for pod in cluster(nodes, *after).pods]
            taken = [usage.total(usage.amounts(own) for own in placed if own["nodeName"] == host) for host in hosts]
            is_possible = all(own.get(GPU, 0) <= 4 and own["cpu"] <= 8 for own in taken)
            assert not is_possible or can_start(nodes, after, lesson)


def test_new_work_is_told_what_the_lesson_leaves():
    api = Served(cluster(TWO, admitted("spared", cards=7)), booking(NOW, 8, model="L40S"))
    assert shortage(api, spec(cards=1)) is None
    assert waits.explained(shortage(api, spec(cards=8, host="gpu02")), "ann", {}) == (
        f"it needs 8 of {GPU}, and another class's lesson leaves 1 until it is over."
    )
    assert waits.explained(shortage(api, spec(memory="60Gi")), "ann", {}) == (
        "it needs 60Gi of memory, and could take what another class's lesson keeps until it is over."
    )


@pytest.mark.parametrize(
    ("asked", "is_refused"),
    [
        ({"cards": 8, "model": "H800"}, False),
        ({"cards": 1, "model": "L40S"}, True),
        ({"cards": 1}, True),
        ({"cpu": 14}, False),
        ({"cpu": 15}, True),
        ({"cpu": 15, "host": "cpu01"}, False),
    ],
)
def test_new_work_waits_if_it_could_land_in_the_way(asked, is_refused):
    assert bool(shortage(Served(cluster(MIXED), booking(NOW, 8, model="L40S")), spec(**asked))) == is_refused


def test_pods_that_keep_apart_are_not_taken_to_share_a_node():
    api, rule = Served(cluster(TWO), booking(NOW, 16)), [{"topologyKey": "kubernetes.io/hostname"}]
    apart = {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": rule}}}
    assert shortage(api, spec(cpu=8), pods=2).resource == "cpu"
    assert shortage(api, spec(cpu=8) | apart, pods=2) is None


def test_a_booking_of_one_model_gives_no_right_to_another():
    api = Served(cluster(MIXED), booking(NOW, 8, "class", model="H800"), booking(NOW, 8, model="L40S"))
    assert shortage(api, spec(model="H800", **SEAT)) is None
    assert shortage(api, spec(model="L40S", **SEAT)).resource == GPU


def test_a_class_within_its_booking_reads_only_the_timetable():
    api = Served(cluster(TWO), booking(NOW, 8, "class", model="L40S"), booking(NOW, 8))
    assert shortage(api, spec(model="L40S", **SEAT), held={GPU: 7}) is None
    assert api.asked == ["namespaces"]


def test_fifty_workspaces_at_once_share_one_reading_and_get_only_what_is_spare():
    api, reading = Served(cluster(TWO), booking(NOW, 12)), booking_gate.Reading()
    with ThreadPoolExecutor(50) as threads:
        found = list(threads.map(lambda _: shortage(api, spec(**SEAT), reading=reading), range(50)))
    assert (found.count(None), api.asked) == (4, ["namespaces", "nodes", "pods", "jobs"])


def test_the_shared_reading_is_renewed_every_two_seconds(monkeypatch):
    def at(moment):
        monkeypatch.setattr(time, "monotonic", lambda: moment)
        return booking_gate.shared_reading()

    assert at(0.1) is at(1.9) is not at(2.1)


def test_limits_alone_are_judged_as_a_pod_for_any_node():
    limits = {GPU: Fraction(1), "cpu": Fraction(2), "memory": Fraction(8 * GIB)}
    assert Bookings(Served(cluster(ONE), booking(NOW, 8)), "class").shortage(limits, {}).resource == GPU


def test_the_queue_judges_each_job_by_its_own_pods():
    jobs = [job("pair", size=2), job("other"), job("sums")]
    for own, asked in zip(jobs, (spec(cards=8), spec(cards=8, model="H800"), spec(cpu=15)), strict=True):
        own["spec"]["template"]["spec"] |= asked
    bookings = Bookings(Served(cluster(MIXED), booking(NOW, 8, model="L40S")), "class")
    turns = job_queue.turns(usage_of(*jobs, cards=16), bookings)
    assert [turn.shortage and turn.shortage[:2] for turn in turns] == [("booking", GPU), None, ("booking", "cpu")]


def test_the_webhook_refuses_a_pod_with_no_card_that_would_take_a_lessons_cores(monkeypatch):
    def refusal(cpu):
        request = {"resource": {"group": "", "resource": "pods"}, "operation": "CREATE", "namespace": "class"}
        return limits.refusal(api, request | {"object": workspace("ann", None, cpu=cpu)[0]}, {"metadata": {}}, "ann")

    api = Served(cluster(ONE), booking(NOW, 8))
    monkeypatch.setattr(limits, "shared_reading", booking_gate.Reading)
    assert refusal(14) is None
    assert "could take what another class's lesson keeps" in refusal(15)
