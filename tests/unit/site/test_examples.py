import pytest

from aictl.errors import BadInput
from aictl.site.examples import create_site, example_names
from aictl.site.load import load_site
from unit.site.sites import REPOSITORY


@pytest.mark.parametrize(
    ("example", "servers", "control", "cards", "devices", "endpoint"),
    [
        ("campus", 3, 3, 24, 3, ("192.0.2.10", 8443)),
        ("hgx-128", 23, 3, 128, 10, ("192.0.2.10", 8443)),
        ("single-p100", 1, 1, 8, 0, ("192.0.2.11", 6443)),
    ],
)
def test_examples(tmp_path, example, servers, control, cards, devices, endpoint):
    assert example in example_names()
    site = load_site(create_site(tmp_path / "new/site", example))
    assert (site.settings.name, site.settings.plugin) == (example, "aictl.cluster.site")
    assert [f"want {cards} GB/s" in warning.message for warning in site.warnings] == [True] * bool(devices)
    assert (len(site.servers), len(site.with_role("control")), len(site.devices)) == (servers, control, devices)
    assert sum(site.profile_of(name).accelerators.count for name in site.with_role("compute")) == cards
    assert site.endpoint == endpoint
    assert (site.folder / ".gitignore").read_text() == ".aictl/\n"


def test_campus_matches_the_reference_site():
    reference = REPOSITORY.parent / "shared/inputs/campus"
    if not reference.is_dir():
        pytest.skip("the reference site is not beside the repository")
    ours, theirs = (load_site(folder) for folder in (REPOSITORY / "inventories/campus", reference))
    assert ours.settings.model_copy(update={"plugin": None, "description": ""}) == theirs.settings
    assert [warning.message for warning in theirs.warnings] == [warning.message for warning in ours.warnings]


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    file = create_site(tmp_path, "campus")
    assert (tmp_path / ".gitignore").read_text() == "mine\n.aictl/\n"
    file.write_text("edited")
    with pytest.raises(BadInput, match="already exists"):
        create_site(tmp_path, "hgx-128")
    with pytest.raises(BadInput, match="not a folder"):
        create_site(file, "campus")
    assert file.read_text() == "edited"
    assert not (tmp_path / "hardware_profiles").exists()


def test_unknown_example(tmp_path):
    with pytest.raises(BadInput, match="Did you mean 'campus'"):
        create_site(tmp_path / "new", "campos")
    assert not (tmp_path / "new").exists()
