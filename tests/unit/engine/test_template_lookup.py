"""aictl's template lookup saves time, and must give what Ansible's own gives."""

import json
import os
import re
import subprocess
import sys

import pytest

from aictl.paths import COLLECTION, COLLECTIONS_PATH

PLAY = """
- hosts: localhost
  gather_facts: false
  vars: {names: [a, b], text: !unsafe "{{ 6 * 7 }}"}
  tasks:
    - copy: {content: "{{ query(item, 'list.j2', 'part.j2') | to_json }}", dest: "{{ item }}.json"}
      loop: [aictl.cluster.template, ansible.builtin.template]
"""
LIST = r"""{% for name in names %}
{{ name | regex_replace('(.)', '\\1!') }} {{ text }}
{% endfor %}
{% include 'part.j2' %}

"""


@pytest.mark.slow
def test_it_renders_as_ansibles_own_does_and_leaves_untrusted_text_alone(tmp_path):
    (tmp_path / "play.yml").write_text(PLAY)
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/list.j2").write_text(LIST)
    (tmp_path / "templates/part.j2").write_text("节点 {{ inventory_hostname }}\n")
    settings = {"ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS_PATH), "LC_ALL": "C.UTF-8"}
    command = [sys.executable, "-m", "aictl.engine.playbook", "play.yml"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, input=b"", check=True)
    ours, theirs = (json.loads(file.read_text()) for file in sorted(tmp_path.glob("*.json")))
    assert ours == theirs
    assert ours[0].startswith("a! {{ 6 * 7 }}\nb! {{ 6 * 7 }}\n节点 localhost")


def test_nothing_is_imported_from_ansible_under_a_private_name():
    files = [*(COLLECTION / "plugins").resolve().rglob("*.py"), *(COLLECTIONS_PATH / "aictl").rglob("*.py")]
    imports = [
        found
        for file in files
        for found in re.findall(r"(?m)^ *(?:from|import) ansible(?:_mitogen)?\b.*", file.read_text())
    ]
    assert imports
    assert [line for line in imports if re.search(r"[. ]_", line)] == []
