"""Acceptance on the shared cluster, and the three guides as written."""

import json
import re
import shutil
from pathlib import Path

import pytest

from aictl.lab.lifecycle import existing_lab
from aictl.site.yaml.editor import Editor
from guides import Guide
from lab_monitoring import SECRETS, query, turn_on
from lab_site import causes, job, needs_lab, until
from tiny_model import tiny_model

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.usefixtures("share")]
PLATFORM = {
    "scheduler": "kubernetes",
    "addons": ["registry", "workspaces", "mlflow", "finetune", "serve"],
    "images": ["pytorch"],
    "workspaces": {"cpu": "2", "memory_gb": "2"},
}
MODELS = ["--model=/public/tiny/hf", "--model=/public/tiny/model.gguf"]
# aictl lacks the first row. The lab lacks the second: five frameworks, Grafana and Kueue.
FAILING = {"T5b", "T9a", "T9c", "T14c", "E7b", "E11b", "E15"} | {"T2b", "T7c", "E6", "T8e"}
UNTESTED = {"T3", "T13b", "T14b", "N2b", "E10a", "E10b"}


def verdicts(run):
    return {clause["id"]: clause["verdict"] for clause in run["clauses"]}


def found(run, name):
    (clause,) = (own for own in run["clauses"] if own["id"] == name)
    return " | ".join(f"{own['host']} {own['en']}" for own in clause["found"])


def leftovers(site):
    kept = site.kubectl("get", "namespaces,persistentvolumes,pods,secrets,serviceaccounts", "-A", "--output=name")
    kept += "".join(site.ssh(host, "ls '/class data/tenants' /local/cache", None) for host in ("gpu01", "npu01"))
    return re.findall(r"\S*acceptance\S*", kept)


def configure_switch(site):
    """Monitoring has made sw01 a managed switch, and a new one of those sends no LLDP."""
    site.run("secrets", "set", "hosts.sw01.password", stdin="Switch pass\n")
    site.do("switch", "apply")
    until(lambda: site.ssh("npu01", "lldpcli show neighbors").count("SysName") == 2, "LLDP has been heard")


def test_it_claims_only_what_it_saw(site):
    run = site.json("accept", "--only=T9,T15,T21,A3,A8,B5b", expect=1)
    assert verdicts(run) == {
        **dict.fromkeys(("A3", "B5b"), "pass"),
        **dict.fromkeys(("T9a", "T9c"), "fail"),
        **dict.fromkeys(("T9b", "T21", "A8"), "manual"),
        "T15": "untested",
    }
    assert re.search("L40S has no MIG. Offered instead: .*gpu share", found(run, "T9a"))
    assert [clause["id"] for clause in run["clauses"] if clause["simulated"]] == ["T9a", "A3", "B5b"]


@pytest.mark.full
def test_the_isolation_checks_work_within_a_members_rights(site):
    assert verdicts(site.json("accept", "--only=E2a,E2c")) == {"E2a": "pass", "E2c": "pass"}


@pytest.mark.full
def test_a_killed_run_leaves_nothing_after_the_next(site):
    with site.killed_afterwards("accept", "--only=T4a"):
        until(lambda: "t4a-cpu" in site.kubectl("get", "jobs", "-A"), "its jobs run", pause=1)
    assert leftovers(site)
    assert verdicts(site.json("accept", "--only=T4b")) == {"T4b": "pass"}
    assert leftovers(site) == []


@pytest.mark.full
def test_a_new_model_needs_only_a_profile(site, inbox):
    turn_on(site)
    editor, guide = Editor(site.folder / "cluster.yml"), Guide(site, "hardware-profiles")
    editor.put(("platform",), PLATFORM)
    # The hosts see the machine's disk, and their images can fill it beyond the cache's default of 80%.
    editor.put(("storage", "cache_limit_gb"), "10")
    editor.save()
    (site.folder / "hardware_profiles").mkdir(exist_ok=True)
    (site.folder / "hardware_profiles/intel-4u-4xl40s.yml").write_text(
        re.search(r"(?s)```yaml\n(.*?)```", guide.text)[1]
    )
    spares = [f"--spare-profile={name}" for name in ("cpu-node", "hgx-8xh800", "intel-4u-4xl40s")]
    guide.replacements["192.0.2.15"] = site.json("lab", "up", *spares)["spares"][2]["address"]
    site.apply()
    guide.run("validate")
    guide.run("node add", "--yes")
    assert re.search(r"pass +cards +4 +4", guide.run("hardware check"))
    until(lambda: len(query(site, "aictl:card_utilization_ratio{host='gpu04'}")) == 4, "its cards are watched")
    assert guide.run("top").count("gpu04") == 4
    run = guide.run("accept", "--json")
    assert (verdicts(run)["I1"], verdicts(run)["I2"], "gpu04" in found(run, "I1")) == ("pass", "pass", True)
    assert "gpu04" in found(site.json("accept", "--only=T13a"), "T13a")
    site.do("node", "remove", "gpu04")


