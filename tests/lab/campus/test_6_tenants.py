"""Tenants, users and jobs on a site with no add-ons."""

import copy
import csv
import json
import re
import subprocess

import pytest

from aictl.engine import ssh
from aictl.site.load import load_site
from lab_images import put_image
from lab_logins import as_login_host
from lab_site import IMAGE, causes, needs_lab, until
from lab_students import SMALL, Student
from real_programs import example_site
from upstream_charts import checkout, dry_run, images, render, unknown_values

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.usefixtures("share")]
TENANTS = "'/class data/tenants'"
TRAINERS = ["pytorch", "tensorflow", "paddle", "mindspore", "mxnet", "caffe"]
FRAMEWORKS = [*TRAINERS, "llama-factory", "vllm"]
COMMAND = ["--framework=command", f"--image={IMAGE}", *SMALL]


@pytest.fixture(scope="module")
def ann(site):
    return Student(site, "ann")


@pytest.fixture(scope="module")
def bo(site):
    return Student(site, "bo")


@pytest.fixture(scope="module")
def teacher(site):
    return Student(site, "teacher")


def users(site):
    return {user["name"]: user for user in site.json("user", "list")["users"]}


def test_a_tenant_is_made_once_and_a_dry_run_makes_nothing(site):
    create = ["tenant", "create", "vision", "--cards=L40S=16", "--cards=910B4=8", "--admin=teacher"]
    assert site.json(*create, "--dry-run")["changes"]
    assert site.kubectl("get", "namespace", "vision", "--ignore-not-found") == ""
    assert list(site.json(*create)["passwords"]) == ["teacher"]
    assert site.json(*create)["changes"] == []
    site.json("tenant", "create", "speech", "--cpu=1")
    site.kubectl("create", "namespace", "theirs")
    assert "is not a tenant's" in causes(site.json("tenant", "create", "theirs", expect=3))


def test_a_roster_of_450_is_imported_once(site):
    rows = [f"{2026000 + number},学生{number},speech" for number in range(448)] + ["Ann,安,vision", "bo,波,vision"]
    (roster := site.folder / "名单.csv").write_bytes("\r\n".join(["学号,姓名,班级", *rows]).encode("gb18030"))
    report = site.do("user", "import", roster)
    with open(report["passwords_file"], encoding="utf-8-sig") as stream:
        assert len({row["Password"] for row in csv.DictReader(stream)}) == 450
    before = site.kubectl("get", "secrets,serviceaccounts,configmaps", "--namespace=aictl-users", "--output=json")
    assert site.do("user", "import", roster) == {"changes": [], "warnings": [], "passwords_file": None}
    assert (
        site.kubectl("get", "secrets,serviceaccounts,configmaps", "--namespace=aictl-users", "--output=json") == before
    )
    found = users(site)
    assert (len({user["uid"] for user in found.values()}), found["ann"]["full_name"]) == (451, "安")
    homes = site.ssh("gpu02", f"stat -c '%a %u' {TENANTS}/homes/*").splitlines()
    assert sorted(homes) == sorted(f"700 {user['uid']}" for user in found.values())


def test_a_job_has_its_own_home_the_shared_folder_and_only_the_cards_that_it_asked_for(site, ann, bo):
    ann.shell_job("one", "echo mine >private; echo ours >/shared/ours; echo '$(HOME)'; nvidia-smi -L", "--card=L40S")
    bo.shell_job("none", "ls -A; npu-smi info || echo no card", "--node=npu01")
    ann.await_job("one", "succeeded")
    assert (ann.log("one").count("L40S"), "$(HOME)" in ann.log("one")) == (1, True)
    bo.await_job("none", "succeeded")
    assert ("no card" in bo.log("none"), "private" in bo.log("none")) == (True, False)


