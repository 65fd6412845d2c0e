"""Simulated cards under the real scheduler. spare02 joins with 8 H800."""

import pytest

from lab_site import causes, job, needs_lab, pod, until

pytestmark = [needs_lab, pytest.mark.in_order]
GPU, NPU, H800 = "nvidia.com/gpu", "huawei.com/Ascend910", "spare02"
CUT = {GPU: 6, "nvidia.com/mig-3g.40gb": 3, "nvidia.com/mig-2g.20gb": 1, "nvidia.com/mig-1g.10gb": 2}


def offers(site, host):
    allocatable = site.get("node", host)["status"]["allocatable"]
    return {name: int(count) for name, count in allocatable.items() if "/" in name and int(count)}


def asking(item, resource, host=None):
    """Leaves the choice of a node to the scheduler."""
    spec = item["spec"].get("template", item)["spec"]
    del spec["nodeName"]
    spec["nodeSelector"] = {"kubernetes.io/hostname": host} if host else {}
    spec["containers"][0]["resources"] = {"limits": {resource: 1}}
    return item


def layouts(site):
    return [card["layout"] for card in site.json("mig", "show", H800)["accelerators"]]


def journal(site, host):
    return site.ssh(host, "cd /var/lib/simulated-cards; cat journal; : >journal").splitlines()


def is_open(site, host):
    spec = site.get("node", host)["spec"]
    return not spec.get("unschedulable") and not spec.get("taints")


def test_both_vendors_cards_are_allocatable_and_reach_a_pod(site):
    cards = {host["name"]: host["accelerators"] for host in site.json("status")["hosts"] if host["accelerators"]}
    assert {name: (own["model"], own["allocatable"], own["simulated"]) for name, own in cards.items()} == {
        "gpu01": ("L40S", {GPU: 8}, True),
        "gpu02": ("L40S", {GPU: 8}, True),
        "npu01": ("910B4", {NPU: 8}, True),
    }
    site.create(
        asking(pod("cuda", None, "nvidia-smi", "-L", restartPolicy="Never"), GPU),
        asking(pod("cann", None, "npu-smi", "info", restartPolicy="Never"), NPU),
    )
    site.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/cuda", "pod/cann", "--timeout=120s")
    assert [site.get("pod", name)["spec"]["nodeName"][:3] for name in ("cuda", "cann")] == ["gpu", "npu"]
    assert (site.kubectl("logs", "cuda").count("L40S"), site.kubectl("logs", "cann").count("910B4")) == (1, 1)
    assert "installer" not in site.ssh("npu01", "cat /etc/containerd/config.toml")


def test_ascends_first_install_took_the_driver_first(site):
    installed = [line.split()[1] for line in journal(site, "npu01") if line.startswith("install")]
    assert list(dict.fromkeys(installed)) == ["driver", "firmware", "toolkit", "kernels", "nnal", "runtime"]


def test_the_gpu_hosts_were_rebooted_with_the_iommu_in_pass_through(site):
    for host in ("gpu01", "gpu02"):
        assert site.ssh(host, "cat /sys/bus/pci/devices/*/iommu_group/type").split() == ["identity"] * 8


def test_the_hardware_check_passes_and_names_a_narrow_link(site):
    site.ssh("gpu02", "simulated-cards fault narrow-link 5")
    hosts = site.json("hardware", "check", expect=1)["hosts"]
    site.ssh("gpu02", "simulated-cards mend")
    doubtful = [
        (h["name"], item["found"]) for h in hosts for item in h["items"] if item["verdict"] in ("fail", "untested")
    ]
    assert doubtful == [("gpu02", "x8 at 0000:3a:00.0 (slot 6)")]


@pytest.mark.full
def test_sharing_by_four_lets_the_scheduler_place_four_pods_on_each_card(site):
    assert "`aictl gpu share gpu02 --tasks 4`" in causes(site.do("mig", "set", "gpu02", "1g.10gb", expect=3))
    site.do("gpu", "share", "gpu02", "--tasks=4")
    assert offers(site, "gpu02") == {GPU: 32}
    template = pod("task", None, "sh", "-c", "env | grep SIMULATED_GPU; exec sleep 900", hostNetwork=True)
    template = asking(template, GPU, "gpu02")
    site.create(*(template | {"metadata": {"name": f"task{n}", "labels": {"app": "task"}}} for n in range(33)))

    def settled():
        pods = site.get("pods", "-l", "app=task")["items"]
        return sum(item["status"]["phase"] == "Running" for item in pods) == 32 and pods

    (held,) = (item for item in until(settled, "32 pods run", seconds=300, pause=3) if "nodeName" not in item["spec"])
    assert f"Insufficient {GPU}" in held["status"]["conditions"][0]["message"]
    given = site.ssh("gpu02", "cat /var/log/pods/default_task*/main/0.log | grep -o 'GPU_.*' | sort | uniq -c")
    assert [line.split()[0] for line in given.splitlines()] == ["4"] * 8
    site.kubectl("delete", "pods", "-l", "app=task")
    site.do("gpu", "share", "gpu02", "--off")
    assert (offers(site, "gpu02"), "share" in (site.folder / "cluster.yml").read_text()) == ({GPU: 8}, False)


