"""`aictl workspace stop`."""

from typing import Annotated

from aictl.command import Argument, Operation
from aictl.errors import BadInput
from aictl.results import ChangeEntry, ChangeReport
from aictl.teaching.user import workspaces
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.options import WholeTenant
from aictl.wording import listed


class StopWorkspaces(Operation, UserCommand):
    """Stop your workspace, or as a tenant's admin those of others. Saved files stay, and what is running ends.

    Example: aictl workspace stop 2026001 2026002
    """

    words = "workspace stop"
    users: Annotated[list[str], Argument(metavar="[USER...]")] = []
    whole_tenant: WholeTenant = False

    def run(self, context: UserContext) -> ChangeReport:
        if self.users and self.whole_tenant:
            raise BadInput("name users, or give --all, but not both.", "conflicting_options")
        is_for_others = bool(self.users) or self.whole_tenant
        with context.access.scope(is_for_others) as scope:
            # The site's admin has none of their own, and that must not mean everyone's.
            if not is_for_others and not scope.owner:
                raise BadInput("say whose workspace to stop, or give --all.", "user_required")
            pods = workspaces.stoppable(*scope, self.users)
            users = list(map(workspaces.user_of, pods))
            if pods:
                context.confirm(f"Stop the workspaces of {listed(users)}?")
            if not context.dry_run:
                for pod in pods:
                    scope.api.delete(pod)
        return ChangeReport(changes=[ChangeEntry(host=f"workspace {user}", what="stop") for user in users], warnings=[])
