DOCUMENTATION = """
name: host_code
short_description: One of module_utils with all that it imports, as files for the component module
description: It lets a timer on a host run the same code as the playbooks.
options:
  _terms:
    description: The modules' names, parted by commas, and the folder on the host that is to be on Python's path.
    required: true
"""

import ast
from typing import Any

from ansible.plugins.lookup import LookupBase

from aictl.paths import COLLECTION

PACKAGE = "ansible_collections.aictl.cluster.plugins.module_utils"


def sources(name: str) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = name.split(",")
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = (COLLECTION / "plugins" / "module_utils" / f"{name}.py").read_text(encoding="utf-8")
            for node in ast.parse(found[name]).body:
                if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(PACKAGE):
                    inner = node.module.removeprefix(PACKAGE)[1:]
                    pending += [inner] if inner else [alias.name for alias in node.names]
    return found


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        name, folder = terms
        return [
            {"path": f"{folder}/{PACKAGE.replace('.', '/')}/{module}.py", "content": text, "restart": False}
            for module, text in sorted(sources(name).items())
        ]
