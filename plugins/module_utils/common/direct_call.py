"""The host's end of a call that needs no Ansible. It imports the sources that it is sent, and writes no file."""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypedDict

# Each begins a line, and shows the controller that the host is getting on.
LOGGED_IN = "#aictl logged in"
STARTED = "#aictl started"
LOADED = "#aictl loaded"
ANSWER = "#aictl answer "


class Request(TypedDict):
    # By the modules' full names.
    sources: dict[str, str]
    package: str
    module: str
    function: str
    arguments: dict[str, Any]


class _Importer:
    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources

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
    try:
        return {"found": function(execution.Changes(), **request["arguments"])}
    except (execution.HostError, OSError) as error:
        return {"cause": str(error), "advice": getattr(error, "advice", "")}


def main(request: Request) -> None:
    sys.meta_path.insert(0, _Importer(request["sources"]))
    _say(ANSWER + json.dumps(_call(request)))
    os._exit(0)  # A thread may hang for good, on a dead share or card.
