"""`aictl user`, but for its list."""

from pathlib import Path
from typing import Annotated, Any, TypedDict

from pydantic import Field

from aictl.command import Argument, Operation, Option
from aictl.errors import BadInput
from aictl.files import write_atomically
from aictl.operations.sheet_import import SheetImport, SheetReading, explaining, read_pairs, reading_of
from aictl.operations.tenant import DeleteData, EndJobs, PasswordReport, hand_out_passwords
from aictl.results import ChangeReport, WrittenFiles
from aictl.sheets.table import read_table
from aictl.sheets.words import cleaned
from aictl.site.context import SiteContext
from aictl.teaching import quantities
from aictl.teaching.admin import enrolment, passwords, roster_columns, roster_import, tenants, users
from aictl.teaching.admin.limit_options import read_limits
from aictl.teaching.admin.roster import Person, read_roster
from aictl.teaching.admin.session import open_admin_session
from aictl.teaching.admin.transaction import account_change
from aictl.teaching.names import checked
from aictl.teaching.records import all_tenants, all_users, tenant_named
from aictl.teaching.user.nodes import Nodes
from aictl.text import MIB, decode, read_bytes

# In place of a limit of the user's own.
_AS_THE_TENANT = "tenant"


def _keys_in(file: Path) -> list[str]:
    text = decode(file, read_bytes(file, MIB, pipe=True)).content
    try:
        return roster_columns.ssh_keys(text)
    except BadInput as error:
        raise BadInput("{file}: {error}", "invalid_ssh_key", file=file, error=error) from None


class AddUser(Operation):
    """Add a user, and print a first password. Of a user who exists, change what is given.

    Example: aictl user add 2026001 --tenant vision
    """

    words = "user add"
    name: Annotated[str, Argument()]
    tenant: str
    role: Annotated[str | None, Option("viewer, member or admin. At first member.")] = None
    full_name: Annotated[str | None, Option(metavar="TEXT")] = None
    email: Annotated[str | None, Option(metavar="ADDRESS")] = None
    ssh_key: Annotated[list[Path], Option("Public keys, in place of any earlier. Repeatable.", "FILE")] = []
    no_ssh_keys: Annotated[bool, Option("Take the user's keys away.")] = False
    disk: Annotated[str | None, Option("What the user may keep on the share, or `tenant` as at first.", "SIZE")] = None
    files: Annotated[str | None, Option("How many files the user may keep, or `tenant` as at first.", "N")] = None
    cpu: Annotated[str | None, Option("What the user may use at once, `none` for no limit, or `tenant`.", "CORES")] = (
        None
    )
    memory: Annotated[str | None, Option("What the user may use at once, `none` or `tenant`.", "SIZE")] = None
    cards: Annotated[list[str], Option("What the user may use at once, `none` or `tenant`. Repeatable.", "CARD=N")] = []
    card_memory: Annotated[str | None, Option("What the user may use at once, `none` or `tenant`.", "GB")] = None
    jobs: Annotated[str | None, Option("How many jobs the user may run at once, `none` or `tenant`.", "N")] = None

    def _stated(self) -> dict[str, Any]:
        person: dict[str, Any] = {"name": checked("user", self.name), "tenant": self.tenant}
        for key, text in (("full_name", self.full_name), ("email", self.email)):
            if text is not None:
                person[key] = cleaned(text)
        if self.role:
            person["role"] = roster_columns.role(self.role)
        for key, text, read in (("disk", self.disk, quantities.size), ("files", self.files, quantities.file_count)):
            if text is not None:
                person.setdefault("quota", {})[key] = "" if text == _AS_THE_TENANT else read(f"--{key}", text)
        if self.ssh_key or self.no_ssh_keys:
            person["keys"] = [key for file in self.ssh_key for key in _keys_in(file)]
        return person

    def run(self, context: SiteContext) -> PasswordReport:
        person, made = self._stated(), dict[str, str]()
        limits = read_limits("--", self.cpu, self.memory, self.jobs, self.card_memory, self.cards, [_AS_THE_TENANT])
        with account_change(context, self.words, self.name) as admin:
            for name, most in limits.items():
                resource = tenants.resource_named(Nodes(admin.api), name, tenant_named(admin.api, self.tenant))
                person.setdefault("quota", {})[resource] = "" if most == _AS_THE_TENANT else most
            enrolment.enrol(admin, [person], made.update)
            return hand_out_passwords(context, admin, made)


RosterEntry = TypedDict("RosterEntry", {"name": str, "full_name": str | None, "class": str | None, "role": str})


class CheckedRoster(SheetReading):
    users: list[RosterEntry]


class ImportReport(ChangeReport):
    passwords_file: str | None


def _entry(person: Person) -> RosterEntry:
    stated = person.stated
    return {
        "name": person.name,
        "full_name": stated.get("full_name"),
        "class": person.class_name,
        "role": stated.get("role", "member"),
    }


