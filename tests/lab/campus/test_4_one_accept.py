import pytest

from lab_site import causes, needs_lab

pytestmark = [needs_lab, pytest.mark.full]
NOTE = ["configmap", "aictl-accept", "--namespace=kube-system"]


def test_accept_is_refused_while_another_copy_of_the_site_runs_it(site):
    site.kubectl("create", *NOTE, "--from-literal=holder=laptop:/site")
    try:
        assert "running from laptop:/site" in causes(site.json("accept", "--only=A8", expect=3))
    finally:
        site.kubectl("delete", *NOTE)
    site.json("accept", "--only=A8")
    assert site.kubectl("get", *NOTE, "--ignore-not-found") == ""
