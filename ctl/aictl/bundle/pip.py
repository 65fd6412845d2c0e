"""This machine's pip, with its own settings for indexes and logins."""

import importlib.util
import os
import subprocess
import sys

from aictl.bundle.upstream import Upstream
from aictl.errors import AictlError
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import C_LOCALE


def run_pip(upstream: Upstream, *arguments: str) -> subprocess.CompletedProcess[str]:
    # pipx leaves pip out of its environments.
    pip = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else ["pip3"]
    pip += ["--disable-pip-version-check", *([f"--proxy={upstream.proxy}"] if upstream.proxy else [])]
    try:
        return subprocess.run([*pip, *arguments], capture_output=True, text=True, input="", env=os.environ | C_LOCALE)
    except FileNotFoundError:
        raise AictlError("this machine has no pip. Install it, and run this again.", "missing_program") from None


def last_error(done: subprocess.CompletedProcess[str]) -> str:
    return done.stderr.strip().rpartition("\n")[2]
