DOCUMENTATION = """
name: template
short_description: Ansible's template lookup, without its deep copy of every variable
description: That copy takes longer than the rest of a task, and grows with the site.
options:
  _terms:
    description: The templates.
    required: true
"""

from typing import Any

from ansible.plugins.loader import lookup_loader
from ansible.plugins.lookup import LookupBase


class _CopiedShallowly(dict[str, Any]):
    def __deepcopy__(self, memo: Any) -> dict[str, Any]:
        return dict(self)


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        builtin = lookup_loader.get("ansible.builtin.template", loader=self._loader, templar=self._templar)
        return list(builtin.run(terms, _CopiedShallowly(variables.copy())))
