"""Runs aictl's modules from an action plugin, many in one SSH command. Each is stopped at its first change."""

import importlib
import shlex
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from aictl.engine import ssh
from aictl.engine.host_session import CALL_FAILED, LONG, SUDO_REFUSED, Call, HostFailed, HostSession, remote_words
from aictl.errors import BadInput
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Action, Result
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command

PLUGINS = "ansible_collections.aictl.cluster.plugins"
# The survey waits for what a killed run has left at work.
_READING = LONG._replace(answer_s=24 * 3600)


def definition_of(module: str) -> Module:
    found: Module = importlib.import_module(f"{PLUGINS}.modules.{module.removeprefix('aictl.cluster.')}").MODULE
    return found


def module_call(module: Module, arguments: Mapping[str, Any]) -> Call:
    """With the defaults and the types that the module would give them."""
    validated = ArgumentSpecValidator(module.options).validate(dict(arguments))
    if validated.error_messages:
        raise BadInput("{cause}", "invalid_arguments", cause="; ".join(validated.error_messages))
    return partial(module.work, **validated.validated_parameters)


def open_session(templar: Any, variables: Mapping[str, Any], sudo_password: str | None, python: str) -> HostSession:
    """`variables` are those of the host."""
    sudo = ssh.sudo(str(templar.template(variables["ansible_user"])), bool(sudo_password))
    command = ssh_command(templar, variables, shlex.join(remote_words(sudo, python)))
    return HostSession(str(variables["inventory_hostname"]), command, sudo_password)


class ReadingAction(Action):
    """Its modules change nothing, so they need no Ansible, and a host with no drift gets no connection of Mitogen's."""

    def module(self, variables: dict[str, Any], module: str, /, **arguments: Any) -> Result:
        call = module_call(definition_of(module), arguments)
        python = str(self._templar.template(variables["ansible_python_interpreter"]))
        try:
            with closing(open_session(self._templar, variables, self.sudo_password(variables), python)) as session:
                answer = session.call(call, _READING, self._task.check_mode)
        except HostFailed as error:
            # One more wrong password could lock the account.
            if error.failure.code in (CALL_FAILED, SUDO_REFUSED):
                return {"failed": True, "msg": error.failure.cause, "advice": error.failure.advice}
            # Ansible may have another way in.
            return super().module(variables, module, **arguments)
        for note in answer.notes:
            self._display.warning(note)
        return {"notes": answer.notes, **answer.found}
