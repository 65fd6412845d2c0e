"""The burn-in: its image, its pods, and its program over the lab's stand-in for PyTorch."""

import json
import os
import re
import subprocess
import sys

import pytest

from aictl.bundle.wanted_images import wanted_images
from aictl.engine.inventory import host_variables
from aictl.lab import fitting
from aictl.site import burn_in as images
from aictl.site.load import load_site
from aictl.site.model import BUNDLES
from aictl.site.profiles import load_profiles
from ansible_collections.aictl.cluster.plugins.module_utils.accelerators import burn_in, burn_in_pods, collectives
from ansible_collections.aictl.cluster.plugins.module_utils.common.execution import Changes, HostError
from lab_site import BIN, ROOT
from real_programs import example_site

pytestmark = pytest.mark.slow
PROGRAM = (ROOT / "roles/device_plugins/files/burnin/all_reduce.py").read_text()


def cards_of(site, host):
    return host_variables(site, host)["aictl_cards"]


@pytest.mark.parametrize("example", ["campus", "hgx-128", "single-p100"])
def test_the_official_catalog_can_test_every_host_of_the_examples(example):
    site = load_site(ROOT / "inventories" / example)
    bundled = {f"{image.name}:{image.tag}": image for image, *_ in wanted_images(site).values()}
    for host, own in site.cards.items():
        assert burn_in.why_untestable(cards := cards_of(site, host)) is None
        assert bundled[cards["burnin_image"]].vendor == own.ordered.vendor


def test_a_p100_gets_a_build_that_still_has_its_kernels():
    (image,) = images.images(load_site(ROOT / "inventories/single-p100")).values()
    assert image.cuda == "12.6"


def test_an_image_that_the_site_names_runs_the_vendors_test(tmp_path):
    site = load_site(example_site(tmp_path, "single-p100", accelerators={"nvidia": {"burnin_image": "a.test/nccl:1"}}))
    assert burn_in._command(cards_of(site, "gpu01"), PROGRAM)[0] == "all_reduce_perf"
    assert images.images(site) == {}


def test_with_a_loaded_bundle_that_has_no_pytorch_it_says_what_to_do(campus):
    (campus.folder / BUNDLES).mkdir(parents=True)
    (campus.folder / BUNDLES / "0000-a.json").write_text('{"format": 1, "parts": [], "blobs": {}}')
    site = load_site(campus.folder)
    assert "Build a delta" in burn_in.why_untestable(cards_of(site, "gpu01"))


def dry_run_of_the_role(folder, cards):
    """What it prints, in a copy of the collection whose wait for jobs only says so, and ends the run."""
    collection = folder / "ansible_collections/aictl/cluster"
    (drain := collection / "roles/maintenance/tasks/drain.yml").parent.mkdir(parents=True)
    drain.write_text("- fail: {msg: waiting for the jobs}")
    for part in ("plugins", "roles/device_plugins"):
        (collection / part).symlink_to(ROOT / part)
    variables = {
        "aictl_cards": cards,
        "aictl_addresses": {"gpu01": "192.0.2.11"},
        "preflight_cluster": {"exists": False, "lead": "gpu01"},
        "ansible_python_interpreter": sys.executable,
    }
    (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": {"gpu01": variables}}}))
    task = {"import_role": {"name": "aictl.cluster.device_plugins", "tasks_from": "burnin.yml"}}
    (folder / "play.yml").write_text(json.dumps([{"hosts": "gpu01", "gather_facts": False, "tasks": [task]}]))
    command = [BIN / "ansible-playbook", "--check", "--connection=local", "--inventory=hosts.json", "play.yml"]
    environment = os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(folder)}
    return subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    ).stdout


@pytest.mark.parametrize(
    ("lacks", "ending"), [(None, "waiting for the jobs"), ("it has no image", "it was not tested: it has no image")]
)
def test_jobs_are_waited_for_only_on_a_host_that_can_be_tested(campus, tmp_path, lacks, ending):
    said = dry_run_of_the_role(tmp_path, cards_of(campus, "gpu01") | {"burnin_lacks": lacks})
    assert re.findall(r'FAILED! => .*"msg": "(.*?)"', said) == [ending]


