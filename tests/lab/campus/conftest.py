from contextlib import closing

import pytest

from lab_monitoring import listening, running, snmp_agent
from lab_site import pod
from lab_stages import CONTROL, SharedLab, add_share


@pytest.fixture(scope="package")
def lab(request, tmp_path_factory):
    def new_folder():
        return tmp_path_factory.mktemp("main") / "the 'campus' site"  # The space and the quotes are on purpose.

    options = ["--example=campus", "--spare-profile=cpu-node", "--spare-profile=hgx-8xh800"]
    with pytest.MonkeyPatch.context() as patch, closing(SharedLab(request.session, new_folder, *options)) as shared:
        patch.setenv("AICTL_VAULT_PASSWORD", "open sesame")
        yield shared


@pytest.fixture(scope="module")
def site(lab):
    return lab.installed()


@pytest.fixture(scope="module")
def share(site):
    add_share(site)


@pytest.fixture(scope="module")
def web_pods(site):
    """One on each control host, which answers with its own name. A Service leads to the one on npu01."""
    serve = "mkdir /www; hostname >/www/index.html; exec httpd -f -p 8080 -h /www"
    pods = [f"pod/web-{host}" for host in CONTROL]
    site.create(*(pod(f"web-{host}", host, "sh", "-c", serve) for host in CONTROL))
    site.kubectl("expose", "pod", "web-npu01", "--port=80", "--target-port=8080")
    site.kubectl("wait", "--for=condition=Ready", *pods, "--timeout=180s")
    yield
    # Bare pods are jobs, so later drains would wait for them.
    site.kubectl("delete", "service/web-npu01", *pods)


@pytest.fixture(scope="module")
def inbox(site, tmp_path_factory):
    switch = site.in_network(*snmp_agent(tmp_path_factory.mktemp("switch"), "198.51.100.2:161"))
    with listening(site) as opened, running(switch):
        yield opened
