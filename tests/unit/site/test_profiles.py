import json

import jsonschema
import pytest
import yaml

from aictl.site.profile import json_schema
from aictl.site.profiles import load_profiles
from unit.site.sites import REPOSITORY, assert_only, errors_of, with_host, write

SCHEMA = json.loads((REPOSITORY / "hardware_profiles/profile.schema.json").read_bytes())
FILES = sorted([*REPOSITORY.glob("hardware_profiles/*.yml"), *REPOSITORY.glob("inventories/*/hardware_profiles/*.yml")])


def add(folder, name, rest):
    write(folder, f"format: 1\nname: {name}\n{rest}\n", f"hardware_profiles/{name}.yml")


def test_schema_file_is_current():
    assert json_schema() == SCHEMA, "run `make docs`"
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_schema_accepts_each_profile(file):
    jsonschema.Draft202012Validator(SCHEMA).validate(yaml.safe_load(file.read_bytes()))


@pytest.mark.parametrize(
    ("rest", "valid"),
    [
        ({"extends": "hgx-8xh800", "accelerators": {"count": 4}}, True),
        ({"kind": "server", "accelerators": {"count": 4}}, False),
        ({}, False),
        ({"kind": "server", "cpu": {"socket": 2}}, False),
        ({"kind": "server", "cpu": {"sockets": 0}}, False),
        ({"kind": "server", "labels": {"a": "b c"}}, False),
        ({"kind": "server", "labels": {"a b": "c"}}, False),
    ],
)
def test_schema_and_loader_agree(tmp_path, rest, valid):
    profile = {"format": 1, "name": "mine", **rest}
    write(tmp_path, json.dumps(profile), "hardware_profiles/mine.yml")
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(profile) == valid
    assert (errors_of(tmp_path) == []) == valid


def test_shipped_profiles(tmp_path):
    profiles = load_profiles(tmp_path)
    assert {
        name: (profile.kind, (cards := profile.accelerators) and (cards.count, cards.memory_gb, *cards.pci_ids))
        for name, profile in profiles.items()
    } == {
        "cpu-node": ("server", None),
        "hgx-8xh800": ("server", (8, 80, "10de:2324")),
        "inference-4xl40s": ("server", (4, 48, "10de:26b9")),
        "intel-4u-8xl40s": ("server", (8, 48, "10de:26b9")),
        "kunpeng-8x910b4": ("server", (8, 32, "19e5:d802")),
        "legacy-8xp100": ("server", (8, 16, "10de:15f8")),
        "nas-dual-controller": ("nas", None),
        "switch-10gbe": ("switch", None),
    }
    assert profiles["kunpeng-8x910b4"].architecture == "arm64"
    assert not any(profile.taints for profile in profiles.values())
    assert load_profiles(REPOSITORY) == profiles


def test_extends(tmp_path):
    add(tmp_path, "half", "extends: intel-4u-8xl40s\naccelerators: {count: 4}\ndisks: [{kind: hdd, count: 1}]")
    add(tmp_path, "bare", "extends: half\naccelerators: null")
    write(tmp_path, b"\0\5\26\7", "hardware_profiles/._half.yml")
    profiles = load_profiles(tmp_path)
    assert (profiles["half"].accelerators.count, profiles["half"].accelerators.model) == (4, "L40S")
    assert (profiles["bare"].accelerators, profiles["bare"].cpu.sockets) == (None, 2)
    assert [disks.kind for disks in profiles["bare"].disks] == ["hdd"]
    assert profiles["intel-4u-8xl40s"].accelerators.count == 8


@pytest.mark.parametrize(
    ("rest", "line", "words"),
    [
        ("extends: cpu-nod", 3, "Did you mean 'cpu-node'?"),
        ("extends: mine", 3, "circle"),
        ("kind: server\nmemory: {total_gb: 64}", 4, "Did you mean 'total_gib'?"),
        ("kind: server\ncpu: {base_ghz: 2.1GHz}", 4, "no unit"),
        ("extends: hgx-8xh800\naccelerators: {pci_ids: [2324]}", 4, "not a PCI id"),
    ],
)
def test_a_broken_profile_is_reported_once(tmp_path, rest, line, words):
    add(tmp_path, "mine", rest)
    add(tmp_path, "child", "extends: mine")
    assert_only(errors_of(tmp_path, with_host(profile="child")), f"hardware_profiles/mine.yml:{line}", words)


def test_name_must_match_the_file(tmp_path):
    write(tmp_path, "format: 1\nname: cpu-node\nkind: server\n", "hardware_profiles/copy.yml")
    assert_only(errors_of(tmp_path), "hardware_profiles/copy.yml:2", "Write `name: copy`")


def test_a_shipped_profile_cannot_be_replaced(tmp_path):
    add(tmp_path, "cpu-node", "kind: server")
    assert_only(errors_of(tmp_path), "hardware_profiles/cpu-node.yml:1", "already a profile")
