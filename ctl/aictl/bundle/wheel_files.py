"""Reads a wheel, and refuses a file that pip would not install."""

import email
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from aictl.errors import BadInput
from aictl.text import MIB
from aictl.wording import bare
from ansible_collections.aictl.cluster.plugins.module_utils.storage.package_index import WHEEL_NAME

_LARGEST_METADATA = 16 * MIB


class Wheel(NamedTuple):
    file: str
    name: str
    version: Version
    requires: tuple[Requirement, ...]


def _metadata(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        folders = {name.partition("/")[0] for name in names if re.match(r"[^/]+\.dist-info/", name)}
        if len(folders) != 1:
            raise ValueError("it does not have exactly one .dist-info folder")
        (folder,) = folders
        for required in ("METADATA", "WHEEL", "RECORD"):
            if f"{folder}/{required}" not in names:
                raise ValueError(f"it has no {required} file")
        if archive.getinfo(f"{folder}/METADATA").file_size > _LARGEST_METADATA:
            raise ValueError("its METADATA file is too large")
        if damaged := archive.testzip():
            raise ValueError(f"{bare(damaged)} in it is damaged")
        return archive.read(f"{folder}/METADATA")


def _read(path: Path) -> Wheel:
    if not WHEEL_NAME.fullmatch(path.name):
        raise ValueError("its name is not like NAME-1.0-py3-none-any.whl")
    name, version, _build, _tags = parse_wheel_filename(path.name)
    said = email.message_from_string(_metadata(path).decode(errors="replace"))
    if canonicalize_name(said.get("Name", "")) != name or Version(said.get("Version", "")) != version:
        raise ValueError("it holds another package or version than its name says")
    try:
        requires = tuple(Requirement(" ".join(text.split())) for text in said.get_all("Requires-Dist", []))
    except InvalidRequirement:
        raise ValueError("one of its requirements cannot be read") from None
    return Wheel(path.name, name, version, requires)


def read_wheel(path: Path) -> Wheel:
    try:
        return _read(path)
    # zipfile raises RuntimeError for a password, and for a compression that it lacks.
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        message = "{file} is not a wheel: {cause}. Get it again with `pip download` or `pip wheel`, and keep its name."
        raise BadInput(message, "not_a_wheel", file=bare(path.name), cause=error) from None
