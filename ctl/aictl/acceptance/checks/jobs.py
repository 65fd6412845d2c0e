"""Jobs, and how they are placed."""

import re
import shutil
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from aictl.acceptance.context import CheckContext
from aictl.acceptance.observations import Findings, Observation, Stop, pass_or_fail, yes_or_no
from aictl.acceptance.registry import Some, check
from aictl.acceptance.scratch import ADMIN, MEMBER, START_S
from aictl.site.sections.values import Count, Whole, Word
from aictl.teaching.quantities import exact_amount
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import npu_smi, nvidia_smi
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import HostError

_TOOLS = {"nvidia": ("nvidia-smi -L", nvidia_smi.parse_list), "ascend": ("npu-smi info", npu_smi.parse_info)}
KEEP_RUNNING = f"exec sleep {2 * START_S}"
# Its first start leaves a checkpoint, and crashes.
_CRASH = 'cd "$AICTL_CHECKPOINTS"; cat step-$AICTL_RANK && exit; echo resumed from 7 >step-$AICTL_RANK; sync; exit 9'
_FRAMEWORK_RESOURCES = ("--cpu=1", "--memory=4Gi", "--restarts=0")


def _cards_in(log: str, vendor: str) -> int:
    try:
        return len(_TOOLS[vendor][1](log.partition("cards:\n")[2]).accelerators)
    except HostError:
        return 0


@check()
def job(
    context: CheckContext, cards: Whole = 0, nodes: Count = 1, vendor: Word | None = None, pinned: bool = False
) -> Findings:
    """A job runs on so many nodes, and sees so many cards on each. `pinned` names its node and its card's model."""
    scratch = context.scratch
    options = [f"--nodes={nodes}"]
    script = "echo node: $AICTL_NODE"
    maker = "cpu"
    if cards:
        host, own = scratch.card_for(nodes, cards, vendor)
        if (maker := own["vendor"]) not in _TOOLS:
            raise Stop("untested", f"no tool is known that counts {maker} cards", f"没有可统计 {maker} 加速卡的工具")
        options += [f"--card={own['model']}", f"--cards={cards}"]
        if pinned:
            options.append(f"--node={host}")
        script += f"; echo cards:; {_TOOLS[maker][0]}"
        if nodes > 1:  # Each stays until all have started, or they could take one node in turn.
            script += "; sleep 15"
    name = scratch.submit("job", *scratch.shell(script, *options, vendor=maker))
    logs = [scratch.result(name), *(scratch.log(name, rank) for rank in range(1, nodes))]
    hosts = [next(iter(re.findall(r"(?m)^node: (\S+)", log)), "") for log in logs]
    count = len(set(hosts) - {""})
    yield pass_or_fail(count == nodes, f"nodes: {count} of {nodes}", f"节点数：{count}/{nodes}")
    for where, log in zip(hosts, logs, strict=True) if cards else ():
        count = _cards_in(log, maker)
        yield pass_or_fail(
            count == cards, f"cards that it sees: {count} of {cards}", f"可见卡数：{count}/{cards}", where
        )
    if cards and pinned:
        yield yes_or_no(
            hosts == [host], "it ran on the node and the model that it named", "在指定节点和卡型号上运行", host
        )


@check()
def side_by_side(context: CheckContext) -> Findings:
    """Two users' jobs run at once, one on a card and one on CPUs, and their logs can be read meanwhile."""
    scratch = context.scratch
    _, own = scratch.card_for()
    script = f"echo working; {KEEP_RUNNING}"
    names = [
        scratch.submit("card", *scratch.shell(script, f"--card={own['model']}", vendor=own["vendor"]), user=ADMIN),
        scratch.submit("cpu", *scratch.shell(script)),
    ]
    for name in names:
        scratch.running(name)
    yield yes_or_no(
        all(scratch.job(name)["state"] == "running" for name in names), "both run at once", "两个作业同时运行"
    )
    yield yes_or_no(all("working" in scratch.log(name) for name in names), "their logs are live", "可实时查看日志")


