"""`aictl workspace stop` and `save`."""

from typing import Annotated

from aictl.command import Argument, Operation
from aictl.errors import BadInput
from aictl.results import ChangeEntry, ChangeReport, general_notices
from aictl.teaching.user import file_service, registry, workspaces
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


class SavedImage(ChangeReport):
    image: str
    digest: str


class SaveWorkspace(Operation, UserCommand):
    """Save your running workspace as an image, with what pip has installed. A teacher's is offered to the class.

    Example: aictl workspace save week3:1
    """

    words = "workspace save"
    name: Annotated[str, Argument(metavar="NAME:TAG")]

    def run(self, context: UserContext) -> SavedImage:
        with context.access.session() as session:
            own = registry.required(registry.of_user(session))
            repository, tag = own.reference(self.name)
            home, _, name = repository.rpartition("/")
            if home != own.home:
                raise BadInput("a workspace is saved among your own images. Write NAME:TAG.", "image_name_invalid")
            if file_service.result(session, "save-image", name=name, tag=tag, dry_run=True)["exists"]:
                context.confirm(f"Replace {repository}:{tag}?")
            for record in file_service.records(session, "save-image", name=name, tag=tag, dry_run=context.dry_run):
                if "progress" in record:
                    context.say(record["progress"])
        image, saved = f"{repository}:{tag}", record["result"]
        warnings = general_notices(file_service.left_out_warnings(saved["left_out"]))
        changes = [ChangeEntry(host=image, what="save the workspace")]
        return SavedImage(changes=changes, warnings=warnings, image=image, digest=saved["digest"])
