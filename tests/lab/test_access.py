"""The main job as an ordinary user: a sudo password, another port, a jump host, a German locale, an old Python."""

import pytest
import yaml

from lab_packages import shell
from lab_python import OLD_PYTHON, catalog_with_python
from lab_site import LabSite, needs_lab

pytestmark = [needs_lab, pytest.mark.full]
PASSWORD = "s3cret {{ 1 }} $HOME"
ORDINARY_HOST = """
useradd -m -s /bin/bash -G sudo ops; cp -r .ssh ~ops; chown -R ops ~ops; chpasswd
cp -r /usr/lib/locale/C.utf8 /usr/lib/locale/de_DE.utf8; echo LANG=de_DE.UTF-8 >/etc/default/locale
printf 'Port 2222\\nPermitRootLogin no\\n' >/etc/ssh/sshd_config.d/ordinary.conf; systemctl restart ssh
"""


def test_main_job(tmp_path, monkeypatch):
    with LabSite(tmp_path / "site").booted("--example=single-p100", "--spare=1") as site:
        # The simulated driver runs on the host's Python, by its full name.
        site.ssh("gpu01", "tar -cf /var/tmp/python.tar /usr/bin/python3.* /usr/lib/python3.*")
        archive = shell(site, "gpu01", OLD_PYTHON)
        site.ssh("gpu01", "tar -xf /var/tmp/python.tar -C /")
        assert site.apply(expect=1)["errors"][0]["message"] == "its Python is 3.7"
        site.run("ssh", "gpu01", "--", ORDINARY_HOST, stdin=f"ops:{PASSWORD}\n")
        overrides, jump = site.folder / "overrides.yml", site.lab["spares"][0]["address"]
        settings = yaml.safe_load(overrides.read_text())
        settings["ssh"] |= {"user": "ops", "port": 2222, "jump": f"root@{jump}"}
        settings["catalog"] = catalog_with_python(tmp_path, settings["catalog"], archive)
        overrides.write_text(yaml.safe_dump(settings))
        assert site.ssh("gpu01", "echo $USER $LANG $SSH_CLIENT").startswith(f"ops de_DE.UTF-8 {jump} ")

        assert site.apply(expect=1)["errors"][0]["message"] == "sudo wants a password"
        monkeypatch.setenv("AICTL_SUDO_PASSWORD", "wrong")
        assert site.apply(expect=1)["errors"][0]["message"] == "sudo refused the password"
        monkeypatch.setenv("AICTL_SUDO_PASSWORD", PASSWORD)
        site.apply()
        assert site.states() == {"gpu01": "ready"}
        assert len(site.get("nodes")["items"]) == 1
        assert "/opt/aictl/python/bin/python3 -I" in site.ssh("gpu01", "pgrep -af services/bundle_server-")
        with site.edited("format: 1", "format: 1\nansible: {strategy: linear}", name="overrides.yml"):
            assert site.json("versions")["hosts"][0]["versions"]["kubelet"] == "1.34.3"
            assert site.apply()["changes"] == []
        assert not [path for path in site.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
