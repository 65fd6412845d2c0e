"""Finds the wheels that an admin has brought, and what would keep them from installing in a pod."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from aictl.bundle.python_targets import FROM_IMAGES, PythonTarget, name_of
from aictl.bundle.wheel_files import Wheel
from aictl.errors import BadInput
from aictl.wording import listed

_SOURCE_CODE = (".tar.gz", ".zip")
# The versions of each package that a target can install.
_Versions = dict[str, list[Version]]


def _files_in(folder: Path) -> list[Path]:
    """macOS leaves a hidden twin of each file on a USB disk."""
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def wheel_paths(given: Sequence[Path]) -> list[Path]:
    found = []
    for path in given:
        if not (path.is_file() or path.is_dir()):
            raise BadInput("{path} is no file or folder. Check the path.", "invalid_path", path=path)
        inside = [own for own in _files_in(path) if own.suffix == ".whl"] if path.is_dir() else [path]
        if not inside:
            message = "{path} holds no .whl file. Fill it with `pip download` or `pip wheel`."
            raise BadInput(message, "no_wheels", path=path)
        found += inside
    return found


def source_code_warnings(given: Sequence[Path]) -> Iterator[str]:
    """`pip download` saves source code where a package has no wheel."""
    inside = [own.name for path in given if path.is_dir() for own in _files_in(path)]
    if names := [name for name in inside if name.endswith(_SOURCE_CODE)]:
        yield f"only wheels are added, and not {listed(names)}. `pip wheel` makes a wheel of source code."


def _versions_for(target: PythonTarget, files: Iterable[str]) -> _Versions:
    found: _Versions = {}
    supported = target.tags
    for file in files:
        try:
            name, version, _build, tags = parse_wheel_filename(file)
        except InvalidWheelFilename:  # It was copied there by hand, and pip passes over it too.
            continue
        if tags & supported:
            found.setdefault(name, []).append(version)
    return found


def _is_met(requirement: Requirement, versions: _Versions) -> bool:
    name = name_of(requirement)
    return name in FROM_IMAGES or any(requirement.specifier.contains(own, True) for own in versions.get(name, []))


def install_warnings(wheels: Sequence[Wheel], stored: Iterable[str], targets: Sequence[PythonTarget]) -> Iterator[str]:
    """`stored` are the file names on the share."""
    files = [*stored, *(wheel.file for wheel in wheels)]
    offered = {target: _versions_for(target, files) for target in targets}
    supported = {target: target.tags for target in targets}
    for wheel in wheels:
        tags = parse_wheel_filename(wheel.file)[3]
        fitting = [target for target in targets if tags & supported[target]]
        if not fitting:
            yield f"{wheel.file} is for none of {', '.join(map(str, targets))}. Get its build for Linux and those."
        lacking: dict[str, list[PythonTarget]] = {}
        for target in fitting:
            for needed in wheel.requires:
                if target.needs(needed) and not _is_met(needed, offered[target]):
                    lacking.setdefault(f"{needed.name}{needed.specifier}", []).append(target)
        for text, own in lacking.items():
            where = "" if own == fitting else f" for {', '.join(map(str, own))}"
            yield f"{wheel.file} needs {text}, which is not there{where}. Add it too, unless the images have it."
