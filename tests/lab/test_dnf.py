"""A host that calls itself openEuler, with real dnf, rpm, firewalld and NetworkManager. Its programs are Debian's."""

import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from aictl.bundle.store import Store
from aictl.site.systems import operating_systems
from lab_packages import APT, install_debs, offer_debs, shell
from lab_site import LabSite, needs_lab, pod, until

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.full]
EULER, DEBIAN = "gpu01", "spare01"
TOOLS = ["dnf", "firewalld", "gpg", "gpg-agent", "network-manager", "rpm"]
DISGUISE = """
printf 'NAME="openEuler"\\nID="openEuler"\\nVERSION_ID="24.03"\\n' >/usr/lib/os-release
mkdir -p /etc/yum.repos.d; rpm --install --nosignature /var/tmp/rpms/v1/*/openEuler-release-*
printf '[main]\\ngpgcheck=1\\nexclude=kernel*\\n' >/etc/dnf/dnf.conf
cat >/etc/yum.repos.d/openEuler.repo
printf '[Timer]\\nOnCalendar=yearly\\n[Install]\\nWantedBy=timers.target\\n' >/etc/systemd/system/dnf-automatic.timer
printf '[Service]\\nExecStart=true\\n' >/etc/systemd/system/dnf-automatic.service
systemctl enable --now dnf-automatic.timer firewalld NetworkManager
firewall-cmd --add-port=9999/tcp
"""
KEEP_ETH0 = "printf '[keyfile]\\nunmanaged-devices=interface-name:eth0\\n' >/etc/NetworkManager/conf.d/10-own.conf"


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    if not shutil.which("dnf") or not shutil.which("createrepo_c"):
        install = ["apt-get", "install", "-y", "--no-install-recommends", "dnf", "dnf-plugins-core", "createrepo-c"]
        subprocess.run(install, check=True, stdin=subprocess.DEVNULL)
    folder = tmp_path_factory.mktemp("upstream")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def site(tmp_path_factory, upstream):
    folder, url = upstream
    with LabSite(tmp_path_factory.mktemp("dnf") / "site").booted(
        "--example=single-p100", "--spare=1", "--no-cards"
    ) as site:
        shell(site, EULER, f"mkdir -p /etc/NetworkManager/conf.d; {KEEP_ETH0}")
        install_debs(site, EULER, TOOLS)
        names = [
            name for group in ("base", "load_balancer") for name in operating_systems()["debian-13"].packages[group]
        ]
        offer_debs(site, EULER, names)
        script = Path(__file__).with_name("make_rpms.py").read_bytes()
        shell(site, EULER, f"python3 - '{APT}' {' '.join(names)}", script)
        rpms = shell(site, EULER, "tar -c -C /var/tmp/rpms v1 v2 unsigned")
        subprocess.run(["tar", "-x"], input=rpms, cwd=folder, check=True)
        (folder / "v1").rename(folder / "24.03")
        for repository in folder.glob("*/x86_64"):
            subprocess.run(["createrepo_c", "--quiet", repository], check=True)
        repositories = f"[OS]\nbaseurl={url}/$releasever/$basearch/\n[vendor]\nbaseurl={url}/v2/$basearch/\n"
        shell(site, EULER, DISGUISE, repositories.encode())
        with site.edited("version: 1.34.3", "version: 1.34.3\n  vip: 192.0.2.10"):
            yield site
    # The cache's packages are signed with this run's key.
    for record in Store().root.glob("parts/*.json"):
        if "index" in (part := json.loads(record.read_text())) and b".rpm" in Store().path(part["index"]).read_bytes():
            record.unlink()


def test_an_unsigned_package_is_never_installed(site, upstream):
    source = (
        f"bundle: {{package_sources: {{openeuler-24.03: [{{url: '{upstream[1]}/unsigned/$basearch', suite: OS}}]}}}}"
    )
    with site.edited("hosts:", f"{source}\nhosts:"):
        (error,) = site.apply(expect=1)["errors"]
    assert "is not signed" in error["message"]
    site.ssh(EULER, "rpm -q haproxy", expect=1)


def test_both_families_make_one_cluster_behind_their_firewalls(site):
    with (site.folder / "cluster.yml").open("a") as file:
        file.write(f"  {DEBIAN}: {{profile: cpu-node, address: {site.lab['spares'][0]['address']}}}\n")
    install_debs(site, DEBIAN, ["ufw"])
    shell(site, DEBIAN, "sed -i s/^IPV6=.*/IPV6=no/ /etc/default/ufw; ufw logging off; ufw allow 22/tcp; ufw -f enable")
    site.apply()
    assert site.states() == {EULER: "ready", DEBIAN: "ready"}
    assert site.ssh(EULER, "rpm -q --qf '%{VERSION} ' haproxy conntrack-tools chrony") == "1 1 1"
    assert site.ssh(EULER, "systemctl is-active chronyd firewalld").split() == ["active", "active"]
    assert site.ssh(DEBIAN, "ufw status").startswith("Status: active")
    assert site.apply()["changes"] == []


