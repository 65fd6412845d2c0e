"""The official catalog against cards, drivers and Kubernetes versions, from `validate` to a job's image."""

import itertools
import json
import random
import re
import shutil
from types import SimpleNamespace

import pytest

from aictl.cluster import planning, scheduler, upgrades
from aictl.errors import InvalidFiles, Refused
from aictl.site.catalog.compatibility import etcd_needs, numbers
from aictl.site.catalog.releases import OFFICIAL, load_catalog
from aictl.site.load import load_site
from aictl.teaching.user import finetuning
from aictl.teaching.user.image_choice import choose_image
from aictl.teaching.user.job_objects import Job
from aictl.teaching.user.nodes import Nodes, ResourceRequest
from real_programs import example_site
from unit.cluster.surveys import BARE, CONTROL
from unit.cluster.test_operations import refusals, situation
from unit.site.sites import REPOSITORY, write

CATALOG = load_catalog(OFFICIAL)
EVERYTHING = {
    "platform": {
        "addons": [
            name for name, addon in CATALOG.addons.items() if (addon.chart or addon.frameworks) and name != "volcano"
        ],
        "images": list(CATALOG.frameworks),
    },
    "storage": {"mounts": {"class": {"path": "/class", "source": "192.0.2.20:/class"}}},
}
P100 = {"old01": {"profile": "legacy-8xp100", "address": "192.0.2.40"}}


def warnings(site):
    return "\n".join(warning.message for warning in site.warnings)


def tags(site, framework):
    return [build.tag for build in site.platform.frameworks[framework] if build.vendor == "nvidia"]


def desk_of(site):
    """As the cluster would be after `apply`."""
    nodes = []
    for name, cards in site.cards.items():
        labels = site.node_labels(name) | {"kubernetes.io/arch": site.expected_system(name)[1]}
        status = {"allocatable": {"cpu": "64", "memory": "500Gi", cards.resource: "8"}}
        nodes.append({"metadata": {"name": name, "labels": labels}, "spec": {}, "status": status})
    api, person = SimpleNamespace(items=lambda _: nodes), SimpleNamespace(home="/home/ann")
    platform_info = json.loads(json.dumps(site.platform.info))
    return SimpleNamespace(
        api=api, platform_info=platform_info, namespace="vision", person=person, require=lambda _: None
    )


def choose(session, framework, *card_names, nodes=1, **more):
    cluster, resources = Nodes(session.api), ResourceRequest("1", "1Gi", 1, card_names, **more)
    return choose_image(session, cluster, framework, resources, cluster.choose(resources, nodes), nodes)


@pytest.fixture
def mixed(tmp_path):
    return desk_of(load_site(example_site(tmp_path, "campus", hosts=P100, **EVERYTHING)))


@pytest.mark.parametrize("example", sorted(path.parent.name for path in REPOSITORY.glob("inventories/*/cluster.yml")))
def test_every_example_is_valid_with_everything_on(tmp_path, example):
    shutil.copytree(REPOSITORY / "inventories" / example, tmp_path, dirs_exist_ok=True)
    site = load_site(example_site(tmp_path, example, monitoring={"enabled": True}, **EVERYTHING))
    assert all(site.platform.frameworks[name] for name in ("pytorch", "notebook", "llama-factory", "llama-cpp"))


def test_a_p100_gets_builds_that_run_on_it_and_is_told_of_those_that_do_not(tmp_path):
    site = load_site(example_site(tmp_path, "single-p100", **EVERYTHING))
    assert tags(site, "pytorch") == ["2.10.0-cuda12.6-cudnn9-runtime"]
    assert (tags(site, "notebook"), tags(site, "vllm")) == (["cuda12-2025-04-24"], [])
    assert "no vllm image can use the P100" in warnings(site)


