from email import message_from_string
from importlib import metadata
from types import SimpleNamespace

from aictl.bundle import wheels


def test_a_laptop_with_an_older_python_gets_an_ansible_core_that_runs_on_it(monkeypatch):
    newest = SimpleNamespace(version="2.22.1", metadata=message_from_string("Requires-Python: >=3.13"), requires=[])
    installed = metadata.distribution
    monkeypatch.setattr(metadata, "distribution", lambda name: newest if name == "ansible-core" else installed(name))
    assert "ansible-core==2.22.1" in wheels._pins("3.13")
    (core,) = (pin for pin in wheels._pins("3.11") if pin.startswith("ansible-core"))
    assert ">=2.19.3" in core
    assert f"mitogen=={metadata.version('mitogen')}" in wheels._pins("3.11")
