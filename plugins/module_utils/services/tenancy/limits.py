"""The admission webhook's part in the queue: no pod passes its owner's limit, or starts before its Job's turn."""

from __future__ import annotations

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy import reservations, usage
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.booking_gate import (
    Bookings,
    shared_reading,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.names import (
    KUEUE,
    OWNER,
    collection,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.usage import (
    ADMITTED,
    LIMIT,
    Amounts,
    Usage,
)
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.user_limits import limits_in
from ansible_collections.aictl.cluster.plugins.module_utils.services.tenancy.waits import explained

NOT_ITS_TURN = "its job waits in the tenant's queue"
_INDEX = "batch.kubernetes.io/job-completion-index"


def _never_fits(namespace: Item, owner: str, needed: Amounts) -> str | None:
    short = usage.shortage(LIMIT, needed, {}, limits_in(namespace, owner))
    return f"it can never fit: {explained(short, owner, {})}" if short else None


def _job_pod_refusal(api: Api, tenant: str, pod: Item, owner: str, reference: Item) -> str | None:
    job = api.find(f"{collection('batch', 'v1', tenant, 'jobs')}/{reference['name']}")
    if not job or not (admitted := usage.admitted_pods(job)):
        return NOT_ITS_TURN
    owned = api.items(f"{collection('', 'v1', tenant, 'pods')}?labelSelector={OWNER}%3D{owner}")
    live = [own for own in owned if usage.is_live(own) and (usage.job_of(own) or {}).get("uid") == reference["uid"]]
    # Its controller makes no more than it wants, but may replace a pod that is still ending.
    if usage.wanted_pods(job) + sum("deletionTimestamp" in own["metadata"] for own in live) <= admitted:
        return None
    index, taken = _index_of(pod), set(map(_index_of, live))
    is_free = job["spec"].get("completionMode") == "Indexed" and int(index) < admitted and index not in taken
    return None if is_free and len(live) < admitted else NOT_ITS_TURN


def _index_of(pod: Item) -> str:
    return str(pod["metadata"].get("annotations", {}).get(_INDEX, ""))


def _pod_refusal(api: Api, request: Item, namespace: Item, owner: str) -> str | None:
    tenant, pod = request["namespace"], request["object"]
    if reference := usage.job_of(pod):
        return _job_pod_refusal(api, tenant, pod, owner, reference)
    needed = usage.pod_needs(pod)
    # aictl tries a pod before it makes the job or the model, and those can wait.
    if (denial := _never_fits(namespace, owner, needed)) or request.get("dryRun"):
        return denial
    # The ResourceQuota sees no room that is held for pods still to be made, and not each slice's memory.
    jobs = api.items(collection("batch", "v1", tenant, "jobs"))
    short, held = None, {}
    has_cards = any("/" in resource for resource in needed)
    if has_cards or any(usage.admitted_pods(job) and not usage.has_ended(job) for job in jobs):
        now = Usage.read(api, tenant)
        held = now.held
        short = now.over_quota(needed)
    short = short or Bookings(api, tenant, shared_reading()).shortage(needed, usage.total(held.values()), pod["spec"])
    if not short and limits_in(namespace, owner):
        short = reservations.reserve(api, namespace, owner, pod["metadata"]["uid"], pod["metadata"]["name"], needed)
    return f"exceeded quota: {explained(short, owner, held)}" if short else None


def _queues_part(job: Item) -> list[object]:
    marks = [job["metadata"].get(kind, {}) for kind in ("labels", "annotations")]
    own = [{key: value for key, value in mark.items() if key == ADMITTED or key.startswith(KUEUE)} for mark in marks]
    template = job["spec"]["template"]
    if usage.is_kueues(job):
        return [own, template, job["spec"].get("suspend"), job["metadata"].get("ownerReferences")]
    return [own, usage.amounts(template["spec"])]


def _job_change_refusal(api: Api, request: Item, owner: str) -> str | None:
    job, old = request["object"], request["oldObject"]
    if _queues_part(job) != _queues_part(old):
        return "only the queue may change that part of a job. Cancel the job, and submit it again"
    # Kueue would at once hold cards for the further pods, while those wait for their owner's other work, or a lesson.
    if usage.admitted_pods(old) and usage.wanted_pods(job) > usage.wanted_pods(old):
        now = Usage.read(api, request["namespace"])
        growth = now.growth(job) if not usage.has_ended(old) else {}
        bookings, held = Bookings(api, request["namespace"]), usage.total(now.held.values())
        spec, more = job["spec"]["template"]["spec"], usage.wanted_pods(job) - usage.admitted_pods(old)
        if short := now.over_limit(owner, growth) or bookings.shortage(growth, held, spec, more):
            return explained(short, owner, now.held)
    return None


def refusal(api: Api, request: Item, namespace: Item, owner: str) -> str | None:
    kind, item = (request["resource"]["group"], request["resource"]["resource"]), request["object"]
    if kind == ("", "pods") and request["operation"] == "CREATE":
        return _pod_refusal(api, request, namespace, owner)
    if kind != ("batch", "jobs"):
        return None
    if request["operation"] == "UPDATE":
        return _job_change_refusal(api, request, owner)
    if ADMITTED in item["metadata"].get("annotations", {}):
        return f"only the queue may set the annotation {ADMITTED}. Take it out"
    # Kueue would leave it to its parent.
    if usage.is_kueues(item) and item["metadata"].get("ownerReferences"):
        return "a job may not belong to another object. Take out its ownerReferences"
    return _never_fits(namespace, owner, usage.job_needs(item, usage.wanted_pods(item)))