class ImportUsers(SheetImport):
    """Add the users of a class roster, and update those who exist. It removes nobody.

    Example: aictl user import class.xlsx --tenant vision
    """

    words = "user import"
    file: Annotated[Path, Argument("CSV, XLSX or XLS.")]
    tenant: Annotated[str | None, Option("For all of them, whatever the roster says.")] = None
    passwords: Annotated[Path | None, Option("A new .csv for the first passwords. By default, beside it.", "FILE")] = (
        None
    )
    check: Annotated[bool, Option("Only show how the file is read. It needs no site, and contacts no host.")] = False

    def run(self, context: SiteContext) -> CheckedRoster | ImportReport:
        not_new = BadInput(
            "--passwords: {file} must be a new file that ends in .csv.", "invalid_file_name", file=self.passwords
        )
        if self.passwords and self.passwords.suffix.lower() != ".csv":
            raise not_new
        table = read_table(
            self.file, roster_columns.COLUMNS, read_pairs("--column", self.column), self.sheet, self.encoding
        )
        with explaining(context, table, ("full_name", "family_name", "given_name", "tenant")):
            people = read_roster(table, needs_class=not self.tenant, only_checking=self.check)
        if self.check:
            return CheckedRoster(users=list(map(_entry, people)), **reading_of(table))
        if not self.tenant:
            roster_import.require_classes(people)
        context.confirm(f"Import {len({person.name for person in people})} users?")
        written = None

        def hand_out(made: dict[str, str]) -> None:
            nonlocal written
            written = str(roster_import.write_passwords(self.passwords, self.file, placed, made))
            context.say(f"The first passwords are in {written}. Hand them out, and delete it.")
            enrolment.forget_passwords(admin, made)

        with account_change(context, self.words, self.file.name) as admin:
            if self.passwords and self.passwords.exists() and not admin.is_resumed:
                raise not_new
            placed = roster_import.placed(people, self.tenant, all_tenants(admin.api), all_users(admin.api))
            enrolment.enrol(admin, placed, hand_out)
        return ImportReport(**admin.report(), passwords_file=written)


class RemoveUsers(Operation):
    """Remove users, with their credentials and their work in the cluster. Their files stay.

    Example: aictl user remove 2026001 2026002
    """

    words = "user remove"
    names: Annotated[list[str], Argument()]
    delete_data: DeleteData = False
    evict_jobs: EndJobs = False

    def run(self, context: SiteContext) -> ChangeReport:
        files = ", and delete their files" if self.delete_data else ""
        context.confirm(f"Remove {', '.join(self.names)}{files}?")
        with account_change(context, self.words, *self.names) as admin:
            users.remove(admin, self.names, self.evict_jobs, self.delete_data)
            enrolment.forget_passwords(admin, self.names)
        return admin.report()


class SetPassword(Operation):
    """Set a user's password, from a prompt or standard input. It ends the user's browser sessions.

    Example: aictl user passwd 2026001 --generate
    """

    words = "user passwd"
    name: Annotated[str, Argument()]
    generate: Annotated[bool, Option("Make one, and print it.")] = False

    def run(self, context: SiteContext) -> PasswordReport:
        password = passwords.Made.new() if self.generate else context.prompts.ask_secret("New password", repeat=True)
        passwords.checked_password(password)
        with account_change(context, self.words, self.name) as admin:
            users.set_password(admin, self.name, password)
        return PasswordReport(
            **admin.report(), passwords={self.name: password} if self.generate and not context.dry_run else {}
        )


class WriteCredentials(Operation):
    """Write a user's credentials, for `aictl job` and kubectl.

    Example: aictl user credentials 2026001 2026001.kubeconfig
    """

    words = "user credentials"
    can_dry_run = False
    name: Annotated[str, Argument()]
    file: Annotated[Path, Argument("The kubeconfig to write.")]
    days: Annotated[int, Field(ge=1, le=3650), Option("How long it holds.")] = 180

    def run(self, context: SiteContext) -> WrittenFiles:
        if self.file.exists():
            raise BadInput("{file} exists. Delete it, or name another file.", "file_exists", file=self.file)
        with open_admin_session(context.site) as admin:
            write_atomically(self.file, users.kubeconfig(admin, self.name, self.days), 0o600)
        context.say(f"Wrote {self.file}.")
        return WrittenFiles(files=[str(self.file)])


class RevokeCredentials(Operation):
    """Make all of a user's kubeconfigs useless. The password and the SSH keys stay.

    Example: aictl user revoke 2026001
    """

    words = "user revoke"
    name: Annotated[str, Argument()]

    def run(self, context: SiteContext) -> ChangeReport:
        context.confirm(f"Revoke the credentials of {self.name}?")
        with account_change(context, self.words, self.name) as admin:
            users.revoke(admin, self.name)
        return admin.report()
