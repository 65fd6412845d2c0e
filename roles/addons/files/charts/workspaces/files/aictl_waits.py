"""What the start page tells a student: how far the workspace is, why it waits, or why it was refused."""

import json
from typing import Any

from kubernetes_asyncio.client.rest import ApiException
from kubespawner.clients import shared_client
from tornado.web import HTTPError

_STEPS = {
    "Scheduled": "It has a node.",
    "Pulling": "The node is fetching its image. The first time, that can take some minutes.",
    "Pulled": "The node has its image.",
    "Started": "It is starting.",
}
_TRY_AGAIN = "The cluster could not start it just now. Try again in a minute, and then tell your admin."


class NotStarted(HTTPError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, "%s", message)
        # The hub shows this in place of the exception's own text.
        self.jupyterhub_message = message


async def _waits(tenant: str, selector: str = "") -> "dict[str, str]":
    """The tenancy service's explanations, by the name of what waits."""
    try:
        found = await shared_client("CustomObjectsApi").list_namespaced_custom_object(
            "tenancy.aictl.cluster", "v1", tenant, "waits", field_selector=selector
        )
    except ApiException:
        return {}
    return {item["metadata"]["name"]: item["message"] for item in found["items"]}


async def refusal(error: ApiException, tenant: str, limits: "dict[str, Any]") -> NotStarted:
    if error.status != 403:
        return NotStarted(503, _TRY_AGAIN)
    selector = ",".join(f"{resource}={count}" for resource, count in limits.items())
    if wait := (await _waits(tenant, selector)).get("new"):
        return NotStarted(409, f"Your workspace cannot start now: {wait}")
    # What follows these words is a sentence of aictl's own policies.
    said = json.loads(error.body)["message"]
    for lead in ("denied request: ", "denied the request: "):
        if lead in said:
            return NotStarted(403, f"Your workspace was refused: {said.partition(lead)[2]}")
    return NotStarted(503, _TRY_AGAIN)


async def wait_of(tenant: str, pod: str) -> "str | None":
    wait = (await _waits(tenant)).get(pod)
    return wait and f"Your workspace is waiting: {wait}"


def step_of(event: "dict[str, Any]") -> "str | None":
    """None for an event of the pod that tells a student nothing."""
    reason = event.get("reason", "")
    if reason == "FailedScheduling":
        return None
    if event["type"] == "Warning":
        return f"Its node has trouble starting it ({reason}), and is trying again. If this lasts, tell your admin."
    return _STEPS.get(reason)