@pytest.mark.parametrize(
    ("settings", "tag"),
    [
        ({"system": {"os": "ubuntu-24.04"}}, "v0.23.0"),
        ({"system": {"os": "debian-13"}}, "v0.23.0-cu129"),
        ({"accelerators": {"nvidia": {"driver": "595.91.07"}}}, "v0.23.0"),
        ({}, "v0.23.0-cu129"),
    ],
)
def test_cuda_13_goes_only_where_the_driver_is_sure_to_run_it(tmp_path, settings, tag):
    site = load_site(
        example_site(tmp_path, "single-p100", hosts={"gpu01": {"profile": "hgx-8xh800"}}, **settings, **EVERYTHING)
    )
    assert (tags(site, "vllm"), len(tags(site, "pytorch"))) == ([tag], 1)


def test_cann_is_held_against_a_pinned_driver_and_against_a_delivered_one(tmp_path):
    doubt, pytorch = "its CANN 9.1.0 is not known to go with driver 23.0.7", {"images": ["pytorch"]}
    for driver in ("25.5.0", "23.0.7"):
        pinned = {"ascend": {"driver": driver}}
        site = load_site(example_site(tmp_path, "campus", platform=pytorch, accelerators=pinned))
        assert (doubt in warnings(site)) == (driver == "23.0.7")
        site = load_site(example_site(tmp_path, "campus", platform=pytorch))
        found = BARE["drivers"] | {"ascend": BARE["drivers"]["ascend"] | {"driver": driver}}
        said = planning.warnings(situation(site, "apply", changed={"npu01": {"drivers": found}}))
        assert (doubt in str(said)) == (driver == "23.0.7")


def test_a_build_for_one_generation_of_npu_is_kept_from_another(tmp_path):
    profile = "format: 1\nname: older\nextends: kunpeng-8x910b4\naccelerators: {model: 910A}\n"
    write(tmp_path, profile, "hardware_profiles/older.yml")
    site = load_site(example_site(tmp_path, "campus", hosts={"npu01": {"profile": "older"}}, **EVERYTHING))
    assert "ascend" not in [build.vendor for build in site.platform.frameworks["pytorch"]]
    assert "no pytorch image can use the 910A" in warnings(site)


def test_a_job_gets_the_build_for_its_cards(mixed):
    assert "cuda12.8" in choose(mixed, "pytorch", "L40S").image
    for names in (["P100"], ["L40S", "P100"], ["nvidia"]):
        assert "cuda12.6" in choose(mixed, "pytorch", *names).image
    assert "cuda12.6" in choose(mixed, "pytorch", hosts=["old01"]).image


def test_a_job_keeps_to_the_cards_that_its_image_can_use(mixed):
    assert choose(mixed, "vllm", "nvidia").card.models == ("L40S",)
    with pytest.raises(Refused, match="cannot use the P100: it is not built for the P100"):
        choose(mixed, "vllm", "nvidia", nodes=3)
    with pytest.raises(Refused, match="cannot use the P100"):
        choose(mixed, "pytorch", "P100", image=CATALOG.frameworks["pytorch"][0].reference)


def test_no_job_can_land_on_a_card_that_its_image_cannot_use(mixed):
    chance, cluster, placed = random.Random(3), Nodes(mixed.api), 0
    for _ in range(200):
        framework, nodes = chance.choice(["pytorch", "vllm", "notebook"]), chance.randint(1, 3)
        try:
            choice = choose(
                mixed, framework, *chance.sample(["L40S", "P100", "nvidia"], chance.randint(1, 2)), nodes=nodes
            )
        except Refused:
            continue
        (build,) = (own for own in CATALOG.frameworks[framework] if own.reference == choice.image)
        assert (
            "pascal" not in build.not_on
            or "old01" not in cluster.able(ResourceRequest("1", "1Gi", 1), choice.card, ())[0]
        )
        placed += 1
    assert placed > 100


