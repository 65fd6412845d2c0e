"""From hosts as they are delivered, by way of an offline bundle, to a tenant's first job."""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lab_laptop import offline_aictl
from lab_site import BIN, ROOT, causes, needs_lab, until
from lab_students import Student

pytestmark = [needs_lab, pytest.mark.in_order]
HOSTS = ["gpu01", "gpu02", "npu01"]
ALL_READY = dict.fromkeys(HOSTS, "ready")
SYSTEMS = ["ubuntu-24.04", "ubuntu-24.04", "openeuler-24.03"]


@pytest.fixture(scope="module")
def site(lab):
    return lab.bare()


def test_hosts_have_no_way_out_of_the_lab(site):
    links = json.loads(subprocess.check_output(site.in_network("ip", "-json", "link")))
    assert {link.get("master", link["ifname"]) for link in links} == {"lo", "switch"}
    routes = json.loads(subprocess.check_output(site.in_network("ip", "-json", "route")))
    assert [route["dst"] for route in routes] == ["192.0.2.0/24"]
    assert site.ssh("gpu01", "ls /sys/class/net").split() == ["eth0", "lo"]


def test_the_hosts_are_as_awkward_as_delivered_ones(site):
    assert [host["system"] for host in site.lab["hosts"]] == SYSTEMS
    assert site.ssh("gpu01", "dpkg-query --show --showformat='${Version}' linux-generic") == "1"
    assert site.ssh("npu01", "command -v tar dpkg apt-get dnf") == "/usr/bin/dnf"
    assert "allowtcpforwarding no" in site.ssh("npu01", "sshd -T")
    assert "net.ipv4.ip_forward=0" in site.ssh("npu01", "cat /etc/sysctl.conf")
    site.wait_on("npu01", "systemctl is-active --quiet firewalld && systemctl is-active --quiet tuned")


def test_the_office_builds_a_bundle_and_a_laptop_with_no_network_loads_it(site):
    built = site.json("bundle", "build", usb := site.folder.with_name("usb"))
    assert (built["wanted"], built["platforms"]) == ([], ["openeuler-24.03/amd64", "ubuntu-24.04/amd64"])
    site.program = offline_aictl(site)
    site.run("bundle", "load", usb)


def test_bootstrap_takes_hosts_that_have_only_a_password(site, monkeypatch):
    site.delivered = {host: site.packages(host) for host in HOSTS}
    only_a_password = "echo PermitRootLogin yes >/etc/ssh/sshd_config.d/root.conf; systemctl reload ssh; rm -r .ssh"
    for host in HOSTS:
        site.ssh(host, f"echo root:Room-4 | chpasswd; {only_a_password}")
    monkeypatch.setenv("AICTL_LOGIN_PASSWORD", "Room-4")
    report = site.do("bootstrap", "--close-passwords")
    assert [change["host"] for change in report["changes"] if "install the key" in change["what"]] == HOSTS


def test_plan_on_bare_hosts_lists_the_work_and_changes_nothing(site):
    before = site.fingerprints(HOSTS)
    changes = site.json("plan")["changes"]
    assert [change["host"] for change in changes if "the cluster" in change["what"]] == HOSTS
    assert site.fingerprints(HOSTS) == before
    assert site.states() == dict.fromkeys(HOSTS, "not-ready")


def test_preflight_names_every_problem_before_any_change(site):
    site.ssh("gpu01", "systemd-run --unit=squatter python3 -m http.server 6443")
    site.ssh("gpu02", "cp /etc/os-release /root/; sed -i --follow-symlinks s/^ID=.*/ID=plan9/ /etc/os-release")
    site.ssh("npu01", "mkdir /etc/kubernetes; touch /etc/kubernetes/kubelet.conf")
    before = site.fingerprints(HOSTS)
    found = causes(site.apply(expect=3))
    assert "gpu01: port 6443 is in use" in found
    assert "gpu02: its OS, plan9-24.04, is not supported" in found
    assert "npu01: it is in a Kubernetes cluster that aictl did not build" in found
    assert site.fingerprints(HOSTS) == before
    site.ssh("gpu01", "systemctl stop squatter")
    site.ssh("gpu02", "cat /root/os-release >/etc/os-release")
    site.ssh("npu01", "rm -r /etc/kubernetes")


