"""What a restore must not take back in time, with the real commands on a cluster in memory."""

import base64
import copy
import shutil
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace

import pytest

from aictl.clients.kubernetes import manifest
from aictl.teaching.admin import archive, carry_over, enrolment, removal, tenants, users
from aictl.teaching.records import all_tenants, all_users, change_user, user_accounts
from aictl.teaching.user import serving
from aictl.teaching.user.nodes import ResourceRequest
from aictl.teaching.user.placement import Placed
from aictl.teaching.user.pods import container, pod_template
from aictl.teaching.user.session import UserSession
from ansible_collections.aictl.cluster.plugins.module_utils.backup import accounts
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube import api_gate
from ansible_collections.aictl.cluster.plugins.module_utils.services import accounts_recorder
from unit.teaching.in_memory import Cluster

pytestmark = pytest.mark.slow


class Term(Cluster):
    def add(self, tenant, *names, role="member"):
        with self.command() as admin:
            tenants.create(admin, tenant, {})
            enrolment.enrol(admin, [{"name": name, "tenant": tenant, "role": role} for name in names], print)

    def record(self):
        """What a control host's service does after each change."""
        file = self.folder / accounts.file_name("ours", recorded=True)
        accounts_recorder.record(partial(self.api.ask, "GET"), file)

    def back_up(self):
        return copy.deepcopy(self.api.objects), datetime.fromtimestamp(self.tick(), UTC)

    def restore(self, backup):
        self.api.objects = copy.deepcopy(backup[0])
        with self.command() as admin:
            carry_over.carry_over_access(admin, backup[1])
        self.record()
        with self.command() as admin:
            carry_over.carry_over_tenants(admin)
        self.record()

    @property
    def session(self):
        session = UserSession.of(self.api, "ann", "art")
        session.platform_info |= {"addons": ["serve"], "url": "https://cluster.test", "nginx": "nginx"}
        return session

    def serve(self, name):
        return serving.start(self.session, name, "model.gguf", ResourceRequest("1", "1Gi"), 1, [], False)["key"]

    def keys(self):
        """That each model would take."""
        models = accounts.served_models(partial(self.api.ask, "GET"))[0].get("art", [])
        return {
            model.deployment["metadata"]["labels"]["aictl.cluster/name"]: {
                base64.b64decode(secret["data"]["key"]).decode().strip() for secret in model.keys.values()
            }
            for model in models
        }


@pytest.fixture
def term(campus, tmp_path, monkeypatch):
    def place(session, labels, engine, resources, command, **_):
        main = container(engine, command, {}, resources.limits(None))
        return Placed(pod_template(session.person, labels, main, []), None, engine)

    made = Term(campus, tmp_path / "host", monkeypatch)
    monkeypatch.setattr(serving, "place", place)
    monkeypatch.setattr(accounts_recorder, "time", SimpleNamespace(time=made.tick))
    monkeypatch.setattr(api_gate, "RULES", tmp_path / "gate")
    made.add("art", "ann", "bob")
    return made


def account_of(term, name):
    return user_accounts(term.api)[name]["metadata"]["uid"]


def test_removals_and_revocations_outlive_a_restore_and_a_later_user_keeps_the_uid(term):
    term.add("art", "left")
    backup, tokens = term.back_up(), {name: account_of(term, name) for name in ("ann", "bob")}
    with term.command() as admin:
        removal.remove(admin, ["left"], evict_jobs=False, delete_data=False)
        users.revoke(admin, "bob")
    term.add("later", "newcomer")
    before = all_users(term.api), all_tenants(term.api)
    term.restore(backup)
    assert (all_users(term.api), all_tenants(term.api)) == before
    assert [name for name, uid in tokens.items() if account_of(term, name) == uid] == ["ann"]


def roles(term):
    return {name: user.roles for name, user in all_users(term.api).items()}


def test_who_has_joined_or_left_a_class_and_an_archive_outlive_a_restore(term):
    term.add("music", "ann", "bob", role="admin")
    backup = term.back_up()
    term.add("drama", "ann")
    with term.command() as admin:
        removal.remove(admin, ["bob"], evict_jobs=False, delete_data=False, tenant="music")
    with term.command() as admin:
        archive.archive(admin, "art", evict_jobs=False)
    before = all_users(term.api), all_tenants(term.api)
    assert roles(term) == {"ann": {"music": "admin", "art": "member", "drama": "member"}, "bob": {"art": "member"}}
    assert before[0]["ann"].tenant == "drama"
    term.restore(backup)
    assert (all_users(term.api), all_tenants(term.api)) == before
    assert list(all_users(term.api, "music")) == ["ann"]


def test_a_deleted_tenant_takes_only_those_who_are_in_no_other_also_after_a_restore(term):
    term.add("music", "ann")
    backup = term.back_up()
    with term.command() as admin:
        tenants.delete(admin, "art", evict_jobs=False, delete_data=False)
    assert roles(term) == {"ann": {"music": "member"}}
    term.restore(backup)
    assert (roles(term), list(all_tenants(term.api))) == ({"ann": {"music": "member"}}, ["music"])


