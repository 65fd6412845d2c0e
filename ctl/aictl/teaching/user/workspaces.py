"""Lists and stops workspaces. The hub starts them, and finds out by itself when one has gone."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TypedDict

from aictl.clients.kubernetes import Api, Item
from aictl.errors import BadInput
from aictl.teaching.names import OWNER
from aictl.teaching.quantities import cards_in, slice_gb_in
from aictl.teaching.user.job_reasons import reasons, waits_in
from aictl.teaching.user.listing import owned
from aictl.wording import listed


class WorkspaceSummary(TypedDict):
    user: str
    tenant: str
    # `waiting`, `running`, `stopping` or `ended`.
    state: str
    host: str | None
    cards: dict[str, int]
    # If its card is a slice.
    card_memory_gb: float | None
    started: str
    # Why it waits, or has failed.
    reason: str


def _state(pod: Item) -> str:
    if pod["metadata"].get("deletionTimestamp"):
        return "stopping"
    return {"Pending": "waiting", "Running": "running"}.get(pod["status"]["phase"], "ended")


def user_of(pod: Item) -> str:
    return str(pod["metadata"]["labels"].get(OWNER, ""))


def report(api: Api, tenant: str = "", owner: str | None = None) -> list[WorkspaceSummary]:
    """With no tenant, of them all."""
    found, waits = [], cache(partial(waits_in, api))
    for pod in owned(api, "Pod", tenant, "workspace", owner):
        metadata, state = pod["metadata"], _state(pod)
        wait = waits(metadata["namespace"]).get(metadata["uid"], {}) if state == "waiting" else {}
        limits = pod["spec"]["containers"][0]["resources"].get("limits", {})
        summary = WorkspaceSummary(
            user=user_of(pod),
            tenant=metadata["namespace"],
            state=state,
            host=pod["spec"].get("nodeName"),
            cards=cards_in(limits),
            card_memory_gb=slice_gb_in(limits),
            started=metadata["creationTimestamp"],
            reason=wait.get("message") or next(reasons([pod], []), ""),
        )
        found.append(summary)
    return found


def stoppable(api: Api, tenant: str, owner: str | None, users: Sequence[str]) -> list[Item]:
    """Those of these users, or else all. It raises unless the caller may stop every one."""
    pods = owned(api, "Pod", tenant, "workspace", owner)
    if without := sorted(set(users) - set(map(user_of, pods))):
        raise BadInput(
            "there is no workspace of {users}. `aictl workspace list --all` shows whose are running.",
            "no_workspace",
            users=listed(without),
        )
    chosen = [pod for pod in pods if _state(pod) != "stopping" and (not users or user_of(pod) in users)]
    for pod in chosen:
        api.delete(pod, dry_run=True)
    return chosen
