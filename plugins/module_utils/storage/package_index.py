"""What pip reads in a folder of wheels: a static index as in PEP 503, and its settings."""

from __future__ import annotations

import configparser
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, urlsplit

from ansible_collections.aictl.cluster.plugins.module_utils.common.files import HEADER

# As pods see it.
IN_PODS = "/public/python-packages"
PIP_CONF = "config/pip/pip.conf"
WHEEL_NAME = re.compile(r"[A-Za-z0-9][\w.]*(?:-[\w.!+]+){4,5}\.whl", re.ASCII)
_OWN_INDEX = f"file://{IN_PODS}/simple"


def project_of(name: str) -> str:
    """Of a wheel's file name."""
    return re.sub(r"[_.]+", "-", name.partition("-")[0]).lower()


def _page(links: Iterable[tuple[str, str]]) -> str:
    anchors = "".join(f'<a href="{quote(target)}">{text}</a><br>\n' for text, target in sorted(links))
    return f"<!DOCTYPE html>\n<html><head><title>Packages</title></head><body>\n{anchors}</body></html>\n"


def pip_conf(wheels: Sequence[str], mirror: str | None) -> str:
    """`wheels` are as FOLDER/NAME. With nothing to offer there is no text, and pip keeps its own index."""
    if not (wheels or mirror):
        return ""
    folders = {path.partition("/")[0] for path in wheels}
    lines = ["[global]", f"index-url = {mirror or _OWN_INDEX}"]
    # Else pip passes over it.
    if mirror and mirror.startswith("http:"):
        lines.append(f"trusted-host = {urlsplit(mirror).netloc}")
    # These hold also where an image's own settings name another index.
    if links := " ".join(f"{IN_PODS}/{folder}" for folder in sorted(folders)):
        lines.append(f"find-links = {links}")
    # A distribution's Python refuses pip without this. No pod has root, so it installs only into the home.
    lines += ["[install]", "break-system-packages = true"]
    return HEADER + "\n".join(lines) + "\n"


def mirror_in(text: str) -> str | None:
    settings = configparser.RawConfigParser()
    try:
        settings.read_string(text)
    except configparser.Error:
        return None
    index = settings.get("global", "index-url", fallback=_OWN_INDEX)
    return None if index == _OWN_INDEX else index


def index_pages(wheels: Sequence[str]) -> dict[str, str]:
    """The text of each, by its path. `wheels` are as FOLDER/NAME."""
    projects: dict[str, list[tuple[str, str]]] = {}
    for path in wheels:
        name = path.partition("/")[2]
        projects.setdefault(project_of(name), []).append((name, f"../../{path}"))
    files = {f"simple/{project}/index.html": _page(links) for project, links in sorted(projects.items())}
    if wheels:
        files["simple/index.html"] = _page((project, f"{project}/") for project in projects)
    return files