def test_nobody_has_an_old_role_when_the_api_is_opened(term):
    term.add("old", "namesake")
    term.add("art", "bob", role="admin")
    backup = term.back_up()
    with term.command() as admin:
        tenants.delete(admin, "old", evict_jobs=False, delete_data=False)
    term.add("art", "bob", "namesake")
    term.api.objects = copy.deepcopy(backup[0])
    carry_over.carry_over_access(term.admin(), backup[1])
    roles = {
        (subject["name"], binding["metadata"]["namespace"], binding["metadata"]["name"])
        for binding in term.api.items("/apis/rbac.authorization.k8s.io/v1/rolebindings")
        for subject in binding["subjects"]
        if subject["name"] in ("bob", "namesake")
    }
    assert roles == {("bob", "art", "aictl-member"), ("namesake", "art", "aictl-member")}


def test_a_password_from_the_hub_outlives_a_restore_with_no_command_since(term):
    backup = term.back_up()
    change_user(term.api, all_users(term.api)["ann"], password="from the hub")
    term.record()
    term.restore(backup)
    assert all_users(term.api)["ann"].password == "from the hub"


def test_a_survivor_that_had_been_cut_off_revives_no_token(term):
    heartbeat = {"renewTime": datetime.fromtimestamp(term.tick(), UTC).isoformat()}
    term.api.create(manifest("coordination.k8s.io/v1/Lease", "gpu01", "kube-node-lease", spec=heartbeat))
    (stale, _), revoked = term.back_up(), account_of(term, "bob")
    with term.command() as admin:
        users.revoke(admin, "bob")
    term.restore((stale, term.back_up()[1]))
    assert account_of(term, "bob") != revoked


def test_a_host_that_no_command_went_through_knows_of_a_removal_that_it_did_not_see(term):
    backup = term.back_up()
    with term.command() as admin:
        removal.remove(admin, ["bob"], evict_jobs=False, delete_data=False)
    shutil.rmtree(term.folder)
    shutil.rmtree(term.site.folder / ".aictl")
    term.record()
    term.restore(backup)
    assert list(all_users(term.api)) == ["ann"]


def test_with_every_host_wiped_and_no_share_the_laptop_knows_of_a_removal(term):
    backup = term.back_up()
    with term.command() as admin:
        removal.remove(admin, ["bob"], evict_jobs=False, delete_data=False)
    shutil.rmtree(term.folder)
    term.restore(backup)
    assert list(all_users(term.api)) == ["ann"]


def test_a_revoked_key_and_a_stopped_model_stay_so(term):
    first, _, _ = map(term.serve, ("tutor", "draft", "rotated"))
    serving.change_key(term.session, "tutor", "leaked", revoke=False)
    backup, old = term.back_up(), term.keys()
    # Given again under the same label, it is another key.
    for revoke in (True, False):
        serving.change_key(term.session, "tutor", "leaked", revoke)
    serving.change_key(term.session, "rotated", "second", revoke=False)
    serving.change_key(term.session, "rotated", "first", revoke=True)
    term.api.delete(serving.endpoint_named(term.session, "draft"))
    term.record()
    term.restore(backup)
    now = term.keys()
    assert (now.keys(), now["tutor"]) == ({"tutor", "rotated"}, {first})
    assert len(now["rotated"]) == len(now["rotated"] - old["rotated"]) == 1
    assert len(term.api.items("/api/v1/secrets", "aictl.cluster/kind=serve")) == 2


def test_a_model_that_one_restore_lacked_comes_back_with_a_later_backup(term):
    early = term.back_up()
    key = term.serve("tutor")
    term.record()
    late = term.back_up()
    term.restore(early)
    assert term.keys() == {}
    term.restore(late)
    assert term.keys() == {"tutor": {key}}


def test_what_was_deleted_by_hand_comes_back(term):
    key = term.serve("tutor")
    term.record()
    backup, before = term.back_up(), all_users(term.api)
    term.api.delete(before["bob"].secret())
    term.api.delete(manifest("Namespace", "art"))
    term.record()
    term.add("other")
    term.restore(backup)
    assert (all_users(term.api), term.keys()) == (before, {"tutor": {key}})


def test_a_backups_accounts_are_never_recorded_as_todays(term):
    api_gate.RULES.touch()
    with pytest.raises(HostError, match="a restore is under way"):
        term.record()
    assert not list(term.folder.glob("*-recorded.json"))


@pytest.mark.parametrize(
    "volume", [{"emptyDir": {}}, {"projected": {}}, {"projected": {"sources": [{"configMap": {}}]}}]
)
def test_a_model_that_a_student_wrote_by_hand_stops_no_recorder(term, volume):
    spec = {"template": {"spec": {"volumes": [{"name": "keys"} | volume]}}}
    labels = {"aictl.cluster/kind": "serve", "aictl.cluster/name": "odd"}
    term.api.create(manifest("apps/v1/Deployment", "odd", "art", labels, spec=spec))
    backup = term.back_up()
    term.record()
    term.restore(backup)
    assert term.keys() == {"odd": set()}
