"""`apply` on a running cluster: it repairs drift, refuses what the cluster cannot take, and joins a new host."""

import re
import subprocess

import pytest
import yaml

from lab_site import BIN, ENVIRONMENT, ROOT, causes, needs_lab, without_names

pytestmark = [needs_lab, pytest.mark.in_order]
HOSTS = ["gpu01", "gpu02", "npu01"]
ALL_READY = dict.fromkeys(HOSTS, "ready")
SPARE = "spare01"


@pytest.mark.full
def test_plan_names_exactly_the_drift_and_apply_mends_it(site):
    site.ssh("gpu02", "systemctl disable --now kubelet")
    site.ssh("npu01", "sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' /etc/containerd/config.toml")
    drift = [
        {"host": "npu01", "what": "rewrite /etc/containerd/config.toml, restart containerd"},
        {"host": "gpu02", "what": "enable kubelet, start kubelet"},
    ]
    before = site.fingerprints(HOSTS)
    assert site.json("plan")["changes"] == drift
    assert site.fingerprints(HOSTS) == before
    assert site.states()["gpu02"] == "not-ready"
    assert site.apply()["changes"] == drift
    assert site.fingerprints(["gpu01"]) == {"gpu01": before["gpu01"]}


@pytest.mark.full
def test_the_bare_playbook_mends_deeper_drift_on_the_stock_strategy(site):
    site.ssh("gpu01", "cd /var/lib/aictl/bundle/blobs/sha256; echo rot >>$(ls | head -1)")
    site.ssh("gpu02", "rm /etc/kubernetes/manifests/kube-scheduler.yaml; ip route del 10.244.13.0/24")
    site.ssh("npu01", "sysctl -w net.ipv4.ip_forward=0; echo rot >>/opt/cni/bin/bridge")
    site.kubectl("label", "node", "npu01", "aictl.cluster/profile-", "team=physics")
    command = [BIN / "ansible-playbook", "-i", site.folder / "cluster.yml", "playbooks/site.yml"]
    done = subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert dict(re.findall(r"(\w+01|gpu02) +: ok=\d+ +changed=(\d+)", done.stdout)) == dict.fromkeys(HOSTS, "2")
    assert site.json("plan")["changes"] == []
    assert site.get("node", "npu01")["metadata"]["labels"]["team"] == "physics"


def test_apply_refuses_what_a_running_cluster_cannot_take(site):
    with site.edited("1.34.3", "1.33.4"), site.edited("10.96.0.0/16", "10.97.0.0/16"):
        found = causes(site.apply(expect=3))
    assert "it runs Kubernetes v1.34.3, and the site says v1.33.4" in found
    assert 'it joined with kubernetes.service_cidr "10.96.0.0/16"' in found
    with site.edited((site.folder / ".aictl/cluster-id").read_text(), "another\n", name=".aictl/cluster-id"):
        assert "belongs to another cluster" in causes(site.apply(expect=3))
        site.kubectl("get", "nodes", expect=3)


@pytest.mark.full
def test_a_bad_kubelet_setting_stops_at_one_host(site):
    before = site.fingerprints(HOSTS[1:])
    with site.edited("  kubelet:\n", "  kubelet:\n    maxPods: lots\n", name="overrides.yml"):
        assert "gpu01: kubelet did not restart" in causes(site.apply(expect=1))
    assert site.fingerprints(HOSTS[1:]) == before
    assert [change["host"] for change in site.apply()["changes"]] == ["gpu01"]


@pytest.mark.full
@pytest.mark.usefixtures("web_pods")
def test_a_taint_never_evicts_running_work(site):
    taint = "hosts:\n  gpu02: {taints: [{key: repair, effect: NoExecute}]}\nssh:"
    with site.edited("ssh:", taint, name="overrides.yml"):
        assert "could evict default/web-gpu02" in causes(site.apply(expect=1))
    assert "taints" not in site.get("node", "gpu02")["spec"]


@pytest.mark.full
def test_a_sudo_user_behind_a_jump_host_can_mend_the_bundle(site):
    for host in HOSTS:
        site.ssh(
            host, "useradd -m ops; cp -r .ssh ~ops; chown -R ops ~ops; echo 'ops ALL=NOPASSWD: ALL' >/etc/sudoers.d/ops"
        )
    site.ssh("gpu01", "cd /var/lib/aictl/bundle/blobs/sha256; rm $(ls -S | head -1)")
    lab = site.folder / "lab"
    jump = "Host jump\nHostName 192.0.2.12\nUser ops\n"
    jump += f'IdentityFile "{lab}/id_ed25519"\nUserKnownHostsFile "{lab}/known_hosts"\n'
    # ssh hands this path to the jump's own ssh through a shell, unquoted.
    config = site.folder.parent / "jump_config"
    config.write_text(f"{jump}{(lab / 'ssh_config').read_text()}Host *\nProxyJump jump\n")
    with (
        site.edited("user: root", "user: ops", name="overrides.yml"),
        site.edited("lab/ssh_config", str(config), name="overrides.yml"),
    ):
        assert site.ssh("gpu01", "echo $USER $SSH_CLIENT").startswith("ops 192.0.2.12 ")
        assert [change["host"] for change in site.apply()["changes"]] == ["gpu01"]
        assert len(site.get("nodes")["items"]) == 3


def test_a_changed_host_key_is_never_accepted(site):
    first, second, *_ = (line.split(" ", 1)[1] for line in (site.folder / "lab/known_hosts").read_text().splitlines())
    (site.folder / "lab/ssh_config").touch()  # Drops the connections that are already open.
    with site.edited(first, second, name="lab/known_hosts"):
        (host, *_) = site.json("status")["hosts"]
    assert (host["state"], host["detail"]) == ("unknown", "its SSH host key is not the pinned one")


def test_a_host_added_to_the_file_joins_and_restarts_nothing(site):
    address = site.lab["spares"][0]["address"]
    before = site.fingerprints(HOSTS)
    with (site.folder / "cluster.yml").open() as stream:
        document = yaml.safe_load(stream)
    document["hosts"][SPARE] = {"profile": "cpu-node", "address": address, "roles": ["login"]}
    (site.folder / "cluster.yml").write_text(yaml.safe_dump(document, sort_keys=False))
    # With its key not pinned yet, as at a real first contact.
    known_hosts = site.folder / "lab/known_hosts"
    pinned = known_hosts.read_text()
    known_hosts.write_text(re.sub(rf"(?m)^{re.escape(address)} .*\n", "", pinned))
    site.apply()
    assert sorted(known_hosts.read_text().splitlines()) == sorted(pinned.splitlines())
    assert without_names(site.fingerprints(HOSTS)) == without_names(before)
    assert site.get("node", SPARE)["spec"]["taints"] == [
        {"key": "aictl.cluster/role", "value": "login", "effect": "NoSchedule"}
    ]
    site.kubectl("cordon", SPARE)
    assert site.states() == ALL_READY | {SPARE: "cordoned"}
