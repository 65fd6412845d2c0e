"""The Python that aictl's services use on a host whose own is too old."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, run
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import make_folders
from ansible_collections.aictl.cluster.plugins.module_utils.os import selinux

OLDEST = (3, 9)
SYSTEM = "/usr/bin/python3"
HOME = Path("/opt/aictl/python")
INSTALLED = f"{HOME}/bin/python3"
# For a shell. It is the login user's, because the survey must run before anything on the host may change.
USER_CACHE = '"$HOME/.cache/aictl/$(uname -m)"'


def install(changes: Changes) -> None:
    """Copies the interpreter that runs this, which first contact left in a user's home, for services to use."""
    if Path(sys.prefix) != HOME and changes.make(f"install Python in {HOME}"):
        partial = HOME.with_name("python.partial")
        shutil.rmtree(partial, ignore_errors=True)
        make_folders(HOME.parent)
        shutil.copytree(sys.prefix, partial, symlinks=True, copy_function=shutil.copy)
        run("chmod", "-R", "go=u,go-w", partial)
        run("sync", "-f", partial)
        shutil.rmtree(HOME, ignore_errors=True)
        partial.rename(HOME)
        selinux.relabel(HOME)
