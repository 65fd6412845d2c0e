"""aictl as users install it: outside the checkout, with nothing but its declared dependencies."""

import shlex
import subprocess
import sys

import pytest

from lab_site import BIN, ROOT, LabSite, needs_lab

pytestmark = [needs_lab, pytest.mark.full]


def install(folder, requirement):
    subprocess.run([folder / "venv/bin/pip", "install", "--quiet", requirement], check=True)


def wheel_and_then_what_lab_up_names(folder):
    subprocess.run([BIN / "hatchling", "build", "--target", "wheel", "--directory", folder], cwd=ROOT, check=True)
    install(folder, next(folder.glob("*.whl")))
    site = LabSite(folder / "site", folder / "venv/bin/aictl")
    (error,) = site.json("lab", "up", site.folder, "--example=campus", expect=1)["errors"]
    assert error["code"] == "lab_not_installed"
    subprocess.run(shlex.split(error["fields"]["command"]), check=True)


def git_with_the_extra(folder):
    # Python 3.11's pip refuses a named requirement whose URL has no host.
    install(folder, f"aictl[lab] @ git+{ROOT.as_uri().replace('file://', 'file://localhost')}")


@pytest.mark.parametrize("set_up", [wheel_and_then_what_lab_up_names, git_with_the_extra], ids=["wheel", "git"])
def test_main_job(tmp_path, set_up):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    set_up(tmp_path)
    with LabSite(tmp_path / "site", tmp_path / "venv/bin/aictl").booted("--example=campus") as site:
        site.apply()
        assert list(site.states().values()) == ["ready"] * 3
        # The collection by its name, from a folder with no ansible.cfg.
        playbook = [tmp_path / "venv/bin/ansible-playbook", "-i", "site/cluster.yml", "aictl.cluster.site", "--check"]
        recap = subprocess.check_output(playbook, cwd=tmp_path, stdin=subprocess.DEVNULL, text=True)
        assert recap.count("changed=0 ") == 4
