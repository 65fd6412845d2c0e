"""NVIDIA's real device plugin, run by aictl's own objects. Its cards are those of NVIDIA's mock of NVML."""

import json
import re

import pytest

import real_nvidia
from lab_site import needs_lab, pod, until
from lab_stages import add_spare

pytestmark = [needs_lab, pytest.mark.full]
GPU = "nvidia.com/gpu"
STUDENT = {"runAsUser": 20001, "runAsGroup": 20001, "runAsNonRoot": True}


def plugin_log(site, host):
    pods = site.get("pods", *real_nvidia.plugin_on(host))["items"]
    return "".join(site.kubectl("logs", "-n", "kube-system", own["metadata"]["name"], expect=None) for own in pods)


def offered(site, host):
    """Once the real plugin is what serves them."""

    def allocatable():
        found = site.get("node", host)["status"]["allocatable"]
        return {name: int(count) for name, count in found.items() if "/" in name and int(count)}

    until(
        lambda: f"Registered device plugin for '{GPU}'" in plugin_log(site, host),
        "the real plugin has registered",
        seconds=120,
    )
    until(lambda: list(allocatable()) == [GPU], "the node offers the real plugin's cards")
    return allocatable()[GPU]


def output(site, host, cards, *command):
    item = pod("real", None, *command, restartPolicy="Never", securityContext=STUDENT)
    del item["spec"]["nodeName"]
    item["spec"]["nodeSelector"] = {"kubernetes.io/hostname": host}
    item["spec"]["containers"][0] |= {"image": real_nvidia.IMAGE, "resources": {"limits": {GPU: cards}}}
    site.create(item)
    try:
        until(lambda: site.get("pod", "real")["status"]["phase"] in ("Succeeded", "Failed"), "the pod ends", seconds=90)
        status = site.get("pod", "real")["status"]
        return site.kubectl("logs", "real") if status["phase"] == "Succeeded" else json.dumps(status)
    finally:
        site.kubectl("delete", "pod", "real")


def devices(site, host, cards):
    return output(site, host, cards, "find", "/dev", "-regex", r".*/\(nvidia[0-9]\|infiniband/.*\)").split()


def test_it_serves_whole_cards_and_a_pod_sees_only_its_own(site, tmp_path):
    with real_nvidia.in_place_of_the_stand_ins(site, "gpu02", "l40s", tmp_path):
        assert offered(site, "gpu02") == 8
        listed = output(site, "gpu02", 2, "nvidia-smi", "-L")
        assert re.findall(r"GPU \d: (.*) \(UUID", listed) == ["NVIDIA L40S"] * 2, listed
        assert devices(site, "gpu02", 0) == []
        ignored = re.findall(r"(\d+):true", re.search("Ignoring the following XIDs.*", plugin_log(site, "gpu02"))[0])
        assert ("94" in ignored, "48" in ignored) == (True, False)


def test_it_shares_cards_as_aictl_tells_it(site, tmp_path):
    real_nvidia.upstream_programs()
    site.do("gpu", "share", "gpu02", "--tasks=4")
    try:
        with real_nvidia.in_place_of_the_stand_ins(site, "gpu02", "l40s", tmp_path):
            assert offered(site, "gpu02") == 32
            assert len(devices(site, "gpu02", 1)) == 1
            assert "maximum request size for shared resources is 1" in output(site, "gpu02", 2, "nvidia-smi")
    finally:
        site.do("gpu", "share", "gpu02", "--off")


def test_it_gives_infiniband_to_a_pod_with_cards(site, tmp_path):
    real_nvidia.upstream_programs()
    add_spare(site, 1)
    with real_nvidia.in_place_of_the_stand_ins(site, "spare02", "h100", tmp_path):
        assert offered(site, "spare02") == 8
        cards = [f"/dev/nvidia{number}" for number in range(8)]
        # The plugin also hands out rdma_cm, which the runtime guard keeps from users.
        assert sorted(devices(site, "spare02", 8)) == ["/dev/infiniband/uverbs0", *cards]
        assert devices(site, "spare02", 0) == []
    site.do("node", "remove", "spare02")  # Later tests judge every host by the tender.
