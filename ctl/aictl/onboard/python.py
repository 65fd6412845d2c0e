"""Finds a Python on a host, and brings the bundle's to one whose own is too old."""

import re
from collections.abc import Callable, Iterable
from subprocess import CompletedProcess

from aictl.bundle.artifacts import add_artifact
from aictl.bundle.build import store_of
from aictl.engine import upload
from aictl.errors import AictlError
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.os.python import INSTALLED, OLDEST, SYSTEM, USER_CACHE
from ansible_collections.aictl.cluster.plugins.module_utils.os.system import ARCHITECTURES

# Runs a script as the login user, with this input.
Shell = Callable[[str, Iterable[bytes]], CompletedProcess[str]]

ADVICE = "Install Python {}.{} or later on it.".format(*OLDEST)
PROBE = f"""
echo; echo "machine $(uname -m)"
for python in {SYSTEM} {INSTALLED} {USER_CACHE}/python/bin/python3; do
  echo "$("$python" --version 2>/dev/null) at $python"
done
"""
_UNPACK = f"""{upload.RECEIVE}
mkdir -p {USER_CACHE} && cd {USER_CACHE} && rm -rf python partial && mkdir partial &&
(cd partial && receive) && mv partial/python . && rmdir partial
"""


def pythons_in(probed: str) -> dict[str, tuple[int, ...]]:
    """In order of preference."""
    found = re.findall(r"(?m)^Python (\d+)\.(\d+)\S* at (.+)$", probed)
    return {path: (int(major), int(minor)) for major, minor, path in found}


def usable_python(probed: str) -> str | None:
    return next((path for path, version in pythons_in(probed).items() if version >= OLDEST), None)


def bring_python(site: Site, shell: Shell, probed: str) -> str:
    """`probed` is what PROBE has printed. Returns the new interpreter's path."""
    machine = re.search(r"(?m)^machine (\S+)", probed)
    if not site.catalog.python or not machine or machine[1] not in ARCHITECTURES:
        if own := pythons_in(probed).get(SYSTEM):
            raise AictlError("its Python is {version}", "python_too_old", version="{}.{}".format(*own))
        raise AictlError("it has no {file}", "no_python", file=SYSTEM)
    store = store_of(site)
    archive = add_artifact(store, "python", site.catalog.python, ARCHITECTURES[machine[1]])["files"]["python"]
    store.require_whole()
    done = shell(_UNPACK + PROBE, upload.of_archive(store.path(archive)))
    if not (python := usable_python(done.stdout)):
        message = "the bundle's Python does not run on it: {output}"
        raise AictlError(message, "python_broken", output=done.stderr.strip()[-400:])
    return python
