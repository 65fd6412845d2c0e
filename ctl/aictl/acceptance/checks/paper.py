"""Clauses that are judged with no look at the cluster."""

from typing import Literal

from aictl.acceptance import drills
from aictl.acceptance.registry import Some, check
from aictl.acceptance.seen import Findings, Seen
from aictl.acceptance.trial import Trial
from aictl.acceptance.words import words


@check()
def manual(trial: Trial) -> Findings:
    """A person supplies the evidence, and judges it."""
    yield Seen("manual", "to be judged by a person", "由人工判定")


@check()
def not_provided(trial: Trial) -> Findings:
    """aictl has no such thing. The clause's note says what it has instead."""
    yield Seen("fail", "not provided", "未提供")


@check()
def all_of(trial: Trial, clauses: Some[str]) -> Findings:
    """Other clauses hold."""
    for name in clauses:
        verdict = trial.judged[name]["verdict"]
        trial.on_hardware |= trial.judged[name]["simulated"]
        yield Seen(verdict, f"{name}: {words('en')[verdict]}", f"{name}：{words('zh')[verdict]}")


@check()
def drill(trial: Trial, name: Literal["failover", "node-failure", "restore"]) -> Findings:
    """The last run of this drill on this cluster has passed."""
    if not (record := drills.last(trial.site, name)):
        yield Seen("untested", f"its drill has not run: aictl drill {name}", f"尚未演练：aictl drill {name}")
        return
    trial.witness.evidence += record["evidence"]
    yield Seen(None, f"drill of {record['time']}", f"演练时间 {record['time']}")
    yield from (Seen(**own) for own in record["found"])