@pytest.mark.full
def test_a_new_node_takes_jobs_only_after_its_proof_and_its_burn_in(site):
    add = ("node", "add", H800, "--address", site.lab["spares"][1]["address"])
    site.ssh_spare(1, "simulated-cards fault runtime-broken")
    said = site.playbook("node_add.yml", expect=2, new_hosts={H800: {"address": add[-1]}}, health_timeout=25)
    assert "its device plugin is not running (Failed to initialize NVML" in said
    assert (offers(site, H800), is_open(site, H800)) == ({}, False)
    site.ssh(H800, "simulated-cards mend; simulated-cards fault all-reduce-wrong")
    assert "wrong results" in causes(site.do(*add, expect=1))
    assert (offers(site, H800), is_open(site, H800)) == ({GPU: 8}, False)
    site.ssh(H800, "simulated-cards mend")
    site.do(*add)
    assert is_open(site, H800)
    assert site.get("node", H800)["metadata"]["labels"]["aictl.cluster/profile"] == "hgx-8xh800"
    assert site.ssh(H800, "systemctl is-active nvidia-fabricmanager; lsmod | grep -c peermem").split() == [
        "active",
        "1",
    ]
    site.ssh("gpu01", "systemctl cat nvidia-fabricmanager", expect=1)


@pytest.mark.full
def test_only_a_pod_with_a_card_of_an_infiniband_host_gets_its_rdma_devices(site):
    site.ssh("gpu01", "mkdir -p /dev/infiniband; mknod /dev/infiniband/uverbs0 c 1 3")  # An Ethernet adapter's.
    look = ("sh", "-c", "find /dev -path '*/infiniband/*' | sort")
    student = {"restartPolicy": "Never", "securityContext": {"runAsUser": 20001, "runAsGroup": 20001}}
    pods = {
        "fabric": asking(pod("fabric", None, *look, **student), GPU, H800),
        "ethernet": asking(pod("ethernet", None, *look, **student), GPU, "gpu01"),
        "cardless": pod("cardless", H800, *look, **student),
    }
    site.create(*pods.values())
    site.kubectl("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod", *pods, "--timeout=120s")
    found = [site.kubectl("logs", name).split() for name in pods]
    site.kubectl("delete", "pod", *pods)
    site.ssh("gpu01", "rm -r /dev/infiniband")
    assert found == [["/dev/infiniband/uverbs0"], [], []]
    assert site.ssh(H800, "systemctl show --value -p LimitMEMLOCK containerd") == "infinity"


@pytest.mark.full
def test_a_burn_in_is_held_to_its_baseline_and_its_time_limit(site):
    site.ssh(H800, "simulated-cards fault all-reduce-slow")
    site.ssh("gpu01", "simulated-cards fault all-reduce-hangs")
    report = site.do("burnin", H800, "gpu01", "npu01", "--limit=15s", expect=1)
    problems = {result["host"]: result["problem"] for result in report["burnin"]}
    assert (problems["npu01"], "the baseline is" in problems[H800], "did not end" in problems["gpu01"]) == (
        None,
        True,
        True,
    )
    for host in (H800, "gpu01"):
        site.ssh(host, "simulated-cards mend")
        assert is_open(site, host)


@pytest.mark.full
def test_a_site_may_name_an_image_with_the_vendors_own_test(site):
    named = "  nvidia: {burnin_image: lab.test/all-reduce:1}\n  simulated: true"
    with site.edited("  simulated: true", named, name="overrides.yml"):
        (result,) = site.do("burnin", H800)["burnin"]
    # PyTorch's baseline does not hold for it.
    assert (result["problem"], result["baseline_gb_per_s"], 440 < result["gb_per_s"] < 450) == (None, None, True)


