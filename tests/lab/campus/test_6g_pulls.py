"""A neighbour who answers in a control host's place, with another image for a tag."""

import json
from contextlib import contextmanager

import pytest

from aictl.bundle.server_key import new_key_pair
from lab_site import IMAGE, ROOT, needs_lab, pod

pytestmark = [needs_lab, pytest.mark.in_order]
HOST, CONTROLS = "gpu01", ["192.0.2.11", "192.0.2.12", "192.0.2.13"]
FOLDER, PORT = "/run/neighbour", 15080
# Its own namespace, so that a wrong image never gets to a pod.
CTR = "ctr --namespace=neighbour"


@pytest.fixture(scope="module")
def digests(site):
    """Of the tag's true image, and of the one that the neighbour offers. It has a certificate for the same address."""
    manifest = json.loads(site.ssh(HOST, "cat /var/lib/aictl/bundle/manifest.json"))
    true = manifest["images"][IMAGE]
    manifest["images"][IMAGE] = other = next(digest for name, digest in manifest["images"].items() if "/pause:" in name)
    files = {"manifest.json": json.dumps(manifest), "key.pem": new_key_pair(CONTROLS[0])}
    files["server.py"] = (ROOT / "roles/bundle/files/bundle_server.py").read_text()
    for name, text in files.items():
        site.run("ssh", HOST, "--", f"mkdir -p {FOLDER} && cat >{FOLDER}/{name}", stdin=text)
    settings = f"--unit=neighbour --collect -p Type=notify -p StandardInput=file:{FOLDER}/key.pem"
    try:
        site.ssh(HOST, f"ln -s /var/lib/aictl/bundle/blobs {FOLDER}/")
        site.ssh(HOST, f"systemd-run {settings} python3 {FOLDER}/server.py {FOLDER} 127.0.0.1 {PORT}")
        yield true, other
    finally:
        site.ssh(HOST, f"systemctl stop neighbour; rm -r {FOLDER}; {CTR} images rm --sync {IMAGE}", expect=None)
        site.ssh(HOST, "ctr namespaces rm neighbour", expect=None)


@contextmanager
def intercepted(site, addresses):
    """Root's connections only, so that HAProxy still hears from the true servers."""
    rule = f"meta skuid 0 ip daddr {{ {', '.join(addresses)} }} tcp dport 5080 redirect to {PORT}"
    chain = "add chain ip neighbour output { type nat hook output priority -100; }"
    site.ssh(HOST, f"nft 'add table ip neighbour; {chain}; add rule ip neighbour output {rule}'")
    try:
        yield
    finally:
        site.ssh(HOST, "nft delete table ip neighbour")


def pulled(site, hosts_folder="/etc/containerd/certs.d"):
    fetch = f"timeout 20 {CTR} content fetch --hosts-dir={hosts_folder} {IMAGE}"
    listing = site.ssh(HOST, f"({CTR} images rm {IMAGE}; {fetch}) >/dev/null 2>&1; {CTR} images list")
    return [line.split()[2].removeprefix("sha256:") for line in listing.splitlines()[1:]]


def test_the_neighbour_fools_a_host_that_asks_over_plain_http(site, digests):
    plain = f'[host."http://{CONTROLS[0]}:5080"]\ncapabilities = ["pull", "resolve"]\n'
    site.ssh(HOST, f"mkdir -p {FOLDER}/plain/_default && echo '{plain}' >{FOLDER}/plain/_default/hosts.toml")
    with intercepted(site, CONTROLS[:1]):
        assert pulled(site, f"{FOLDER}/plain") == [digests[1]]


def test_a_host_passes_it_over_for_a_true_control_host(site, digests):
    with intercepted(site, CONTROLS[:1]):
        assert pulled(site) == [digests[0]]


def test_a_host_that_reaches_only_the_neighbour_pulls_nothing(site, digests):
    with intercepted(site, CONTROLS):
        assert pulled(site) == []


@pytest.mark.full
def test_kubelet_gets_the_true_image_too(site, digests):
    fresh = pod("pulled", HOST, "true", restartPolicy="Never")
    fresh["spec"]["containers"][0]["imagePullPolicy"] = "Always"
    with intercepted(site, CONTROLS[:1]):
        site.create(fresh)
        try:
            site.kubectl("wait", "pod/pulled", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=60s")
        finally:
            site.kubectl("delete", "pod/pulled", "--wait=false")
    assert digests[0] in site.ssh(HOST, f"ctr --namespace=k8s.io images list name=={IMAGE}")


def test_only_root_reads_the_key(site):
    assert site.ssh(HOST, "stat --format='%U %a' /etc/aictl/bundle-key.pem") == "root 600"


@pytest.mark.full
def test_apply_makes_a_host_forget_a_tag_that_has_moved_and_its_pods_run_on(site, digests):
    ctr, running = "ctr --namespace=k8s.io", pod("steady", HOST, "sleep", "600", terminationGracePeriodSeconds=0)
    site.create(running)
    site.kubectl("wait", "pod/steady", "--for=condition=Ready", "--timeout=60s")
    pause = site.ssh(HOST, f"{ctr} images list --quiet | grep -m1 /pause:")
    site.ssh(HOST, f"{ctr} images tag --force {pause} {IMAGE}")
    assert site.apply()["changes"] == [{"host": HOST, "what": f"forget the earlier image {IMAGE}"}]
    site.create(pod("fresh", HOST, "true", restartPolicy="Never"))
    site.kubectl("wait", "pod/fresh", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=60s")
    assert site.get("pod", "steady")["status"]["containerStatuses"][0]["restartCount"] == 0
    site.kubectl("delete", "pod", "steady", "fresh")
