"""The main job with other releases of ansible-core, and with no Mitogen. Each run has an environment of its own."""

import re
import shutil
import subprocess

import pytest

from lab_site import ROOT, needs_lab

pytestmark = [needs_lab, pytest.mark.full]
OLDEST, BOUND = re.search(r'"ansible-core>=([\d.]+),<([\d.]+)"', (ROOT / "pyproject.toml").read_text()).groups()
NEWEST_ADMITTED = f"ansible-core<{BOUND}"
# Ubuntu 24.04 has Python 3.12, for which pip picks a release in between.
CASES = {
    "oldest": ("python3.11", f"ansible-core=={OLDEST}", True),
    "between": ("python3.12", NEWEST_ADMITTED, True),
    "newest": ("python3.13", NEWEST_ADMITTED, True),
    "stock": ("python3.13", NEWEST_ADMITTED, False),
}


def run(*command):
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-12000:]
    return done.stdout


@pytest.mark.parametrize("case", CASES)
def test_the_main_job_passes(case, tmp_path):
    python, release, has_mitogen = CASES[case]
    if not shutil.which(python) or subprocess.run([python, "-c", ""], capture_output=True).returncode:
        pytest.skip(f"there is no {python} on PATH")
    venv = tmp_path / "venv"
    run("make", "install", f"PYTHON={python}", f"VENV={venv}")
    run(venv / "bin/pip", "install", "--upgrade", release)
    if not has_mitogen:
        # Its metadata stays, from which a bundle takes the versions of its wheels.
        for package in ("mitogen", "ansible_mitogen"):
            shutil.rmtree(venv / f"lib/{python}/site-packages/{package}")
    print(run(venv / "bin/ansible", "--version").splitlines()[0])
    main_job = ["tests/lab/campus/test_1_install.py", "-m", "not full", "--exitfirst", f"--basetemp={tmp_path}/job"]
    summary = run(venv / "bin/pytest", *main_job).splitlines()[-1]
    print(summary)
    assert " passed" in summary
    assert "skipped" not in summary
