"""The tenancy service's decisions. The campus lab runs them behind a real API server."""

import json
import random

import pytest

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube.control_settings import without_authorization_mode
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import admission
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.authorization import denial
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import OWNER, TENANT, reserved_for
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.summaries import summary

MEMBERS = ["ann", "ann-x", "bo", "tutor"]
USER = "system:serviceaccount:aictl-users:{}".format


def item(name, owner, **body):
    spec = {"containers": [], **body.pop("spec", {})}
    return {"metadata": {"name": name, "uid": f"uid-{name}", "labels": {OWNER: owner}}, "spec": spec, **body}


class Cluster:
    def __init__(self, *objects):
        self.objects = objects

    def find(self, path):
        if path.count("/") == 4:
            uids = {f"uid.aictl.cluster/{name}": "1" for name in MEMBERS}
            return {"metadata": {"labels": {TENANT: "t"} if path.endswith("/t") else {}, "annotations": uids}}
        return next((own for own in self.objects if own["metadata"]["name"] == path.rpartition("/")[2]), None)

    get = find

    def items(self, path):
        if path.endswith("/jobs"):
            return []
        owner = path.partition("%3D")[2].partition("&")[0]
        return [own for own in self.objects if own["metadata"]["labels"][OWNER] == owner]

    def post(self, _, question):
        return {"status": {"allowed": question["spec"]["user"] == USER("tutor")}}


def selecting(key, *values, operator="In"):
    return {"labelSelector": {"requirements": [{"key": key, "operator": operator, "values": list(values)}]}}


@pytest.mark.parametrize(
    ("user", "verb", "more", "is_denied"),
    [
        ("bo", "get", {"name": "job-bo-a"}, False),
        ("bo", "get", {"name": "job-ann-a", "subresource": "log"}, True),
        ("bo", "patch", {"name": "job-ann-a"}, True),
        ("bo", "get", {"name": "unmade"}, False),
        ("bo", "get", {"name": "workspace-ann"}, True),
        ("bo", "list", {}, True),
        ("bo", "watch", selecting(OWNER, "bo"), False),
        ("bo", "list", selecting(OWNER, "bo", "ann"), True),
        ("bo", "list", selecting(OWNER, "bo", operator="NotIn"), True),
        ("bo", "get", selecting(OWNER, "bo") | {"name": "job-ann-a"}, True),
        ("bo", "list", selecting("batch.kubernetes.io/controller-uid", "uid-job-bo-a"), False),
        ("bo", "list", selecting("batch.kubernetes.io/controller-uid", "uid-job-ann-a"), True),
        ("bo", "watch", {"name": "job-bo-a"}, False),
        ("bo", "watch", {"name": "plain"}, True),
        ("ann", "watch", {"name": "job-ann-x-1"}, True),
        ("bo", "get", {"name": "plain"}, False),
        ("bo", "get", {"name": "ending"}, True),
        ("bo", "get", {"name": "ending", "subresource": "log"}, False),
        ("bo", "get", {"name": "job-bo-ending"}, False),
        ("tutor", "list", {}, False),
        ("stranger", "get", {"name": "unmade"}, True),
        ("bo", "list", {"namespace": "other"}, False),
    ],
)
def test_reads(user, verb, more, is_denied):
    ending = [item(name, "bo") for name in ("ending", "job-bo-ending")]
    for own in ending:
        own["metadata"]["deletionTimestamp"] = "2027-03-01T00:00:00Z"
    cluster = Cluster(item("job-ann-a", "ann"), item("job-bo-a", "bo"), item("plain", "bo"), *ending)
    attributes = {"namespace": "t", "resource": "pods", "verb": verb} | more
    assert bool(denial(cluster, {"user": USER(user), "groups": [], "resourceAttributes": attributes})) == is_denied


