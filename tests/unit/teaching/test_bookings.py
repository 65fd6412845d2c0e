"""`timetable add`, `list` and `remove`, on a cluster with two models of one resource."""

import json
import random
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from aictl.clients.kubernetes import manifest
from aictl.errors import BadInput, Refused
from aictl.operations import timetable as operations
from aictl.queries import timetable as queries
from aictl.site.load import load_site
from aictl.teaching.admin import bookings, tenants
from aictl.teaching.admin.lesson_times import span_in_words
from aictl.teaching.names import USERS
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import image_pulls
from booked_nodes import node
from real_programs import example_site
from tenant_work import GPU
from unit.teaching.in_memory import Cluster

NODES = [node("gpu01"), node("gpu02", "H800")]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    site = load_site(example_site(tmp_path, "campus"))
    made = Cluster(site, tmp_path / "host", monkeypatch)
    made.api.create(manifest("ConfigMap", "offer", USERS, data={"offer.json": json.dumps(site.platform.info)}))
    for own in NODES:
        made.api.ask("POST", "/api/v1/nodes", own)
    with made.command() as admin:
        for name, cards in (("art", "16"), ("law", "16"), ("few", "2")):
            tenants.create(admin, name, {GPU: cards})
    monkeypatch.setattr(operations, "account_change", lambda *_: nullcontext(made.admin()))
    monkeypatch.setattr(queries, "open_admin_session", lambda _: nullcontext(made.admin()))
    return made


def book(cluster, tenant, *cards, name="lab", at="Tue 14:00-15:40", **options):
    options = options if "timezone" in options else {"utc_offset": "+8"} | options
    asked = operations.AddBooking(name=name, tenant=tenant, at=at, cards=list(cards), **options)
    return asked.run(SimpleNamespace(site=cluster.site))["changes"]


def listed(cluster, tenant=None):
    return queries.ListBookings(tenant=tenant).run(SimpleNamespace(site=cluster.site))["lessons"]


def test_a_booking_keeps_its_model_and_what_a_workspace_requests(cluster):
    asked = {"timezone": "Europe/Berlin", "until": "2099-06-30"}
    assert book(cluster, "art", "l40s=4", "nvidia=2", **asked)
    assert book(cluster, "art", "l40s=4", "nvidia=2", **asked) == []
    (lesson,) = listed(cluster)
    assert (listed(cluster, "art"), listed(cluster, "law")) == ([lesson], [])
    assert (lesson["cards"], lesson["cpu"], lesson["memory"]) == ({f"L40S {GPU}": 4, GPU: 2}, "0.25", "2Gi")
    assert (lesson["timezone"], lesson["until"]) == ("Europe/Berlin", "2099-06-30")
    assert lesson["next"].endswith(f"T14:00:00{lesson['utc_offset']}")
    operations.RemoveBooking(name="lab", tenant="art").run(SimpleNamespace(site=cluster.site))
    assert listed(cluster) == []


def test_a_model_cannot_be_overbooked_while_another_is_free(cluster):
    book(cluster, "art", "L40S=6")
    with pytest.raises(Refused, match="it needs 4 of L40S, and the cluster has 8, of which art has booked 6 for lab"):
        book(cluster, "law", "L40S=4")
    assert book(cluster, "law", "L40S=2", "H800=8")


def test_the_quota_counts_all_models(cluster):
    with pytest.raises(Refused, match=f"it needs 3 of {GPU}, and the quota of few has 2"):
        book(cluster, "few", "L40S=2", "H800=1")


def test_cards_are_refused_whose_node_lacks_the_cores_for_them(cluster):
    book(cluster, "art", "L40S=4", cpu="3", memory="4Gi")
    with pytest.raises(Refused, match="the nodes lack that for 2 of them beside lab of art"):
        book(cluster, "law", "L40S=4", cpu="2")
    assert book(cluster, "law", "L40S=4", cpu="1")


@pytest.mark.parametrize(("option", "text"), [("cpu", "many"), ("cpu", "0"), ("memory", "8"), ("until", "June")])
def test_an_unclear_option_is_refused(cluster, option, text):
    with pytest.raises(BadInput, match=f"--{option}: .* Write it like"):
        book(cluster, "art", "L40S=1", **{option: text})


@pytest.mark.parametrize("seed", range(8))
def test_a_booking_is_refused_just_when_some_hour_would_be_overbooked(cluster, seed):
    chance, hours = random.Random(seed), [{"L40S": 0, "H800": 0, "nvidia": 0} for _hour in range(168)]
    for number in range(20):
        start, length, offset = chance.randrange(-6, 6) % 168, chance.randint(1, 5), chance.choice([0, 2])
        model, cards = chance.choice(list(hours[0])), chance.randint(1, 7)
        own = [hours[(start - offset + hour) % 168] for hour in range(length)]
        after = [hour | {model: hour[model] + cards} for hour in own]
        fits = all(max(hour["L40S"], hour["H800"]) <= 8 and sum(hour.values()) <= 16 for hour in after)
        when = {"at": span_in_words(start * 3600, length * 3600), "utc_offset": str(offset)}
        with nullcontext() if fits else pytest.raises(Refused):
            book(cluster, chance.choice(["art", "law"]), f"{model}={cards}", name=f"n{number}", **when)
        for hour in own if fits else ():
            hour[model] += cards


def test_only_the_nodes_of_the_booked_model_fetch_the_images(cluster):
    book(cluster, "art", "H800=2", image=["course:1"])
    made = []
    api = SimpleNamespace(find=lambda _: None, post=lambda _, pod: made.append(pod["spec"]["nodeName"]))
    image_pulls.keep(api, bookings.all_bookings(cluster.admin()), NODES, [])
    assert made == ["gpu02"]
