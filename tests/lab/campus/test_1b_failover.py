"""The cluster outlives the loss of each control host, a reboot of all, and a failed HAProxy."""

import time

import pytest

from lab_site import needs_lab, until
from lab_watchers import polling_api

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.usefixtures("web_pods")]
HOSTS = ["gpu01", "gpu02", "npu01"]
ALL_READY = dict.fromkeys(HOSTS, "ready")


def longest_outage(site, action):
    with polling_api(site) as poll:
        action()
        time.sleep(12)
    return poll.longest_gap


def containers(site, hosts):
    pods = [item for item in site.get("pods")["items"] if item["spec"]["nodeName"] in hosts]
    return [(item["status"]["containerStatuses"][0]["containerID"], item["status"]["phase"]) for item in pods]


@pytest.mark.parametrize("host", [HOSTS[0], *(pytest.param(host, marks=pytest.mark.full) for host in HOSTS[1:])])
def test_the_cluster_survives_the_loss_of_each_control_host(site, host, record_testsuite_property):
    others, states = [other for other in HOSTS if other != host], site.states()
    # The worst case: the host that dies holds the VIP.
    if site.json("status")["vip_holders"] != [host]:
        for other in others:
            site.ssh(other, "systemctl stop keepalived")
        site.wait_on(host, "ip address | grep -q 192.0.2.10/")
        for other in others:
            site.ssh(other, "systemctl start keepalived")
        time.sleep(3)
    before = containers(site, others)
    outage = longest_outage(site, lambda: site.run("lab", "power", "off", host))
    record_testsuite_property("API silent: power lost", outage)
    assert containers(site, others) == before
    assert [site.kubectl("exec", f"web-{other}", "--", "hostname") for other in others] == [
        f"web-{o}\n" for o in others
    ]
    assert site.states() == states | ALL_READY | {host: "unknown"}
    if host == HOSTS[0]:
        report = site.apply(expect=1)
        assert (report["changes"], [error["where"] for error in report["errors"]]) == ([], [host])

    site.run("lab", "power", "on", host)
    boot = site.ssh(host, "cat /proc/sys/kernel/random/boot_id")

    def is_back():
        node = site.get("node", host)["status"]
        return node["nodeInfo"]["bootID"] == boot and node["conditions"][-1]["status"] == "True"

    until(is_back, f"{host} is Ready again", pause=2)
    until(lambda: all(h.get("api", 1) and h.get("etcd", 1) for h in site.json("status")["hosts"]), "its API is back")
    site.kubectl("wait", "--for=condition=Ready", f"pod/web-{host}", "--timeout=180s")


def pods_reach_each_other(site):
    addresses = [site.get("pod", f"web-{host}")["status"].get("podIP") for host in HOSTS]
    fetch = " && ".join(f"wget -T 3 -qO- http://{address}:8080" for address in addresses)
    answers = [site.kubectl("exec", f"web-{host}", "--", "sh", "-c", fetch, expect=None).split() for host in HOSTS]
    return answers == [[f"web-{host}" for host in HOSTS]] * 3


@pytest.mark.full
def test_the_cluster_comes_back_from_a_reboot_of_every_host(site):
    def boots():
        return {site.ssh(host, "cat /proc/sys/kernel/random/boot_id", expect=None) for host in HOSTS}

    before, states = boots(), site.states()
    for host in HOSTS:
        site.ssh(host, "systemd-run --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot")
    until(lambda: boots().isdisjoint({"", *before}), "all have booted again", seconds=300, pause=2)

    def is_back():
        nodes = site.kubectl("get", "nodes", *HOSTS, "-o", "jsonpath={..bootID}", expect=None)
        return set(nodes.split()) == boots() and site.states() == states | ALL_READY

    until(is_back, "the cluster is back", seconds=300, pause=2)


def test_pods_reach_each_other_after_the_reboots_and_a_restart_of_tuned(site):
    until(lambda: pods_reach_each_other(site), "the pods reach each other", pause=2)
    site.ssh("npu01", "systemctl restart tuned")
    site.wait_on("npu01", "tail -n 1 /var/log/tuned/tuned.log | grep -q applied")
    assert pods_reach_each_other(site)


@pytest.mark.full
@pytest.mark.parametrize(
    ("fault", "cure"),
    [
        pytest.param("stop", "start", id="dead"),
        pytest.param("kill -s STOP", "kill -s CONT", id="hung"),
    ],
)
def test_the_vip_leaves_a_host_whose_haproxy_fails(site, fault, cure, record_testsuite_property):
    (holder,) = site.json("status")["vip_holders"]
    outage = longest_outage(site, lambda: site.ssh(holder, f"systemctl {fault} haproxy"))
    record_testsuite_property("API silent: HAProxy failed", outage)
    (successor,) = site.json("status")["vip_holders"]
    site.ssh(holder, f"systemctl {cure} haproxy")
    assert successor != holder


@pytest.mark.full
def test_nothing_has_drifted_after_all_the_reboots(site):
    assert site.json("plan")["changes"] == []
