# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
name: host_code
short_description: The code of a program that stays on hosts, for host_component
description:
  - It gives one file, whose C(path) holds its digest. So the unit that names it changes whenever the code does.
  - As a rule that is a zip for Python's path, of the program's module_utils with all that they import.
author: The aictl maintainers (!UNKNOWN)
options:
  _terms:
    description: The program's name.
    required: true
"""

EXAMPLES = """
- name: Show the path that the bundle server's unit must name
  ansible.builtin.debug:
    msg: "{{ lookup('aictl.cluster.host_code', 'bundle_server').path }}"
"""

RETURN = """
_raw:
  description: For each program, the file's C(path) on the host, and its content as C(base64).
  type: list
  elements: dict
"""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from ansible.plugins.lookup import LookupBase

from aictl.engine.host_code import PACKAGE, sources
from aictl.paths import COLLECTION
from ansible_collections.aictl.cluster.plugins.module_utils.common.service_code import FOLDER

# The modules that are run from each zip.
ZIPS = {
    "accounts_recorder": ["services.accounts_recorder"],
    "agent": ["services.agent.agent", "services.agent.tool"],
    "cache": ["services.cache"],
    "cards": ["accelerators.card_settings"],
    "freezer": ["services.freezer.freezer"],
    "quotas": ["services.quotas.quotas"],
    "tenancy_service": ["services.tenancy.server"],
    "upkeep": ["services.upkeep"],
    "volumes": ["services.volumes"],
}
# These import nothing of aictl's.
SCRIPTS = {
    "bundle_server": "roles/bundle/files/bundle_server.py",
    "runtime_guard": "plugins/module_utils/services/runtime_guard.py",
}


def _zipped(modules: Iterable[str]) -> bytes:
    """The same bytes on every controller: no file times, and no compression, which differs among zlibs."""
    files = {f"{PACKAGE}.{name}".replace(".", "/") + ".py": text for name, text in sources(modules).items()}
    # With these, Python looks no further, so the host's own Ansible cannot add to the package.
    files |= {f"{package}/__init__.py": "" for name in files for package in PurePosixPath(name).parents[:-1]}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), text)
    return stream.getvalue()


@cache
def packed(name: str) -> dict[str, str]:
    if name in SCRIPTS:
        content, suffix = (COLLECTION / SCRIPTS[name]).read_bytes(), "py"
    else:
        content, suffix = _zipped(ZIPS[name]), "zip"
    digest = hashlib.sha256(content).hexdigest()[:16]
    return {"path": f"{FOLDER}/{name}-{digest}.{suffix}", "base64": base64.b64encode(content).decode()}


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        return [dict(packed(name)) for name in terms]
