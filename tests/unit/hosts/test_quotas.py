"""The disk limits: verdicts on made-up measurements, and walks of real folders."""

import json
import os
import random
import subprocess
import sys
import threading
import time

import pytest

from aictl.teaching import tenant_objects
from aictl.teaching.enrolment import revised
from aictl.teaching.records import Tenant, User
from aictl.teaching.tenants import USUAL_QUOTA
from ansible_collections.aictl.cluster.plugins.module_utils import (
    informer,
    quota_accounts,
    quota_meter,
    quota_processes,
    quota_walks,
    xfs_quotas,
)
from ansible_collections.aictl.cluster.plugins.module_utils.quota_accounts import GIB, MIB, Account, Measurement, Use
from ansible_collections.aictl.cluster.plugins.module_utils.quota_leader import Cluster, Leader
from ansible_collections.aictl.cluster.plugins.module_utils.quota_meter import Meter, Record
from ansible_collections.aictl.cluster.plugins.module_utils.quota_scratch import ScratchGuard
from ansible_collections.aictl.cluster.plugins.module_utils.quota_tenants import count_of, volumes_in
from ansible_collections.aictl.cluster.plugins.module_utils.quota_walks import LOOSE, REGISTRY, Area
from lab_site import until

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files to users")
LIMIT, GID, ANN, BO = Use(100 * GIB, 10**6), 70001, 70002, 70003


class Clock:
    """One account, measured each 20 s."""

    def __init__(self, inherits=False):
        self.account, self.now, self.inherits = Account(), 10**9, inherits

    def sees(self, gib, files=0, free=None, is_whole=True, has_writers=False):
        self.now += 20
        found = Measurement(Use(int(gib * GIB), files), self.now if is_whole else None, free and free * GIB)
        self.account.judge(found, LIMIT, self.inherits, has_writers, self.now)
        self.account = Account.of(json.loads(json.dumps(self.account.stored())))
        return self.account.state


def test_a_writer_is_stopped_may_clean_up_and_goes_on():
    own = Clock()
    assert [own.sees(gib) for gib in (99, 101)] == ["ok", "stopping"]
    assert own.sees(103, has_writers=True) == "stopping"
    assert [own.sees(gib) for gib in (104, 104.01, 102, 100)] == ["cleanup", "cleanup", "cleanup", "ok"]
    assert (own.sees(1, files=10**6 + 1), own.account.stops) == ("stopping", 1)


def test_however_one_writes_and_deletes_no_more_than_three_stops_lie_above_the_limit():
    for seed in range(200):
        chance, own, gib = random.Random(seed), Clock(), 0
        for _ in range(200):
            if not own.account.is_closed:
                gib = max(gib + chance.choice([5, 5, 5, 0.05, -1, -7]), 0)
            own.sees(gib)
            assert gib <= 100 + 3 * 5.1, seed


def test_a_walk_that_has_not_ended_can_stop_but_not_release():
    own = Clock()
    assert own.sees(0, files=2 * 10**6, is_whole=False) == "stopping"
    assert own.sees(0, is_whole=False) == "stopping"
    assert own.sees(0) == "ok"


def test_what_was_there_before_the_limits_comes_on_top_until_a_limit_is_chosen():
    own = Clock(inherits=True)
    assert own.sees(200, is_whole=False) == "ok"
    assert [own.sees(gib) for gib in (300, 10, 399, 401, 390)] == ["ok", "ok", "ok", "stopping", "ok"]
    own.inherits = False
    assert own.sees(390) == "stopping"


def test_on_a_nearly_full_share_the_biggest_writer_is_stopped_far_below_the_limit():
    big, small, idle = Clock(), Clock(), Clock()
    assert {big.sees(10, free=50), small.sees(90, free=50), idle.sees(0, free=900), idle.sees(70, free=830)} == {"ok"}
    assert (big.sees(40, free=19), small.sees(91, free=19), idle.sees(70, free=19)) == ("stopping", "ok", "ok")
    assert "nearly full" in big.account.reason("ann")
    assert [big.sees(40, free=19), big.sees(30, free=29)] == ["cleanup", "ok"]
    assert small.sees(91.001, free=0.5) == "stopping"


@pytest.mark.parametrize(
    ("text", "count"),
    [("1", 1), ("1500m", 1), ("1.5Gi", 3 * 2**29), ("12e3", 12000), ("2E", 2 * 10**18), ("1E3", 1000)],
)
def test_quantities(text, count):
    assert count_of(text) == count


