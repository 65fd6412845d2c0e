"""Every setting and version in which the lab differs from a real site is listed, with a reason and a check."""

import json
import re
from itertools import product
from pathlib import Path
from unittest import mock

import pytest

from aictl.lab import card_releases, monitoring_releases, platform_releases, releases, settings
from aictl.lab.state import Lab
from lab_differences import LISTED, in_catalog, in_settings, listed_differences
from lab_site import ROOT


def unpack_nothing(_base, wanted, folder):
    """Each package's version is the name of its suite, as only Debian's index can give the number."""
    unpacked = {}
    for suite, names in wanted.items():
        for name in names:
            usr = folder / suite / name / "usr"
            (usr / "share/prometheus/alertmanager").mkdir(parents=True)
            (usr / "bin").mkdir()
            (usr / "bin" / name).touch()
            unpacked[suite, name] = releases.Unpacked(suite, usr)
    return unpacked


@pytest.fixture
def catalog(tmp_path):
    """From the lab's own code, with nothing downloaded or built."""
    writers = dict.fromkeys(("shutil", "write_tar", "add_layer", "write_layout"), mock.DEFAULT)
    with (
        mock.patch.multiple(releases, unpack_debian=unpack_nothing, sha256_of=lambda _: "0" * 64, **writers),
        mock.patch.multiple(releases._Builder, unpack_conda=lambda *_: tmp_path, userland=mock.DEFAULT),
        mock.patch.multiple(monitoring_releases, unpack_debian=unpack_nothing),
    ):
        plain = releases._Builder(tmp_path, tmp_path).catalog(tmp_path)
        (file := tmp_path / "catalog.yml").write_text(json.dumps(card_releases._with_cards(plain, tmp_path)))
        return monitoring_releases.catalog_with_monitoring(platform_releases.catalog_with_platform(file), tmp_path)


def overridden(monkeypatch):
    """By any kind of lab."""
    monkeypatch.setattr("platform.release", lambda: "KERNEL")
    found = {}
    for virtual, cards in product((True, False), repeat=2):
        lab = Lab("ID", "SITE", "BASE", "192.0.2.1/24", virtual, cards=cards, system="SYSTEM", sources={"SYSTEM": []})
        found |= in_settings(settings.overrides(lab, Path("CACHE/catalog.yml"), {"ADDRESS": "LOOPBACK"}))
    return found


def test_the_list_is_whole_and_has_nothing_stale(catalog, monkeypatch):
    assert overridden(monkeypatch) | in_catalog(catalog) == listed_differences()


def test_a_new_setting_or_another_version_is_noticed(catalog, monkeypatch):
    monkeypatch.setitem(settings._FOR_CONTAINERS["kubernetes"]["kube_proxy"], "mode", "nftables")
    assert overridden(monkeypatch).keys() - listed_differences().keys() == {"kubernetes.kube_proxy.mode"}
    changed = json.loads(catalog.read_bytes())
    changed["kubernetes"]["1.34.3"]["images"]["pause"]["tag"] = "3.9"
    catalog.write_text(json.dumps(changed))
    assert in_catalog(catalog).keys() - listed_differences().keys() == {"catalog.kubernetes.1.34.3.pause"}


@pytest.mark.parametrize("row", LISTED, ids=lambda row: row["what"])
def test_each_has_a_reason_and_names_a_check_that_exists(row):
    assert row["why"].endswith(".")
    assert row["checks"]
    for check in row["checks"]:
        file, _, name = check.partition("::")
        assert re.search(rf"(?m)^def {name}\(", (ROOT / "tests" / file).read_text()), check


def test_the_manual_has_the_same_table():
    rows = [f"| {row['what']} | {row['why']} |" for row in LISTED]
    table = "\n".join(["| Difference | Why |", "|---|---|", *rows])
    assert f"\n{table}\n\n" in (ROOT / "docs/lab.md").read_text(), f"docs/lab.md must have this table:\n{table}"
