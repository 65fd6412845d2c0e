"""`aictl workspace list`."""

from typing import TypedDict

from aictl.command import Query
from aictl.teaching.user import workspaces
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.options import WholeTenant


class WorkspaceList(TypedDict):
    workspaces: list[workspaces.WorkspaceSummary]


class ListWorkspaces(Query, UserCommand):
    """List workspaces, with the cards that each holds, or why it waits.

    Example: aictl workspace list --all
    """

    words = "workspace list"
    whole_tenant: WholeTenant = False

    def run(self, context: UserContext) -> WorkspaceList:
        with context.access.scope(self.whole_tenant) as scope:
            return WorkspaceList(workspaces=workspaces.report(*scope))
