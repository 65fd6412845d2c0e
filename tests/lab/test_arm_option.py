"""What `lab up --arm` settles before any host boots."""

import json

import pytest

from aictl.lab.state import Lab
from lab_site import LabSite


@pytest.mark.parametrize("mode", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("name", "message"),
    [("npu1", "Did you mean 'npu01'?"), ("", "Use one of: gpu01, gpu02, npu01."), ("nas01", "only a server")],
)
def test_a_bad_name_is_refused_before_the_site_is_made(tmp_path, name, message, mode):
    site = LabSite(tmp_path / "site")
    assert message in site.run("lab", "up", "--arm", name, "--arm", "npu01", *mode, expect=2).stderr
    assert not site.folder.exists()


def test_a_record_of_the_first_format_opens_with_no_arm_hosts(tmp_path, monkeypatch):
    monkeypatch.setenv("AICTL_LAB_DIR", str(tmp_path))
    record = {"format": 1, "id": "0123abcd", "site": "/site", "base": "/base", "gateway": "192.0.2.1/24"}
    record |= {"virtual": False, "addresses": {"npu01": "192.0.2.13"}, "spares": []}
    (tmp_path / "0123abcd").mkdir()
    (tmp_path / "0123abcd/lab.json").write_text(json.dumps(record))
    (lab,) = Lab.all()
    assert (lab.addresses, lab.arm_hosts) == ({"npu01": "192.0.2.13"}, [])
