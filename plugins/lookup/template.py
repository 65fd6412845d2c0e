# GNU General Public License v3.0 or later; see LICENSE.

DOCUMENTATION = """
name: template
short_description: Render a role's template
description:
  - Ansible's own lookup first makes a deep copy of every variable, which takes longer than the rest of a task.
  - This one has no options, and gives the template no variables of its own.
author: The aictl maintainers (!UNKNOWN)
options:
  _terms:
    description: The templates.
    required: true
"""

EXAMPLES = """
- name: Render a unit
  ansible.builtin.debug:
    msg: "{{ lookup('aictl.cluster.template', 'aictl-bundle.service.j2') }}"
"""

RETURN = """
_raw:
  description: The text of each template.
  type: list
  elements: str
"""

from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase
from ansible.template import trust_as_template


class LookupModule(LookupBase):
    def _render(self, name: str, variables: Any) -> Any:
        if not (found := self.find_file_in_search_path(variables, "templates", name)):
            raise AnsibleError(f"there is no template {name}")
        file = Path(found)
        templar = self._templar.copy_with_new_env(available_variables=variables, searchpath=[str(file.parent)])
        return templar.template(trust_as_template(file.read_text(encoding="utf-8")), escape_backslashes=False)

    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        return [self._render(name, variables) for name in terms]
