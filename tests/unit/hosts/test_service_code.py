"""The hosts' services as the roles ship them, on a made-up host: a folder, and a stand-in for systemd."""

import ast
import base64
import hashlib
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from aictl.bundle.server_key import new_key_pair
from aictl.monitoring.services import HostPlan
from aictl.site.load import load_site
from ansible_collections.aictl.cluster.plugins.lookup import host_code
from ansible_collections.aictl.cluster.plugins.module_utils.common import component, service_code
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from ansible_collections.aictl.cluster.plugins.module_utils.kube import teardown
from ansible_collections.aictl.cluster.plugins.module_utils.os import systemd
from lab_site import BIN, ROOT
from real_programs import example_site

pytestmark = pytest.mark.slow
# In the order of site.yml, where the agent comes last.
TASKS = {
    "bundle_server": ("bundle", "serve.yml", "Run the file server and registry"),
    "cards": ("card_drivers", "boot.yml", "Set the cards up at each boot"),
    "runtime_guard": ("containerd", "guard.yml", "Guard the runtimes"),
    "upkeep": ("kubeadm", "upkeep.yml", "Back up and renew certificates each day"),
    "volumes": ("storage", "volumes.yml", "Provision volumes for PVCs"),
    "quotas": ("storage", "volumes.yml", "Hold users to their disk limits"),
    "cache": ("storage", "volumes.yml", "Keep the cache of datasets"),
}
SERVICES = [*TASKS, "agent"]
UNITS = "usr/local/lib/systemd/system"
# Set HOST_PYTHON to try the oldest Python that a host may have.
PYTHON = os.environ.get("HOST_PYTHON", os.path.realpath(sys.executable))
WAITING = "import sys; print(flush=True); sys.stdin.read()"


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """What each task gives to the component module, as Ansible renders it with the role's own variables."""
    folder = example_site(tmp_path_factory.mktemp("site"), "campus", monitoring={"enabled": True})
    includes = []
    for name, (role, file, title) in TASKS.items():
        shutil.copytree(ROOT / "roles" / role, copy := folder / "roles" / role, dirs_exist_ok=True)
        (task,) = (task for task in yaml.safe_load((copy / "tasks" / file).read_text()) if task["name"] == title)
        saving = {"copy": {"content": "{{ given | to_json }}", "dest": str(folder / name)}, "delegate_to": "localhost"}
        saving |= {"become": False, "vars": {"given": task["aictl.cluster.host_component"]}}
        (copy / f"tasks/{name}-saved.yml").write_text(yaml.safe_dump([saving]))
        includes.append({"include_role": {"name": role, "tasks_from": f"{name}-saved.yml"}})
    variables = {"aictl_service_python": PYTHON, "preflight_cluster": {"id": "ours"}}
    play = {"hosts": "gpu01", "gather_facts": False, "vars": variables, "tasks": includes}
    (folder / "play.yml").write_text(yaml.safe_dump([play]))
    command = [BIN / "ansible-playbook", "-i", folder / "cluster.yml", folder / "play.yml"]
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    found = {name: json.loads((folder / name).read_text()) for name in TASKS}
    programs = {name: {name: "0" * 64} for name in ("prometheus", "alertmanager", "node_exporter")}
    plan = HostPlan(load_site(folder), "gpu01", programs, "the-login", 999)
    agent, *others = plan.arguments(PYTHON, host_code.packed("agent"))["services"]
    assert "PYTHONPATH" not in json.dumps(others), "new code for the agent would restart them too"
    return found | {"agent": {"unit": agent["unit"], "code": agent["code"], "files": agent["program"]}}