def test_a_student_is_kept_to_their_own_things(site, ann, bo):
    assert "forbidden" in bo.kubectl("get", "pods", "--namespace=speech", expect=1)
    assert "forbidden" in bo.kubectl("get", "secrets", expect=1)
    assert "it belongs to ann" in bo.refusal("job", "cancel", "one", "--owner=ann", "--yes")
    template = bo.shell_job("model", "true", "--dry-run")["objects"][0]["spec"]["template"]
    good = {"apiVersion": "v1", "kind": "Pod", "metadata": template["metadata"] | {"name": "own"}}

    def trial(spec=(), main=(), metadata=(), expect=1):
        item = copy.deepcopy(good | {"spec": template["spec"]})
        item["spec"]["containers"][0].update(main)
        item["spec"].update(spec)
        item["metadata"].update(metadata)
        return bo.kubectl("create", "--dry-run=server", "--filename=-", item=item, expect=expect)

    def volume(**source):
        return {"volumes": [*template["spec"]["volumes"], {"name": "more", **source}]}

    def variable(name, value):
        return {"env": [*template["spec"]["containers"][0]["env"], {"name": name, "value": value}]}

    trial(expect=0)
    # As in the jobs that the first release has stored.
    trial(main=variable("MOUNT_BY_RUNTIME_FOR_DP", "false"), expect=0)
    identity, anns = template["spec"]["securityContext"], users(site)["ann"]["uid"]
    hers = ann.shell_job("model", "true", "--dry-run")["objects"][0]["spec"]["template"]
    # Each breaks one policy, because the API server tries them in no fixed order.
    cases = [
        ({"main": {"securityContext": {"privileged": True}}}, "must not set securityContext.privileged=true"),
        ({"spec": volume(hostPath={"path": "/class data"})}, 'restricted volume type "hostPath"'),
        ({"spec": volume(nfs={"server": "192.0.2.30", "path": "/data"})}, 'restricted volume type "nfs"'),
        ({"main": {"resources": {"limits": {"cpu": "17"}}}}, "exceeded quota"),
        ({"main": variable("NVIDIA_VISIBLE_DEVICES", "all")}, "cannot choose cards"),
        ({"main": variable("ASCEND_VISIBLE_DEVICES", "0-7")}, "cannot choose cards"),
        ({"main": variable("MOUNT_BY_RUNTIME_FOR_DP", "true")}, "which ask for more of the host"),
        ({"main": variable("host_snapshot_path", "/class data")}, "which ask for more of the host"),
        ({"main": {"env": []}}, "so that no image takes cards"),
        ({"main": {"envFrom": [{"secretRef": {"name": "bo.cards"}}]}}, "have no envFrom"),
        ({"spec": {"runtimeClassName": "nvidia"}}, "Cards need no runtime class"),
        ({"metadata": {"annotations": {"cdi.k8s.io/x": "nvidia.com/gpu=all"}}}, "annotations cannot choose cards"),
        ({"spec": {"securityContext": identity | {"runAsUser": anns}}}, "a pod of bo must have"),
        ({"metadata": hers["metadata"], "spec": hers["spec"]}, "must have the label aictl.cluster/owner=bo"),
        ({"spec": volume(secret={"secretName": "ann.job-one"})}, "Secrets named bo."),
        ({"spec": volume(projected={"sources": [{"secret": {"name": "puller"}}]})}, "Secrets named bo."),
        ({"spec": volume(persistentVolumeClaim={"claimName": "cache"})}, "must be used with readOnly"),
        ({"main": {"volumeMounts": [hers["spec"]["containers"][0]["volumeMounts"][0]]}}, "may mount only the subPaths"),
        ({"spec": {"nodeName": "gpu01"}}, "go round the scheduler"),
        ({"spec": {"priorityClassName": "system-node-critical"}}, "the priority must be"),
    ]
    for change, reason in cases:
        assert reason in trial(**change), change
    whole = copy.deepcopy(good | {"spec": template["spec"]})
    whole["spec"]["volumes"] = [own for own in whole["spec"]["volumes"] if own["name"] == "files"]
    whole["spec"]["containers"][0] |= {
        "command": [
            "sh",
            "-c",
            "cat /all/shared/ours /all/home/ann.*/private /all/home/ann.*/../../../speech.*/*; ls /all/mlflow",
        ],
        "volumeMounts": [{"name": "files", "mountPath": "/all"}],
        "workingDir": "/",
    }
    bo.kubectl("create", "--filename=-", item=whole)
    site.kubectl("--namespace=vision", "wait", "pod/own", "--for=jsonpath={.status.phase}=Failed", "--timeout=120s")
    said = bo.kubectl("logs", "own")
    assert ("ours" in said, "mine" in said, "Permission denied" in said) == (True, False, True)


