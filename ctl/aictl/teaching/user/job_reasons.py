"""Why a job waits or has failed, in words for its owner."""

from collections.abc import Iterator, Sequence

from aictl.clients.kubernetes import Api, Item, without_policy_name
from aictl.errors import AictlError

_NO_IMAGE = {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}


def waits_in(api: Api, tenant: str) -> dict[str, Item]:
    """The tenancy service's explanations, by the job's uid."""
    try:
        found = api.items(f"/apis/tenancy.aictl.cluster/v1/namespaces/{tenant}/waits")
    except AictlError:  # An admin lists jobs to find a fault, also one of that service.
        return {}
    return {wait["metadata"]["uid"]: wait for wait in found}


def _of_container(state: Item, pod: Item) -> Iterator[str]:
    node, end, waiting = pod["spec"].get("nodeName"), state.get("terminated", {}), state.get("waiting", {})
    if end.get("exitCode"):
        # A progress bar is drawn once more after the error.
        lines = [line for line in end.get("message", "").split("\n") if line.strip() and "\r" not in line]
        last = lines[-1].strip() if lines else ""
        cause = "it ran out of memory" if end.get("reason") == "OOMKilled" else last
        yield f"exit {end['exitCode']} on {node}: {cause}".removesuffix(": ")
    elif waiting.get("reason") in _NO_IMAGE:
        # A classmate's summary does not name the image.
        image = pod["spec"]["containers"][0].get("image", "its image")
        yield f"{node} cannot fetch {image}. `aictl image list` shows the cluster's images."
    elif "message" in waiting:
        yield waiting["message"]


def _of_pod(pod: Item) -> Iterator[str]:
    for condition in pod["status"].get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            yield "it waits for a node."
        elif (condition["type"], condition["status"]) == ("DisruptionTarget", "True"):
            yield condition.get("message", "")
    for status in pod["status"].get("containerStatuses", []):
        yield from _of_container(status["state"], pod)


def _of_refusal(event: Item) -> str:
    if "waits in the tenant's queue" in event["message"]:
        return "it is about to start."
    if "exceeded quota: " in event["message"]:
        return "the quota was full, and it will soon be tried again."
    return without_policy_name(event["message"])


def reasons(pods: Sequence[Item], refusals: Sequence[Item]) -> Iterator[str]:
    """The most telling first. Both lists are oldest first, and `refusals` are the job's FailedCreate events."""
    for pod in reversed(pods):
        yield from _of_pod(pod)
    for pod in pods:
        if pod["status"]["phase"] == "Pending" and (node := pod["spec"].get("nodeName")):
            yield f"{node} is starting it, and may first have to fetch its image."
    yield from map(_of_refusal, reversed(refusals))