class Host:
    def __init__(self, root, shipped):
        self.root, self.calls, self.running = root, [], set()
        self.tasks = json.loads(re.sub(r"/usr/local/(lib/|sbin/)|/etc/aictl/", rf"{root}\g<0>", json.dumps(shipped)))

    def show(self, unit):
        state = {"ActiveState": "active" if unit in self.running else "inactive", "LoadState": "loaded"}
        return state | {"NeedDaemonReload": "no", "UnitFileState": "enabled"}

    def act(self, verb, unit, _):
        self.calls.append(f"{verb} {unit}")
        self.running.add(unit)

    def apply(self, *names, check=False):
        changes, self.calls = Changes(check), []
        for task in (self.tasks[name] for name in names or SERVICES):
            files = [{"mode": "0644", "restart": True} | file for file in task["files"]]
            start = task.get("start", True)
            component.converge(changes, files, task.get("unit"), start, "restart", None, [], task["code"])
        return changes.by_host.get("", [])

    def code(self, name):
        return Path(self.tasks[name]["code"]["path"])

    def give_new_code(self, name):
        old = self.code(name)
        self.tasks = json.loads(json.dumps(self.tasks).replace(old.name, f"{name}-{'f' * 16}{old.suffix}"))
        return old

    def state(self):
        return {path: path.stat().st_mtime_ns for path in self.root.rglob("*")}

    def command(self, unit):
        text = (self.root / UNITS / f"{unit}.service").read_text()
        variables = re.findall(r"(?m)^Environment=(.*)", text)
        return ["env", *variables, *shlex.split(re.search(r"(?m)^ExecStart=(.*)", text)[1])]


@pytest.fixture
def host(tmp_path, shipped, monkeypatch):
    made = Host(tmp_path / "root", shipped)
    monkeypatch.setattr(service_code, "FOLDER", made.root / service_code.FOLDER.relative_to("/"))
    monkeypatch.setattr(service_code, "_LOCAL", made.root / "usr/local")
    monkeypatch.setattr(component, "RUN_FOLDER", made.root / "run")
    monkeypatch.setattr(component, "run", lambda _, *words: made.calls.append(" ".join(words)))
    monkeypatch.setattr(systemd, "show", made.show)
    monkeypatch.setattr(systemd, "act", made.act)
    return made


def run(*command):
    return subprocess.run(command, env={"PATH": os.defpath}, cwd="/", capture_output=True, text=True, timeout=60)


