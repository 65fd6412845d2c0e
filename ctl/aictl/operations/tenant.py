"""`aictl tenant create`, `edit`, `sync`, `archive`, `reopen` and `delete`."""

from typing import Annotated

from pydantic import Field

from aictl.command import Argument, Operation, Option
from aictl.errors import AictlError, BadInput
from aictl.events import EarlyResult
from aictl.results import ChangeReport
from aictl.sheets.words import cleaned
from aictl.site.context import SiteContext
from aictl.teaching import quantities
from aictl.teaching.admin import archive, enrolment, tenants
from aictl.teaching.admin.limit_options import read_limits
from aictl.teaching.admin.session import AdminSession
from aictl.teaching.admin.transaction import account_change
from aictl.teaching.names import SLICE, SLICE_MEMORY, checked
from aictl.teaching.records import Tenant, all_tenants, all_users
from aictl.teaching.titles import checked_title, is_title
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import EACH

TenantName = Annotated[str, Argument("Its name, or its title in any language.")]
DeleteData = Annotated[bool, Option("Delete the files and the claims too, for good.")]
EndJobs = Annotated[bool, Option("End running jobs. Their work is lost.")]


class PasswordReport(ChangeReport):
    # Those that aictl has made, by user.
    passwords: dict[str, str]


def hand_out_passwords(context: SiteContext, admin: AdminSession, made: dict[str, str]) -> PasswordReport:
    """The cluster keeps them until they have really reached the caller."""
    report = PasswordReport(**admin.report(), passwords=made)
    context.emit(EarlyResult(report))
    enrolment.forget_passwords(admin, made)
    return report


