"""Who is typing: the site's admin, or a user with a kubeconfig."""

import os
from collections.abc import Iterator, Mapping
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from aictl.cli.invocation import Invocation, is_student_edition
from aictl.cli.parameters import parameter
from aictl.cli.terminal import Terminal, TerminalPrompts
from aictl.command import Command
from aictl.context import Context
from aictl.environment import process_actor
from aictl.errors import BadInput

if TYPE_CHECKING:
    from aictl.site.context import SiteContext
    from aictl.teaching.user.access import Access


def _is_users(model: type[Command]) -> bool:
    """Not by its class, whose import would slow every other command."""
    return hasattr(model, "can_impersonate")


def parameters(model: type[Command]) -> Iterator[Parameter]:
    if _is_users(model):
        info = typer.Option(metavar="FILE", envvar="AICTL_KUBECONFIG", help="A user's own credentials.")
        yield parameter("kubeconfig", Path | None, None, info)
        info = typer.Option("--tenant", metavar="CLASS", envvar="AICTL_TENANT", help="Which of your classes.")
        yield parameter("in_tenant", str | None, None, info)
    if getattr(model, "can_impersonate", False) and not is_student_edition():
        info = typer.Option("--user", metavar="NAME", help="For the site's admin: act as this user.")
        yield parameter("as_user", str | None, None, info)


def site_context(invocation: Invocation, **more: Any) -> "SiteContext":
    from aictl.site.context import SiteContext

    return SiteContext(site_path=invocation.site_path, actor=process_actor(), secrets=invocation.secrets, **more)


def _access(invocation: Invocation, kubeconfig: Path | None, user: str | None, tenant: str | None) -> "Access":
    from aictl.teaching.user.access import KubeconfigAccess

    if kubeconfig and user:
        raise BadInput(
            "--user is for the site's admin, and --kubeconfig for a user. Give one of them.", "conflicting_options"
        )
    if kubeconfig:
        return KubeconfigAccess(kubeconfig, tenant)
    has_site = invocation.site_path != Path() or Path("cluster.yml").exists()
    if is_student_edition() or not (user or has_site):  # What kubectl would use.
        return KubeconfigAccess(
            Path(os.environ.get("KUBECONFIG", "").split(os.pathsep)[0] or Path.home() / ".kube/config"), tenant
        )
    from aictl.teaching.admin.access import AdminAccess, Impersonation

    admin = site_context(invocation)
    return Impersonation(admin, user, tenant) if user else AdminAccess(admin, tenant)


def context_for(model: type[Command], invocation: Invocation, given: Mapping[str, Any], terminal: Terminal) -> Context:
    shared: dict[str, Any] = {
        "emit": terminal.show_event,
        "prompts": TerminalPrompts(),
        "dry_run": given.get("dry_run", False),
        "confirmed": given.get("yes", False),
    }
    if not _is_users(model):
        return site_context(invocation, **shared)
    from aictl.teaching.user.access import UserContext

    access = _access(invocation, given["kubeconfig"], given.get("as_user"), given["in_tenant"])
    return UserContext(access=access, actor=process_actor(), **shared)
