"""`aictl user`, but for its list."""

from collections.abc import Sequence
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
from aictl.teaching import passwords, quantities
from aictl.teaching.admin import enrolment, removal, roster_columns, roster_import, tenants, users
from aictl.teaching.admin.limit_options import read_limits
from aictl.teaching.admin.roster import Person, read_roster
from aictl.teaching.admin.session import AdminSession, open_admin_session
from aictl.teaching.admin.transaction import account_change
from aictl.teaching.names import checked
from aictl.teaching.records import Tenant, all_tenants, all_users, tenant_named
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
    """Add a user, and print a first password. A user who exists joins that tenant too, and changes as given.

    Example: aictl user add 2026001 --tenant vision
    """

    words = "user add"
    name: Annotated[str, Argument()]
    tenant: Annotated[str, Option("Its name or its title.")]
    role: Annotated[str | None, Option("In that tenant: viewer, member or admin. At first member.")] = None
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
        person: dict[str, Any] = {"name": checked("user", self.name)}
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
            tenant = tenant_named(admin.api, self.tenant)
            person["tenant"] = tenant.name
            for name, most in limits.items():
                resource = tenants.resource_named(Nodes(admin.api), name, tenant)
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
    """Add the users and the classes of a roster, and update those who exist. It removes nobody.

    Example: aictl user import school.xlsx
    """

    words = "user import"
    file: Annotated[Path, Argument("CSV, XLSX or XLS.")]
    tenant: Annotated[str | None, Option("For all of them, whatever the roster says.")] = None
    passwords: Annotated[Path | None, Option("A new .csv for the first passwords. By default, beside it.", "FILE")] = (
        None
    )
    check: Annotated[bool, Option("Only show how the file is read. It needs no site, and contacts no host.")] = False

    def _new_classes(self, admin: AdminSession, people: Sequence[Person]) -> dict[str, Tenant]:
        if self.tenant:
            return {}
        taken = [item["metadata"]["name"] for item in admin.api.items("/api/v1/namespaces")]
        return roster_import.new_classes(people, all_tenants(admin.api), taken)

    def _question(self, context: SiteContext, people: Sequence[Person]) -> str:
        question = f"Import {len({person.name for person in people})} users"
        if context.will_ask and context.prompts.can_confirm and not self.tenant:
            with open_admin_session(context.site) as admin:
                if titles := [own.title or own.name for own in self._new_classes(admin, people).values()]:
                    question += f", and make the classes {', '.join(titles)}"
        return f"{question}?"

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
        context.confirm(self._question(context, people))
        written = None

        def hand_out(made: dict[str, str]) -> None:
            nonlocal written
            written = str(roster_import.write_passwords(self.passwords, self.file, placed, made, known))
            context.say(f"The first passwords are in {written}. Hand them out, and delete it.")
            enrolment.forget_passwords(admin, made)

        with account_change(context, self.words, self.file.name) as admin:
            if self.passwords and self.passwords.exists() and not admin.is_resumed:
                raise not_new
            new = self._new_classes(admin, people)
            known = all_tenants(admin.api) | new
            tenant = tenant_named(admin.api, self.tenant).name if self.tenant else None
            placed = roster_import.placed(people, tenant, known, all_users(admin.api))
            # So that no class is made for a roster that is refused.
            enrolment.revise_all(all_users(admin.api, with_leaving=True), placed, known)
            just_made = [tenants.create(admin, name, {}, title=own.title) for name, own in new.items()]
            enrolment.enrol(admin, placed, hand_out, just_made)
            for own in just_made:
                advice = f"Give it some with `aictl tenant edit {own.name} --cards CARD=N`."
                admin.warnings.append(f"the class {own.title or own.name} is new, and has no cards. {advice}")
        return ImportReport(**admin.report(), passwords_file=written)


class RemoveUsers(Operation):
    """Remove users, with their credentials and their work in the cluster. Their files stay.

    Example: aictl user remove 2026001 2026002
    """

    words = "user remove"
    names: Annotated[list[str], Argument()]
    tenant: Annotated[str | None, Option("From this one only. Whoever is in another keeps the login and the home.")] = (
        None
    )
    delete_data: DeleteData = False
    evict_jobs: EndJobs = False

    def run(self, context: SiteContext) -> ChangeReport:
        files = ", and delete their files" if self.delete_data else ""
        where = f" from {self.tenant}" if self.tenant else ""
        context.confirm(f"Remove {', '.join(self.names)}{where}{files}?")
        with account_change(context, self.words, " ".join(self.names) + where) as admin:
            tenant = tenant_named(admin.api, self.tenant).name if self.tenant else None
            removal.remove(admin, self.names, self.evict_jobs, self.delete_data, tenant)
            enrolment.forget_passwords(admin, set(self.names) - all_users(admin.api).keys())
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
