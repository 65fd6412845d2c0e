"""What the admin is told about a tenant's quota."""

import json
import shlex

import pytest

from aictl.clients.kubernetes import manifest
from aictl.queries.accounts import _used
from aictl.site.load import load_site
from aictl.teaching.admin import capacity, enrolment, tenants
from aictl.teaching.names import USERS
from aictl.teaching.records import Tenant, User
from real_programs import example_site
from unit.teaching.in_memory import Cluster

SHARE = {"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}}


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    site = load_site(example_site(tmp_path, "campus", storage=SHARE, platform={"addons": ["workspaces", "mlflow"]}))
    made = Cluster(site, tmp_path / "host", monkeypatch)
    # With no folders and no images, so that no host is needed.
    told = site.platform.info | {"root": None, "frameworks": {}}
    made.api.create(manifest("ConfigMap", "offer", USERS, data={"offer.json": json.dumps(told)}))
    with made.command() as admin:
        tenants.create(admin, "art", {})
    return made


def test_the_use_of_a_quota_is_that_of_the_side_that_binds(cluster):
    used = {"requests.cpu": "250m", "limits.cpu": "3", "requests.nvidia.com/gpu": "1"}
    quota, admin = manifest("ResourceQuota", "tenant", "art", status={"used": used}), cluster.admin()
    assert _used(admin, Tenant("art", quota={"cpu": "3", "nvidia.com/gpu": "4"}), [quota]) == {
        "cpu": "3",
        "nvidia.com/gpu": "1",
    }
    assert admin.warnings == ["art uses 3 of its 3 of cpu."]


def test_a_class_that_does_not_fit_brings_a_warning_whose_command_makes_it_fit(cluster):
    def warnings(change, *arguments):
        with cluster.command() as admin:
            change(admin, *arguments)
        return [text for text in admin.warnings if "workspace" in text]

    people = [{"name": f"s{number}", "tenant": "art"} for number in range(40)]
    (warning,) = warnings(enrolment.enrol, people, dict)
    assert "fits 7 workspaces at once, and it has 40 members" in warning
    *_, cpu, _, memory = shlex.split(warning.split("`")[1])
    assert (cpu, memory) == ("81", "322Gi")
    assert warnings(tenants.edit, "art", {"cpu": cpu, "memory": memory}) == []
    assert "fits 39 workspaces" in warnings(tenants.edit, "art", {"cpu": "80"})[0]


def test_viewers_need_no_workspace(cluster):
    admin, viewers = cluster.admin(), [User(f"s{number}", "art", "viewer") for number in range(40)]
    capacity.warn_if_too_small(admin, Tenant("art", quota=tenants.USUAL_QUOTA), viewers)
    assert admin.warnings == []