@pytest.mark.full
def test_resnet_50_is_timed_on_one_node_and_on_two(site, tmp_path):
    clause = {"id": "I7", "demand": "Scaling on CPUs", "check": "scaling", "figures": {"percent": 1}}
    (tmp_path / "own.yml").write_text(json.dumps({"format": 1, "title": "Scaling", "clauses": [clause]}))
    run = site.json("accept", f"--checklist={tmp_path}/own.yml")
    assert verdicts(run) == {"I7": "pass"}
    # The number of weights that is published for ResNet-50.
    assert re.findall(r"25557032 weights, (\d) ranks", json.dumps(run["clauses"][0]["evidence"])) == ["1", "2"]


@pytest.mark.full
def test_a_drill_spares_a_users_job(site):
    (holder,) = site.json("status")["vip_holders"]
    site.create(job("thesis", holder, 600, "ann"))
    assert "would end Job default/thesis of ann" in causes(site.do("drill", "failover", "--dry-run", expect=3))
    assert "would end Job default/thesis of ann" in causes(site.do("drill", "failover", expect=3))
    site.kubectl("delete", "job/thesis", "--cascade=foreground")
    assert (leftovers(site), set(site.states().values())) == ([], {"ready"})


@pytest.mark.full
def test_every_clause_gets_its_verdict_and_the_report_holds_no_secret(site, inbox):
    (share,) = existing_lab(site.folder).shares.glob("*/public")
    shutil.copytree(tiny_model(), share / "tiny", dirs_exist_ok=True)
    configure_switch(site)
    guide, site.seconds = Guide(site), 3600
    run = guide.run("accept", "--yes", "--json", *MODELS, expect=1)
    expected = dict.fromkeys(FAILING, "fail") | dict.fromkeys(UNTESTED, "untested")
    unusual = {name: own for name, own in verdicts(run).items() if own not in ("pass", "manual")}
    assert unusual == expected, {name: found(run, name) for name, _ in unusual.items() ^ expected.items()}
    assert "E2c" in [clause["id"] for clause in run["clauses"] if clause["simulated"]]
    assert [drill["verdict"] for drill in run["drills"].values()] == ["pass"] * 3
    assert re.search(r"longest gap was [\d.]+ s", found(run, "T15"))
    assert (leftovers(site), set(site.states().values())) == ([], {"ready"})
    guide.run("evidence add")
    folder = Path(guide.run("report acceptance").splitlines()[0]).parent
    assert "Five years from delivery" in (folder / "report.zh.html").read_text()
    text = "".join(file.read_text() for file in folder.iterdir() if file.suffix != ".xlsx")
    secrets = [*SECRETS.values(), site.json("dashboards")["password"], "open sesame", "Array pass"]
    assert [secret for secret in secrets if secret in text] == []
    assert (
        re.findall(r"sk-[0-9a-f]{48}|\beyJ[\w-]+\.[\w-]+|(?<![\w-])(?:[a-z2-9]{4}-){3}[a-z2-9]{4}(?![\w-])", text) == []
    )


@pytest.mark.full
def test_what_is_broken_fails_and_is_named_as_worse(site):
    harm = {"gpu01": "missing-dimm 2", "gpu02": "narrow-link 5", "npu01": "missing-supply 1"}
    for host, fault in harm.items():
        site.ssh(host, f"simulated-cards fault {fault}; simulated-cards fault all-reduce-wrong")
    site.ssh("gpu02", "systemctl stop aictl-node-exporter; umount -l '/class data'")
    site.ssh("npu01", "ip link set eth1 mtu 1500")
    site.kubectl("cordon", "gpu01")
    broken = ["T2a", "T14a", "T16a", "A3", "A5a", "A5b", "B11a", "W1"]
    until(lambda: len(query(site, "count by (host) (node_load1)")) == 2, "its series have ended")
    run = site.json("accept", "--compare", f"--only=A2,{','.join(broken)}", expect=1)
    for host in harm:
        site.ssh(host, "simulated-cards mend")
    site.ssh("gpu02", "systemctl start aictl-node-exporter '/class data'")
    site.ssh("npu01", "ip link set eth1 mtu 9000")
    site.kubectl("uncordon", "gpu01")
    assert run["worse"] == [{"id": name, "was": "pass", "is": "fail"} for name in broken], json.dumps(verdicts(run))


@pytest.mark.full
def test_the_admins_guide(site, inbox):
    guide = Guide(site, "admin-guide", **{"192.0.2.14": site.lab["spares"][0]["address"]})
    (site.folder / "class.csv").write_text("Student ID,Name\n2026001,Ann\n")
    for line in list(guide.unused):
        words = line.removeprefix("aictl ")
        guide.run(words, *["--yes"] * words.startswith(("user import", "gpu", "node", "tenant delete")))
    site.do("gpu", "share", "gpu02", "--off")
    site.do("node", "remove", "gpu03")


@pytest.mark.full
def test_the_maintenance_guide_from_another_laptop(site, monkeypatch):
    monkeypatch.setenv("AICTL_PASSPHRASE", "a long passphrase")
    guide = Guide(site.copy("the visitor's"), "maintenance-guide")
    for line in guide.unused[:-1]:
        words = line.removeprefix("aictl ")
        guide.run(words, *["--yes"] * words.startswith(("drill", "upgrade apply")))
    assert guide.run("accept", "--only=T2a,A3", "--json")["worse"] == []
    site.run("site", "pull")
