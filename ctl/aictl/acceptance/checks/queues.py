"""How users and groups share the cluster."""

from aictl.acceptance.checks.jobs import KEEP_RUNNING
from aictl.acceptance.context import CheckContext
from aictl.acceptance.observations import Findings, Stop, yes_or_no
from aictl.acceptance.registry import check
from aictl.acceptance.scratch import ADMIN, MEMBER, OTHER, OTHER_ADMIN, TENANT

_TURN_S = 90


@check()
def user_limits(context: CheckContext) -> Findings:
    """A job above its user's limit is refused, and one for which that has no room waits while a classmate's runs."""
    scratch, recorder = context.scratch, context.recorder
    scratch.open()
    limit = ["user", "add", MEMBER, f"--tenant={TENANT}"]
    recorder.run(*limit, "--cpu=0.1")
    try:
        trial = ["job", "submit", "trial", f"--user={MEMBER}", "--dry-run", *scratch.shell("true", "--cpu=0.2")]
        yield yes_or_no(
            recorder.refuses("the limit of", *trial), "a job above the limit is refused", "超出个人限额的作业被拒绝"
        )
        scratch.running(scratch.submit("first", *scratch.shell(KEEP_RUNNING)))
        second = scratch.submit("second", *scratch.shell("true"))
        scratch.result(scratch.submit("other", *scratch.shell("true"), user=ADMIN))
        waits = scratch.job(second)["waits_for"] == "limit"
        yield yes_or_no(waits, "a further job waits, and a classmate's runs", "后续作业排队，同组其他用户不受影响")
    finally:
        recorder.run(*limit, "--cpu=tenant")
    scratch.result(second)


@check()
def fair_share(context: CheckContext) -> Findings:
    """One group fills an idle node's cards and has more work waiting. Another group's later job goes before that."""
    scratch, recorder = context.scratch, context.recorder
    if not context.site.platform.addons.keys() & {"kueue", "volcano"}:
        raise Stop("fail", "the scheduler is `kubernetes`, which has no shares", "调度器为 `kubernetes`，不支持份额")
    busy = {host for job in recorder.json("job", "list", cite=False)["jobs"] for host in job["hosts"]}
    idle = [
        (host, resource, count)
        for host, own in scratch.cards.items()
        for resource, count in own["allocatable"].items()
        if host not in busy and count > 1 and count == own["count"]
    ]
    if not idle:
        raise Stop("untested", "no node has two or more whole cards and no job", "没有至少两张整卡且空闲的节点")
    host, resource, count = idle[-1]
    vendor = scratch.cards[host]["vendor"]
    half = scratch.shell(KEEP_RUNNING, f"--node={host}", f"--card={resource}", f"--cards={count // 2}", vendor=vendor)
    scratch.open_other()
    try:
        recorder.run("tenant", "edit", OTHER, f"--cards={resource}={count}")
        for label in ("first", "second"):
            scratch.running(running := scratch.submit(label, *half))
        earlier, later = scratch.submit("earlier", *half), scratch.submit("later", *half, user=OTHER_ADMIN)
        recorder.wait(lambda: scratch.job(later), lambda job: job["waits_for"] or job["hosts"], _TURN_S)
        recorder.run("job", "cancel", running, f"--user={MEMBER}", "--yes")
        has_turn = recorder.wait(lambda: scratch.job(later), lambda job: job["hosts"], _TURN_S)["hosts"]
        yield yes_or_no(
            has_turn and not scratch.job(earlier)["hosts"],
            "the group that had nothing goes next",
            "尚未获得资源的用户组优先运行",
            host,
        )
    finally:
        scratch.end_jobs()
        scratch.close_other()
