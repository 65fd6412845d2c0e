"""Tenant and user commands that race or are cut short, on a cluster in memory."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from aictl.clients.kubernetes import manifest
from aictl.teaching.admin import enrolment, removal, tenants
from aictl.teaching.names import OWNER
from aictl.teaching.passwords import matches
from aictl.teaching.records import all_tenants, all_users
from unit.teaching.in_memory import Cluster

PEOPLE = [{"name": name, "tenant": "art"} for name in ("ann", "bob", "cy")]


class Killed(Exception):
    pass


@pytest.fixture
def cluster(campus, tmp_path, monkeypatch):
    made = Cluster(campus, tmp_path / "host", monkeypatch)
    with made.command() as admin:
        tenants.create(admin, "art", {})
    return made


def test_two_edits_at_once_both_count(cluster, monkeypatch):
    converge, start = tenants.converge, threading.Barrier(2)

    def slowly(*arguments):
        time.sleep(0.3)  # Each has read the tenant by now, unless it is made to wait.
        converge(*arguments)

    def edit(quota):
        start.wait()
        with cluster.command() as admin:
            tenants.edit(admin, "art", quota)

    monkeypatch.setattr(tenants, "converge", slowly)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(edit, [{"cpu": "3"}, {"memory": "3Gi"}]))
    quota = all_tenants(cluster.api)["art"].quota
    assert (quota["cpu"], quota["memory"]) == ("3", "3Gi")


@pytest.mark.parametrize("fatal", [1, 3, 6, 9])
def test_every_password_that_an_import_hands_out_is_right_wherever_it_was_cut(cluster, fatal):
    writes, files = itertools.count(), []

    def mortal(require):
        if next(writes) >= fatal:
            raise Killed
        require()

    def run(is_mortal):
        with cluster.command("user import") as admin:
            if is_mortal:
                admin.api.before_write = partial(mortal, admin.api.before_write)
            enrolment.enrol(admin, PEOPLE, files.append)

    with pytest.raises(Killed):
        run(is_mortal=True)
    run(is_mortal=False)
    known, handed = all_users(cluster.api), [pair for file in files for pair in file.items()]
    assert {name for name, _ in handed} == known.keys() == {"ann", "bob", "cy"}
    assert [name for name, password in handed if not matches(password, known[name].password)] == []


def test_a_users_claims_go_with_the_users_data(cluster):
    with cluster.command() as admin:
        enrolment.enrol(admin, PEOPLE, print)
        for name in ("ann", "bob"):
            spec = {"storageClassName": "local"}
            cluster.api.create(manifest("PersistentVolumeClaim", f"of-{name}", "art", {OWNER: name}, spec=spec))
        removal.remove(admin, ["ann"], evict_jobs=False, delete_data=True)
    left = cluster.api.items("/api/v1/namespaces/art/persistentvolumeclaims", OWNER)
    assert [claim["metadata"]["name"] for claim in left] == ["of-bob"]
