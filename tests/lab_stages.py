"""A lab that the files of one package share. Each stage does only what is still missing, so any file can run alone."""

import json
from contextlib import ExitStack, contextmanager, nullcontext

import pytest

import real_kueue
from aictl.site.load import load_site
from aictl.site.yaml.editor import Editor
from lab_site import LabSite

FAILURES = pytest.StashKey[list]()
CONTROL = ["gpu01", "gpu02", "npu01"]
ADD_SHARE = ["storage", "add", "data", "--path=/class data", "--server=nas01", "--size-gb=100"]


class SharedLab:
    def __init__(self, session, new_folder, *options):
        self._session, self._new_folder, self._options = session, new_folder, options
        self._running, self._site, self._failures = ExitStack(), None, 0

    def close(self):
        self._running.close()

    def _count_failures(self):
        return len(self._session.stash.get(FAILURES, []))

    def bare(self):
        """New hosts, as they are delivered."""
        self.close()
        self._site = None
        self._site = self._running.enter_context(LabSite(self._new_folder()).booted(*self._options))
        self._failures = self._count_failures()
        return self._site

    def installed(self):
        """A failed test may have left anything behind, so the file after it gets new hosts."""
        if not self._site or self._count_failures() > self._failures:
            self.bare()
        if not (self._site.folder / ".aictl/generation.json").exists():
            self._site.apply()
        return self._site


def add_spare(site, number, *options):
    spare = site.lab["spares"][number]
    if spare["name"] not in load_site(site.folder).servers:
        site.do("node", "add", spare["name"], "--address", spare["address"], *options)


def connect_array(site):
    """With the cables that lead to the switches."""
    editor = Editor(site.folder / "cluster.yml")
    editor.put(("hosts", "nas01", "array"), {"user": "admin", "pool": "pool", "data_address": "192.0.2.30"})
    editor.put(("networks", "compute"), {"cidr": "203.0.113.0/24", "mtu": "9000"})
    ends = {"eth0": ("sw01", "service"), "eth1": ("sw02", "compute")}
    for number, host in enumerate(CONTROL, 1):
        links = {
            port: {"cable": f"{switch}:10GE1/0/{number}", "untagged": plane} for port, (switch, plane) in ends.items()
        }
        editor.put(("hosts", host, "links"), links)
    editor.save()
    site.run("lab", "up")


def add_share(site):
    if "data" not in load_site(site.folder).storage.mounts:
        connect_array(site)
        site.run("secrets", "set", "hosts.nas01.password", stdin="Array pass\n")
        site.do(*ADD_SHARE)


@contextmanager
def with_platform(site, settings, scratch, **environment):
    """Under the real Kueue, unless the settings name a scheduler. The lab builds its images without `environment`."""
    file = site.folder / "cluster.yml"
    before = file.read_text()
    file.write_text(f"{before}platform: {json.dumps(settings)}\n")
    site.run("lab", "up")
    kueue = nullcontext() if "scheduler" in settings else real_kueue.in_the_catalog(site.folder, scratch)
    with kueue, pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        site.apply()
        yield
        file.write_text(f"{before}platform: {{scheduler: kubernetes}}\n")
        site.apply()
    file.write_text(before)
    site.apply()