def test_a_teacher_hands_out_and_collects_and_a_cancelled_jobs_log_stays(site, ann, bo, teacher):
    (folder := teacher.folder / "第一周").mkdir()
    (folder / "answer").write_text("?")
    teacher.json("assignment", "hand-out", folder)
    ann.shell_job("solve", "echo 42 | tee vision/第一周/answer")
    ann.await_job("solve", "succeeded")
    ann.run("job", "cancel", "solve", "--yes")
    copy_of_hers = teacher.json("assignment", "collect", "第一周")["assignment"]["collected_in"] + "/ann/answer"
    teacher.json("files", "get", copy_of_hers)
    assert (teacher.folder / "answer").read_text() == "42\n"
    assert "only an admin" in bo.refusal("files", "get", copy_of_hers)
    assert teacher.log("solve", "--owner=ann").endswith("\n42\n")


def test_no_image_gets_the_runtimes_folder_group_0_or_more_cards(site, bo, tmp_path):
    name, own = "lab.test/grasping:1", bo.shell_job("model", "true", "--dry-run")["objects"][0]["spec"]["template"]
    identity = own["spec"]["securityContext"]
    files = {"etc/passwd": f"bo:x:{identity['runAsUser']}:{identity['runAsGroup']}::/:/bin/sh\n"}
    files["etc/group"] = "root:x:0:bo\nvideo:x:44:bo\n"
    variables = {"MOUNT_BY_RUNTIME_FOR_DP": "", "ASCEND_VISIBLE_DEVICES": "0-7", "NVIDIA_VISIBLE_DEVICES": "all"}
    variables |= {"ASCEND_RUNTIME_MOUNTS": "../../root/more", "ASCEND_VNPU_SPECS": "vir05_1c_8g"}
    put_image(site, ["gpu01", "npu01"], name, tmp_path, files, variables | {"host_snapshot_path": "/class data"})
    site.ssh("npu01", "echo /var/lib/containerd >/root/more.list")
    look = "echo $(id -G) $(ls -d /run/containerd /var/lib/containerd /dev/davinci[0-9]* /dev/nvidia* 2>/dev/null)"
    plain = own["spec"]["containers"][0] | {"image": name, "command": ["sh", "-c", look], "workingDir": "/"}
    plain["volumeMounts"] = [{"name": "scratch", "mountPath": "/scratch"}]
    own["spec"]["volumes"] = [{"name": "scratch", "emptyDir": {}}]
    hook = {"postStart": {"exec": {"command": ["sh", "-c", f"{look} >/scratch/hook"]}}}
    main = plain | {"command": ["sh", "-c", f"{look}; exec sleep 600"], "lifecycle": hook}
    unmasked = [entry for entry in plain["env"] if entry["name"] != "ASCEND_VISIBLE_DEVICES"]
    chip = {"env": unmasked, "resources": {"limits": plain["resources"]["limits"] | {"huawei.com/Ascend910": "1"}}}
    for node, more in {"gpu01": {}, "npu01": chip}.items():
        spec = {"initContainers": [plain | {"name": "init"}], "containers": [main | more], "affinity": {}}
        spec |= {"nodeSelector": {"kubernetes.io/hostname": node}, "terminationGracePeriodSeconds": 0}
        metadata = own["metadata"] | {"name": node}
        item = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": own["spec"] | spec}
        bo.kubectl("create", "--filename=-", item=item)
    try:
        site.kubectl("--namespace=vision", "wait", "pod/gpu01", "pod/npu01", "--for=condition=Ready", "--timeout=120s")
        debug = ["debug", "npu01", f"--image={name}", "--profile=restricted", "--container=debug"]
        debug += ["--env=ASCEND_VISIBLE_DEVICES=void", "--", "sh", "-c", look]
        assert "forbidden" in bo.kubectl(*debug, expect=1)
        site.kubectl("--namespace=vision", *debug)
        groups = f"{identity['runAsGroup']} 44"
        until(lambda: groups.split()[0] in bo.kubectl("logs", "npu01", "-c", "debug", expect=None), "it has run", 60)
        seen = {}
        for node, containers in {"gpu01": ["init", "main"], "npu01": ["init", "main", "debug"]}.items():
            seen |= {f"{node} {container}": bo.kubectl("logs", node, "-c", container) for container in containers}
            seen[f"{node} hook"] = site.kubectl(
                "exec", "-n", "vision", node, "-c", "main", "--", "cat", "/scratch/hook"
            )
        expected = dict.fromkeys(seen, groups) | dict.fromkeys(["npu01 main", "npu01 hook"], f"{groups} /dev/davinci")
        assert {key: re.sub(r"davinci\d", "davinci", text.strip()) for key, text in seen.items()} == expected
    finally:
        bo.kubectl("delete", "pod", "gpu01", "npu01")
    assert "vir05" not in site.ssh("npu01", "cat /var/lib/simulated-cards/state.json; rm /root/more.list")
    assert "checkpoint" not in site.ssh("npu01", "cat /var/lib/simulated-cards/journal")
    assert site.ssh("npu01", "stat -c %a /run/containerd/containerd.sock*").split() == ["600", "600"]