def test_a_name_can_be_for_two_users():
    assert reserved_for("job-ann-x-1", MEMBERS) == {"ann", "ann-x"}
    assert reserved_for("workspace-ann-x", MEMBERS) == {"ann-x"}
    assert reserved_for("job-1", MEMBERS) == set()


def refusal(cluster, made, user="bo", budgets=None, **more):
    resource = {"group": "", "version": "v1", "resource": "pods"}
    request = {"namespace": "t", "operation": "CREATE", "resource": resource, "object": made, **more}
    return admission.refusal(cluster, budgets or admission.WriteBudgets(), request | {"userInfo": {"username": user}})


def test_pods_are_counted_for_their_owner_also_when_a_controller_makes_them():
    full = [item(str(number), "bo") for number in range(admission.MOST_OBJECTS)]
    assert "the most for one person" in refusal(Cluster(*full), item("more", "bo"), "system:job-controller")
    assert refusal(Cluster(*full), item("more", "ann"), USER("ann")) is None
    ended = [own | {"status": {"phase": "Failed"}} for own in full]
    assert refusal(Cluster(*ended), item("more", "bo")) is None


def test_a_classmates_claim_is_mounted_only_if_it_is_shared():
    shared = item("notes", "ann")
    shared["metadata"]["labels"]["aictl.cluster/shared"] = "true"
    cluster = Cluster(item("thesis", "ann"), item("mine", "bo"), item("gift", ""), shared)

    def mounting(name):
        return refusal(cluster, item("a", "bo", spec={"volumes": [{"persistentVolumeClaim": {"claimName": name}}]}))

    assert [mounting(name) for name in ("files", "mine", "gift", "notes")] == [None] * 4
    assert "belongs to ann" in mounting("thesis")
    assert "Make it first" in mounting("later")


def test_a_large_spec_is_refused():
    assert "larger than 128 KiB" in refusal(Cluster(), item("a", "bo", spec={"a": "x" * 140_000}))


def test_nobody_spends_a_classmates_budget():
    budgets = admission.WriteBudgets(lambda: 0)
    for _ in range(200):
        refusal(Cluster(), item("a", "bo", spec={"a": "x" * 100_000}), USER("ann"), budgets)
        refusal(Cluster(), item("a", "bo", spec={"a": "x" * 100_000}), USER("bo"), budgets, dryRun=True)
    assert budgets.spend("bo", admission.BUDGET)


@pytest.mark.parametrize("seed", range(20))
def test_no_order_of_writes_passes_the_budget(seed):
    chance, now, written = random.Random(seed), 0, 0
    budgets = admission.WriteBudgets(lambda: now)
    for _ in range(500):
        now += chance.choice([0, 0, 1, 5])
        if budgets.spend("bo", size := chance.randrange(1 << 20)):
            written += size
        assert written <= admission.BUDGET * (1 + now / admission.REFILL_S)
    assert written > admission.BUDGET


def test_a_summary_has_nothing_that_a_user_typed_or_printed():
    container = {"name": "main", "command": ["hush"], "env": [{"value": "hush"}], "resources": {"limits": {"cpu": "1"}}}
    spec = {"containers": [container], "initContainers": [container], "aFieldOfTomorrow": "hush"}
    ended = {"terminated": {"exitCode": 1, "message": "hush"}}
    whole = {
        "metadata": {"name": "a", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hush"}},
        "spec": spec | {"template": {"spec": spec}, "tasks": [{"template": {"spec": spec}}]},
        "status": {"containerStatuses": [{"state": ended, "lastState": ended}]},
    }
    text = json.dumps(summary(whole))
    assert ("hush" in text, text.count('"cpu"'), "exitCode" in text) == (False, 3, True)


def test_an_admins_own_authorizers_are_not_dropped():
    assert without_authorization_mode("a\n    - --authorization-mode=Node,RBAC\nb\n") == "a\nb\n"
    with pytest.raises(HostError, match="authorization flags"):
        without_authorization_mode("    - --authorization-mode=Node,RBAC,Webhook\n")
