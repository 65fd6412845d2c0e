import json
import subprocess
import sys

import pytest


@pytest.fixture
def aictl(campus, monkeypatch):
    """Runs in the campus site's folder."""
    monkeypatch.setenv("AICTL_VAULT_PASSWORD", "open sesame")

    def run(*arguments, expect=0, stdin=""):
        command = [sys.executable, "-m", "aictl", *map(str, arguments)]
        done = subprocess.run(command, cwd=campus.folder, input=stdin, capture_output=True, text=True, timeout=120)
        assert done.returncode == expect, done.stdout + done.stderr
        assert "unexpected" not in done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run
