"""Puts the users' half of the package into the wheel."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_AREAS = ("job", "workspace", "finetune", "serve", "image", "files", "assignment", "classes")
PARTS = [
    "*.py",
    "cli/*.py",
    "cli/areas/workloads.py",
    "cli/areas/classroom.py",
    "clients/*.py",
    *(f"{half}/{area}.py" for half in ("operations", "queries") for area in _AREAS),
    "sheets/words.py",
    "teaching/*.py",
    "teaching/user/**/*.*",
]
# Those that need Unix, or the admin's half.
LEFT_OUT = {"files.py", "paths.py", "cli/mounts.py"}
# What it shares with the hosts.
_SHARED = ("kube/items", "kube/quantities", "services/tenancy/names", "services/files/stream")
FROM_COLLECTION = [f"plugins/module_utils/{name}.py" for name in _SHARED]


class ShipUsersHalf(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).parent.parent
        package = repository / "ctl" / "aictl"
        files = {file for part in PARTS for file in package.glob(part) if file.suffix != ".pyc"}
        files |= {marker for file in files if (marker := file.with_name("__init__.py")).exists()}
        for file in files:
            if (name := file.relative_to(package).as_posix()) not in LEFT_OUT:
                build_data["force_include"][str(file)] = f"aictl/{name}"
        for name in FROM_COLLECTION:
            build_data["force_include"][str(repository / name)] = f"ansible_collections/aictl/cluster/{name}"
        build_data["extra_metadata"][str(repository / "LICENSE")] = "LICENSE"