class TenantOperation(Operation):
    name: TenantName
    cpu: Annotated[str | None, Option("The quota. At first 16.", "CORES")] = None
    memory: Annotated[str | None, Option("The quota. At first 64Gi.", "SIZE")] = None
    storage: Annotated[str | None, Option("The quota for claims. At first 500Gi.", "SIZE")] = None
    scratch: Annotated[str | None, Option("What each user may write to one node's disk. At first 100Gi.", "SIZE")] = (
        None
    )
    user_disk: Annotated[str | None, Option("What each user may keep on the share. At first 100Gi.", "SIZE")] = None
    user_files: Annotated[str | None, Option("How many files each user may keep. At first 1000000.", "N")] = None
    cards: Annotated[list[str], Option("The quota of a card or slice. At first 0. Repeatable.", "CARD=N")] = []
    card_memory: Annotated[str | None, Option("The quota for slices of cards that are shared by memory.", "GB")] = None
    user_cpu: Annotated[str | None, Option("What each member may use at once, or `none` for no limit.", "CORES")] = None
    user_memory: Annotated[str | None, Option("What each member may use at once, or `none`.", "SIZE")] = None
    user_cards: Annotated[list[str], Option("What each member may use at once, or `none`. Repeatable.", "CARD=N")] = []
    user_card_memory: Annotated[str | None, Option("What each member may use at once, or `none`.", "GB")] = None
    user_jobs: Annotated[str | None, Option("How many jobs each member may run at once, or `none`.", "N")] = None
    weight: Annotated[
        int | None,
        Field(ge=0, le=65535),
        Option("Its share of a full cluster. At first 1. With 0, it gets only what is idle."),
    ] = None
    mlflow: Annotated[bool | None, Option("Where the add-on is switched on.")] = None
    title: Annotated[str | None, Option("What people call it, in any language.", "TEXT")] = None
    description: Annotated[str | None, Option(metavar="TEXT")] = None

    def quota(self) -> dict[str, str]:
        """The parts that are given."""
        stated = {
            "cpu": ("--cpu", self.cpu, quantities.cores),
            "memory": ("--memory", self.memory, quantities.size),
            "storage": ("--storage", self.storage, quantities.size),
            "scratch": ("--scratch", self.scratch, quantities.size),
            "disk": ("--user-disk", self.user_disk, quantities.size),
            "files": ("--user-files", self.user_files, quantities.file_count),
        }
        quota = {key: read(flag, text) for key, (flag, text, read) in stated.items() if text is not None}
        if self.card_memory is not None:
            quota[SLICE_MEMORY] = quantities.card_mib("--card-memory", self.card_memory)
            # No slice is below 1 GB, so only the memory binds.
            quota[SLICE] = str(int(quota[SLICE_MEMORY]) // 1024)
        limits = read_limits(
            "--user-", self.user_cpu, self.user_memory, self.user_jobs, self.user_card_memory, self.user_cards
        )
        return quota | tenants.parse_cards(self.cards) | {EACH + key: most for key, most in limits.items()}

    def settings(self) -> dict[str, object]:
        return {
            "description": self.description and cleaned(self.description),
            "title": self.title and checked_title(self.title),
            "weight": self.weight,
            "mlflow": self.mlflow,
        }


class CreateTenant(TenantOperation):
    """Make a namespace with its quotas, guards and folders. It changes nothing of others', so it does not ask.

    Example: aictl tenant create 人工智能2401班 --cpu 64 --memory 256Gi --cards L40S=4
    """

    words = "tenant create"
    admin: Annotated[str | None, Option("Add this user as its admin.", "USER")] = None

    def run(self, context: SiteContext) -> PasswordReport:
        quota, settings, made = self.quota(), self.settings(), dict[str, str]()
        if not is_title(self.name):
            checked("tenant", self.name)
        elif self.title:
            raise BadInput("give the title once: as the name, or with --title.", "conflicting_options")
        else:
            settings["title"] = checked_title(self.name)
        teachers = [checked("user", self.admin)] if self.admin else []
        with account_change(context, self.words, self.name) as session:
            name = tenants.name_of_title(session, cleaned(self.name)) if is_title(self.name) else self.name
            people = [{"name": teacher, "tenant": name, "role": "admin"} for teacher in teachers]
            known = {name: Tenant(name)} | all_tenants(session.api)
            enrolment.revise_all(all_users(session.api, with_leaving=True), people, known)
            tenant = tenants.create(session, name, quota, **settings)
            if people and context.dry_run:
                session.make(f"user {self.admin}", f"be an admin of {name}")
            elif people:
                enrolment.enrol(session, people, made.update, [tenant])
            return hand_out_passwords(context, session, made)


class EditTenant(TenantOperation):
    """Change what is given. Of smaller quotas, only those of disk end what runs.

    Example: aictl tenant edit vision --cards L40S=8
    """

    words = "tenant edit"

    def run(self, context: SiteContext) -> ChangeReport:
        quota = self.quota()
        with account_change(context, self.words, self.name) as admin:
            tenants.edit(admin, self.name, quota, **self.settings())
        return admin.report()


class SyncTenants(Operation):
    """Bring all tenants up to date with the cluster's add-ons, shares and login hosts, as `apply` does.

    Example: aictl tenant sync
    """

    words = "tenant sync"

    def run(self, context: SiteContext) -> ChangeReport:
        with account_change(context, self.words) as admin:
            problems = tenants.sync(admin)
        if problems:
            raise AictlError("\n".join(problems), "tenant_sync_failed")
        return admin.report()


class ArchiveTenant(Operation):
    """Close a class at the end of its term. Nothing runs in it any more, and everyone keeps their login and home.

    Example: aictl tenant archive 人工智能2401班
    """

    words = "tenant archive"
    name: TenantName
    evict_jobs: EndJobs = False

    def run(self, context: SiteContext) -> ChangeReport:
        context.confirm(f"Archive {self.name}?")
        with account_change(context, self.words, self.name) as admin:
            archive.archive(admin, self.name, self.evict_jobs)
        return admin.report()


class ReopenTenant(Operation):
    """Open an archived class again, with its members, their roles and its quotas.

    Example: aictl tenant reopen 人工智能2401班
    """

    words = "tenant reopen"
    name: TenantName

    def run(self, context: SiteContext) -> ChangeReport:
        with account_change(context, self.words, self.name) as admin:
            archive.reopen(admin, self.name)
        return admin.report()


class DeleteTenant(Operation):
    """Delete a tenant, and those of its users who are in no other. Their files stay.

    Example: aictl tenant delete vision --dry-run
    """

    words = "tenant delete"
    name: TenantName
    delete_data: DeleteData = False
    evict_jobs: EndJobs = False

    def run(self, context: SiteContext) -> ChangeReport:
        files = " and all their files" if self.delete_data else ""
        context.confirm(f"Delete {self.name} with its users{files}?")
        with account_change(context, self.words, self.name) as admin:
            tenants.delete(admin, self.name, self.evict_jobs, self.delete_data)
        return admin.report()