def put(path, size, uid=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.urandom(size))
    os.chown(path, uid, GID)
    return path


def walked(area):
    quota_walks.walk(area, tally := {})
    return {owner: use.bytes // MIB for owner, use in tally.items()}


@as_root
def test_a_walk_charges_each_file_once_to_its_owner_however_deep_it_lies(tmp_path):
    home = tmp_path / "home"
    os.link(put(home / "a\nb", MIB, ANN), home / "link")
    put(home / "of bo", 2 * MIB, BO)
    put(home / "from the admin", MIB)
    (home / "out").symlink_to(put(tmp_path / "other/big", 8 * MIB, ANN).parent)
    with open(home / "sparse", "wb") as sparse:
        sparse.truncate(GIB)
    deep = "import os\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)\nopen('f', 'w').write('x' * 2**20)"
    subprocess.run([sys.executable, "-c", deep], cwd=home, check=True)
    assert walked(Area(str(home), str(tmp_path), owner=ANN)) == {ANN: 3, BO: 2}
    assert walked(Area(str(tmp_path / "missing"), str(tmp_path))) == {}


@as_root
def test_loose_files_are_found_where_users_can_write_and_nothing_else_is_walked(tmp_path):
    put(tmp_path / "top", MIB, ANN)
    put(tmp_path / "open/file", 2 * MIB, ANN).parent.chmod(0o1777)
    os.chown(put(tmp_path / "own/file", 4 * MIB, ANN).parent, ANN, GID)
    put(tmp_path / "tenants/file", 8 * MIB, ANN).parent.chmod(0o755)
    assert walked(Area(str(tmp_path), str(tmp_path), LOOSE))[ANN] == 7


@as_root
def test_images_count_with_their_layers_and_unfinished_uploads(tmp_path):
    put(tmp_path / "blobs/sha256/ab/abcd/data", 2 * MIB)
    for repository in ("vision/ann/one", "vision/ann/two", "vision/bo/one"):
        put(tmp_path / "repositories" / repository / "_layers/sha256/abcd/link", 70)
    put(tmp_path / "repositories/vision/bo/one/_uploads/1234/data", MIB)
    assert walked(Area(str(tmp_path), str(tmp_path), REGISTRY)) == {"vision/ann": 2, "vision/bo": 3}


@as_root
def test_a_deleted_file_counts_while_it_is_open_or_mapped(tmp_path):
    script = """
import ctypes, os, sys
held, mapped, memory = os.open("held", os.O_RDWR), os.open("mapped", os.O_RDWR), os.memfd_create("m")
os.write(memory, bytes(2**22))
ctypes.CDLL(None).mmap(None, ctypes.c_size_t(4096), 1, 1, mapped, ctypes.c_long(0))
os.close(mapped); os.dup(held); os.unlink("held"); os.unlink("mapped")
print(flush=True); sys.stdin.read()
"""
    put(tmp_path / "held", MIB, ANN), put(tmp_path / "mapped", 2 * MIB, ANN)
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdin=pipe, stdout=pipe, stderr=pipe) as holder:
        holder.stdout.readline()
        found = quota_processes.deleted_files([holder.pid])
    assert sorted((uid, size // MIB) for uid, _, size in found) == [(ANN, 1), (ANN, 2)]


@pytest.mark.parametrize(
    ("headroom_gib", "grown_gib", "took", "rest", "is_due"),
    [
        (80, 1, 1, 30, False),
        (80, 1, 1, 61, True),
        (80, 41, 1, 3, True),
        (80, 41, 100, 99, False),
        (80, 1, 100, 999, False),
        (None, 41, 1, 3600, False),
        (None, 300, 1, 61, True),
        (None, 0, 1, 7 * 3600, True),
    ],
)
def test_a_folder_is_walked_only_when_it_could_matter(headroom_gib, grown_gib, took, rest, is_due):
    record, headroom = Record(began=1000, ended=1000 + took, took=took), headroom_gib and Use(headroom_gib * GIB, 10**6)
    assert record.is_due(headroom, Use(grown_gib * GIB), 1000 * GIB, record.ended + rest) == is_due


def ready_meter(share, is_mounted=lambda: True):
    meter = Meter(str(share), is_mounted)
    meter.probe()
    until(lambda: meter.free_bytes is not None, "it has read the free space", 30, 0.01)
    return meter


def test_a_dead_share_holds_up_nobody_and_gathers_no_processes(tmp_path, monkeypatch):
    started, revived = [], threading.Event()
    monkeypatch.setattr(quota_walks, "walk", lambda area, _: (started.append(area), revived.wait()))
    meter, plan = ready_meter(tmp_path), {Area(f"{tmp_path}/{n}", str(tmp_path)): Use() for n in range(450)}
    try:
        for _ in range(20):
            meter.plan(plan)
        until(lambda: len(started) >= 8, "the walks have begun", 30, 0.01)
        assert (len(started), {began for _, began in meter.results().values()}) == (8, {None})
    finally:
        meter.plan({})
        revived.set()


def test_an_empty_mount_point_is_no_measurement(tmp_path):
    state = {"mounted": True}
    meter, area = ready_meter(tmp_path, lambda: state["mounted"]), Area(str(tmp_path / "home"), str(tmp_path))
    state["mounted"] = False
    meter.plan({area: None})
    until(lambda: meter.records[area].ended, "the walk has ended", 30, 0.01)
    assert meter.results()[area][1] is None


def pod(name, owner, claim="files", **spec):
    own = {"name": name, "uid": name, "namespace": "vision", "labels": {"aictl.cluster/owner": owner}}
    container = {"resources": {"limits": {"ephemeral-storage": "100Gi"}}}
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]
    spec = {"nodeName": "gpu01", "containers": [container], "volumes": volumes} | spec
    return {"metadata": own, "spec": spec, "status": {"phase": "Running"}}


def volume(share, name, size, phase="Bound"):
    spec = {
        "storageClassName": "data",
        "capacity": {"storage": size},
        "claimRef": {"namespace": "vision", "name": name},
    }
    spec["hostPath"] = {"path": f"{share}/volumes/vision/{name}"}
    return {"metadata": {"name": f"pvc-{name}"}, "spec": spec, "status": {"phase": phase}}


class World:
    """A tenant as aictl makes it, on a real folder, behind a stand-in for the API server."""

    def __init__(self, share, quota, users):
        self.share, self.folder, self.maps, self.ended = share, share / f"tenants/vision.{GID}", {}, []
        tenant = Tenant("vision", GID, quota=quota, folder=str(self.folder))
        self.namespace = tenant_objects.namespace(tenant, {"registry": "192.0.2.10:5000"})
        self.namespace["metadata"]["uid"] = "vision"
        self.notes = self.namespace["metadata"]["annotations"]
        (members,) = (item for item in tenant_objects.membership("vision", users) if item["kind"] == "Namespace")
        self.notes |= members["metadata"]["annotations"]
        self.pods, self.volumes, self.summary = [], [], {}
        self.change_leader()

    def change_leader(self):
        self.meter = ready_meter(self.share)
        self.leader = Leader(self, lambda _: self.meter, {str(self.share): self.meter})

    def items(self, _):
        return list(self.maps.values())

    def apply(self, path, item):
        self.maps[path] = item

    def get(self, _):
        return self.summary

    def patch(self, _, change):
        for key, value in change["metadata"]["annotations"].items():
            self.notes.pop(key) if value is None else self.notes.update({key: value})

    def post(self, _, eviction):
        self.delete(eviction["metadata"]["name"], {})

    def delete(self, path, _):
        self.ended.append(name := path.rpartition("/")[2])
        self.pods = [own for own in self.pods if own["metadata"]["name"] != name]

    def cluster(self):
        node = {"metadata": {"name": "gpu01"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
        items = {"namespaces": [self.namespace], "nodes": [node], "persistentvolumes": self.volumes, "pods": self.pods}
        return Cluster.of(items, {"data": f"{self.share}/volumes"})

    def settle(self):
        """Until all has been walked anew, and judged."""
        since = time.time()

        def is_done():
            self.leader.run_round(self, self.cluster())
            return all((began or 0) > since for _, began in self.meter.results().values())

        until(is_done, "all has been walked", 60, 0.02)
        self.leader.run_round(self, self.cluster())

    def marks(self):
        return {key for key in self.notes if key.startswith(("disk.", "images.", "full."))}


@pytest.fixture
def hasty(monkeypatch):
    for rest in ("_SHORTEST_S", "_WITH_WRITERS_S", "_IDLE_S"):
        monkeypatch.setattr(quota_meter, rest, 0)
    monkeypatch.setattr(quota_meter, "SETTLE_S", 0)
    monkeypatch.setattr(quota_accounts, "SETTLE_S", 3600)


@as_root
def test_a_home_and_shared_count_together_and_a_new_leader_keeps_the_stop(tmp_path, hasty):
    users = [User("ann", "vision", uid=ANN), User("bo", "vision", uid=BO, quota={"disk": "9Mi"})]
    world = World(tmp_path, USUAL_QUOTA | {"disk": "3Mi"}, users)
    world.pods = [pod("anns", "ann"), pod("bos", "bo")]
    for user in users:
        put(world.folder / f"home/{user.name}.{user.uid}/file", 2 * MIB, user.uid)
        put(world.folder / f"shared/{user.name}", 2 * MIB, user.uid)
    world.settle()
    assert (world.ended, world.marks()) == (["anns"], {"disk.aictl.cluster/ann"})
    world.change_leader()
    world.leader.run_round(world, world.cluster())
    assert "ann is over the disk limit of 3Mi" in world.notes["disk.aictl.cluster/ann"]
    (world.folder / "shared/ann").unlink()
    world.settle()
    assert world.marks() == set()


@as_root
def test_a_cleanup_that_no_round_has_seen_is_noticed_without_the_usual_rest(tmp_path, hasty, monkeypatch):
    monkeypatch.setattr(quota_accounts, "SETTLE_S", 0)
    world = World(tmp_path, USUAL_QUOTA | {"disk": "1Mi"}, [User("ann", "vision", uid=ANN)])
    big = put(world.folder / f"home/ann.{ANN}/big", 2 * MIB, ANN)
    world.settle()
    world.settle()
    assert world.notes["full.aictl.cluster/cleanup"] == "user/ann"
    for rest in ("_WITH_WRITERS_S", "_IDLE_S"):
        monkeypatch.setattr(quota_meter, rest, 3600)
    until(lambda: not any(own.is_walking for own in world.meter.records.values()), "no walk is under way", 30, 0.02)
    big.unlink()
    until(lambda: world.leader.run_round(world, world.cluster()) or not world.marks(), "ann may go on", 20, 0.02)


@as_root
def test_an_earlier_releases_tenant_keeps_its_work_and_still_has_a_bound(tmp_path, hasty, monkeypatch):
    monkeypatch.setitem(quota_accounts.DEFAULTS, "disk", "2Mi")
    world = World(tmp_path, {"cpu": "16", "memory": "64Gi", "storage": "500Gi"}, [User("ann", "vision", uid=ANN)])
    world.pods, world.volumes = [pod("training", "ann", "old")], [volume(tmp_path, "old", "1Mi")]
    put(world.folder / f"home/ann.{ANN}/checkpoint-1", 5 * MIB, ANN)
    put(tmp_path / "volumes/vision/old/data", 5 * MIB, ANN)
    world.settle()
    put(world.folder / f"home/ann.{ANN}/checkpoint-2", MIB, ANN)
    put(tmp_path / "volumes/vision/old/more", 3 * MIB // 2, ANN)
    world.change_leader()
    world.settle()
    assert world.ended == []
    put(world.folder / f"home/ann.{ANN}/checkpoint-3", 2 * MIB, ANN)
    world.settle()
    assert (world.ended, world.marks()) == (["training"], {"disk.aictl.cluster/ann"})
    world.volumes.append(volume(tmp_path, "new", "1Mi"))
    put(tmp_path / "volumes/vision/new/data", 2 * MIB, ANN)
    world.settle()
    assert world.notes["full.aictl.cluster/claims"] == "new"


@as_root
def test_claims_deleted_claims_mlflow_and_images_each_have_their_bound(tmp_path, hasty):
    world = World(tmp_path, USUAL_QUOTA | {"disk": "1Mi", "storage": "3Mi"}, [User("ann", "vision", uid=ANN)])
    read_only = [{"name": "v", "persistentVolumeClaim": {"claimName": "small", "readOnly": True}}]
    world.pods = [pod("writer", "ann", "small"), pod("reader", "ann", volumes=read_only), pod("mlflow", "aictl-tenant")]
    world.volumes = [volume(tmp_path, "small", "1Mi"), volume(tmp_path, "gone", "1Mi", "Released")]
    for name in ("small", "gone"):
        put(tmp_path / f"volumes/vision/{name}/data", 2 * MIB, ANN)
    put(world.folder / "mlflow/artifacts/model", 4 * MIB, GID)
    put(tmp_path / "platform/registry/docker/registry/v2/repositories/vision/ann/x/_uploads/1/data", 2 * MIB)
    world.settle()
    assert (sorted(world.ended), world.notes["full.aictl.cluster/claims"]) == (["mlflow", "writer"], "small")
    assert world.marks() - {"full.aictl.cluster/claims"} == {
        "disk.aictl.cluster/aictl-tenant",
        "full.aictl.cluster/volumes",
        "images.aictl.cluster/ann",
    }


def test_a_nodes_disk_ends_the_writers_largest_pod_before_kubelet_would_choose(tmp_path):
    world = World(tmp_path, USUAL_QUOTA, [User("ann", "vision", uid=ANN), User("bo", "vision", uid=BO)])
    world.pods = [
        pod("a1", "ann"),
        pod("a2", "ann"),
        pod("a3", "ann"),
        pod("b", "bo"),
        pod("old", "bo", containers=[{}]),
    ]
    guard = ScratchGuard()

    def ended_at(free, **used):
        pods = [{"podRef": {"uid": name}, "ephemeral-storage": {"usedBytes": gib * GIB}} for name, gib in used.items()]
        world.summary = {"node": {"fs": {"capacityBytes": 1000 * GIB, "availableBytes": free * GIB}}, "pods": pods}
        guard.run_round(world, world.cluster())
        return world.ended

    assert ended_at(500, a1=40, a2=30, a3=20, b=90, old=200) == []
    assert ended_at(500, a1=60, a2=30, a3=20, b=90, old=200) == ["a1"]
    assert ended_at(190, a2=30, a3=20, b=90) == ["a1"]
    assert ended_at(185, a2=35, a3=20, b=90) == ["a1", "a2"]


class Leases:
    def __init__(self):
        self.item = None

    def find(self, _):
        return self.item

    def post(self, _, item):
        self.item = {"metadata": {"resourceVersion": 1}, "spec": item["spec"]}

    def patch(self, _, change):
        version = self.item["metadata"]["resourceVersion"]
        assert change["metadata"]["resourceVersion"] == version
        self.item = {"metadata": {"resourceVersion": version + 1}, "spec": change["spec"]}


def test_the_lead_passes_from_a_host_that_is_lost_or_has_lost_its_share_and_never_to_two(monkeypatch):
    clock, api = {"now": 1000.0}, Leases()
    monkeypatch.setattr(informer, "time", type("Time", (), {"monotonic": lambda: clock["now"]}))
    leases = {host: informer.Lease("aictl-quotas", "leader", host) for host in "abc"}

    def after(seconds, **fitness):
        for _ in range(seconds):
            clock["now"] += 1
            for host, is_fit in fitness.items():
                leases[host].keep(api, is_fit)
            held = [host for host, lease in leases.items() if lease.is_held]
            assert len(held) <= 1
        return held

    assert after(100, a=True, b=True, c=True) == ["a"]
    assert after(31, b=True, c=True) == ["b"]
    assert after(31, b=False, c=True) == ["c"]
    assert len(after(100, a=False, b=False, c=False)) == 1


def test_a_users_own_limits_change_one_at_a_time_and_an_earlier_record_has_none():
    earlier = {"name": "ann", "tenant": "vision", "role": "member", "password": "hash", "uid": ANN}
    user = User(**earlier)
    for stated in ({"disk": "1Ti"}, {"files": "7"}, {"disk": ""}):
        user = revised({"ann": user}, {"name": "ann", "tenant": "vision", "quota": stated})
        assert User.of(user.secret()) == user
    assert user.quota == {"files": "7"}


def test_hard_quotas_are_set_once_and_leave_room_for_claims_and_cleanup(tmp_path, monkeypatch):
    commands = []

    def attempt(*words):
        commands.append(words[3])
        return subprocess.CompletedProcess(words, 0, "", "")

    monkeypatch.setattr(xfs_quotas, "attempt", attempt)
    monkeypatch.setattr(xfs_quotas, "assign_project", lambda _, folder, __: commands.append(folder))
    (folder := tmp_path / "shares/data/volumes/vision/small").mkdir(parents=True)
    volumes = volumes_in([volume("/data", "small", "10Gi")], {"data": "/data/volumes"})
    accounts = {f"user/{ANN}": Account(limit=LIMIT), "volumes": Account(limit=LIMIT)}
    accounts["claim/pvc-small"] = Account(limit=volumes[0].limit)
    unmeasured = {f"user/{BO}": Account(), "volumes": Account()}
    quotas = xfs_quotas.HardQuotas(str(tmp_path))
    for _ in range(2):
        quotas.keep([accounts, unmeasured], volumes)
    assert [command.rpartition(" ")[0] or command for command in commands] == [
        f"limit -u bhard={121 * 2**20}k ihard=1820896",
        str(folder),
        f"limit -p bhard={11 * 2**20}k ihard=720896",
        str(folder),
    ]
