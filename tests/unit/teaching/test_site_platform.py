import pytest

from aictl.cluster import scheduler
from aictl.errors import InvalidFiles
from aictl.site.load import load_site
from real_programs import example_site

SHARE = {"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}}


def test_a_site_with_no_platform_gets_nothing_and_one_with_it_gets_kueue(tmp_path):
    base = load_site(example_site(tmp_path, "campus"))
    assert (base.platform.addons, base.platform.images) == ({}, {})
    site = load_site(example_site(tmp_path, "campus", storage=SHARE, platform={"addons": ["serve"]}))
    assert list(site.platform.addons) == ["kueue", "gateway", "serve"]
    assert "registry.k8s.io/kueue/charts/kueue:0.19.2" in site.platform.images
    assert [build.vendor for build in site.platform.frameworks["vllm"]] == ["nvidia", "ascend"]


@pytest.mark.parametrize(
    ("platform", "served", "expected"),
    [
        ({"port": 444}, [["helm", "volcano"], []], "volcano"),
        ({"port": 444}, [["helm"], []], "kueue"),
        ({"port": 444}, [[], []], "kueue"),
        ({"scheduler": "kueue"}, [["volcano"]], "kueue"),
        ({"values": {"volcano": {"custom": {"metrics_enable": False}}}}, [[]], "volcano"),
    ],
)
def test_a_cluster_keeps_volcano_until_its_site_names_a_scheduler(tmp_path, platform, served, expected):
    site = load_site(example_site(tmp_path, "campus", platform=platform))
    site = scheduler.with_scheduler(site, scheduler.kept_scheduler(site, served))
    assert [release["name"] for release in site.platform.releases()] == [expected]
    assert ("volcano" in site.downloads) == (expected == "volcano")


def test_only_builds_that_a_host_can_run_are_bundled(tmp_path):
    site = load_site(example_site(tmp_path, "single-p100", platform={"images": ["pytorch", "mindspore"]}))
    assert "ascend" not in " ".join(site.platform.images)


def test_a_sites_values_go_over_the_catalogs_and_are_never_filled_in(tmp_path):
    platform = {"addons": ["gateway"], "port": 8444, "values": {"gateway": {"replicas": 3, "note": "${address}"}}}
    values = load_site(example_site(tmp_path, "campus", platform=platform)).platform.releases()[-1]["values"]
    assert [values[key] for key in ("replicas", "note", "port", "address")] == [3, "${address}", 8444, "192.0.2.10"]


def test_with_no_vip_the_platform_has_the_ports_that_its_host_leaves_free(tmp_path):
    assert load_site(example_site(tmp_path, "single-p100", platform={"port": 8443})).platform.is_used
    with pytest.raises(InvalidFiles, match="9090 has another use"):
        load_site(example_site(tmp_path, "single-p100", platform={"port": 9090}, monitoring={"enabled": True}))


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        ({"addons": ["workspace"]}, "Did you mean 'workspaces'?"),
        ({"addons": ["registry"]}, "keeps files on shared storage"),
        ({"images": ["torch"]}, "Did you mean 'pytorch'?"),
        ({"port": 8443}, "has another use"),
        ({"registry_port": 2379}, "has another use"),
        ({"storage": "nas"}, "unknown mount"),
        ({"values": {"registry": {"a": 1}}}, "not a chart that is switched on"),
    ],
)
def test_a_platform_that_cannot_work_is_named(tmp_path, platform, words):
    with pytest.raises(InvalidFiles) as caught:
        load_site(example_site(tmp_path, "campus", platform=platform))
    assert words in str(caught.value)
