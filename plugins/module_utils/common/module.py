"""The one bridge between Ansible and the plain Python of module_utils."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError, Refusal
from ansible_collections.aictl.cluster.plugins.module_utils.common.files import is_disk_full


def _result(changes: Changes) -> dict[str, Any]:
    """Ansible would send all the arguments back, and make an event of a diff that is empty."""
    return {"invocation": {}} | {key: value for key, value in changes.result().items() if value or key != "diff"}


class Module:
    """A function and its options. The controller reads both too, to call it with no Ansible."""

    def __init__(self, work: Callable[..., Mapping[str, Any] | None], /, **options: dict[str, Any]) -> None:
        self.work, self.options = work, options

    def run(self) -> None:
        """Calls `work(changes, **arguments)`, and reports what it changed, or why it failed."""
        module = AnsibleModule(argument_spec=self.options, supports_check_mode=True)
        changes = Changes(module.check_mode)
        try:
            found = self.work(changes, **module.params) or {}
        except (HostError, OSError) as error:
            advice = getattr(error, "advice", "")
            if is_disk_full(error):
                advice = "Free some space on the host. `df -h` and `df -i` there show which disk is full."
            module.fail_json(msg=str(error), advice=advice, refused=isinstance(error, Refusal), **_result(changes))
            return
        for warning in [*changes.warnings, *changes.news]:
            module.warn(warning)
        module.exit_json(**_result(changes), **found)
