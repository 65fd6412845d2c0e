"""What surrounds each change of tenants or users: the lock, the repair of a run that was cut short, and the copies.

A tenant's namespace and a user's Secret are the records. A command changes one in a single write, and all other
objects follow from them, so whoever takes the lock next can put those right.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from aictl.errors import Refused
from aictl.teaching import account_copies, enrolment, tenants, users
from aictl.teaching.lock import AccountsLock
from aictl.teaching.office import Office
from aictl.teaching.records import all_tenants, all_users


def _repair(office: Office) -> None:
    """It deletes no file and no work: only the command that was asked to may do that."""
    enrolment.complete(office)
    doomed = all_tenants(office.api, being_deleted=True)
    for user in all_users(office.api, with_leaving=True).values():
        if user.is_leaving or user.tenant in doomed:
            users.lock_out(office, user)
    for tenant in all_tenants(office.api).values():
        tenants.keep_guards(office, tenant)


@contextmanager
def changing(office: Office, command: str, restoring: bool = False) -> Iterator[Office]:
    """`command` says what is done and to whom, so that a run can tell that it is a repetition."""
    if office.door.is_restoring and not restoring:
        # The cluster has the backup's users, and they would be copied as if they were today's.
        raise Refused("a restore is under way, or was cut short. Wait for it, or run it again.")
    if office.dry_run:
        yield office
        return
    lock, is_in_order = AccountsLock(office.api, command), False
    lock.acquire()
    try:
        guarded = replace(office, api=office.api.guarded(lock.require), is_resumed=lock.interrupted == command)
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
