"""Runs aictl's modules from an action plugin, many in one SSH command. Each is stopped at its first change."""

import importlib
import shlex
from collections.abc import Mapping
from functools import partial
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from aictl.engine import ssh
from aictl.engine.host_session import Call, HostSession, remote_words
from aictl.errors import BadInput
from ansible_collections.aictl.cluster.plugins.module_utils.common.module import Module
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_ssh import ssh_command

PLUGINS = "ansible_collections.aictl.cluster.plugins"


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
