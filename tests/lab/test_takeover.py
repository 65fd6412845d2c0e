"""Today's code takes over a cluster that the released commit built, while it is in use.

To cover something more, write a fixture that sets it up through `old`, name that fixture in `site`, and write a test
that checks it through `site`.
"""

import json
import subprocess

import pytest

from aictl.engine import ssh
from aictl.site.load import load_site
from aictl.site.yaml.editor import Editor
from lab_accounts import stored_secrets
from lab_hub import HubSession
from lab_monitoring import query
from lab_site import BARE, LabSite, causes, needs_lab, pod, until
from lab_students import Student
from released import Released

pytestmark = [needs_lab, pytest.mark.full, pytest.mark.in_order]
HOSTS = ["gpu01", "gpu02", "npu01"]
PASSWORD = "correct horse"
SETTINGS = {
    ("hosts", "gpu02", "roles"): ["login", "control", "compute"],
    ("storage",): {"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}},
    ("platform",): {"scheduler": "kubernetes", "addons": ["workspaces"]},
    ("monitoring",): {"enabled": "true"},
}
# Each job's card, and the vendor's tool that it keeps asking.
JOBS = {"gpu": ("L40S", "nvidia-smi -L"), "npu": ("910B4", "npu-smi info")}
LIMIT_S = 2400


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The site, with the released program. It is installed from an offline bundle."""
    released = Released(tmp_path_factory.mktemp("released"))
    old = LabSite(tmp_path_factory.mktemp("takeover") / "site", released.program, LIMIT_S)
    old.run("init", old.folder, "--example=campus")
    editor = Editor(old.folder / "cluster.yml")
    for key, value in SETTINGS.items():
        editor.put(key, value)
    editor.save()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AICTL_VAULT_PASSWORD", "open sesame")
        patch.setenv("AICTL_PASSPHRASE", "a long phrase")
        try:
            old.lab = old.json("lab", "up", old.folder)
            old.bundle_id = old.json("bundle", "build", "old-bundle", "--no-installers")["id"]
            old.run("bundle", "load", "old-bundle")
            old.apply()
            yield old
        finally:
            LabSite(old.folder).run("lab", "down", expect=None)


@pytest.fixture(scope="module")
def ann(old):
    """A student, with the kubeconfig and the SSH key that she had before."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", old.folder.with_name("key")], check=True)
    old.json("tenant", "create", "vision", "--cards=L40S=2", "--cards=910B4=2", "--admin=teacher")
    old.json("tenant", "create", "speech", "--cpu=1")
    old.json("user", "add", "ann", "--tenant=vision", "--ssh-key=key.pub")
    old.run("user", "passwd", "ann", stdin=f"{PASSWORD}\n")
    return Student(old, "ann", old.program)


@pytest.fixture(scope="module")
def workspace(old, ann):
    session = HubSession(old, ann.name)
    assert session.logs_in(PASSWORD)
    session.start_workspace()
    session.write("thesis.txt", "第一章")
    return session


@pytest.fixture(scope="module")
def pods(old, ann, workspace):
    for name, (card, tool) in JOBS.items():
        ann.shell_job(name, f"while sleep 3; do {tool} >/dev/null && date +%s; done", f"--card={card}")
    for name in JOBS:
        ann.await_job(name, "running")
    found = running_in_tenant(old)
    assert len(found) == len(JOBS) + 1
    return found


@pytest.fixture(scope="module")
def restarting(old):
    """A pod on the Ascend host whose container can be made to restart."""
    wait = "rm -f /v/end; until [ -e /v/end ]; do sleep 1; done"
    item = pod("restarting", "npu01", "sh", "-c", wait, securityContext={"runAsUser": 1000})
    item["spec"]["volumes"] = [{"name": "v", "emptyDir": {}}]
    item["spec"]["containers"][0]["volumeMounts"] = [{"name": "v", "mountPath": "/v"}]
    item["spec"]["containers"][0]["env"] = [{"name": "MOUNT_BY_RUNTIME_FOR_DP", "value": "false"}]
    old.create(item)
    old.kubectl("wait", "pod/restarting", "--for=condition=Ready", "--timeout=120s")


