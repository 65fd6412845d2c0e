"""Reads the customer's list of hosts, and finds every fault in it in one pass."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Address
from typing import Any

from pydantic import TypeAdapter, ValidationError

from aictl.errors import BadInput, Finding, InvalidFiles
from aictl.onboard.columns import MANAGEMENT, READERS, SECRETS, is_blank, read_address
from aictl.sheets.table import Table, letter
from aictl.sheets.words import cleaned, folded, visible
from aictl.sheets.write import restored
from aictl.site.model import Site
from aictl.site.values import HostName
from aictl.site.wording import unknown


@dataclass
class Listed:
    row: int
    name: str
    # Only what the sheet states.
    entry: dict[str, Any]
    secrets: dict[str, str] = field(repr=False)


def _settle_management(site: Site, table: Table) -> None:
    """Its addresses decide what it is, if they all lie in one of the site's networks."""
    if MANAGEMENT not in table.columns or {"address", "bmc"} <= table.columns.keys():
        table.columns.pop(MANAGEMENT, None)
        return
    cells, networks = [cleaned(table.cell(number, MANAGEMENT)) for number in table.rows], site.settings.networks
    index = table.columns.pop(MANAGEMENT)
    for key, network in (("address", networks.service), ("bmc", networks.bmc)):
        try:
            addresses = [IPv4Address(read_address(cell)) for cell in cells if not is_blank(cell)]
        except ValueError:
            break
        if key not in table.columns and network and all(address in network.cidr for address in addresses):
            table.columns[key] = index
            return
    choices = " or ".join(f"{letter(index)}={key}" for key in ("bmc", "address", "ignore"))
    message = f"this may be the host's address or its BMC's. Say which, with --column {choices}."
    raise InvalidFiles([table.finding(table.header_row, index, message)])


class Reader:
    def __init__(self, site: Site, table: Table, models: Mapping[str, str], default_profile: str | None) -> None:
        """`models` gives the profile for what the sheet calls a model."""
        for profile in {*models.values(), *filter(None, [default_profile])} - site.profiles.keys():
            raise BadInput(unknown("profile", profile, site.profiles))
        self.site, self.table, self.default_profile = site, table, default_profile
        self.profiles = {folded(name): name for name in site.profiles} | {folded(k): v for k, v in models.items()}
        self.errors: list[Finding] = []
        self.warnings: list[Finding] = []
        self._first_use: dict[str, tuple[int, str]] = {}
        self._names = TypeAdapter(HostName)

    def _fault(self, number: int, key: str, message: str) -> None:
        self.errors.append(self.table.finding(number, self.table.columns.get(key), message))

    def _value(self, number: int, key: str, text: str) -> Any:
        value = READERS[key](text)
        if key == "name":
            try:
                self._names.validate_python(value)
            except ValidationError as error:
                raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
        if key == "profile":
            if folded(value) not in self.profiles:
                raise ValueError(f"{unknown('profile', value, self.site.profiles)} --model 'TEXT=PROFILE' maps one.")
            return self.profiles[folded(value)]
        if key in ("name", "address", "bmc", "mac"):
            row, column = self._first_use.setdefault(value, (number, key))
            if (row, column) != (number, key):
                raise ValueError(f"{value} is repeated from row {row}, column {letter(self.table.columns[column])}.")
        return value

    def _secrets(self, number: int) -> Iterator[tuple[str, str]]:
        for key in SECRETS:
            if not is_blank(typed := self.table.cell(number, key)):
                secret = visible(typed).strip()
                if not secret.isprintable():
                    self._fault(number, key, "a password must be one line of text.")
                elif secret != typed or not secret.isascii():
                    message = "check this password: it has unusual characters, or spaces around it, which are dropped."
                    self.warnings.append(self.table.finding(number, self.table.columns[key], message))
                yield key, secret

    def _host(self, number: int) -> Listed | None:
        table, faults = self.table, len(self.errors)
        if any(map(cleaned, table.rows[number][len(table.headers) :])):
            message = "it has more cells than the header. Put quotes around a cell that holds a separator."
            self.errors.append(table.finding(number, len(table.headers), message))
            return None
        cells = {key: cleaned(text) for key in READERS if not is_blank(text := table.cell(number, key))}
        if "description" in cells:  # Prose keeps its own punctuation.
            cells["description"] = restored(" ".join(visible(table.cell(number, "description")).split()))
        if not cells.keys() & {"name", "address", "bmc", "mac"}:
            self.warnings.append(table.finding(number, None, "it has no name and no address, and is left out."))
            return None
        entry = {}
        for key, text in cells.items():
            try:
                entry[key] = self._value(number, key, text)
            except ValueError as error:
                self._fault(number, key, str(error))
        name, secrets = entry.pop("name", ""), dict(self._secrets(number))
        if name not in self.site.settings.hosts:
            entry = ({"profile": self.default_profile} if self.default_profile else {}) | entry
            for key in (key for key in ("name", "address", "profile") if key not in (*cells, *entry)):
                self._fault(
                    number, key, f"the {key} is missing. Fill it in{', or use --profile' * (key == 'profile')}."
                )
        return Listed(number, name, entry, secrets) if len(self.errors) == faults else None

    def hosts(self) -> list[Listed]:
        """Those with no fault. The others are in `errors`."""
        table = self.table
        _settle_management(self.site, table)
        for key in (key for key in ("name", "address") if key not in table.columns):
            message = f"no column gives the {key}. Name one so, or use --column 'HEADER={key}'."
            raise InvalidFiles([table.finding(table.header_row, None, message)])
        found = [host for number in table.rows if (host := self._host(number))]
        if not found and not self.errors:
            self.errors.append(table.finding(table.header_row, None, "there is no host under this header."))
        return found