@contextmanager
def running(*command, **variables):
    """From the moment that it prints a line. It ends when its input does."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=variables, cwd="/", stdin=pipe, stdout=pipe, text=True) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("name", SERVICES)
def test_the_code_is_one_file_that_is_named_by_its_digest(shipped, name):
    path, content = shipped[name]["code"]["path"], base64.b64decode(shipped[name]["code"]["base64"])
    assert Path(path).stem == f"{name}-{hashlib.sha256(content).hexdigest()[:16]}"
    assert shipped[name]["code"] == host_code.packed(name)
    assert any(path in file["content"] for file in shipped[name]["files"])
    assert any(Path(path).is_relative_to(folder) for folder in teardown._FOLDERS)


def test_a_change_to_a_module_renames_only_the_code_that_imports_it(tmp_path, monkeypatch):
    before = {name: host_code.packed(name) for name in SERVICES}
    for folder in ("plugins/module_utils", "roles/bundle"):
        shutil.copytree(ROOT / folder, tmp_path / folder, copy_function=shutil.copy)
    (tmp_path / "plugins/module_utils/common/brand_new.py").touch()
    with (tmp_path / "plugins/module_utils/services/cache.py").open("a") as source:
        source.write(f"def later():\n    from {host_code.PACKAGE}.common import brand_new\n")
    monkeypatch.setattr(host_code, "COLLECTION", tmp_path)
    monkeypatch.setattr("aictl.engine.host_code.COLLECTION", tmp_path)
    assert [name for name in SERVICES if host_code.packed.__wrapped__(name) != before[name]] == ["cache"]
    assert "common.brand_new" in host_code.sources(["services.cache"])


@pytest.mark.parametrize("name", SERVICES)
def test_the_code_imports_only_itself_and_the_standard_library(host, name):
    host.apply(name)
    if name in host_code.SCRIPTS:
        texts = {name: host.code(name).read_text()}
    else:
        with zipfile.ZipFile(host.code(name)) as archive:
            texts = {file.removesuffix(".py").replace("/", "."): archive.read(file) for file in archive.namelist()}
    imported = set()
    for node in (node for text in texts.values() for node in ast.walk(ast.parse(text, feature_version=(3, 9)))):
        if isinstance(node, ast.ImportFrom) and f"{node.module}.__init__" in texts:
            imported |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add("." * node.level + (node.module or ""))
        elif isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
    assert {module for module in imported if module.split(".")[0] not in sys.stdlib_module_names} <= set(texts)


@pytest.mark.skipif(Path("/etc/aictl").exists(), reason="the services would find this machine's own settings")
@pytest.mark.parametrize(
    ("unit", "status", "lacks"),
    [
        ("aictl-upkeep", 1, "/etc/aictl/upkeep.json"),
        ("aictl-volumes", 1, "/etc/aictl/storage.json"),
        ("aictl-quotas", 1, "/etc/aictl/storage.json"),
        ("aictl-cache", 1, "/etc/aictl/storage.json"),
        ("aictl-agent", 1, "KeyError: 'address'"),
        ("aictl-cards", 0, ""),
    ],
)
def test_each_units_command_gets_as_far_as_its_settings(host, unit, status, lacks):
    host.apply()
    done = run(*host.command(unit))
    assert (done.returncode, lacks in done.stdout + done.stderr) == (status, True), done.stderr


@pytest.mark.skipif(Path("/etc/aictl").exists(), reason="the tool would find this machine's own settings")
def test_the_monitoring_tool_runs_from_the_agents_code(host):
    host.apply("agent")
    done = run(host.root / "usr/local/lib/aictl/monitoring/tool", "ask", "[]")
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_the_guard_runs_from_its_launcher(host, tmp_path):
    host.apply("runtime_guard")
    (runc := host.root / "usr/local/sbin/runc").parent.mkdir()
    runc.symlink_to(shutil.which("true"))
    (tmp_path / "config.json").write_text(json.dumps({"process": {"user": {"uid": 7, "additionalGids": [0, 8]}}}))
    assert run(host.root / "usr/local/lib/aictl/runtimes/runc", "create", "--bundle", tmp_path).returncode == 0
    assert json.loads((tmp_path / "config.json").read_text())["process"]["user"]["additionalGids"] == [8]


def test_the_file_server_starts_from_its_unit(host, tmp_path):
    host.apply("bundle_server")
    (key := tmp_path / "key.pem").write_text(new_key_pair("127.0.0.1"))
    command = [*host.command("aictl-bundle")[:-3], tmp_path, "127.0.0.1", "0"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(address := str(tmp_path / "notify"))
        notices.settimeout(30)
        environment = {"PATH": os.defpath, "NOTIFY_SOCKET": address}
        with key.open() as stdin, subprocess.Popen(command, stdin=stdin, env=environment) as server:
            try:
                assert notices.recv(64) == b"READY=1"
            finally:
                server.kill()


def test_an_unchanged_apply_touches_nothing_and_reads_no_process(host, monkeypatch):
    host.apply()
    before = host.state()
    monkeypatch.setattr(service_code, "_processes", None)
    assert (host.apply(), host.calls, host.state()) == ([], [], before)


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("agent", ["restart aictl-agent"]),
        ("bundle_server", ["restart aictl-bundle"]),
        ("volumes", ["restart aictl-volumes"]),
        # Or systemd would go on starting the timer's service from code that has gone.
        ("upkeep", ["daemon-reload", "restart aictl-upkeep.timer"]),
        ("cache", []),
        ("cards", []),
        ("runtime_guard", []),
    ],
)
def test_new_code_restarts_only_its_service_as_the_plan_said(host, name, calls):
    host.apply()
    old, before = host.give_new_code(name), host.state()
    planned = host.apply(check=True)
    assert (planned[0], host.calls, host.state()) == (f"install {host.code(name)}", [], before)
    assert (host.apply(), host.calls) == (planned, calls)
    assert set(old.parent.iterdir()) == {host.code(own) for own in SERVICES}


def test_old_code_stays_until_the_restart_has_worked(host, monkeypatch):
    def fail(*_):
        raise HostError("it did not restart")

    host.apply()
    old = host.give_new_code("volumes")
    with monkeypatch.context() as patch:
        patch.setattr(systemd, "act", fail)
        with pytest.raises(HostError):
            host.apply()
    assert old.exists()
    assert (host.apply(), old.exists()) == (["restart aictl-volumes"], False)


def test_damaged_code_is_written_again(host):
    host.apply()
    host.code("upkeep").write_bytes(b"PK")
    assert host.apply() == [f"install {host.code('upkeep')}"]
    assert zipfile.is_zipfile(host.code("upkeep"))


COPY = f"""
import sys
print(flush=True)
sys.stdin.read()
from {host_code.PACKAGE}.services import cache
from {host_code.PACKAGE}.storage import share_health
share_health.recorded = list
cache.Cache._label = cache.run = lambda *_, **__: None
cache.Cache({{"local_path": sys.argv[1], "node": "gpu01", "cache_limit_gb": 1}}).add("coco", sys.argv[2], None)
"""


def test_a_copy_that_is_under_way_keeps_its_code(host, tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "a").write_text("a picture")
    host.apply()
    old = host.give_new_code("cache")
    with running(PYTHON, "-S", "-c", COPY, tmp_path / "local", source, PYTHONPATH=str(old)) as copy:
        host.apply()
        copy.communicate()
    assert (tmp_path / "local/cache/coco/a").read_text() == "a picture"
    assert (host.apply(), old.exists()) == ([], False)


def test_a_launcher_that_is_under_way_keeps_its_code(host):
    host.apply()
    old, launcher = host.give_new_code("runtime_guard"), host.root / "usr/local/lib/aictl/runtimes/runc"
    launcher.write_text("#!/bin/sh\necho; read line\n")
    with running(launcher):
        host.apply()
        assert old.exists()
    assert (host.apply(), old.exists()) == ([], False)


def test_loose_files_go_when_their_last_user_has(host):
    lib, package = host.root / "usr/local/lib/aictl", host_code.PACKAGE.replace(".", "/")
    guard = lib / f"runtimes/{package}/runtime_guard.py"
    earlier = {lib / folder / package / "work.py": "" for folder in ("", "cards", "storage")}
    earlier |= {guard: "", lib / "runtimes/runc": f"python3 -IS {guard} x", lib / "bundle_server.py": ""}
    earlier[host.root / UNITS / "aictl-bundle.service"] = f"ExecStart=python3 -I {lib}/bundle_server.py /var\n"
    earlier[host.root / "usr/local/sbin/aictl-cache"] = f"cd / && PYTHONPATH={lib}/storage exec python3\n"
    for unit, folder in {"upkeep": lib, "agent": lib, "cards": lib / "cards", "volumes": lib / "storage"}.items():
        earlier[host.root / UNITS / f"aictl-{unit}.service"] = f"Environment=PYTHONPATH={folder}\n"
    for path, text in earlier.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    host.apply("upkeep", "volumes")
    assert all(path.exists() for path in earlier)
    with running(PYTHON, "-c", WAITING, PYTHONPATH=str(lib / "storage")):
        host.apply()
        assert sorted(os.listdir(lib)) == ["monitoring", "runtimes", "services", "storage"]
    host.apply()
    assert sorted(os.listdir(lib)) == ["monitoring", "runtimes", "services"]
    assert not (lib / "runtimes/ansible_collections").exists()


def test_an_upgrade_renews_every_service_on_hosts_that_have_no_turn():
    reached = set()
    for play in yaml.safe_load((ROOT / "playbooks/upgrade.yml").read_text()):
        for task in play["tasks"] if re.search("'(members|control)'", play.get("hosts", "")) else []:
            if role := task.get("ansible.builtin.import_role") or task.get("ansible.builtin.include_role"):
                reached.add((role["name"].rpartition(".")[2], role.get("tasks_from")))
    others = {
        "accounts_recorder": ("kubeadm", "upkeep.yml"),
        "tenancy_service": ("kubeadm", "tenancy.yml"),
        "freezer": ("job_freezer", None),
    }
    assert {*SERVICES, *others} == {*host_code.ZIPS, *host_code.SCRIPTS}
    assert {("monitoring", None), *(task[:2] for task in TASKS.values()), *others.values()} <= reached