def test_no_cluster_is_created_while_a_control_host_is_unknown(site):
    site.ssh("npu01", "mv /usr/bin/python3 /root/")
    failure = site.run("apply", "--yes", expect=3).stderr
    assert re.search(r"error: npu01\n +step: +Survey the host\n +cause: +it has no /usr/bin/python3\n +next: ", failure)
    assert "the state of npu01 is unknown" in failure
    assert "npu01" in Path(re.search(r"log: (.*)", failure)[1]).read_text()
    site.ssh("npu01", "mv /root/python3 /usr/bin/")


def test_a_vip_in_use_is_refused(site):
    with site.edited("vip: 192.0.2.10", f"vip: {site.lab['spares'][0]['address']}"):
        assert "is in use by another machine" in causes(site.apply(expect=3))


@pytest.mark.full
def test_kill_during_the_upload(site):
    site.kill_when("gpu01", "ls /var/tmp/aictl-upload.*/* >/dev/null 2>&1")
    assert site.json("history")["runs"][-1]["result"] == "interrupted"


@pytest.mark.full
def test_kill_inside_the_package_manager(site):
    site.kill_when("gpu02", "pgrep -x dpkg")


@pytest.mark.full
def test_kill_while_containerd_is_set_up(site):
    site.kill_when("gpu01", "test -e /usr/local/bin/containerd")


def test_kill_inside_kubeadm_init_and_kubeadm_with_it(site):
    site.kill_when("gpu01", "test -e /var/lib/etcd/member && systemctl kill -s KILL aictl-kubeadm")
    site.ca = site.ssh("gpu01", "cat /etc/kubernetes/pki/ca.crt")


@pytest.mark.full
def test_plan_on_half_built_hosts(site):
    before = site.fingerprints(HOSTS[1:])
    planned = {(change["host"], change["what"]) for change in site.json("plan")["changes"]}
    assert {("gpu01", "finish creating the cluster"), ("npu01", "join the cluster as a control host")} <= planned
    assert not any("containerd" in what for _, what in planned)
    assert site.fingerprints(HOSTS[1:]) == before


@pytest.mark.full
def test_kill_inside_a_join_and_kubeadm_with_it(site):
    site.kill_when("gpu02", "test -e /etc/kubernetes/manifests/etcd.yaml && systemctl kill -s KILL aictl-kubeadm")


@pytest.mark.full
def test_kill_inside_a_join_that_goes_on_alone(site):
    site.kill_when("npu01", "test -e /etc/kubernetes/manifests/kube-apiserver.yaml")


def test_apply_finishes_the_one_cluster_it_began(site):
    site.apply()
    assert site.states() == ALL_READY
    assert {site.ssh(host, "cat /etc/kubernetes/pki/ca.crt") for host in HOSTS} == {site.ca}
    assert all(host["api"] and host["etcd"] for host in site.json("status")["hosts"])
    assert re.findall(r"(?m)^[A-Z]\w+$", site.run("status").stdout) == ["Compute", "Network", "Storage", "Management"]


def test_no_host_has_lost_a_package_or_been_given_another_kernel(site):
    for host, before in site.delivered.items():
        after = site.packages(host)
        assert before.keys() - after.keys() <= {"systemd-timesyncd"}  # chrony takes its place.
        kernels = [name for name in after if re.match(r"linux-(image|generic)|kernel$", name)]
        assert kernels
        assert {name: after[name] for name in kernels} == {name: before.get(name) for name in kernels}