class Cluster:
    """One node, whose first pod waits so many seconds for its image. A pod's deadline counts that."""

    command, address = ("true",), "192.0.2.11"

    def __init__(self, pull_seconds, reason="ContainerCreating", baseline=None):
        self.now, self.pull_seconds, self.reason, self.pod, self.started = 0, pull_seconds, reason, None, 0
        self.annotations = {burn_in.BASELINE: json.dumps(baseline)} if baseline else {}

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def nodes(self):
        return {"gpu01": {"metadata": {"labels": {}, "annotations": self.annotations}}}

    def status(self):
        if self.now - self.started > self.pod["spec"]["activeDeadlineSeconds"]:
            return {"phase": "Failed", "reason": "DeadlineExceeded"}
        if self.now < self.pull_seconds:
            waiting = {"reason": self.reason, "message": "not found"}
            return {"phase": "Pending", "containerStatuses": [{"state": {"waiting": waiting}}]}
        return {"phase": "Succeeded", "message": '{"correct": true, "gb_per_s": 10.0}'}

    def run(self, verb, *arguments, stdin=""):
        if verb == "create":
            self.pod, self.started = json.loads(stdin), self.now
        elif verb == "annotate":
            self.annotations.update([arguments[-1].split("=", 1)])

    def get(self, path):
        return {"status": self.status()}


def burn(cluster, campus, monkeypatch):
    monkeypatch.setattr(burn_in_pods, "time", cluster)
    monkeypatch.setattr(burn_in_pods, "Api", lambda _: cluster)
    nodes = {"gpu01": cards_of(campus, "gpu01")}
    return burn_in.prepare(Changes(), cluster, nodes) or burn_in.run(Changes(), cluster, nodes, 60, PROGRAM)


def test_a_long_pull_is_not_counted_in_the_time_limit(campus, monkeypatch):
    assert burn(Cluster(pull_seconds=900), campus, monkeypatch)["gpu01"]["problem"] is None


def test_an_image_that_cannot_be_pulled_is_named_as_the_cause(campus, monkeypatch):
    assert "cannot be pulled (not found)" in burn(Cluster(10**6, "ImagePullBackOff"), campus, monkeypatch)["gpu01"]


@pytest.mark.parametrize(("stored", "passes"), [({}, True), ({"test": "pytorch"}, False)])
def test_a_baseline_holds_only_for_the_test_that_set_it(campus, monkeypatch, stored, passes):
    cluster = Cluster(0, baseline={"format": 1, "gb_per_s": 20} | stored)
    assert (burn(cluster, campus, monkeypatch)["gpu01"]["problem"] is None) == passes


def all_reduce(folder, profile, words, fault=None):
    machine = fitting.machine(load_profiles(folder)[profile]) | {"faults": dict([fault] if fault else [])}
    (folder / "state.json").write_text(json.dumps(machine))
    start = (
        "import pathlib, sys; from simulated import npu_smi, nvidia_smi, pytorch, state; "
        f"state.FOLDER = pathlib.Path({str(folder)!r}); npu_smi.require_driver = nvidia_smi.require_driver = id; "
        "pytorch.python(sys.argv[1:])"
    )
    environment = os.environ | {"PYTHONPATH": str(fitting.SIMULATED.parent), "TMPDIR": str(folder)}
    command = [sys.executable, "-c", start, "-c", PROGRAM, *words.split()]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    return collectives.parse_pytorch(done.stdout + done.stderr)


@pytest.mark.parametrize(
    ("profile", "words", "speed"), [("hgx-8xh800", "cuda nccl 8", 450), ("kunpeng-8x910b4", "npu hccl 8", 20)]
)
def test_the_program_gives_the_bus_bandwidth(tmp_path, profile, words, speed):
    assert all_reduce(tmp_path, profile, words) == {"correct": True, "gb_per_s": speed}


def test_the_program_sees_a_wrong_sum_on_one_rank_and_ends_when_one_rank_fails(tmp_path):
    assert not all_reduce(tmp_path, "hgx-8xh800", "cuda nccl 8", ("all-reduce-wrong", None))["correct"]
    with pytest.raises(HostError, match="invalid device ordinal"):
        all_reduce(tmp_path, "hgx-8xh800", "cuda nccl 8", ("missing-card", 2))
