"""Debian's own NVIDIA packages, built by DKMS against a virtual machine's kernel. The machine has no card."""

import json

import pytest
import yaml

from aictl.engine.runner import run_playbook
from aictl.site.catalog import OFFICIAL, load_catalog
from aictl.site.load import load_site
from lab_site import ROOT, LabSite, needs_lab

pytestmark = [needs_lab, pytest.mark.full]


def with_debians_driver(site):
    overrides = yaml.safe_load((site.folder / "overrides.yml").read_text())
    with open(overrides["catalog"]) as stream:
        catalog = json.load(stream)
    (packages,) = (p.model_dump() for p in load_catalog(OFFICIAL).nvidia_drivers if p.systems == ["debian-13"])
    # Without the container toolkit, which is only on NVIDIA's servers.
    packages |= {"sources": packages["sources"][:1], "container_toolkit": []}
    (site.folder / "catalog.yml").write_text(
        json.dumps(catalog | {"nvidia_drivers": [packages], "addons": {"nvidia": {}}})
    )
    (site.folder / "overrides.yml").write_text(json.dumps(overrides | {"catalog": "catalog.yml", "accelerators": {}}))
    return load_site(site.folder)


def test_a_p100_host_gets_the_proprietary_module_and_no_success_without_a_card(tmp_path):
    with LabSite(tmp_path / "site").booted("--example=single-p100", "--vm") as site:
        outcome = run_playbook(with_debians_driver(site), str(ROOT / "tests/lab/drivers.yml"))
        assert [failure.cause for failure in outcome.failures] == [
            "driver 550.163.01 is installed, but the host has no NVIDIA card on its PCI bus"
        ]
        kernel, described = site.ssh("gpu01", "uname -r"), site.ssh("gpu01", "modinfo nvidia-current").split()
        assert f"nvidia-current/550.163.01, {kernel}, x86_64: installed" in site.ssh("gpu01", "dkms status")
        assert [described[described.index(key) + 1] for key in ("license:", "vermagic:")] == ["NVIDIA", kernel]
        assert {"nvidia-kernel-dkms", "libnvidia-ml1", "libcuda1"} <= set(
            site.ssh("gpu01", "apt-mark showhold").split()
        )
        assert "aictl-nouveau.conf" in site.ssh("gpu01", f"lsinitramfs /boot/initrd.img-{kernel}")