def test_hosts_pass_the_molecule_checks(site):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", ROOT / "molecule/shared/tests"]
    done = subprocess.run(command, env=os.environ | {"AICTL_SITE": str(site.folder)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_versions_reads_what_the_hosts_run(site):
    hosts = site.json("versions")["hosts"]
    assert [(host["versions"]["kubelet"], host["system"], host["differs"]) for host in hosts] == [
        ("1.34.3", system, []) for system in SYSTEMS
    ]
    assert all(host["versions"]["containerd"] and host["versions"]["runc"] for host in hosts)


def test_logs_hold_no_secret(site):
    tokens = site.get("secrets", "-n", "kube-system", "--field-selector=type=bootstrap.kubernetes.io/token")["items"]
    assert tokens
    logs = "".join(path.read_text() for path in site.folder.glob(".aictl/runs/*/*"))
    assert not [token for token in tokens if token["metadata"]["name"].removeprefix("bootstrap-token-") + "." in logs]
    assert "PRIVATE KEY" not in logs


@pytest.mark.usefixtures("web_pods")
def test_a_pod_reaches_a_service_on_another_host_by_name(site):
    fetch = ["exec", "web-gpu02", "--", "wget", "-T", "3", "-qO-", "http://web-npu01.default.svc.cluster.local"]
    until(lambda: site.kubectl(*fetch, expect=None) == "web-npu01\n", "the Service answers", seconds=60)
    assert "/v2/busybox/manifests/1?ns=lab.test" in site.ssh("gpu02", "journalctl -u aictl-bundle")


def test_a_daily_backup_opens_from_the_first_day(site, tmp_path, monkeypatch):
    site.ssh("npu01", "systemctl start aictl-upkeep")
    encoded = site.ssh("npu01", "base64 $(ls /var/backups/aictl/*-daily-* | tail -n 1)")
    (copy := tmp_path / "daily.backup").write_bytes(base64.b64decode(encoded))
    monkeypatch.setenv("AICTL_PASSPHRASE_FILE", str(site.folder / ".aictl/backup-passphrase"))
    assert site.json("backup", "verify", copy)["backup"]["reason"] == "daily"


def test_dns_runs_on_two_hosts(site):
    def hosts():
        return [item["spec"].get("nodeName") for item in site.get("pods", "-A", "-l", "k8s-app=kube-dns")["items"]]

    until(lambda: len(found := hosts()) == len(set(found) - {None}) == 2, "CoreDNS has spread")


def test_a_second_apply_in_another_order_changes_and_restarts_nothing(site):
    before = site.fingerprints(HOSTS)
    document = yaml.safe_load((site.folder / "cluster.yml").read_text())
    document["hosts"] = dict(reversed(document["hosts"].items()))
    document["description"] = "{{ lookup('pipe', 'touch evaluated') }} $(touch evaluated)"
    (site.folder / "cluster.yml").write_text(yaml.safe_dump(document, sort_keys=False))
    assert site.json("plan")["changes"] == []
    assert site.apply()["changes"] == []
    assert site.fingerprints(HOSTS) == before
    assert not [*site.folder.parent.rglob("evaluated"), *ROOT.glob("playbooks/evaluated")]


def test_a_tenants_job_runs_on_each_vendors_cards(site):
    create = ["tenant", "create", "first", "--cards=L40S=1", "--cards=910B4=1", "--admin=fay"]
    assert site.json(*create, "--dry-run")["changes"]
    assert site.kubectl("get", "namespace", "first", "aictl-users", "--ignore-not-found") == ""
    site.json(*create)
    fay = Student(site, "fay")
    jobs = {"gpu": ("L40S", "nvidia-smi -L"), "npu": ("910B4", "npu-smi info")}
    for name, (card, tool) in jobs.items():
        fay.shell_job(name, tool, f"--card={card}")
    for name, (card, _) in jobs.items():
        fay.await_job(name, "succeeded")
        assert fay.log(name).count(card) == 1
    site.do("tenant", "delete", "first")


def test_the_site_goes_online_and_nothing_restarts(site):
    """The files after this one add hardware and features that the bundle does not hold."""
    site.run("bundle", "unload")
    site.program = BIN / "aictl"
    before = site.fingerprints(HOSTS)
    # Packages are now resolved against the hosts' own lists, which gives other indexes.
    assert all(change["what"].endswith("publish the bundle's manifest") for change in site.apply()["changes"])
    after = site.fingerprints(HOSTS)
    assert all(line.startswith("/var/lib/aictl/bundle/") for host in HOSTS for line in {*before[host]} ^ {*after[host]})
