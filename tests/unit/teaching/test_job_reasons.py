import pytest

from aictl.teaching.user.job_reasons import reasons

REFUSED = 'Error creating: pods "job-ann-a-0-x" is forbidden: '


def waiting(**state):
    status = {"phase": "Pending", "containerStatuses": [{"state": {"waiting": state}}]}
    return {"spec": {"nodeName": "gpu01", "containers": [{"image": "pytroch:2"}]}, "status": status}


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        (
            f"{REFUSED}exceeded quota: tenant, requested: limits.cpu=2, used: limits.cpu=16, limited: limits.cpu=16",
            "the quota was full, and it will soon be tried again.",
        ),
        (
            f"{REFUSED}ValidatingAdmissionPolicy 'aictl-disk' with binding 'aictl-disk' denied request: ann is over",
            "ann is over",
        ),
        ('Error creating: admission webhook "tenancy.aictl.cluster" denied the request: too many', "too many"),
    ],
)
def test_a_refusal_of_a_jobs_pod_is_a_plain_sentence(said, reason):
    assert next(reasons([], [{"message": said}])) == reason


def test_a_pod_that_has_its_node_and_does_not_run_yet_has_a_reason():
    assert next(reasons([waiting(reason="ContainerCreating")], [])).startswith("gpu01 is starting it")
    pulling = waiting(reason="ImagePullBackOff", message="rpc error: code = NotFound")
    assert next(reasons([pulling], [])).startswith("gpu01 cannot fetch pytroch:2.")
