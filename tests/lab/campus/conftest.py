import pytest

from lab_site import LabSite


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    # The space and the quotes in the path are on purpose.
    with LabSite(tmp_path_factory.mktemp("main") / "the 'campus' site").booted(
        "--example=campus", "--spare-profile=cpu-node", "--spare-profile=hgx-8xh800"
    ) as booted:
        yield booted


@pytest.fixture(autouse=True)
def _vault(monkeypatch):
    monkeypatch.setenv("AICTL_VAULT_PASSWORD", "open sesame")
