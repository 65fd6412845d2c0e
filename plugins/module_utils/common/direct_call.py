"""The host's end of calls that need no Ansible. It imports the sources that it is sent, and writes no file."""

from __future__ import annotations

import importlib
import json
import os
import queue
import sys
import threading
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypedDict

# Each begins a line, and shows the controller that the host is getting on.
LOGGED_IN = "#aictl logged in"
STARTED = "#aictl started"
LOADED = "#aictl loaded"
ANSWER = "#aictl answer "


class Request(TypedDict):
    # By the modules' full names. Those of earlier requests are not sent again.
    sources: dict[str, str]
    package: str
    module: str
    function: str
    arguments: dict[str, Any]
    check_mode: bool


class _Importer:
    def __init__(self) -> None:
        self.sources: dict[str, str] = {}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_package = any(module.startswith(f"{name}.") for module in self.sources)
        if is_package or name in self.sources:
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources.get(module.__name__, ""), module.__name__, "exec"), vars(module))


def _say(line: str) -> None:
    print(f"\n{line}", flush=True)


def _call(request: Request) -> dict[str, Any]:
    execution = importlib.import_module(f"{request['package']}.common.execution")
    function = getattr(importlib.import_module(request["module"]), request["function"])
    _say(LOADED)
    changes = execution.Changes(request["check_mode"], stops_at_first=True)
    try:
        return {"found": function(changes, **request["arguments"]) or {}, "notes": changes.warnings}
    except execution.WouldChange as change:
        return {"would_change": str(change)}
    except (execution.HostError, OSError) as error:
        return {"cause": str(error), "advice": getattr(error, "advice", "")}


def _read(requests: queue.SimpleQueue[Request]) -> None:
    try:
        for line in sys.stdin.buffer:
            requests.put(json.loads(line))
    finally:
        os._exit(0)  # Nobody waits any more, and a call may hang for good, on a dead share or card.


def main() -> None:
    importer = _Importer()
    sys.meta_path.insert(0, importer)
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_read, args=[requests], daemon=True).start()
    try:
        while request := requests.get():
            importer.sources.update(request["sources"])
            _say(ANSWER + json.dumps(_call(request)))
    except Exception:
        sys.excepthook(*sys.exc_info())
        os._exit(1)  # Python's own exit would abort, as the other thread holds stdin.