@pytest.mark.full
def test_each_card_gets_its_own_layout_and_keeps_it_through_a_power_cut(site):
    site.do("mig", "set", H800, "1g.10gb,1g.10gb,2g.20gb,3g.40gb", "--card=0")
    site.do("mig", "set", H800, "2x3g.40gb", "--card=5")
    assert offers(site, H800) == CUT
    before = layouts(site)
    site.run("lab", "power", "off", H800)
    site.run("lab", "power", "on", H800)
    site.wait_on(
        H800, "test $(ls /var/lib/kubelet/device-plugins/*.sock | wc -l) = 5 && pgrep -f [n]vidia-device-plugin"
    )
    assert layouts(site) == before
    assert site.apply()["changes"] == []
    assert offers(site, H800) == CUT


@pytest.mark.full
def test_a_failure_midway_rolls_back(site):
    before = layouts(site), (site.folder / "cluster.yml").read_text()
    site.ssh(H800, "simulated-cards fault mig-fails 5")
    said = causes(site.do("mig", "set", H800, "4g.40gb,3g.40gb", "--card=0,1,5", expect=1))
    assert ("card 5" in said, "The old layout is back on every card" in said) == (True, True)
    assert (layouts(site), (site.folder / "cluster.yml").read_text()) == before
    until(lambda: offers(site, H800) == CUT and is_open(site, H800), "the node offers its old slices")


@pytest.mark.full
def test_a_change_waits_only_for_the_jobs_on_its_cards(site):
    site.create(asking(job("thesis", None, 3600, owner="student17"), "nvidia.com/mig-2g.20gb"))
    site.kubectl("wait", "--for=jsonpath={.status.ready}=1", "job/thesis", "--timeout=90s")
    running = site.kubectl("get", "pods", "-l", "job-name=thesis", "-o", "jsonpath={..containerID}")
    said = site.run("mig", "disable", H800, "--card=0", "--wait=5s", "--yes", expect=3).stderr
    assert "waiting up to 5 s for Job default/thesis of student17" in said
    assert (offers(site, H800), is_open(site, H800)) == (CUT, True)
    site.do("mig", "disable", H800, "--card=5", "--wait=5s")
    assert offers(site, H800) == CUT | {GPU: 7, "nvidia.com/mig-3g.40gb": 1}
    assert site.kubectl("get", "pods", "-l", "job-name=thesis", "-o", "jsonpath={..containerID}") == running
    site.kubectl("delete", "job", "thesis", "--cascade=foreground")


@pytest.mark.full
def test_apply_takes_a_layout_and_addresses_that_were_written_by_hand(site):
    addresses = [f"10.10.0.{number}" for number in range(1, 9)]
    own = f"{{vnpu: {{1: [vir05_1c_8g, vir10_3c_16g]}}, hccn: {{cidr: 10.10.0.0/24, addresses: {addresses}}}}}"
    with site.edited("ssh:", f"hosts:\n  npu01: {{accelerators: {own}}}\nssh:", name="overrides.yml"):
        site.apply()
        assert offers(site, "npu01") == {NPU: 7, f"{NPU}-5c.1cpu.8g": 1, f"{NPU}-10c.3cpu.16g": 1}
    assert "10.10.0.8" in site.ssh("npu01", "/usr/local/Ascend/driver/tools/hccn_tool -i 7 -ip -g")
    site.do("gpu", "share", "npu01", "--off")
    assert (offers(site, "npu01"), is_open(site, "npu01")) == ({NPU: 8}, True)


@pytest.mark.full
def test_a_rolling_upgrade_moves_all_parts_of_each_driver_in_order(site):
    site.kubectl("delete", "pods", "--all")  # The drain would wait for them.
    site.ssh("gpu02", "simulated-cards fault module-busy")
    before, hosts = (offers(site, H800), layouts(site)), ("gpu01", "gpu02", H800, "npu01")
    for host in hosts:
        journal(site, host)
    site.do("upgrade", "apply", "--nvidia-driver=595.91.07", "--ascend-driver=23.0.7", "--cann=8.2.RC1")
    load, cann = "load nvidia 595.91.07 open", [f"install {part} 8.2.RC1" for part in ("toolkit", "kernels", "nnal")]
    assert [journal(site, host) for host in hosts] == [
        [load],
        [load, "boot"],
        [load, "start fabric manager 595.91.07"],
        ["install firmware 7.1.0.11.220", "install driver 23.0.7", *cann, "boot"],
    ]
    held = site.ssh(H800, "dpkg-query --show $(apt-mark showhold | grep -v toolkit)").split()
    assert (set(held[1::2]), {"libnvidia-ml1", "nvidia-fabricmanager"} <= set(held)) == ({"595.91.07-1"}, True)
    board = site.ssh("npu01", "npu-smi info -t board -i 0").split()
    assert {"23.0.7", "7.1.0.11.220"} <= set(board)
    assert (offers(site, H800), layouts(site)) == before
    assert site.json("plan")["changes"] == []
