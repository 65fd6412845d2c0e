"""Submits jobs, and lists and resizes them."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, TypedDict

from aictl.clients.kubernetes import Api, Item, encoded, manifest, path_of
from aictl.errors import BadInput, Refused
from aictl.teaching.names import NAME, OWNER, checked
from aictl.teaching.quantities import cards_in, slice_gb_in
from aictl.teaching.records import RECORD, stored
from aictl.teaching.user.job_objects import (
    PLAIN,
    VOLCANO,
    Job,
    Template,
    finish_pod,
    job_objects,
    parts_of,
    resizing,
    templates,
)
from aictl.teaching.user.job_reasons import reasons, waits_in
from aictl.teaching.user.listing import collection, one_named, owned
from aictl.teaching.user.nodes import Nodes
from aictl.teaching.user.placement import place
from aictl.teaching.user.session import UserSession, memberships
from aictl.teaching.user.throughput import last_throughput
from aictl.wording import unknown_name

ENDED = ("succeeded", "failed")
# A Secret holds 1 MiB.
MOST_BYTES = 900_000
TOO_LARGE = "the files are too large to go with a job, over 900 kB. Put them in your home, through a workspace."
_PHASES = {"Completed": "succeeded", "Failed": "failed", "Aborted": "failed", "Terminated": "failed"}


class Submission(NamedTuple):
    objects: list[Item]
    image: str
    warnings: list[str]


class JobSummary(TypedDict):
    name: str
    user: str
    tenant: str
    framework: str
    min_nodes: int
    max_nodes: int
    priority: str
    state: str
    nodes: int
    hosts: list[str]
    submitted: str
    # Of all its pods, by resource.
    cards: dict[str, int]
    # Of each card, if those are slices.
    card_memory_gb: float | None
    failures: int
    # Why it waits, or has failed.
    reason: str
    # `quota`, `limit`, `booking` or `nodes`, if it waits for room there.
    waits_for: str
    # In its tenant's queue, from 1.
    place: int | None
    # The last that it has reported, such as `120 samples/s`, where that was asked for.
    throughput: str | None


def _check(job: Job) -> Template:
    checked("job", job.name)
    if not (template := templates().get(job.framework)):
        raise unknown_name("framework", job.framework, templates())
    if not job.min_nodes <= job.nodes <= job.max_nodes:
        raise BadInput("--nodes must lie between --min-nodes and --max-nodes.", "conflicting_options")
    if job.is_elastic and not template.get("elastic"):
        raise BadInput(
            "a {framework} job cannot change its size. Leave out --min-nodes and --max-nodes.",
            "conflicting_options",
            framework=job.framework,
        )
    if job.max_nodes > 1 and template.get("one_node"):
        raise BadInput(
            "{framework} runs on one node only. Leave out --nodes.", "conflicting_options", framework=job.framework
        )
    if not (job.words or template.get("default")):
        raise BadInput("say what to run, after `--`. Write it like: -- train.py --epochs 3", "command_required")
    if job.framework == "command" and not job.resources.image:
        raise BadInput("say where the command is to run, with --image.", "image_required")
    if sum(map(len, job.files.values())) > MOST_BYTES:
        raise BadInput(TOO_LARGE, "too_large")
    if taken := job.files.keys() & replace(job, files={}).payload().keys() - {"example.py"}:
        raise BadInput("the job has a file {file} of its own. Rename yours.", "reserved_name", file=min(taken))
    return template


def _require_own_checkpoints(session: UserSession, name: str) -> None:
    """They lie in the home under the job's name, and all of a person's classes have that one home."""
    for other in memberships(session.api):
        if other["name"] != session.namespace and not other["archived"]:
            namesakes = owned(session.api, PLAIN, other["name"], "job", session.person.name, name)
            if not all(map(has_ended, namesakes)):
                raise BadInput(
                    "you have a job {name} in {tenant} too, and both would write the same checkpoints. "
                    "Choose another name.",
                    "name_taken",
                    name=name,
                    tenant=other["name"],
                )


def submit(session: UserSession, job: Job, dry_run: bool) -> Submission:
    person, volcano, template = session.person, "volcano" in session.platform_info["addons"], _check(job)
    _require_own_checkpoints(session, job.name)
    words = [f"/job/{word}" if word in job.files else word for word in job.words or template["default"]]
    resources = replace(job.resources, environment=job.environment(person) | dict(job.resources.environment))
    labels, command = person.labels("job", job.name), ["sh", "/job/launch.sh", *words]
    placed = place(session, labels, job.framework, resources, command, job.nodes, job.nodes)
    finish_pod(placed.template, job, person)
    session.try_pod(placed.template)
    main, *parts = job_objects(placed.template, job, person, volcano)
    files = manifest(
        "Secret", person.secret_name("job", job.name), session.namespace, labels, data=encoded(job.payload())
    )
    session.start(main, [files, *parts], dry_run)
    warnings = []
    if "legacy" in template:
        warnings.append(f"{job.framework} is legacy: it gets no fixes, and may not run on new cards.")
    if not person.tenant.folder:
        warnings.append("the site has no share, so checkpoints end with their pod.")
    return Submission([main, *parts], placed.image, warnings)


def _state(item: Item, pods: list[Item]) -> str:
    status = item.get("status", {})
    met = {condition.get("type") for condition in status.get("conditions", []) if condition["status"] == "True"}
    ended = "succeeded" if "Complete" in met else "failed" if "Failed" in met else None
    running = any(pod["status"]["phase"] == "Running" for pod in pods)
    return ended or _PHASES.get(status.get("state", {}).get("phase")) or ("running" if running else "waiting")


def _pods_of(item: Item, pods: list[Item]) -> list[Item]:
    uid = item["metadata"]["uid"]
    own = [pod for pod in pods if any(ref["uid"] == uid for ref in pod["metadata"].get("ownerReferences", []))]
    return sorted(own, key=lambda pod: pod["metadata"]["creationTimestamp"])


def _jobs(api: Api, tenant: str, owner: str | None) -> list[Item]:
    found = [item for kind in (PLAIN, VOLCANO) for item in owned(api, kind, tenant, "job", owner)]
    return [item for item in found if RECORD in item["metadata"].get("annotations", {})]


def report(api: Api, tenant: str = "", owner: str | None = None, with_throughput: bool = False) -> list[JobSummary]:
    """With no tenant, of them all."""
    pods, found = owned(api, "Pod", tenant, "job", owner), []
    events = api.ask("GET", collection("Event", tenant), fieldSelector="reason=FailedCreate")["items"] or []
    waits = cache(partial(waits_in, api))
    for item in _jobs(api, tenant, owner):
        metadata, own, (nodes, spec) = item["metadata"], _pods_of(item, pods), parts_of(item)
        state, status = _state(item, own), item.get("status", {})
        hosts = sorted(pod["spec"]["nodeName"] for pod in own if pod["status"]["phase"] == "Running")
        refusals = [event for event in events if event["involvedObject"].get("uid") == metadata["uid"]]
        is_well = state == "succeeded" or (state == "running" and len(hosts) >= nodes)
        wait = {} if is_well or state in ENDED else waits(metadata["namespace"]).get(metadata["uid"], {})
        limits = spec["containers"][0]["resources"]["limits"]
        record = stored(metadata["annotations"][RECORD])
        summary = JobSummary(
            name=metadata["labels"][NAME],
            user=metadata["labels"][OWNER],
            tenant=metadata["namespace"],
            framework=record.get("framework", ""),
            min_nodes=record.get("min_nodes", nodes),
            max_nodes=record.get("max_nodes", nodes),
            priority=record.get("priority", ""),
            state=state,
            nodes=nodes,
            hosts=hosts,
            submitted=metadata["creationTimestamp"],
            cards=cards_in(limits, nodes),
            card_memory_gb=slice_gb_in(limits),
            failures=status.get("retryCount", status.get("failed", 0)),
            reason="" if is_well else wait.get("message") or next(reasons(own, refusals), ""),
            waits_for=wait.get("cause", ""),
            place=wait.get("place"),
            throughput=last_throughput(api, own) if with_throughput else None,
        )
        found.append(summary)
    return found


def by_name(session: UserSession, owner: str | None = None) -> dict[str, Item]:
    found = _jobs(session.api, session.namespace, owner or session.person.name)
    return {item["metadata"]["labels"][NAME]: item for item in found}


def job_named(session: UserSession, name: str, owner: str | None = None) -> Item:
    return one_named("job", name, by_name(session, owner).values())


def has_ended(item: Item) -> bool:
    return _state(item, []) in ENDED


def scale(session: UserSession, name: str, nodes: int, dry_run: bool) -> bool:
    """Says whether that is a change."""
    item = job_named(session, name)
    record, (size, spec) = stored(item["metadata"]["annotations"][RECORD]), parts_of(item)
    if has_ended(item):
        raise Refused("{name} has ended. Cancel it, and submit it again.", "job_ended", name=name)
    if not record["min_nodes"] <= nodes <= record["max_nodes"]:
        span = "{min_nodes} to {max_nodes}".format(**record)
        raise BadInput(
            "{name} was submitted for {span} nodes. For more room, submit it with --min-nodes and --max-nodes.",
            "size_out_of_range",
            name=name,
            span=span,
        )
    session.require_quota(spec["containers"][0]["resources"]["limits"], nodes)
    Nodes(session.api).require_room(spec, nodes)
    session.api.ask("PATCH", path_of(item), resizing(item, nodes), "json-patch+json", dryRun="All" if dry_run else "")
    return nodes != size