@check()
def frameworks(context: CheckContext, names: Some[Word], nodes: Count = 1) -> Findings:
    """Each framework has an image, passes its self-test there, and starts through its template on so many nodes."""
    (context.recorder.folder / "smoke.py").write_text('print("it has started")\n')
    for framework in names:
        builds = context.site.platform.frameworks.get(framework) if context.site.platform.is_used else None
        if not builds:
            yield Observation("fail", f"{framework}: the site has no image", f"{framework}：站点没有镜像")
            continue
        options = [f"--framework={framework}", f"--nodes={nodes}", *_FRAMEWORK_RESOURCES]
        options += [] if any(build.vendor == "cpu" for build in builds) else [f"--card={builds[0].vendor}"]
        if framework == "caffe" and nodes > 1:
            yield Observation("fail", "caffe: it runs on one node only", "caffe：仅支持单节点")
            continue
        script = ["--", "--version"] if framework == "caffe" else ["--file=smoke.py", "--", "smoke.py"]
        try:
            context.scratch.result(context.scratch.submit(framework[:10], *options, *script))
            yield Observation("pass", f"{framework}: it runs", f"{framework}：运行成功")
        except Stop as stop:
            yield stop.seen._replace(en=f"{framework}: {stop.seen.en}", zh=f"{framework}：{stop.seen.zh}")


def _for_pytorch(context: CheckContext, cards: int, nodes: int) -> list[str]:
    """A job's options, but for the number of its nodes."""
    builds = context.site.platform.frameworks.get("pytorch", []) if context.site.platform.is_used else []
    if not (vendors := [build.vendor for build in builds if build.vendor != "cpu" or not cards]):
        raise Stop("untested", "the site has no PyTorch image for this", "站点没有适用的 PyTorch 镜像")
    if not cards:
        return list(_FRAMEWORK_RESOURCES)
    model = context.scratch.card_for(nodes, cards, vendors[0])[1]["model"]
    # Each card has a process of its own.
    return [f"--cpu={cards}", f"--memory={4 * cards}Gi", "--restarts=0", f"--card={model}", f"--cards={cards}"]


@check()
def training(context: CheckContext, cards: Whole = 0, nodes: Count = 1) -> Findings:
    """PyTorch trains a small network on so many nodes and cards, and reports its progress."""
    options = [f"--nodes={nodes}", *_for_pytorch(context, cards, nodes)]
    log = context.scratch.result(context.scratch.submit("train", *options, "--", "/job/example.py", "--steps=200"))
    steps = re.findall(r"step \d+, (\d+) ranks, loss (\S+)", log)
    ranks = nodes * (cards or 1)
    yield yes_or_no(
        {count for count, _ in steps} == {str(ranks)}, f"{ranks} ranks train together", f"{ranks} 个进程共同训练"
    )
    if steps:
        first, last = steps[0][1], steps[-1][1]
        yield pass_or_fail(
            float(last) < float(first), f"the loss goes from {first} to {last}", f"损失由 {first} 变为 {last}"
        )


@check()
def throughput(context: CheckContext) -> Findings:
    """The PyTorch example reports its throughput, and the list of jobs shows it."""
    name = context.scratch.submit("rate", *_for_pytorch(context, 0, 1), "--", "/job/example.py", "--steps=100")
    context.scratch.result(name)
    jobs = context.recorder.json("job", "list", "--throughput", f"--user={MEMBER}")["jobs"]
    (rate,) = (own["throughput"] for own in jobs if own["name"] == name)
    yield pass_or_fail(
        bool(rate and float(rate.split()[0])), f"its throughput: {rate or 'none'}", f"吞吐量：{rate or '无'}"
    )


@check(on_hardware=True)
def scaling(
    context: CheckContext, cards: Whole = 0, nodes: Annotated[int, Field(ge=2)] = 2, percent: Count = 70
) -> Findings:
    """ResNet-50 trains on one node and on so many, and each of those keeps this share of the one's speed."""
    options = _for_pytorch(context, cards, nodes)
    rates = []
    shutil.copy(Path(__file__).parent.with_name("resnet.py"), context.recorder.folder)
    for count in (1, nodes):
        words = [f"--nodes={count}", *options, "--file=resnet.py", "--", "resnet.py"]
        log = context.scratch.result(context.scratch.submit(f"on-{count}", *words))
        if not (found := re.search(rf" {count * (cards or 1)} ranks, ([\d.]+) pictures", log)):
            raise Stop("fail", f"on {count} nodes, not all ranks took part", f"{count} 个节点上并非所有进程都参与训练")
        rates.append(float(found[1]) / count)
        yield Observation(
            None, f"ResNet-50, nodes: {count}, pictures/s: {found[1]}", f"ResNet-50，{count} 节点：{found[1]} 张/秒"
        )
    kept = int(100 * rates[1] / rates[0])
    yield pass_or_fail(kept >= percent, f"each node keeps {kept}% of its speed", f"各节点保持单机速度的 {kept}%")


