"""Puts the people of a roster into the cluster's tenants, and writes their first passwords."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from aictl.errors import BadInput, Finding, InvalidFiles
from aictl.sheets.write import write_sheet
from aictl.site.yaml.document import in_file_order
from aictl.teaching.admin.roster import Person
from aictl.teaching.records import Tenant, User, find_tenant
from aictl.teaching.titles import checked_title, find_alike, name_for


def require_classes(people: Sequence[Person]) -> None:
    if unplaced := next((person for person in people if not person.class_name), None):
        layout = unplaced.record.layout
        raise InvalidFiles([layout.finding(layout.header_row, None, "no column gives the tenant. Add --tenant.")])


def tenant_of_class(class_name: str, tenants: Mapping[str, Tenant]) -> str | None:
    """The tenant that has it as its name or its title, or else one whose name, title or description is like it."""
    if found := find_tenant(class_name, tenants):
        return found.name
    return find_alike(class_name, {name: (name, own.title, own.description) for name, own in tenants.items()})


def new_classes(people: Sequence[Person], tenants: Mapping[str, Tenant], taken: Collection[str]) -> dict[str, Tenant]:
    """A tenant for each class that has none. `taken` has the names of all namespaces."""
    planned: dict[str, Tenant] = {}
    firsts: dict[str | None, Person] = {}
    for person in people:
        firsts.setdefault(person.class_name, person)
    for class_name, person in firsts.items():
        try:
            if class_name and not tenant_of_class(class_name, {**tenants, **planned}):
                title = checked_title(class_name)
                name = name_for(title, {*taken, *planned})
                planned[name] = Tenant(name, title="" if title == name else title)
        except BadInput as error:
            raise InvalidFiles([person.record.finding("tenant", str(error))]) from None
    return dict(sorted(planned.items()))


def _is_namesake(person: Person, known: Mapping[str, User]) -> bool:
    """Two mail addresses can begin alike, and then the name alone does not say who is meant."""
    old, address = known.get(person.name), person.stated.get("email", "").lower()
    is_from_address = "@" in person.record.cell("name")
    return bool(old and old.email and address and is_from_address and old.email.lower() != address)


def placed(
    people: Sequence[Person], tenant: str | None, tenants: Mapping[str, Tenant], known: Mapping[str, User]
) -> list[dict[str, Any]]:
    """The stated fields of each user, once for each tenant. `tenant` overrides the roster's classes."""
    errors: list[Finding] = []
    classes = {person.class_name for person in people}
    by_class = {name: tenant or tenant_of_class(name or "", tenants) for name in classes}
    users: dict[tuple[str, str | None], tuple[int, dict[str, Any]]] = {}
    firsts: dict[str, Person] = {}
    for person in people:
        stated = {"tenant": by_class[person.class_name]} | person.stated
        row, first = users.setdefault((person.name, stated["tenant"]), (person.record.number, stated))
        if first.get("role") != stated.get("role"):
            message = f"{person.name} is in row {row} too, and has one role in a tenant. Keep one of them."
            errors.append(person.record.finding("name", message))
        twin = firsts.setdefault(person.name, person)
        if twin.stated.get("password") != stated.get("password", twin.stated.get("password")):
            message = f"{person.name} has another password in row {twin.record.number}. Give it in that row only."
            errors.append(person.record.finding("password", message))
        if _is_namesake(person, known):
            message = f"the user {person.name} has another mail address. Give the roster a column Username."
            errors.append(person.record.finding("name", message))
    if errors:
        raise InvalidFiles(in_file_order(errors))
    return [stated for _, stated in users.values()]


def write_passwords(
    file: Path | None,
    roster: Path,
    people: Sequence[Mapping[str, Any]],
    made: Mapping[str, str],
    tenants: Mapping[str, Tenant],
) -> Path:
    """Never over an earlier import's, which may not have been handed out yet."""
    suffixes = chain([""], (f"-{number}" for number in count(2)))
    beside = (roster.with_name(f"{roster.stem}-passwords{suffix}.csv") for suffix in suffixes)
    file = next(path for path in chain([file] if file else [], beside) if not path.exists())
    rows: dict[str, list[str]] = {}
    for person in people:
        name, tenant = person["name"], tenants[person["tenant"]]
        if name in made:
            rows.setdefault(name, [name, person.get("full_name", ""), tenant.name, made[name], tenant.title])
    table = [["Username", "Full name", "Tenant", "Password", "Title"], *rows.values()]
    has_titles = any(row[-1] for row in rows.values())
    write_sheet(file, table if has_titles else [row[:-1] for row in table], mode=0o600)
    return file