@pytest.mark.full
def test_apply_takes_the_runtimes_folder_from_a_job_that_started_without_the_guard(site, bo):
    unguarded = r'#!/bin/sh\nexec /usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime "$@"\n'
    site.ssh("npu01", f"printf '{unguarded}' >/usr/local/lib/aictl/runtimes/ascend")
    watching = "while sleep 1; do echo sees $(ls -d /run/containerd/containerd.sock 2>/dev/null); done"
    bo.shell_job("old", watching, "--node=npu01", "--env=MOUNT_BY_RUNTIME_FOR_DP=false")

    def last_line():
        return bo.log("old").strip().rpartition("\n")[2]

    until(lambda: last_line().endswith("containerd.sock"), "it has the socket")
    pods = ["get", "pods", "--selector=aictl.cluster/owner=bo,aictl.cluster/name=old"]
    before = bo.kubectl(*pods, "--output=jsonpath={..containerID}")
    assert "unmount /run/containerd in the pod vision/job-bo-old" in str(site.apply()["changes"])
    until(lambda: last_line().endswith("sees"), "it has lost the socket", 30)
    assert bo.kubectl(*pods, "--output=jsonpath={..containerID}") == before
    bo.run("job", "cancel", "old", "--yes")
    until(lambda: not bo.kubectl(*pods, "--output=name"), "its pod has gone")


@pytest.mark.full
def test_pods_outlive_a_restart_of_containerd_wherever_systemd_has_moved_their_processes(site):
    tasks = "ctr -n k8s.io tasks list | grep RUNNING | sort"
    before = site.ssh("npu01", tasks)
    # The machine may have cgroup v2, where nothing can be moved.
    scopes = "$(find /sys/fs/cgroup/devices/kubepods.slice -name 'cri-containerd-*.scope')"
    move = "for pid in $(cat $scope/cgroup.procs); do echo $pid >$scope/../cgroup.procs; done"
    site.ssh("npu01", f"for scope in {scopes}; do {move}; done; systemctl restart containerd")
    assert site.ssh("npu01", tasks) == before


def test_what_can_never_run_is_refused_with_the_reason(ann):
    for options, reason in [
        (["--card=L40S", "--card=910B4"], "would mix CUDA and Ascend"),
        (["--cards=8", "--node=gpu01", "--node=npu01", "--nodes=2"], "would mix CUDA and Ascend"),
        (["--card=L40S", "--cards=9"], "gpu01 has 8 of nvidia.com/gpu, not 9"),
        (["--card=910B4", "--nodes=2"], "it needs 2 nodes, and 1 could hold its pods"),
        (["--dataset=coco"], "gpu01 has no complete copy of coco"),
        (["--priority=urgent"], "are for the tenant's admins"),
    ]:
        assert reason in ann.refusal("job", "submit", "never", *COMMAND, *options, "--", "true")
    assert [job["name"] for job in ann.json("job", "list")["jobs"]] == ["one"]