@check()
def resizing(context: CheckContext) -> Findings:
    """A running job grows to two nodes, and shrinks to one."""
    scratch = context.scratch
    name = scratch.submit("elastic", *scratch.shell(KEEP_RUNNING, "--min-nodes=1", "--max-nodes=2"))
    scratch.running(name)
    for size in (2, 1):
        context.recorder.run("job", "scale", name, str(size), f"--user={MEMBER}")
        count = len(scratch.running(name, size)["hosts"])
        yield pass_or_fail(
            count == size, f"scaled to {size}, it runs on {count}", f"调整为 {size} 个节点后，实际 {count} 个"
        )


@check()
def resuming(context: CheckContext, nodes: Count = 1) -> Findings:
    """A job that crashes starts again, and finds its checkpoint on the share."""
    scratch = context.scratch
    scratch.require_share()
    log = scratch.result(scratch.submit("crash", *scratch.shell(_CRASH, f"--nodes={nodes}", "--restarts=3")))
    yield yes_or_no("resumed from 7" in log, "after a crash it goes on from its checkpoint", "故障后从检查点继续")


@check()
def restart_limit(context: CheckContext) -> Findings:
    """A job that keeps failing stops at its limit, and its node and error are named."""
    job = context.scratch.wait(
        context.scratch.submit("broken", *context.scratch.shell("echo no such layer; exit 7", "--restarts=1"))
    )
    yield yes_or_no(job["state"] == "failed" and job["failures"] <= 2, "it stops after one restart", "重启一次后停止")
    yield yes_or_no(
        re.search(r"exit 7 on \S+: no such layer", job["reason"]), "its node and error are named", "给出出错节点和原因"
    )


def _free_cores(context: CheckContext, host: str) -> Fraction:
    def read(*words: str) -> Any:
        return context.recorder.run("kubectl", "--", "get", *words, cite=False).output.split()

    (offered,) = read("node", host, "--output=jsonpath={.status.allocatable.cpu}")
    live = f"--field-selector=spec.nodeName={host},status.phase!=Succeeded,status.phase!=Failed"
    taken = read("pods", "--all-namespaces", live, "--output=jsonpath={..spec.containers[*].resources.requests.cpu}")
    return exact_amount(offered) - sum(map(exact_amount, taken))


@check()
def priorities(context: CheckContext) -> Findings:
    """On a node with no other job, an urgent job displaces a low one that holds its cores, which then resumes."""
    scratch = context.scratch
    scratch.require_share()
    busy = {host for job in context.recorder.json("job", "list", cite=False)["jobs"] for host in job["hosts"]}
    if not (idle := [host for host in scratch.cards or context.site.with_role("compute") if host not in busy]):
        raise Stop("untested", "every node runs someone's job", "所有节点上都有作业在运行")
    host = idle[-1]
    place = [f"--node={host}", f"--cpu={max(1, int(_free_cores(context, host) * 600))}m"]
    script = f'cd "$AICTL_CHECKPOINTS"; cat began && exit; echo resumed >began; {KEEP_RUNNING}'
    scratch.running(low := scratch.submit("low", *scratch.shell(script, *place, "--restarts=1")))
    urgent = scratch.submit("urgent", *scratch.shell("true", *place, "--priority=urgent"), user=ADMIN)
    ran = context.recorder.wait(lambda: scratch.job(urgent), lambda job: job["state"] == "succeeded", 180)
    yield yes_or_no(
        ran["state"] == "succeeded", "the urgent job displaces the low one", "紧急作业抢占低优先级作业", host
    )
    if ran["state"] == "succeeded":
        yield yes_or_no("resumed" in scratch.result(low, 180), "the low one then resumes", "低优先级作业随后恢复", host)
