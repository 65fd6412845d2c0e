"""A control host's side of `aictl package`. It runs in a folder that holds the request and the uploaded wheels."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, TypedDict

from ansible_collections.aictl.cluster.plugins.module_utils.common.bundle import Mirrors
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.storage import python_packages

REQUEST = "request.json"
ANSWER = "#aictl packages "


class Request(TypedDict):
    share: str
    # The digest of each wheel, by file name. An upload is named by its digest.
    add: dict[str, str]
    remove: list[str]
    dry_run: bool


def answer(request: Request, uploads: Path) -> dict[str, Any]:
    """Gives the wheels that were there before, those of the request that were not, and the changes."""
    if not python_packages.is_mounted(request["share"]):
        raise python_packages.NotMounted(request["share"])
    top, changes = python_packages.folder_on(request["share"]), Changes(request["dry_run"])
    before = [
        {"file": name, "source": source, "bytes": (top / source / name).stat().st_size}
        for source in (python_packages.SITE, python_packages.ADDED)
        for name in python_packages.wheels_in(top / source)
    ]
    folder = top / python_packages.ADDED
    put = {name: request["add"][name] for name in python_packages.lacking(folder, request["add"])}
    if request["add"] or request["remove"]:
        remove = [name for name in python_packages.wheels_in(folder) if name in request["remove"]]
        source = Mirrors([f"{uploads.as_uri()}/"])
        python_packages.update(changes, folder, put, remove, source, python_packages.current_mirror(top))
    return {"wheels": before, "lacking": list(put), "changes": changes.by_host.get("", [])}


def main() -> None:
    try:
        found = answer(json.loads(Path(REQUEST).read_bytes()), Path.cwd())
    except python_packages.NotMounted as error:
        found = {"cause": str(error), "advice": error.advice, "refused": True}
    except (HostError, OSError) as error:
        found = {"cause": str(error), "advice": "Check the share's free space, and run this again.", "refused": False}
    print(f"\n{ANSWER}{json.dumps(found)}")