@pytest.mark.full
def test_an_urgent_job_displaces_a_low_one_which_resumes(ann, teacher):
    # The node is to be full, and the quota not.
    ann.site.json("tenant", "edit", "vision", "--cards=910B4=16")
    whole = ["--node=npu01", "--cards=8"]
    counting = 'cd "$AICTL_CHECKPOINTS"; echo >>starts; [ $(wc -l <starts) = 2 ] || exec sleep 600; echo resumed'
    ann.shell_job("long", counting, *whole, "--priority=low", "--restarts=0")
    ann.await_job("long", "running")
    teacher.shell_job("exam", "npu-smi info", *whole, "--priority=urgent")
    teacher.await_job("exam", "succeeded")
    assert teacher.log("exam").count("910B4") == 8
    assert ann.await_job("long", "succeeded")["failures"] == 0
    assert "resumed" in ann.log("long")
    ann.site.json("tenant", "edit", "vision", "--cards=910B4=8")


@pytest.mark.full
def test_a_job_goes_to_the_node_that_has_its_dataset(site, ann):
    site.ssh("gpu01", "mkdir -p '/class data/digits'; echo 314 >'/class data/digits/pi'")
    site.do("cache", "add", "digits", "/class data/digits", "--host=gpu02")
    ann.shell_job("near", "echo $AICTL_NODE $(cat /datasets/digits/pi); ! touch /datasets/digits/e", "--dataset=digits")
    ann.await_job("near", "succeeded")
    assert "gpu02 314" in ann.log("near")
    site.do("cache", "evict", "digits")


@pytest.mark.full
def test_a_job_that_keeps_failing_stops_and_says_why(ann):
    ann.shell_job("broken", "echo no such layer >&2; exit 7", "--restarts=1")
    job = ann.await_job("broken", "failed")
    assert (job["failures"], job["reason"][:9], job["reason"][-13:]) == (2, "exit 7 on", "no such layer")


@pytest.mark.full
def test_an_ssh_key_opens_the_login_host_until_it_is_taken_away(site):
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := site.folder.parent / "ann's key"], check=True
    )
    with as_login_host(site, "gpu02"):
        site.json("user", "add", "ann", "--tenant=vision", f"--ssh-key={key}.pub")
        # ssh takes the first value of each option, so these go before the site's.
        own = ["-o", "ControlPath=none", "-o", f"User={users(site)['ann']['ssh_login']}"]
        command = ["ssh", *own, *ssh.options(load_site(site.folder)), "-i", key, "192.0.2.12", "cat private"]
        assert subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout == "mine\n"
        site.json("user", "add", "ann", "--tenant=vision", "--no-ssh-keys")
        assert subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).returncode == 255