@pytest.mark.parametrize(
    ("card", "own", "expected"),
    [
        ("L40S", {}, {"bf16": True}),
        ("910B4", {}, {"bf16": True}),
        ("P100", {}, {"fp16": True}),
        ("nvidia", {}, {"fp16": True}),
        ("L40S", {"fp16": True}, {"fp16": True}),
    ],
)
def test_fine_tuning_uses_bf16_only_where_every_card_has_it(mixed, card, own, expected):
    job = finetuning.as_job(
        mixed, Job("a", "llama-factory", ResourceRequest("1", "1Gi", 1, [card])), "m", "d", "lora", own
    )
    settings = json.loads(job.files["plan.json"])["settings"]
    assert {key: settings[key] for key in ("bf16", "fp16") if key in settings} == expected


def test_volcano_is_not_put_on_a_kubernetes_where_it_would_wait_for_ever(tmp_path):
    site = load_site(example_site(tmp_path, "campus", kubernetes={"version": "1.33.4"}, platform={"port": 444}))
    assert site.platform.info["addons"] == ["kueue"]
    assert scheduler.kept_scheduler(site, [["volcano"]]) is None
    catalog = tmp_path / "older.yml"
    catalog.write_text(re.sub(r"(?ms)^  kueue:.*?(?=^  volcano:)", "", OFFICIAL.read_text()))
    older = {"kubernetes": {"version": "1.33.4"}, "catalog": str(catalog)}
    site = load_site(example_site(tmp_path, "campus", platform={"port": 444}, **older))
    assert site.platform.info["addons"] == []
    assert "volcano needs Kubernetes 1.34 or later, not 1.33.4, so jobs run as plain Jobs" in warnings(site)
    with pytest.raises(InvalidFiles, match=r"volcano needs Kubernetes 1\.34 or later"):
        load_site(example_site(tmp_path, "campus", kubernetes={"version": "1.33.4"}, platform={"scheduler": "volcano"}))
    site = load_site(example_site(tmp_path, "campus", kubernetes={"version": "1.37.3"}, platform={"port": 444}))
    assert all(f"{name} is tested upstream only up to" in warnings(site) for name in ("kueue", "calico", "ascend"))


def test_the_roles_are_told_of_a_volcano_that_the_cluster_keeps(tmp_path):
    site = load_site(example_site(tmp_path, "campus", platform={"port": 444}))
    assert planning.facts(situation(site, "apply"))["kept_platform"] is None
    state = situation(site, "apply", changed={"gpu02": {"served_components": ["helm", "volcano"]}})
    kept = planning.facts(state)["kept_platform"]
    assert [release["name"] for release in kept["releases"]] == kept["offer"]["addons"] == ["volcano"]
    assert "the cluster keeps Volcano" in str(planning.warnings(state))


def test_every_route_through_the_catalog_keeps_to_etcds_minimums(tmp_path):
    versions = sorted(CATALOG.kubernetes, key=numbers)
    for place, start in enumerate(versions):
        site = load_site(example_site(tmp_path, "single-p100", kubernetes={"version": start}))
        for target in versions[place:]:
            etcds = [CATALOG.kubernetes[stop].images["etcd"].tag for stop in (start, *upgrades.route(site, target))]
            assert not any(itertools.starmap(etcd_needs, itertools.pairwise(etcds))), (start, target)
    assert [etcd_needs("3.5.21", "3.6.5-0"), etcd_needs("3.6.8", "3.7.0-0")] == ["3.5.32", "3.6.11"]


@pytest.mark.parametrize(("etcd", "refused"), [("3.5.21", True), ("3.5.32", False)])
def test_the_playbook_refuses_to_move_an_etcd_that_is_too_old(tmp_path, etcd, refused):
    example_site(tmp_path, "campus")
    text = (REPOSITORY / "inventories/campus/cluster.yml").read_text().replace("1.34.3", "1.33.4")
    site = load_site(write(tmp_path, text))
    runs = {"control_plane_version": "1.33.4", "kubelet_version": "v1.33.4", "etcd_version": etcd}
    said = refusals(situation(site, "upgrade", changed=dict.fromkeys(CONTROL, runs), kubernetes_version="1.34.3"))
    assert ("must be 3.5.32 or later before it moves to 3.6.5-0. Upgrade with --kubernetes 1.33.13" in said) == refused
    assert bool(said) == refused
