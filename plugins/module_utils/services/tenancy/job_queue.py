"""A tenant's queue. It lets a Job make its pods when all of them fit the quota and the owner's limit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import reservations
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.booking_gate import Bookings
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import KUEUE_GATE, collection
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import (
    ADMITTED,
    Shortage,
    Usage,
    admitted_pods,
    job_owner,
    priority_of,
    total,
    wanted_pods,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import limits_in

# The cause of a wait for a job of higher priority, which is short of the same resource.
PRIORITY = "priority"


class Turn(NamedTuple):
    job: Item
    # None if it can start.
    shortage: Shortage | None


def order(job: Item) -> tuple[int, str, str]:
    return -priority_of(job), job["metadata"]["creationTimestamp"], job["metadata"]["name"]


def turns(usage: Usage, bookings: Bookings | None = None) -> Iterator[Turn]:
    """Of the jobs that want more pods, in order. It adds those that can start to `usage`.

    A job that fits passes those of its own priority that do not.
    """
    awaited: dict[str, tuple[int, Shortage]] = {}
    for job in sorted((job for job in usage.jobs if wanted_pods(job) > admitted_pods(job)), key=order):
        owner, needed = job_owner(job), usage.growth(job)
        short = usage.over_limit(owner, needed)
        if not short and (short := usage.over_quota(needed)) and short.needed <= short.most:
            awaited.setdefault(short.resource, (priority_of(job), short))
        if not short and bookings:
            more = wanted_pods(job) - admitted_pods(job)
            short = bookings.shortage(needed, total(usage.held.values()), job["spec"]["template"]["spec"], more)
        for resource, (priority, ahead) in awaited.items():
            if not short and resource in needed and priority > priority_of(job):
                short = ahead._replace(cause=PRIORITY)
        if not short:
            usage.add(owner, needed)
        yield Turn(job, short)


def is_due(usage: Usage) -> bool:
    """Whether `advance` would change something, unless cards are booked."""
    has_spare = any(wanted_pods(job) < admitted_pods(job) for job in usage.jobs)
    return has_spare or any(not turn.shortage for turn in turns(usage))


def _admit(api: Api, job: Item) -> None:
    metadata = job["metadata"]
    change = {"uid": metadata["uid"], "annotations": {ADMITTED: str(wanted_pods(job)), KUEUE_GATE: None}}
    api.patch(f"{collection('batch', 'v1', metadata['namespace'], 'jobs')}/{metadata['name']}", {"metadata": change})


def advance(api: Api, tenant: str) -> bool:
    """Says whether it has changed something."""
    usage = Usage.read(api, tenant)
    shrinking = [job for job in usage.jobs if wanted_pods(job) < admitted_pods(job)]
    starting = [turn.job for turn in turns(usage, Bookings(api, tenant)) if not turn.shortage]
    for job in shrinking:
        _admit(api, job)
    for job in starting:
        owner, needed, key = job_owner(job), usage.growth(job), reservations.job_key(job, wanted_pods(job))
        is_limited = needed and limits_in(usage.namespace, owner)
        if is_limited and reservations.reserve(
            api, usage.namespace, owner, key, f"job/{job['metadata']['name']}", needed
        ):
            continue
        _admit(api, job)
        if is_limited:
            reservations.release(api, tenant, owner, key)
    return bool(shrinking or starting)
