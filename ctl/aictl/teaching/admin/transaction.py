"""What surrounds each change of tenants or users: the lock, the repair of a run that was cut short, and the copies.

A tenant's namespace and a user's Secret are the records. A command changes one in a single write, and all other
objects follow from them, so whoever takes the lock next can put those right.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from aictl.cluster.replication import sync_copies
from aictl.errors import Refused
from aictl.site.context import SiteContext
from aictl.teaching.admin import account_copies, enrolment, removal, tenants
from aictl.teaching.admin.lock import AccountsLock
from aictl.teaching.admin.session import AdminSession, open_admin_session
from aictl.teaching.records import all_tenants, all_users


def _repair(admin: AdminSession) -> None:
    """It deletes no file and no work: only the command that was asked to may do that."""
    enrolment.complete(admin)
    in_use, being_deleted = all_tenants(admin.api), all_tenants(admin.api, being_deleted=True)
    for user in all_users(admin.api, with_leaving=True).values():
        if user.is_leaving or user.roles.keys() <= being_deleted.keys():
            removal.lock_out(admin, user)
    for tenant in in_use.values():
        tenants.keep_guards(admin, tenant)


@contextmanager
def changing(admin: AdminSession, command: str, actor: str, restoring: bool = False) -> Iterator[AdminSession]:
    """`command` says what is done and to whom, so that a run can tell that it is a repetition."""
    if admin.control_plane.is_restoring and not restoring:
        # The cluster has the backup's users, and they would be copied as if they were today's.
        raise Refused("a restore is under way, or was cut short. Wait for it, or run it again.", "restore_unfinished")
    if admin.dry_run:
        yield admin
        return
    lock, is_in_order = AccountsLock(admin.api, command, actor), False
    lock.acquire()
    try:
        guarded = replace(admin, api=admin.api.guarded(lock.require), is_resumed=lock.interrupted == command)
        if lock.interrupted:
            _repair(guarded)
        lock.has_written = False
        try:
            yield guarded
        except Exception:
            is_in_order = not lock.has_written and not guarded.is_resumed
            raise
        account_copies.save(guarded)
        is_in_order = True
    finally:
        lock.release(finished=is_in_order)


@contextmanager
def account_change(context: SiteContext, *words: str) -> Iterator[AdminSession]:
    """For an operation. `words` are the command and its subjects."""
    with open_admin_session(context.site, context.dry_run) as admin:
        context.raise_if_cancelled()
        with changing(admin, " ".join(words), context.actor) as locked:
            yield locked
    if not context.dry_run:
        sync_copies(context)