def test_volcanos_chart_takes_aictls_values_and_its_crds_take_every_template(site, ann, tmp_path):
    platform = load_site(
        example_site(tmp_path, "campus", platform={"scheduler": "volcano", "images": list(FRAMEWORKS)})
    ).platform
    (release,), wanted = platform.releases(), platform.addons["volcano"].images
    chart = checkout("volcano-sh/volcano", wanted["scheduler"].tag) / "installer/helm/chart/volcano"
    assert unknown_values(chart, release["values"]) == []
    objects = render(chart, release["values"], release["namespace"], "--name-template=volcano", "--include-crds")
    dry_run(site, [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": release["namespace"]}}, *objects])
    assert images(objects) == {image.reference for image in wanted.values()}
    assert {f"deployment/{o['metadata']['name']}" for o in objects if o["kind"] == "Deployment"} == set(
        release["ready"]
    )
    told = site.get("configmap", "offer", "--namespace=aictl-users")["data"]
    own = json.loads(told["offer.json"]) | {key: platform.info[key] for key in ("addons", "frameworks")}
    own["addons"] += ["serve", "finetune"]
    # The lab's Ascend host is x86-64.
    for build in (build for builds in own["frameworks"].values() for build in builds):
        build["architectures"] = ["amd64"]
    tell = ["patch", "configmap", "offer", "--namespace=aictl-users", "--patch"]
    site.kubectl(*tell, json.dumps({"data": {"offer.json": json.dumps(own)}}))
    try:
        assert "Queue vision" in str(site.json("tenant", "edit", "vision")["changes"])
        asked = [["job", "submit", "a", f"--framework={name}", "--card=L40S", "x.py"] for name in TRAINERS]
        asked += [["job", "submit", "a", "--card=L40S", "--nodes=2", "--min-nodes=1"]]
        asked += [
            ["job", "submit", "a", "--card=910B4", f"--framework={name}", "x.py"] for name in ("pytorch", "mindspore")
        ]
        asked += [["finetune", "start", "a", "--model=m", "--data=d", "--card=L40S", "--nodes=2"]]
        asked += [["serve", "start", "a", "--model=m", f"--card={card}"] for card in ("L40S", "910B4")]
        made = [ann.json(*words, *SMALL, "--dry-run")["objects"][0] for words in asked]
        assert {(item["apiVersion"], item["spec"]["template"]["spec"]["schedulerName"]) for item in made[:-2]} == {
            ("batch/v1", "volcano")
        }
        made[0]["spec"]["template"]["metadata"]["annotations"]["volcano.sh/preemptable"] = "false"
        assert "of Volcano's labels" in ann.kubectl("create", "--dry-run=server", "-f-", item=made.pop(0), expect=1)
        shares = ["get", "queue.scheduling.volcano.sh", "vision", "--output=jsonpath={.spec.deserved}"]
        ann.shell_job("gang", "true", "--card=L40S", "--cards=3", "--nodes=2")
        until(lambda: '"nvidia.com/gpu":"6"' in site.kubectl(*shares), "the queue has its share", 30)
        ann.run("job", "cancel", "gang", "--yes")
        for number, item in enumerate(made):
            item["metadata"]["name"] += str(number)
        dry_run(site, made)
    finally:
        site.kubectl(*tell, json.dumps({"data": told}))
        site.json("tenant", "edit", "vision")


@pytest.mark.full
def test_a_removed_user_is_locked_out_and_a_namesake_gets_nothing_of_theirs(site, ann, bo):
    before = users(site)
    site.do("user", "revoke", "bo")
    assert "stay in /class data/tenants/homes/ann." in str(site.do("user", "remove", "ann")["warnings"])
    # As after a restore from an older backup.
    site.kubectl("delete", "configmap", "ids", "--namespace=aictl-users")
    site.json("user", "add", "ann", "--tenant=vision")
    assert users(site)["ann"]["uid"] > max(user["uid"] for user in before.values())
    for student in (ann, bo):
        until(lambda s=student: "revoked" in s.run("job", "list", expect=None).stderr, "the token is dead", 30)
    ann.renew()
    assert ann.json("job", "list")["jobs"] == []
    assert (
        site.ssh("gpu02", f"cat {TENANTS}/vision.*/home/ann.*/private; ls -d {TENANTS}/*/home/ann.* | wc -l")
        == "mine\n2"
    )


def test_deleting_a_tenant_spares_running_work_and_keeps_files_unless_told(site, ann):
    ann.shell_job("night", "exec sleep 600")
    assert "would end job-ann-night" in causes(site.do("tenant", "delete", "vision", expect=3))
    site.do("tenant", "delete", "vision", "--evict-jobs")
    assert [(tenant["name"], tenant["users"]) for tenant in site.json("tenant", "list")["tenants"]] == [("speech", 448)]
    site.do("tenant", "delete", "speech", "--delete-data")
    assert (users(site), site.ssh("gpu02", f"cat {TENANTS}/*/shared/ours; ls -d {TENANTS}/*.*/ | wc -l")) == (
        {},
        "ours\n1",
    )
