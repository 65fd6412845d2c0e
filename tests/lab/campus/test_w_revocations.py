"""What users have revoked stays so through a restore, also one that is killed."""

import base64
import json

import pytest

from aictl.teaching.passwords import hashed
from lab_accounts import is_password_of, records
from lab_site import needs_lab, until
from lab_students import Student

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.full, pytest.mark.usefixtures("share")]
CONTROL = {"gpu01": "192.0.2.11", "gpu02": "192.0.2.12", "npu01": "192.0.2.13"}
AS_ROOT = "kubectl --kubeconfig=/etc/kubernetes/admin.conf --server=https://192.0.2.11:6443 --request-timeout=2s"


@pytest.fixture(autouse=True)
def _passphrase(monkeypatch):
    monkeypatch.setenv("AICTL_PASSPHRASE", "a long phrase")


@pytest.fixture(scope="module")
def backup(site, tmp_path_factory):
    return tmp_path_factory.mktemp("backup") / "before.backup"


@pytest.fixture(scope="module")
def students(site):
    site.json("tenant", "create", "vault", "--admin=vera")
    site.json("user", "add", "victim", "--tenant=vault")
    yield Student(site, "vera"), Student(site, "victim")
    site.do("tenant", "delete", "vault", "--evict-jobs", "--delete-data")


def serve(student, name):
    """As `serve start` lays a model out. The add-on and its images are gone by now."""
    template = student.shell_job("any", "true", "--dry-run")["objects"][0]["spec"]["template"]
    labels = {"aictl.cluster/owner": student.name, "aictl.cluster/kind": "serve", "aictl.cluster/name": name}
    secret = {"name": f"{student.name}.serve-{name}.first", "labels": labels}
    source = {"secret": {"name": secret["name"], "items": [{"key": "key", "path": "first"}]}}
    template["metadata"]["labels"] = labels
    template["spec"] |= {"restartPolicy": "Always", "volumes": [{"name": "keys", "projected": {"sources": [source]}}]}
    template["spec"]["containers"][0] |= {
        "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"],
        "workingDir": "/",
        "volumeMounts": [{"name": "keys", "mountPath": "/keys"}],
    }
    spec = {"selector": {"matchLabels": labels}, "template": template}
    own = {"name": f"serve-{student.name}-{name}", "labels": labels}
    for item in (
        {"apiVersion": "v1", "kind": "Secret", "metadata": secret, "stringData": {"key": f"sk-{name}\n"}},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": own, "spec": spec},
    ):
        student.kubectl("create", "--filename=-", item=item)


def set_password_as_the_hub_does(site, name, password):
    record = records(site)[name] | {"password": hashed(password)}
    patch = {"data": {"record": base64.b64encode(json.dumps(record).encode()).decode()}}
    site.kubectl("patch", "secret", name, "--namespace=aictl-users", f"--patch={json.dumps(patch)}")
    return record["password"]


def test_what_users_change_by_themselves_is_copied_to_every_control_host_and_the_share(site, backup, students):
    vera, _ = students
    for name in ("tutor", "draft"):
        serve(vera, name)
    vera.json("serve", "key", "tutor", "leaked")
    site.json("tenant", "create", "again", "--admin=former")
    site.do("backup", "create", backup)
    site.do("tenant", "delete", "again", "--delete-data")
    site.json("tenant", "create", "again", "--admin=latter")
    site.do("user", "revoke", "victim")
    vera.json("serve", "key", "tutor", "leaked", "--revoke")
    vera.json("serve", "stop", "draft", "--yes")
    digest = set_password_as_the_hub_does(site, "vera", "chosen in the hub")
    for host in CONTROL:
        site.wait_on(host, f'grep -qF "{digest[7:]}" /var/lib/aictl/accounts-*-recorded.json')
    site.wait_on("gpu01", f'grep -qF "{digest[7:]}" "/class data"/tenants/accounts-*-recorded.json')


def test_a_restore_that_is_killed_before_the_carry_over_lets_nobody_in(site, backup, students):
    _, victim = students
    # With the API down, the restore has only the copies to go by.
    for host in CONTROL:
        site.ssh(host, "systemctl stop kubelet; pkill -KILL -x kube-apiserver")
    with site.killed_afterwards("backup", "restore", backup) as process:
        for host in CONTROL:
            swapped = "[ ! -e /var/lib/aictl/restore/data/member ] && [ -e /var/lib/aictl/kubeadm-unfinished ]"
            site.wait_on(host, f"{swapped} && systemctl is-active -q kubelet", lambda: process.poll() is not None)
    until(lambda: "draft" in site.ssh("gpu01", f"{AS_ROOT} get deployments -n vault", None), "it serves the backup")
    # As after a reboot.
    site.ssh("gpu02", "nft delete table inet aictl_restore; systemctl restart kubelet")
    for address in CONTROL.values():
        assert "refused" in victim.kubectl("get", "pods", f"--server=https://{address}:6443", expect=1)
    assert "No resources" not in victim.kubectl("get", "services", "--request-timeout=3s", expect=1)
    as_a_user = "setpriv --reuid=70000 bash -c 'exec 3<>/dev/tcp/192.0.2.11/6443' 2>&1"
    assert "refused" in site.ssh("gpu01", as_a_user, expect=1)
    # Nor does any kubelet hear of the backup's pods, which would run with the revoked keys.
    for host in CONTROL:
        assert "kubelet" not in site.ssh(host, "ss -Htnp state established dport = :6443")
    assert "a restore is under way" in site.ssh(
        "gpu01", "systemctl start aictl-upkeep; journalctl -u aictl-upkeep -n 9"
    )


def test_run_again_it_revives_no_token_key_model_or_password(site, backup, students):
    vera, victim = students
    site.do("backup", "restore", backup)
    assert "must be logged in" in victim.kubectl("get", "pods", expect=1)
    assert is_password_of(records(site)["vera"], "chosen in the hub")
    assert [(model["name"], model["keys"]) for model in vera.json("serve", "list")["models"]] == [("tutor", ["first"])]
    keys = site.get("secrets", "--namespace=vault", "--selector=aictl.cluster/kind=serve")["items"]
    assert [base64.b64decode(key["data"]["key"]) for key in keys] == [b"sk-tutor\n"]
    site.kubectl("rollout", "status", "deployment/serve-vera-tutor", "--namespace=vault", "--timeout=90s")
    assert records(site).keys() & {"former", "latter"} == {"latter"}
    admins = site.get("rolebinding", "aictl-admin", "--namespace=again")["subjects"]
    assert [admin["name"] for admin in admins] == ["latter"]
    site.do("tenant", "delete", "again", "--delete-data")
    assert set(site.states().values()) == {"ready"}
