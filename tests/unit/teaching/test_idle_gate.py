"""What counts as work that a removal or an archive would end."""

from types import SimpleNamespace

import pytest

from aictl.errors import Refused
from aictl.teaching.admin.removal import require_idle

OF_JOB = [{"apiVersion": "batch/v1", "kind": "Job", "name": "job-ann-a", "uid": "1"}]
JOB = {"metadata": {"name": "job-ann-a", "uid": "1"}, "status": {}}


def pod(name, **metadata):
    return {"metadata": {"name": name, **metadata}, "status": {"phase": "Running"}}


def check(jobs, pods):
    api = SimpleNamespace(items=lambda path, _: jobs if path.endswith("/jobs") else pods)
    require_idle(SimpleNamespace(api=api), "art", None, evict_jobs=False)


def test_a_job_is_named_once_and_so_is_a_bare_pod():
    with pytest.raises(Refused) as caught:
        check([JOB], [pod("job-ann-a-0", ownerReferences=OF_JOB), pod("workspace-ann")])
    assert caught.value.fields == {"jobs": "job-ann-a, workspace-ann"}


def test_what_has_been_deleted_already_does_not_count():
    ending = [
        pod("job-ann-a-0", ownerReferences=OF_JOB),
        pod("workspace-ann", deletionTimestamp="2027-03-01T00:00:00Z"),
    ]
    with pytest.raises(Refused) as caught:
        check([], [*ending, pod("bare")])
    assert caught.value.fields == {"jobs": "bare"}
