import pytest

from aictl.engine import ssh
from aictl.errors import AictlError
from aictl.monitoring import servers
from aictl.paths import COLLECTION
from aictl.site.load import load_site


def test_a_monitoring_host_that_hangs_is_named(monkeypatch):
    monkeypatch.setattr(ssh, "root_command", lambda *_: ["sleep", "600"])
    monkeypatch.setattr(servers, "_ANSWER_S", 0.1)
    with pytest.raises(AictlError, match="gpu01: it gave no answer"):
        servers.run_tool(load_site(COLLECTION / "inventories/campus"), "gpu01", "password")
