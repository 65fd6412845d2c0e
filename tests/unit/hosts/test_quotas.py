"""Holding a tenant's users, claims and pods to their disk limits."""

import subprocess
import time

import pytest

from aictl.teaching.admin import tenant_objects
from aictl.teaching.admin.enrolment import revised
from aictl.teaching.admin.tenants import USUAL_QUOTA
from aictl.teaching.records import Tenant, User
from ansible_collections.aictl.cluster.plugins.module_utils.kube import informer
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import count_of
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas import accounts, meter
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.accounts import GIB, MIB, Account
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.leader import Cluster, Leader
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.scratch import ScratchGuard
from ansible_collections.aictl.cluster.plugins.module_utils.services.quotas.tenants import volumes_in
from ansible_collections.aictl.cluster.plugins.module_utils.storage import xfs_quotas
from lab_site import until
from quota_files import ANN, BO, GID, LIMIT, as_root, put, ready_meter


@pytest.mark.parametrize(
    ("text", "count"),
    [("1", 1), ("1500m", 1), ("1.5Gi", 3 * 2**29), ("12e3", 12000), ("2E", 2 * 10**18), ("1E3", 1000)],
)
def test_quantities(text, count):
    assert count_of(text) == count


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
        self.namespace = tenant_objects.namespace(tenant, {"registry": "192.0.2.10:5000", "addons": []})
        self.namespace["metadata"]["uid"] = "vision"
        self.notes = self.namespace["metadata"]["annotations"]
        (members,) = (item for item in tenant_objects.membership("vision", users) if item["kind"] == "Namespace")
        self.notes |= members["metadata"]["annotations"]
        self.pods, self.volumes, self.other_namespaces, self.summary = [], [], [], {}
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
        namespaces = [self.namespace, *self.other_namespaces]
        items = {"namespaces": namespaces, "nodes": [node], "persistentvolumes": self.volumes, "pods": self.pods}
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
        monkeypatch.setattr(meter, rest, 0)
    monkeypatch.setattr(meter, "SETTLE_S", 0)
    monkeypatch.setattr(accounts, "SETTLE_S", 3600)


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
def test_a_person_in_two_classes_has_one_account_and_the_larger_limit(tmp_path, hasty):
    ann = User("ann", "vision", uid=ANN, other_tenants={"speech": "member"})
    world = World(tmp_path, USUAL_QUOTA | {"disk": "3Mi"}, [ann])
    speech = Tenant("speech", GID + 100, quota=USUAL_QUOTA | {"disk": "5Mi"}, folder=f"{tmp_path}/tenants/speech.1")
    second = tenant_objects.namespace(speech, {"registry": None, "addons": []})
    second["metadata"] |= {"uid": "speech"}
    second["metadata"]["annotations"]["uid.aictl.cluster/ann"] = str(ANN)
    world.other_namespaces, world.pods = [second], [pod("anns", "ann")]
    put(tmp_path / f"tenants/homes/ann.{ANN}/file", 4 * MIB, ANN)
    for folder in (world.folder, tmp_path / "tenants/speech.1"):
        (folder / "home").mkdir(parents=True)
        (folder / f"home/ann.{ANN}").symlink_to(f"../../homes/ann.{ANN}")
    world.settle()
    assert world.ended == []
    put(tmp_path / "tenants/speech.1/shared/more", 2 * MIB, ANN)
    world.settle()
    first, other = (accounts[f"user/{ANN}"] for accounts in world.leader.accounts.values())
    assert (world.ended, first.state, first) == (["anns"], "stopping", other)


@as_root
def test_a_cleanup_that_no_round_has_seen_is_noticed_without_the_usual_rest(tmp_path, hasty, monkeypatch):
    monkeypatch.setattr(accounts, "SETTLE_S", 0)
    world = World(tmp_path, USUAL_QUOTA | {"disk": "1Mi"}, [User("ann", "vision", uid=ANN)])
    big = put(world.folder / f"home/ann.{ANN}/big", 2 * MIB, ANN)
    world.settle()
    world.settle()
    assert world.notes["full.aictl.cluster/cleanup"] == "user/ann"
    for rest in ("_WITH_WRITERS_S", "_IDLE_S"):
        monkeypatch.setattr(meter, rest, 3600)
    until(lambda: not any(own.is_walking for own in world.meter.records.values()), "no walk is under way", 30, 0.02)
    big.unlink()
    until(lambda: world.leader.run_round(world, world.cluster()) or not world.marks(), "ann may go on", 20, 0.02)


@as_root
def test_an_earlier_releases_tenant_keeps_its_work_and_still_has_a_bound(tmp_path, hasty, monkeypatch):
    monkeypatch.setitem(accounts.DEFAULTS, "disk", "2Mi")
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
        user = revised(user, {"name": "ann", "tenant": "vision", "quota": stated}, {"vision": Tenant("vision")})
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
    measured = {f"user/{ANN}": Account(limit=LIMIT), "volumes": Account(limit=LIMIT)}
    measured["claim/pvc-small"] = Account(limit=volumes[0].limit)
    unmeasured = {f"user/{BO}": Account(), "volumes": Account()}
    quotas = xfs_quotas.HardQuotas(str(tmp_path))
    for _ in range(2):
        quotas.keep([measured, unmeasured], volumes)
    assert [command.rpartition(" ")[0] or command for command in commands] == [
        f"limit -u bhard={121 * 2**20}k ihard=1820896",
        str(folder),
        f"limit -p bhard={11 * 2**20}k ihard=720896",
        str(folder),
    ]
