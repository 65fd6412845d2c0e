"""The students' wheel by itself, in a Python that has nothing of Unix or of the admin's half."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import zipfile

import pytest

from lab_site import ROOT
from student_wheel import student_wheel

START = """
import sys
sys.path[:0] = sys.argv.pop(1).split(":")
for name in ("fcntl", "grp", "pwd", "pty", "resource", "termios", "tty", "ansible", "paramiko"):
    sys.modules[name] = None
from aictl.cli.main import main
main()
"""


@pytest.fixture(scope="module")
def aictl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("student")
    zipfile.ZipFile(student_wheel(folder)).extractall(folder)
    # With -S, the editable installation is not found.
    start = [sys.executable, "-I", "-S", "-c", START, f"{folder}:{sysconfig.get_path('purelib')}"]
    windows = os.environ | {"USERNAME": "student"}
    return lambda *words: subprocess.run([*start, *words], cwd=folder, env=windows, capture_output=True, text=True)


def test_it_offers_only_a_users_commands(aictl):
    shown = aictl("--help").stdout
    commands = re.findall(r"(?m)^  (\w+)  ", shown.partition("Commands:")[2])
    assert commands == ["job", "workspace", "finetune", "serve", "image", "files", "assignment", "class"]
    assert "--site" not in shown
    assert "--user" not in aictl("job", "submit", "--help").stdout
    assert aictl("apply").returncode == 2


def test_its_commands_run(aictl):
    assert "import torch" in aictl("job", "example").stdout
    for words in (["job", "list"], ["assignment", "hand-out", "aictl"]):
        done = aictl(*words, "--kubeconfig=missing")
        assert (done.returncode, "missing" in done.stderr, "unexpected" in done.stderr) == (2, True, False)


def test_it_needs_a_part_of_the_same_libraries():
    whole, own = (tomllib.loads((ROOT / path / "pyproject.toml").read_text()) for path in (".", "packaging/student"))
    assert set(own["project"]["dependencies"]) < set(whole["project"]["dependencies"])
