"""What the lab hands out leads to the lab, also from outside its namespace."""

import json
import subprocess
from ipaddress import ip_address
from urllib.parse import urlsplit

import pytest
import yaml

from aictl.lab import forwards
from aictl.lab.lifecycle import existing_lab
from lab_site import BARE, BIN, needs_lab

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.full]


def server_in(text):
    return yaml.safe_load(text)["clusters"][0]["cluster"]["server"]


@pytest.fixture(scope="module")
def kubeconfig(site):
    site.json("tenant", "create", "remote", "--no-mlflow")
    site.json("user", "add", "rui", "--tenant=remote")
    (file := site.folder.with_name("rui.kubeconfig")).unlink(missing_ok=True)
    site.run("user", "credentials", "rui", file)
    yield file
    site.do("tenant", "delete", "remote", "--delete-data")


def jobs_seen_from_outside(kubeconfig):
    # Before anything is dialled: on this machine's network, the VIP may be anyone's.
    assert ip_address(urlsplit(server_in(kubeconfig.read_text())).hostname).is_loopback
    command = [BIN / "aictl", "job", "list", "--json", "--kubeconfig", kubeconfig]
    return json.loads(subprocess.run(command, **BARE, capture_output=True, check=True).stdout)["jobs"]


def test_credentials_name_the_loopback_and_work_outside_the_namespace(site, kubeconfig):
    assert jobs_seen_from_outside(kubeconfig) == []
    assert server_in(site.run("kubeconfig").stdout) == server_in(kubeconfig.read_text())


def test_they_outlive_the_forwarder_as_after_a_reboot(site, kubeconfig):
    forwards.stop(existing_lab(site.folder))
    with pytest.raises(subprocess.CalledProcessError):
        jobs_seen_from_outside(kubeconfig)
    site.run("lab", "up")
    assert jobs_seen_from_outside(kubeconfig) == []
