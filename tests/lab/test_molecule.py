import re
import subprocess

import pytest

from lab_site import ENVIRONMENT, ROOT, needs_lab

pytestmark = [needs_lab, pytest.mark.full]


@pytest.mark.parametrize("scenario", ["single", "default"])
def test_scenario_converges_twice_and_verifies(scenario):
    environment = ENVIRONMENT | {"NO_COLOR": "1", "ANSIBLE_FORCE_COLOR": "0"}
    command = ["molecule", "test", "--scenario-name", scenario]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    # Molecule is content with no hosts and no tests; this test is not.
    assert "Create the cluster" in done.stdout
    assert re.search(r"\d+ passed", done.stdout)