@pytest.fixture(scope="module")
def home(old, ann, pods):
    """What is in it, with a job that is stored and has not started."""
    folder = "d=$(echo /data/tenants/vision.*/home/ann.*); cd $d"
    fill = "mkdir -p 论文/empty; echo a >论文/a; ln 论文/a 论文/b; ln -s $d/论文/a 论文/c; chmod 600 论文/a"
    old.ssh("gpu01", f"{folder}; {fill}; chown -hR --reference=. 论文")
    stored = ann.shell_job("stored", "cat 论文/a", "--dry-run")["objects"][0]
    pod = stored["spec"]["template"]["spec"]
    pod["volumes"] = [own for own in pod["volumes"] if own["name"] != "job"]
    pod["containers"][0]["volumeMounts"] = [own for own in pod["containers"][0]["volumeMounts"] if own["name"] != "job"]
    pod["containers"][0]["command"] = ["cat", "论文/a"]
    stored["spec"]["suspend"] = True
    old.create(stored)
    return files_in_home(old)


def files_in_home(site):
    listing = "find 论文 thesis.txt -printf '%p %y %m %U %G %i %n %s %T@ %l\\n' | sort; cat 论文/c"
    return site.ssh("gpu01", f"cd /data/tenants/vision.*/home/ann.*; {listing}")


@pytest.fixture(scope="module")
def before(old, pods, restarting, home):
    """The backup comes last, so that it knows all else."""
    until(lambda: cards_in_prometheus(old) == 24, "Prometheus knows the cards", pause=3)
    found = {"time": int(old.ssh("gpu01", "date +%s")), "fixed": fixed_settings(old), "accounts": accounts(old)}
    old.do("backup", "create", "old.backup")
    return found


@pytest.fixture(scope="module")
def site(old, ann, workspace, pods, before):
    """The same folder, with today's program."""
    site = LabSite(old.folder, seconds=LIMIT_S)
    site.lab, ann.site, ann.program = old.lab, site, site.program
    return site


def running_in_tenant(site):
    """A container that has restarted has another id."""
    listed = site.get("pods", "--namespace=vision", "--field-selector=status.phase=Running")["items"]
    return {pod["metadata"]["uid"]: [c["containerID"] for c in pod["status"]["containerStatuses"]] for pod in listed}


def cards_in_prometheus(site, when=""):
    return len(query(site, f"aictl:card_memory_total_bytes {when}"))


def accounts(site):
    users = {user["name"]: (user["uid"], user["tenant"], user["role"]) for user in site.json("user", "list")["users"]}
    return users, sorted(tenant["name"] for tenant in site.json("tenant", "list")["tenants"])


def fixed_settings(site):
    """As the hosts and the cluster really have them."""
    nodes = {node["metadata"]["name"]: node for node in site.get("nodes")["items"]}
    proxy = site.get("configmap", "kube-proxy", "--namespace=kube-system")["data"]["config.conf"]
    found = {"kube-proxy": proxy}
    for host in HOSTS:
        identity, versions = (
            json.loads(site.ssh(host, "cat /etc/aictl/cluster.json")),
            nodes[host]["status"]["nodeInfo"],
        )
        found[host] = {"id": identity["id"], **identity["fixed"], "pods": nodes[host]["spec"].get("podCIDR")}
        found[host] |= {key: versions[key] for key in ("kubeletVersion", "containerRuntimeVersion", "bootID")}
    return found


def assert_jobs_run_on(site, ann, pods):
    assert running_in_tenant(site).items() >= pods.items()
    now = int(site.ssh("gpu01", "date +%s"))
    for name in JOBS:
        assert ann.job(name)["state"] == "running"
        until(lambda name=name: ann.log(name).split()[-1:] > [str(now)], f"the job {name} sees its card", 60)


def assert_logins_and_files_work(site, ann):
    # Today's lab hands out another address for the hub.
    workspace = HubSession(site, ann.name)
    assert not workspace.logs_in("wrong horse")
    assert workspace.logs_in(PASSWORD)
    workspace.open_workspace()
    assert workspace.origin != workspace.url
    assert workspace.read("thesis.txt") == "第一章"
    (login,) = (user["ssh_login"] for user in site.json("user", "list")["users"] if user["name"] == ann.name)
    # ssh takes the first value of each option, so these go before the site's.
    own = ["-o", "ControlPath=none", "-o", f"User={login}", "-i", site.folder.with_name("key")]
    command = ["ssh", *own, *ssh.options(load_site(site.folder)), "192.0.2.12", "cat thesis.txt"]
    assert subprocess.run(command, **BARE, capture_output=True).stdout == "第一章"


def test_the_old_site_opens_and_its_bundle_loads_once_the_id_is_confirmed(old, site):
    assert site.json("validate")["errors"] == []
    assert site.states() == dict.fromkeys(HOSTS, "ready")
    site.run("bundle", "unload")
    assert "is not signed" in causes(site.json("bundle", "load", "old-bundle", expect=3))
    assert site.json("bundle", "load", "old-bundle", "--confirm-id", old.bundle_id)["errors"] == []


