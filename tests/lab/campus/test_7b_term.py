"""A term of teaching, from the roster to the archive, with the real hub, registry and pip.

It runs under Kueue where that program is to be had, and else under Kubernetes' own scheduler.
"""

import copy
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

import pytest

import real_kueue
from aictl.site.load import load_site
from aictl.teaching.admin.bookings import workspace_requests
from ansible_collections.aictl.cluster.plugins.module_utils.kube.quantities import amount
from lab_accounts import passwords_in
from lab_hub import HubSession
from lab_queues import WAIT, await_reason, bare_pod, live_pods
from lab_site import causes, needs_lab, until
from lab_stages import with_platform
from lab_students import SMALL, Student
from tiny_wheels import tiny_wheel

pytestmark = [needs_lab, pytest.mark.full, pytest.mark.in_order, pytest.mark.usefixtures("share")]
AI, DATA = "人工智能2401班", "大数据2402班"
ROSTER = f"""某某学院 2026-2027 学年 学生名单
序号,学号,姓名,班级,身份
1,t0007,王老师,{AI},教师
2,240101,张三,{AI},学生
3,240102,李四,{AI},学生
4,240103,王五,{AI},学生
5,t0007,王老师,{DATA},教师
6,240103,王五,{DATA},学生
7,240201,赵六,{DATA},学生
"""
NAMES = {"teacher": "t0007", "san": "240101", "si": "240102", "wu": "240103", "liu": "240201"}
FOLDER = f"{AI}/第一周"
TENANTS = "'/class data/tenants'"
REPOSITORIES = "'/class data/platform/registry/docker/registry/v2/repositories'"


