"""`aictl backup list` and `verify`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict

from aictl.cluster import backup
from aictl.command import Argument, Query
from aictl.errors import AictlError, Refused
from aictl.queries.hosts import ask_hosts
from aictl.site.context import SiteContext
from ansible_collections.aictl.cluster.plugins.module_utils.backup import backups


class HostBackup(TypedDict):
    name: str
    bytes: int
    created: str
    host: str
    reason: str
    kubernetes: str


class HostBackups(TypedDict):
    # Oldest first.
    backups: list[HostBackup]


class ListBackups(Query):
    """List the backups that the control hosts keep.

    Example: aictl backup list
    """

    words = "backup list"

    def run(self, context: SiteContext) -> HostBackups:
        call = partial(backups.listing, folder=context.site.settings.backup.folder)
        outcome = ask_hosts(context, dict.fromkeys(context.site.with_role("control"), call))
        unreachable = [f"{failure.host}: {failure.cause}" for failure in outcome.failures]
        if len(unreachable) == len(context.site.with_role("control")):
            raise AictlError("no control host answers. " + " ".join(unreachable), "unreachable")
        for message in unreachable:
            context.warn(message)
        found = [own for result in outcome.results.values() for own in result.get("backups", [])]
        return HostBackups(backups=sorted(found, key=lambda own: own["name"]))


class VerifiedBackup(TypedDict):
    # Its head as docs/backups.md describes it, with its `files` and whether it has the `usage` records.
    backup: dict[str, Any]


class VerifyBackup(Query):
    """Check that a backup is whole and that the passphrase opens it. It needs no site and no host.

    Example: aictl backup verify mysite.backup
    """

    words = "backup verify"
    file: Annotated[Path, Argument()]

    def run(self, context: SiteContext) -> VerifiedBackup:
        try:
            backup.read_backup_head(str(self.file))
            opened = backup.open_backup(str(self.file), backup.ask_passphrase(context))
        except Refused as error:  # A check that did not pass, where a restore would be refused.
            raise AictlError(str(error), "damaged_backup") from None
        facts = {key: value for key, value in opened.facts.items() if key != "nonce"}
        return VerifiedBackup(backup=facts | {"files": opened.files, "usage": opened.has_usage})