def test_the_old_bundle_alone_serves_a_site_that_keeps_its_catalog(site):
    assert site.json("plan")["changes"]


def test_with_todays_catalog_apply_asks_for_a_delta_before_it_changes_anything(site):
    site.run("lab", "up")
    report = site.apply(expect=3)
    assert ("Build a delta" in causes(report), report["changes"]) == (True, [])


def test_apply_takes_over_with_a_delta(site):
    site.run("bundle", "build", "delta", "--base=old-bundle", "--no-installers")
    assert site.json("bundle", "load", "delta")["trust"] == "signature"
    print(*(f"{change['host']}: {change['what']}" for change in site.apply()["changes"]), sep="\n")
    assert site.json("plan")["changes"] == []
    assert site.states() == dict.fromkeys(HOSTS, "ready")


def test_the_fixed_settings_and_the_accounts_stay(site, before):
    assert fixed_settings(site) == before["fixed"]
    assert accounts(site) == before["accounts"]


def test_the_homes_have_moved_whole_and_a_stored_job_finds_its_own(site, home):
    assert files_in_home(site) == home
    assert site.ssh("gpu01", "readlink -f /data/tenants/vision.*/home/ann.*").startswith("/data/tenants/homes/ann.")
    site.kubectl("patch", "job/job-ann-stored", "--namespace=vision", "--patch", '{"spec": {"suspend": false}}')
    site.kubectl("wait", "job/job-ann-stored", "--namespace=vision", "--for=condition=Complete", "--timeout=120s")


def test_the_old_secrets_are_encrypted(site):
    assert stored_secrets(site, "gpu01") == {"k8s:enc:secretbox:v1:key-1:"}


def test_the_jobs_and_the_workspace_run_on(site, ann, pods):
    assert_jobs_run_on(site, ann, pods)


def test_a_container_that_restarts_in_an_old_pod_is_guarded(site):
    def variables():
        return site.kubectl("exec", "restarting", "--", "cat", "/proc/1/environ", expect=None)

    assert "MOUNT_BY_RUNTIME_FOR_DP" in variables()
    site.kubectl("exec", "restarting", "--", "touch", "/v/end")
    until(lambda: site.get("pod", "restarting")["status"]["containerStatuses"][0]["restartCount"], "it restarts", 60)
    assert "MOUNT_BY_RUNTIME_FOR_DP" not in until(variables, "it runs", 60)


def test_logins_and_files_work(site, ann, workspace):
    assert_logins_and_files_work(site, ann)


def test_an_old_student_starts_a_new_job_on_each_vendors_cards(site, ann):
    for name, (card, tool) in JOBS.items():
        ann.shell_job(f"new-{name}", f"{tool} && cat thesis.txt", f"--card={card}")
    for name, (card, _) in JOBS.items():
        ann.await_job(f"new-{name}", "succeeded")
        assert card in (log := ann.log(f"new-{name}"))
        assert "第一章" in log


def test_an_old_student_takes_her_home_into_a_second_class_and_her_old_aictl_still_runs_jobs(old, site, ann):
    site.json("user", "add", "ann", "--tenant=speech")
    ann.shell_job("elsewhere", "cat thesis.txt", "--tenant=speech")
    until(lambda: "第一章" in ann.log("elsewhere", "--tenant=speech"), "it has read her file", 120)
    site.do("user", "remove", "ann", "--tenant=speech", "--evict-jobs")
    earlier = Student(site, "ann", old.program)
    earlier.shell_job("earlier", "cat thesis.txt")
    ann.await_job("earlier", "succeeded")
    assert "第一章" in ann.log("earlier")


def test_monitoring_goes_on_and_keeps_its_history(site, before):
    until(lambda: cards_in_prometheus(site) == 24 and not query(site, "up == 0"), "every target is up", pause=3)
    assert cards_in_prometheus(site, f"@ {before['time']}") == 24


def test_the_old_backup_restores(site, ann, workspace, pods, before):
    site.kubectl("create", "configmap", "after-the-backup")
    site.do("backup", "restore", "old.backup")
    assert site.kubectl("get", "configmap", "after-the-backup", "--ignore-not-found") == ""
    assert stored_secrets(site, "gpu01") == {"k8s:enc:secretbox:v1:key-1:"}
    # The backup holds the released version's objects. None of them may stay in the place of today's.
    assert site.json("plan")["changes"] == []
    assert (fixed_settings(site), accounts(site)) == (before["fixed"], before["accounts"])
    assert_jobs_run_on(site, ann, pods)
    assert_logins_and_files_work(site, ann)
