DOCUMENTATION = """
name: host_code
short_description: One of module_utils with all that it imports, as files for the component module
description: It lets a timer on a host run the same code as the playbooks.
options:
  _terms:
    description: The modules' names, parted by commas, and the folder on the host that is to be on Python's path.
    required: true
"""

import re
from typing import Any

from ansible.plugins.lookup import LookupBase

from aictl.paths import COLLECTION

PACKAGE = "ansible_collections.aictl.cluster.plugins.module_utils"
# This runs for each host, and parsing the sources would take longer than the rest of the task.
_IMPORT = re.compile(rf"(?m)^from {re.escape(PACKAGE)}\.?(\w*) import (\([^)]*|.*)")


def sources(name: str) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = name.split(",")
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = (COLLECTION / "plugins" / "module_utils" / f"{name}.py").read_text(encoding="utf-8")
            for inner, names in _IMPORT.findall(found[name]):
                pending += [inner] if inner else re.findall(r"(?:^|,)\W*(\w+)", names)
    return found


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        name, folder = terms
        return [
            {"path": f"{folder}/{PACKAGE.replace('.', '/')}/{module}.py", "content": text, "restart": False}
            for module, text in sorted(sources(name).items())
        ]
