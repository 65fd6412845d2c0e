"""Each check passes on the lab's answers, fails when they show the thing broken, and is untested with no answers."""

import json

import pytest

from aictl.acceptance import checklist, drill_records, evaluation
from aictl.acceptance.context import CheckContext
from aictl.acceptance.registry import CHECKS
from aictl.acceptance.scratch import MEMBER, OTHER_ADMIN
from aictl.cluster.identity import remember_id
from aictl.operations.drill import run_drill
from aictl.site.load import load_site
from real_programs import example_site
from unit.acceptance.replay import Replay

FAILED = ("job list", '"succeeded"', '"failed"')
STUCK = ("job list", '"state": "(running|succeeded)"', '"state": "waiting"')
# For each clause, the faults that must each turn it.
BREAKS = {
    "T2a": [("status", '"ready"', '"not-ready"')],
    "T2b": [FAILED],
    "T2c": [("image list", 'stable", "digest": "sha256:', 'stable", "digest": "other:')],
    "T3": [
        ("versions", '"over_a_year": false', '"over_a_year": true'),
        ("versions", r'"differs": \[', '"differs": ["runc"'),
    ],
    "T4a": [("job logs", "working", ""), ("job list", '"running"', '"failed"')],
    "T4d": [("job logs", "GPU 1: .*", ""), ("job logs", r"node: \w+", "node: gpu01"), FAILED],
    "T5a": [
        ("/files/", "final", "draft"),
        ("GET", "does not exist", "", 200),
        ("hub/login?", "/hub/home", "/hub/login"),
    ],
    "T5c": [("t5c-mate", "mode 700", "is private"), ("t5c-other", "cat: .*", "is shared")],
    "T6b": [("terminals", "^", "", 404), ("vscode", "^", "", 502), ("nvidia-smi", "L40S", "")],
    "T6d": [("import homework", ".+", "ModuleNotFoundError", 1)],
    "T7b": [("PromQL", r"^\[.*", "[]")],
    "T8a": [("job logs", r"node: \w+", "node: elsewhere")],
    "T8b": [("job list", '"succeeded"', '"waiting"'), ("job logs", "resumed", "")],
    "T8c": [("job submit", "error: .*", "submit", 0), ("tenant list", "acceptance-other uses", "")],
    "T8d": [("job submit", "error: .*", "submit", 0), ("job list", '"waits_for": "limit"', '"waits_for": ""')],
    "T8e": [
        ("job list", r'"hosts": \[\]', '"hosts": ["npu01"]'),
        ("job list", r'(t8e-later[^}]*"hosts": \[)"\w+"', r"\1"),
    ],
    "T9a": [("mig show", '"mig": true', '"mig": null'), ("mig show", r'"layout": \["1g"', '"layout": [')],
    "T10": [("job list", r'"hosts": \["(\w+)", "\w+"', r'"hosts": ["\1"')],
    "T12": [("report usage", "acceptance-member", "another")],
    "T13a": [("top", r'"temperature_celsius": [\d.]+', '"temperature_celsius": null')],
    "T16a": [("PromQL", "gpu02", "gpu01")],
    "T16b": [("alerts test", ".+", "the alert did not get out by mail", 1)],
    "T17": [("history", '"done"', '"failed"'), ("history", "reload aictl-prometheus", "restart kubelet")],
    "T18": [("t18-read", "first", ""), ("cache sync", '"files": 2', '"files": 1')],
    "T19": [("job logs", "resumed from 7", ""), FAILED],
    "T20a": [("job list", r'(t20a-freeze[^}]*)"succeeded"', r'\1"failed"')],
    "T20b": [("GET", "/hub/login: ", "/apps/llama-factory/: "), ("apps/llama", "a page", "", 502)],
    "A1": [("discover", '"rack_units": 4', '"rack_units": 2')],
    "A2": [("discover", '"cores": 48', '"cores": 24')],
    "A3": [("discover", '"rated_mt_per_s": 5600', '"rated_mt_per_s": 4800')],
    "A4a": [("discover", r'("kind": "nvme", "bytes": )7', r"\g<1>3")],
    "A5a": [("discover", '"memory_mib": 46068', '"memory_mib": 23034')],
    "A5b": [("burnin", '"problem": (null|"")', '"problem": "it is slow"', 1)],
    "A6a": [("discover", '"gbit_per_s": 10.0', '"gbit_per_s": 1.0')],
    "A7a": [("discover", '"watts": 2000', '"watts": 1600')],
    "N2a": [
        ("storage list", '"mounted"', '"not mounted"'),
        ("storage test", r'"errors": \[', '"errors": [{"where": "a", "message": "fio failed"}', 1),
    ],
    "W1": [
        ("network check", '"cable", "verdict": "pass"', '"cable", "verdict": "fail"', 1),
        ("network check", "sw02:", "sw01:"),
    ],
    "E1": [("--user", ".+", "forbidden", 3), ("tenant list", '"cpu": "3"', '"cpu": "1"')],
    "E2a": [("get pods", "Error.*", "No resources", 0), ("run trial", "Error.*", "created", 0)],
    "E2c": [("logs e2c-other", "nc: timed out", "it is open"), ("logs e2c-own", "^", "NFS answers")],
    "E3": [("job submit", "error: .*", "submit", 0), ("user list", r'"keys": \[[^]]+', '"keys": [')],
    "E5c": [("job list", '"throughput": "[^"]+"', '"throughput": null'), FAILED],
    "E6": [("api/search", "Tenant", "Other"), ("api/search", "^", "", 401)],
    "E8": [("selector", "sha256:", "sha256:0"), ("job logs", "3.12", "3.9")],
    "E10c": [("job logs", "2 ranks", "1 ranks"), ("job logs", r"loss [\d.]+", "loss 0.7")],
    "E11a": [("serve list", '"ready": 2', '"ready": 1'), ("completions", "^", "", 502)],
    "E12b": [("job list", "no such layer", ""), ("job list", '"failures": 2', '"failures": 6')],
    "E13": [("completions", '"usage"', '"other"'), ("completions", "^", "", 400)],
    "E14": [("completions", "Invalid API Key", "", 200)],
    "E16": [("search", '"name": "vision"', '"name": "text"')],
    "I1": [("hardware check", '"verdict": "pass"', '"verdict": "fail"', 1)],
    "I7": [("job logs", r"2 ranks, [\d.]+", "2 ranks, 0.01"), ("job logs", "2 ranks", "1 ranks"), FAILED],
}
# What the lab lacks.
REPAIRS = {
    "T3": [("versions", '"over_a_year": (null|true)', '"over_a_year": false')],
    "T9a": [("mig show", '"mig": null', '"mig": true'), ("mig show", r'layout": \[', 'layout": ["1g"')],
    "E6": [("dashboards", "^{", '{"grafana": ["https://grafana"], ')],
}
_BOARDS = json.dumps([{"title": title} for title in ("Tenant", "Node", "Card", "Job")])
ADDED = [{"clause": "E6", "command": "GET https://grafana/api/search?type=dash-db", "status": 200, "output": _BOARDS}]
ADDED += [{"clause": "T20a", "command": "aictl job logs t20a-freeze", "status": 0, "output": "RuntimeError"}]
DRILL_BREAKS = {
    "failover": [("drill.yml", r'"gap_s": [\d.]+', '"gap_s": 40.1'), ("job logs", "^---", "--- ---")],
    "node-failure": [("drill.yml", '"was_closed": true', '"was_closed": false'), ("job logs", r"step \d+", "step 0")],
    "restore": [("drill.yml", r'"restored_namespaces": \["[\w-]+", ', '"restored_namespaces": [')],
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    links = {"links": {"eth0": {"cable": "sw01:10GE1/0/1", "untagged": "service"}}}
    folder = example_site(
        tmp_path_factory.mktemp("site"),
        "campus",
        monitoring={"enabled": True, "webhook": True},
        platform={"addons": ["registry", "workspaces", "mlflow", "finetune", "serve"], "images": ["pytorch"]},
        storage={"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}},
        hosts={"gpu01": links},
    )
    remember_id(site := load_site(folder), "ours")
    return site


@pytest.fixture(scope="module")
def clauses(site):
    found = checklist.load(site.folder, [*checklist.USUAL, "installation"])
    in_the_lab = {"T2b": {"names": ["pytorch"]}, "I7": {"percent": 10}}
    return found | {name: found[name]._replace(figures=figures) for name, figures in in_the_lab.items()}


def context_of(site, edits):
    context = CheckContext(Replay(site, site.folder, edits, ADDED), "any", ["/public/tiny", "/public/tiny.gguf"])
    context.scratch.passwords = dict.fromkeys((MEMBER, OTHER_ADMIN), "a password")
    return context


def verdict(site, clause, *faults):
    context = context_of(site, [*REPAIRS.get(clause.entry.id, []), *faults])
    judged = evaluation.judge(context, clause, is_simulated=False)
    assert not context.recorder.unused, f"these edits match nothing: {context.recorder.unused}"
    assert judged["evidence"]
    return judged["verdict"], [own["en"] for own in judged["found"]]


def test_every_check_has_a_fault(clauses):
    assert CHECKS.keys() - {clauses[name].entry.check for name in BREAKS} == {
        "manual",
        "not-provided",
        "all-of",
        "drill",
    }
    assert DRILL_BREAKS.keys() == set(drill_records.DRILLS)


@pytest.mark.parametrize("name", BREAKS)
def test_a_fault_turns_the_verdict(site, clauses, name):
    whole, said = verdict(site, clauses[name])
    assert whole == "pass", said
    for fault in BREAKS[name]:
        broken, said = verdict(site, clauses[name], fault)
        assert broken == "fail", (fault, said)


@pytest.mark.parametrize("name", BREAKS)
def test_a_check_that_cannot_run_is_untested(site, clauses, name):
    context = context_of(site, [("", "(?s)^.*$", "error: no control host answers", 1)])
    context.scratch.passwords.clear()
    assert evaluation.judge(context, clauses[name], is_simulated=False)["verdict"] == "untested"


def test_a_job_that_finds_no_room_shows_nothing(site, clauses):
    assert verdict(site, clauses["T4d"], STUCK)[0] == "untested"


@pytest.mark.parametrize(("name", "clause"), [("failover", "T15"), ("node-failure", "T11"), ("restore", "I3")])
def test_a_clause_follows_its_drill_on_this_cluster(site, clauses, name, clause):
    def after(*edits):
        run_drill(context_of(site, edits), name, None)
        return verdict(site, clauses[clause])[0]

    assert [after(fault) for fault in DRILL_BREAKS[name]] == ["fail"] * len(DRILL_BREAKS[name])
    assert after() == "pass"
    remember_id(site, f"built anew after {name}")
    assert evaluation.judge(context_of(site, []), clauses[clause], is_simulated=False)["verdict"] == "untested"


def test_a_clause_is_no_better_than_those_that_it_rests_on(site, clauses):
    context = context_of(site, BREAKS["T4d"][:1])
    judged = [evaluation.judge(context, clauses[name], is_simulated=True) for name in ("T4a", "T4d", "T7a")]
    assert [(own["verdict"], own["simulated"]) for own in judged] == [("pass", True), ("fail", True), ("fail", True)]


def test_isolation_on_the_labs_bridge_is_marked_as_simulated(site, clauses):
    text = site.file.read_text().replace("  pod_cidr:", "  network: bridge\n  pod_cidr:")
    contexts = [context_of(own, []) for own in (site, load_site(site.folder, text))]
    judged = [evaluation.judge(context, clauses["E2c"], is_simulated=True) for context in contexts]
    assert [(own["verdict"], own["simulated"]) for own in judged] == [("pass", False), ("pass", True)]


def test_a_command_does_not_pass_a_demand_for_a_web_page(site, clauses):
    on_the_web = clauses["N2a"]._replace(entry=clauses["N2a"].entry.model_copy(update={"web": True}))
    assert verdict(site, on_the_web)[0] == "fail"
