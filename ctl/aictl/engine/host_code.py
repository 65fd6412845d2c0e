"""The sources in plugins/module_utils that a piece of code needs on a host."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from aictl.paths import COLLECTION

PACKAGE = "ansible_collections.aictl.cluster.plugins.module_utils"
# Parsing the sources would take longer than running them.
_IMPORT = re.compile(rf"from {re.escape(PACKAGE)}\.([\w.]+) import (\([^)]*|.*)")


def _path(module: str) -> Path:
    return COLLECTION.joinpath("plugins", "module_utils", *module.split("."))


@cache
def _read(path: Path) -> tuple[str, list[str]]:
    """Its text, and the modules that it imports."""
    text, imported = path.read_text(encoding="utf-8"), []
    for origin, names in _IMPORT.findall(text):
        if _path(origin).is_dir():
            imported += [f"{origin}.{module}" for module in re.findall(r"(?:^|,)\W*(\w+)", names)]
        else:
            imported.append(origin)
    return text, imported


def sources(modules: Iterable[str]) -> dict[str, str]:
    """Of these modules and all that they import, by their names within PACKAGE."""
    found: dict[str, str] = {}
    pending = list(modules)
    while pending:
        if (name := pending.pop()) not in found:
            found[name], imported = _read(_path(name).with_suffix(".py"))
            pending += imported
    return found


@cache
def sources_of(function: Callable[..., Any]) -> dict[str, str]:
    """What a host needs to call a function of module_utils."""
    return sources([function.__module__.removeprefix(f"{PACKAGE}."), "common.execution"])


def files_of(function: Callable[..., Any]) -> dict[str, Path]:
    """The same as files, by their paths below a folder on Python's path."""
    return {
        f"{PACKAGE}.{name}".replace(".", "/") + ".py": _path(name).with_suffix(".py") for name in sources_of(function)
    }