@pytest.fixture(scope="module")
def platform(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("term")
    tiny_wheel(folder / "wheels", "course-kit", requires=["course-base"])
    tiny_wheel(folder / "wheels", "course-base")
    settings = {"addons": ["workspaces", "registry", "mlflow"], "images": ["pytorch"], "packages": ["course-kit"]}
    settings |= {"workspaces": {"cpu": 1, "memory_gb": 2}}
    if not real_kueue.is_there():
        settings["scheduler"] = "kubernetes"
    with with_platform(site, settings, folder, PIP_NO_INDEX="1", PIP_FIND_LINKS=str(folder / "wheels")):
        yield


@pytest.fixture(scope="module")
def term(site, platform):
    (roster := site.folder / "名单.csv").write_bytes(ROSTER.replace("\n", "\r\n").encode("gb18030"))
    assert site.do("user", "import", roster, "--dry-run")["changes"]
    assert site.json("user", "list")["users"] == []
    passwords = passwords_in(site.do("user", "import", roster)["passwords_file"])
    tenants = {tenant["title"]: tenant["name"] for tenant in site.json("tenant", "list")["tenants"]}
    for title in (AI, DATA):
        site.json("tenant", "edit", title, "--cards=L40S=16")
    people = {key: Student(site, name) for key, name in NAMES.items()}
    yield SimpleNamespace(**people, ai=tenants[AI], data=tenants[DATA], passwords=passwords, roster=roster, files={})
    for tenant in site.json("tenant", "list")["tenants"]:
        site.do("tenant", "delete", tenant["name"], "--evict-jobs", "--delete-data")


def hub(site, term, student):
    session = HubSession(site, student.name)
    assert session.logs_in(term.passwords[student.name])
    return session


def start_workspace(site, term, student, **form):
    session = hub(site, term, student)
    session.ask("/hub/spawn", "POST", {"card": ""} | form)
    session.open_workspace()
    return session


def in_workspace(site, tenant, student, script):
    return site.kubectl("exec", f"workspace-{student.name}", f"--namespace={tenant}", "--", "sh", "-ec", script)


def stop_workspace(site, term, tenant, student):
    term.teacher.json("workspace", "stop", student.name, f"--tenant={tenant}", "--yes")
    session = hub(site, term, student)
    until(lambda: session.ask("/hub/spawn")[0] == "/hub/spawn", "the hub knows that it has stopped", 120, 2)


def put(term, student, path, text):
    (file := student.folder / "upload").write_text(text)
    student.json("files", "put", file, path, "--replace")
    term.files[student.name, path] = text


def get(student, path, *options):
    (file := student.folder / "download").unlink(missing_ok=True)
    student.json("files", "get", path, file, *options)
    return file.read_text()


def users(site):
    return {user["name"]: user for user in site.json("user", "list")["users"]}


def test_one_roster_makes_both_classes_and_their_people(site, term):
    roles = {name: user["roles"] for name, user in users(site).items()}
    assert roles == {
        "t0007": {term.ai: "admin", term.data: "admin"},
        "240101": {term.ai: "member"},
        "240102": {term.ai: "member"},
        "240103": {term.ai: "member", term.data: "member"},
        "240201": {term.data: "member"},
    }
    assert site.do("user", "import", term.roster)["changes"] == []
    assert [own["title"] for own in term.wu.json("class", "list")["classes"]] == [AI, DATA]
    members = term.teacher.json("class", "members", f"--tenant={DATA}")["members"]
    assert [own["full_name"] for own in members] == ["王五", "赵六", "王老师"]
    assert "unknown class" in term.san.refusal("job", "list", f"--tenant={DATA}", expect=2)


def test_a_person_has_one_home_in_both_classes_and_each_class_its_own_shared_folder(term):
    term.wu.shell_job("one", "echo 日记 >diary; echo ai >/shared/which")
    term.wu.await_job("one", "succeeded")
    term.files["240103", "diary"] = "日记\n"
    term.wu.shell_job("two", "cat diary; ls /shared | wc -l", f"--tenant={DATA}")
    lines = term.wu.log("two", f"--tenant={DATA}", "--follow").splitlines()
    assert lines[1:] == ["日记", "0"]


def test_a_teacher_resets_a_students_password_and_no_others(site, term):
    old = term.passwords["240101"]
    term.passwords |= term.teacher.json("class", "passwd", "240101", "--yes")["passwords"]
    assert not HubSession(site, "240101").logs_in(old)
    hub(site, term, term.san)
    assert "240201 is not in" in term.teacher.refusal("class", "passwd", "240201", "--yes", expect=2)
    assert "is an admin of a class" in term.teacher.refusal("class", "passwd", "t0007", "--yes")
    assert "only an admin" in term.si.refusal("class", "passwd", "240101", "--yes")


def test_pip_finds_the_sites_packages_and_added_ones_and_the_workspace_becomes_an_image(site, term, tmp_path):
    site.do("package", "add", tiny_wheel(tmp_path, "late-kit", "2.0"))
    assert site.json("plan")["changes"] == []
    start_workspace(site, term, term.teacher, tenant=term.ai)
    in_workspace(site, term.ai, term.teacher, "pip install course-kit late-kit")
    term.teacher.json("workspace", "save", "week1:1")
    script = "pip install course-kit && python -c 'import course_base; print(course_base.__file__)'"
    image = next(own["image"] for own in term.liu.json("image", "list")["catalog"] if own["framework"] == "pytorch")
    term.liu.shell_job("pip", script, f"--image={image}", "--cpu=0.4", "--memory=512Mi")
    term.liu.await_job("pip", "succeeded", seconds=400)
    assert "/home/240201/.local/" in term.liu.log("pip")
    stop_workspace(site, term, term.ai, term.teacher)


def test_each_class_has_its_own_mlflow_and_a_person_in_both_opens_both(site, term):
    def address(session, tenant):
        page = f"/hub/apps/mlflow/?tenant={tenant}"
        until(lambda: session.ask(page)[0] == "/apps/mlflow/", "MLflow answers", 240, 3)
        with session.opener.open(session.url + page) as response:
            return response.url

    in_both, in_one = hub(site, term, term.wu), hub(site, term, term.liu)
    of_ai, of_data = (address(in_both, tenant) for tenant in (term.ai, term.data))
    assert urlsplit(of_ai).netloc != urlsplit(of_data).netloc == urlsplit(address(in_one, term.ai)).netloc
    with pytest.raises(HTTPError, match="403"):
        in_one.opener.open(of_ai)


def test_a_booked_lesson_gets_its_cards_from_another_classs_job(site, term):
    resuming = f'cd "$AICTL_CHECKPOINTS"; [ -e $AICTL_RANK ] || {{ touch $AICTL_RANK; {WAIT}; }}; echo resumed'
    term.liu.shell_job("thesis", resuming, "--card=L40S", "--cards=8", "--nodes=2", "--restarts=0", "--priority=low")
    term.liu.await_job("thesis", "running")
    until(lambda: len(term.liu.json("files", "list", "jobs/thesis")["files"]) == 2, "both pods have started", 30)
    start = datetime.now(UTC) + timedelta(minutes=5)
    at = [f"--at={start:%a %H:%M}-{start + timedelta(hours=1):%H:%M}", "--timezone=UTC"]
    site.json("timetable", "add", "实验课", f"--tenant={AI}", *at, "--cards=L40S=3")
    until(lambda: not live_pods(site, term.data, "thesis"), "the job has made way", 90)
    await_reason(term.liu, "thesis", "booking")
    form = hub(site, term, term.san).ask("/hub/spawn")[1]
    (saved,) = (part.partition('"')[0] for part in form.split('value="') if f"t0007/week1:1 ({AI})" in part)
    term.workspace = start_workspace(site, term, term.san, card="L40S nvidia.com/gpu", image=saved)
    said = in_workspace(site, term.ai, term.san, "python -c 'import late_kit; print(late_kit.__file__)'; nvidia-smi -L")
    assert ("/opt/aictl/saved/" in said, said.count("L40S")) == (True, 1)
    pod = site.get("pod", "workspace-240101", f"--namespace={term.ai}")
    requests = pod["spec"]["containers"][0]["resources"]["requests"]
    booked = workspace_requests(load_site(site.folder).platform.settings.workspaces)
    assert (amount(requests["cpu"]) * 1000, amount(requests["memory"])) == booked
    (working,) = term.teacher.json("workspace", "list", "--all")["workspaces"]
    assert (working["user"], working["cards"]) == ("240101", {"nvidia.com/gpu": 1})
    assert "week1" not in hub(site, term, term.liu).ask("/hub/spawn")[1]


def test_with_kubectl_a_student_passes_neither_a_booking_nor_their_own_limit(site, term):
    first, second = (bare_pod(term.liu, name, "--card=L40S", "--cards=8") for name in ("first", "second"))
    term.liu.kubectl("create", "--filename=-", item=first)
    assert "another class's lesson" in term.liu.kubectl("create", "--filename=-", item=second, expect=1)
    site.kubectl("wait", "pod/first", f"--namespace={term.data}", "--for=condition=Ready", "--timeout=120s")
    assert "forbidden" not in term.liu.kubectl("delete", "pod", "first", "--timeout=20s")
    more = bare_pod(term.san, "more", "--card=L40S")
    site.json("tenant", "edit", AI, "--user-cards=L40S=1")
    assert "limit" in term.san.kubectl("create", "--filename=-", item=more, expect=1)


def test_what_is_handed_out_is_collected_at_the_deadline(term):
    (handout := term.teacher.folder / "第一周/data").mkdir(parents=True)
    (handout.parent / "answer.py").write_text("# 请完成\n")
    (handout / "points.csv").write_text("1,2\n")
    assert term.teacher.json("files", "put", handout.parent, "/shared")["changes"]
    assert "did not replace 2 files" in str(term.teacher.json("files", "put", handout.parent, "/shared")["warnings"])
    term.si.json("files", "copy", "/shared/第一周/data", "mine")
    assert get(term.si, "mine/points.csv") == "1,2\n"
    assert "only an admin" in term.si.refusal("assignment", "hand-out", handout.parent)
    given = term.teacher.json("assignment", "hand-out", "第一周")["changes"]
    assert [change["host"] for change in given] == ["user 240101", "user 240102", "user 240103"]
    assert term.workspace.read(quote(f"{FOLDER}/answer.py")) == "# 请完成\n"
    for student in (term.san, term.si):
        put(term, student, f"{FOLDER}/answer.py", f"print({student.name})\n")
    term.wu.json("files", "remove", FOLDER, "--yes")
    again = term.teacher.json("assignment", "hand-out", "/shared/第一周", "--from-cluster")
    assert [change["host"] for change in again["changes"]] == ["user 240103"]
    term.wu.json("files", "remove", FOLDER, "--yes")
    due = datetime.now(UTC) + timedelta(seconds=10)
    term.teacher.json("assignment", "due", "第一周", f"{due:%Y-%m-%d %H:%M:%S}Z")
    until(lambda: term.teacher.json("assignment", "show", "第一周")["collected"], "it is collected", 60, 2)
    shown = term.teacher.json("assignment", "show", "第一周")
    assert {own["user"]: (own["state"], own["files"], own["late"]) for own in shown["submissions"]} == {
        "240101": ("collected", 2, 0),
        "240102": ("collected", 2, 0),
        "240103": ("missing", None, None),
    }
    assert [own["user"] for own in term.si.json("assignment", "show", "第一周")["submissions"]] == ["240102"]
    term.collected = shown["collected_in"]


def test_no_student_changes_or_reads_what_was_collected(site, term):
    put(term, term.si, f"{FOLDER}/answer.py", "copied after the deadline\n")
    copy_of_hers = f"{term.collected}/240102/answer.py"
    assert "only an admin" in term.si.refusal("files", "put", "upload", copy_of_hers, "--replace")
    assert "may not change" in term.teacher.refusal("files", "remove", copy_of_hers, "--yes")
    assert "only an admin" in term.si.refusal("files", "get", f"{term.collected}/240101")
    pod = bare_pod(term.si, "whole")
    pod["spec"]["volumes"] = [{"name": "files", "persistentVolumeClaim": {"claimName": "files"}}]
    attempts = (
        f"echo x >>'/all{copy_of_hers}'; cat '/all{copy_of_hers}'; rm -r /all/assignments; mv /all/assignments /all/b"
    )
    main = pod["spec"]["containers"][0]
    main |= {"command": ["sh", "-c", attempts], "workingDir": "/"}
    main["volumeMounts"] = [{"name": "files", "mountPath": "/all"}]
    for sub_path in (copy_of_hers[1:], f"home/240101.{users(site)['240101']['uid']}/{FOLDER}"):
        narrow = copy.deepcopy(pod)
        narrow["spec"]["containers"][0]["volumeMounts"][0]["subPath"] = sub_path
        assert "may mount only the subPaths" in term.si.kubectl("create", "--filename=-", item=narrow, expect=1)
    term.si.kubectl("create", "--filename=-", item=pod)
    site.kubectl(
        "wait", "pod/whole", f"--namespace={term.ai}", "--for=jsonpath={.status.phase}=Failed", "--timeout=120s"
    )
    assert term.si.kubectl("logs", "whole").count("Permission denied") >= 3
    assert "forbidden" in term.si.kubectl("delete", "configmaps", "--all", expect=1)
    assert get(term.teacher, copy_of_hers) == "print(240102)\n"
    late = term.teacher.json("assignment", "collect", "第一周")["assignment"]["submissions"]
    assert [(own["user"], own["late_files"]) for own in late if own["late"]] == [("240102", ["answer.py"])]
    assert get(term.teacher, copy_of_hers) == "print(240102)\n"


def test_after_the_lesson_the_job_resumes_and_its_logs_outlive_it(site, term):
    stop_workspace(site, term, term.ai, term.san)
    site.json("timetable", "remove", "实验课", f"--tenant={AI}")
    assert term.liu.await_job("thesis", "succeeded")["failures"] == 0
    term.liu.run("job", "cancel", "thesis", "--yes")
    until(lambda: "thesis" not in site.kubectl("get", "pods", f"--namespace={term.data}"), "its pods have gone", 60)
    assert term.liu.log("thesis").count("--- job-240201-thesis-0") == 2
    found = term.teacher.run("job", "search", "RESUMED", "--owner=240201", f"--tenant={DATA}").stdout
    assert found.startswith("thesis, rank ")
    assert "not to you" in term.wu.refusal("job", "logs", "thesis", "--owner=240201", f"--tenant={DATA}")


def test_who_leaves_one_class_keeps_the_other_and_who_leaves_the_school_is_locked_out(site, term):
    site.do("user", "remove", "240103", f"--tenant={AI}")
    assert users(site)["240103"]["tenants"] == [term.data]
    assert "forbidden" in term.wu.kubectl("get", "services", f"--namespace={term.ai}", expect=1)
    # The kubeconfig still names the class that was left.
    assert (get(term.wu, "diary"), [job["name"] for job in term.wu.json("job", "list")["jobs"]]) == ("日记\n", ["two"])
    assert "stay in /class data/tenants/homes/240102." in str(site.do("user", "remove", "240102")["warnings"])
    until(lambda: "revoked" in term.si.run("files", "list", expect=None).stderr, "the token is dead", 30)


def test_the_archive_ends_a_class_and_its_students_keep_their_homes(site, term):
    term.san.shell_job("night", "exec sleep 600")
    assert "would end job-240101-night" in causes(site.do("tenant", "archive", AI, expect=3))
    site.do("tenant", "archive", AI, "--evict-jobs")
    assert site.do("tenant", "archive", AI)["changes"] == []
    assert site.json("plan")["changes"] == []
    assert (users(site)["t0007"]["tenant"], users(site)["240101"]["archived_tenants"]) == (term.data, [term.ai])
    assert "is archived" in term.san.refusal(
        "job", "submit", "late", "--framework=command", "--image=a", *SMALL, "true"
    )
    until(lambda: not live_pods(site, term.ai, "night"), "its work has ended", 60)
    assert get(term.san, f"{FOLDER}/answer.py") == "print(240101)\n"
    assert get(term.teacher, f"{term.collected}/240102/answer.py", f"--tenant={AI}") == "print(240102)\n"
    site.json("user", "add", "240101", f"--tenant={DATA}")
    start_workspace(site, term, term.san)
    assert in_workspace(site, term.data, term.san, f"cat {FOLDER}/answer.py").strip() == "print(240101)"


def test_no_file_is_lost_even_when_the_archived_class_is_deleted(site, term):
    def kept(files):
        return {key: site.ssh("gpu02", f"cat {TENANTS}/homes/{key[0]}.*/{key[1]}; echo .")[:-1] for key in files}

    assert kept(term.files) == term.files
    term.teacher.json("assignment", "get", "第一周", "marks", f"--tenant={AI}")
    assert sorted(file.name for file in (term.teacher.folder / "marks").iterdir()) == ["240101", "240102"]
    site.do("tenant", "delete", AI, "--delete-data")
    assert sorted(users(site)) == ["240101", "240103", "240201", "t0007"]
    staying = {key: text for key, text in term.files.items() if key[0] != "240102"}
    assert kept(staying) == staying
    assert term.ai not in site.ssh("gpu02", f"ls {REPOSITORIES}")
    assert "240102" not in site.ssh("gpu02", f"ls {TENANTS}/homes")


def test_a_later_class_of_the_same_name_does_not_get_the_images(site, term):
    start_workspace(site, term, term.liu)
    in_workspace(site, term.data, term.liu, "pip install late-kit")
    term.liu.json("workspace", "save", "thesis:1")
    site.do("tenant", "delete", DATA, "--evict-jobs")
    site.json("tenant", "create", term.data, "--admin=t0008")
    assert "thesis" not in str(Student(site, "t0008").json("image", "list"))
    assert site.ssh("gpu02", f"ls {REPOSITORIES}/{term.data}.before-*/240201").strip() == "thesis"