@pytest.mark.parametrize(("client", "server"), [(EULER, DEBIAN), (DEBIAN, EULER)])
def test_pods_and_node_ports_cross_each_firewall(site, client, server):
    serve = "mkdir /www; hostname >/www/index.html; exec httpd -f -p 8080 -h /www"
    site.create(*(pod(f"web-{host}", host, "sh", "-c", serve) for host in (client, server)))
    site.kubectl("expose", "pod", f"web-{server}", "--port=80", "--target-port=8080", "--type=NodePort")
    site.kubectl("wait", "--for=condition=Ready", "pods", "--all", "--timeout=180s")
    fetch = ["exec", f"web-{client}", "--", "wget", "-T", "3", "-qO-", f"http://web-{server}.default.svc.cluster.local"]
    until(lambda: site.kubectl(*fetch, expect=None) == f"web-{server}\n", "the Service answers", seconds=60)
    pod_address = site.get("pod", f"web-{server}")["status"]["podIP"]
    site.ssh(client, f"timeout 5 bash -c 'echo >/dev/tcp/{pod_address}/8080'")
    port = site.get("service", f"web-{server}")["spec"]["ports"][0]["nodePort"]
    address = site.get("pod", f"web-{client}")["status"]["hostIP"]
    get = f"import urllib.request as u; u.build_opener(u.ProxyHandler({{}})).open('http://{address}:{port}', timeout=5)"
    subprocess.run(site.in_network(sys.executable, "-c", get), check=True)


def test_other_ports_stay_shut_and_other_rules_stay(site):
    probe = site.in_network("nc.openbsd", "-z", "-w", "2", "192.0.2.11")
    assert [subprocess.call([*probe, port]) for port in ("8443", "10256")] == [0, 1]
    site.ssh(EULER, "firewall-cmd --query-port=9999/tcp")


def test_network_manager_leaves_the_pods_bridge_and_the_hosts_own_list_alone(site):
    states = dict(line.split(":") for line in site.ssh(EULER, "nmcli -t -f DEVICE,STATE device").splitlines())
    assert {state for name, state in states.items() if name != "lo"} == {"unmanaged"}
    assert {name[:4] for name in states} >= {"cni0", "eth0", "veth"}


def test_an_update_passes_over_the_locked_packages(site, upstream):
    newer = "rpm -q --qf '%{VERSION} ' haproxy ethtool"
    shell(
        site,
        EULER,
        "mkdir /srv/v2; tar -x -C /srv/v2",
        subprocess.check_output(["tar", "-c", "."], cwd=upstream[0] / "v2/x86_64"),
    )
    site.ssh(EULER, "dnf -y --repofrompath=new,/srv/v2 --repo=new upgrade")
    assert site.ssh(EULER, newer) == "1 2"
    assert "excludepkgs=kernel*,haproxy,keepalived" in site.ssh(EULER, "cat /etc/dnf/dnf.conf")
    assert site.ssh(EULER, "systemctl is-enabled dnf-automatic.timer", expect=1) == "disabled"


def test_upgrade_updates_them_and_locks_them_again(site, upstream):
    repository = upstream[0] / "24.03/x86_64"
    shutil.copy(*upstream[0].glob("v2/x86_64/haproxy-*"), repository)
    subprocess.run(["createrepo_c", "--quiet", repository], check=True)
    changes = site.do("upgrade", "apply", "--os", "--evict-jobs")["changes"]
    assert {"host": EULER, "what": "update haproxy"} in changes
    assert site.ssh(EULER, "rpm -q --qf '%{VERSION}' haproxy") == "2"
    assert "excludepkgs=kernel*,haproxy,keepalived" in site.ssh(EULER, "cat /etc/dnf/dnf.conf")
    assert site.states() == {EULER: "ready", DEBIAN: "ready"}


def test_a_rule_goes_when_its_port_moves_and_all_outlive_a_reload(site):
    with site.edited("hosts:", "bundle: {port: 5081}\nhosts:"):
        site.apply()
        site.ssh(EULER, "firewall-cmd --reload")
        assert site.json("plan")["changes"] == []
        rules = site.ssh(EULER, "firewall-cmd --list-rich-rules")
    assert ('"5081"' in rules, '"5080"' in rules) == (True, False)
