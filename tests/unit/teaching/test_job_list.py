"""What `job list` says of a job that a full quota holds back."""

import json

from aictl.clients.kubernetes import manifest
from aictl.teaching.names import KIND, NAME, OWNER
from aictl.teaching.records import RECORD
from aictl.teaching.user import jobs
from unit.teaching.in_memory import MemoryApi

WAIT = "it needs 1 of nvidia.com/gpu, and the tenant's quota has 0 of 4 left. In the tenant, bo holds 4."
REFUSED = 'Error creating: pods "job-ann-a-0-x" is forbidden: exceeded quota: tenant, requested: limits.cpu=2'


def cluster_with_a_refused_job():
    api, record = MemoryApi(), {"framework": "pytorch", "min_nodes": 1, "max_nodes": 1, "priority": "medium"}
    spec = {"template": {"spec": {"containers": [{"resources": {"limits": {"nvidia.com/gpu": "1"}}}]}}}
    job = manifest("batch/v1/Job", "job-ann-a", "art", {OWNER: "ann", KIND: "job", NAME: "a"}, spec=spec)
    job["metadata"] |= {"annotations": {RECORD: json.dumps(record | {"format": 1})}, "creationTimestamp": "2027"}
    uid = api.create(job)["metadata"]["uid"]
    api.create(manifest("Event", "refused", "art", involvedObject={"uid": uid}, message=REFUSED))
    return api, uid


def test_it_says_who_holds_the_cards():
    api, uid = cluster_with_a_refused_job()
    wait = {"metadata": {"uid": uid}, "cause": "quota", "message": WAIT, "place": 1}
    api.objects[("tenancy.aictl.cluster/v1", "waits"), "art", "job-ann-a"] = wait
    (job,) = jobs.report(api, "art")
    assert job["reason"] == WAIT
    assert (job["state"], job["waits_for"], job["place"]) == ("waiting", "quota", 1)


def test_with_no_explanation_it_still_shows_no_raw_error():
    (job,) = jobs.report(cluster_with_a_refused_job()[0], "art")
    assert job["reason"] == "the quota was full, and it will soon be tried again."
