"""Merges a host list into the site file, and makes one from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from aictl.engine import vault
from aictl.errors import Finding, InvalidFiles
from aictl.onboard.columns import HEADERS, SECRETS
from aictl.onboard.host_list import Listed
from aictl.sheets.table import Table
from aictl.site.edit import Editor
from aictl.site.load import OVERRIDES_FILE, load_site
from aictl.site.model import Site


@dataclass
class Merge:
    editor: Editor
    site: Site
    changes: list[dict[str, str]] = field(default_factory=list)
    # Whether a value that the site has is replaced.
    overwrites: bool = False
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    def save(self) -> None:
        """The vault first: it is the one that may refuse."""
        if self.secrets:
            vault.store_all(self.site, self.secrets)
        self.editor.save()


def stated(site: Site, name: str) -> dict[str, Any]:
    return (site.servers.get(name) or site.devices[name]).model_dump(mode="json")


def _differing(site: Site, host: Listed) -> dict[str, Any]:
    found = stated(site, host.name)
    return {k: v for k, v in host.entry.items() if (sorted(v) != sorted(found[k]) if k == "roles" else v != found[k])}


def _in_words(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value or "")


def _by_row(table: Table, hosts: Sequence[Listed], finding: Finding) -> Finding:
    """A fault of the merged site, at the cell that it comes from."""
    for host in hosts:
        if found := re.match(rf"hosts\.{re.escape(host.name)}(?:\.(\w+)\S*)?: (.*)", finding.message, re.DOTALL):
            return table.finding(host.row, table.columns.get(found[1] or "name"), found[2])
    for host in hosts:  # Of two that clash, the one that comes later in the file gets the blame.
        if found := re.search(rf" hosts\.{re.escape(host.name)}\.(\w+) ", finding.message):
            other = finding.message.partition(":")[0]
            message = f"{host.entry.get(found[1])} is already used as {other}. Choose another."
            return table.finding(host.row, table.columns.get(found[1]), message)
    return Finding(f"{table.file}:{table.header_row}", f"the site would not be valid: {finding.message}")


def merge(site: Site, table: Table, hosts: Sequence[Listed]) -> Merge:
    """In memory. An empty cell leaves a value as it is, and no host is ever removed."""
    result, new = Merge(Editor(site.file), site), {}
    for host in hosts:
        result.secrets |= {f"hosts.{host.name}.{key}": secret for key, secret in host.secrets.items()}
        if host.name not in site.settings.hosts:
            is_server = site.profiles[host.entry["profile"]].kind == "server"
            entry = {"profile": None, "address": None, "bmc": None, "roles": ["compute"] * is_server} | host.entry
            new[host.name] = {key: value for key, value in entry.items() if value}
            result.changes.append({"host": host.name, "what": "add to the site"})
            continue
        for key, value in _differing(site, host).items():
            old = _in_words(stated(site, host.name)[key])
            result.editor.put(("hosts", host.name, key), value)
            result.overwrites |= bool(old)
            what = f"change {key} from {old} to" if old else f"set {key} to"
            result.changes.append({"host": host.name, "what": f"{what} {_in_words(value)}"})
    after = [name for name in site.settings.hosts if name in site.servers and result.editor.has(("hosts", name))]
    result.editor.insert_all(("hosts",), new, after[-1] if after else None)
    try:
        result.site = load_site(site.file, result.editor.content)
    except InvalidFiles as error:
        raise InvalidFiles([_by_row(table, hosts, finding) for finding in error.findings]) from None
    if stuck := [(host, key) for host in hosts for key in _differing(result.site, host)]:
        message = f"{OVERRIDES_FILE} sets this. Move it into {site.file.name} first."
        raise InvalidFiles([table.finding(host.row, table.columns.get(key), message) for host, key in stuck])
    return result


def as_rows(site: Site | None, chinese: bool) -> list[list[str]]:
    """With no site, only the header, and that with columns for the passwords."""
    keys = [key for key in HEADERS if site is None or key not in SECRETS]
    hosts = [stated(site, name) | {"name": name} for name in site.settings.hosts] if site else []
    return [[HEADERS[key][chinese] for key in keys], *([_in_words(host[key]) for key in keys] for host in hosts)]
