"""`aictl storage list` and `disks`."""

from collections.abc import Sequence
from functools import partial
from typing import TypedDict

from aictl.command import Hosts, Query
from aictl.engine import host_session
from aictl.engine.outcome import Outcome
from aictl.queries.hosts import Facts, answers_under, ask_hosts, host_errors, named_or_all, summarize_hosts
from aictl.queries.status import GetStatus, MountStatus
from aictl.results import Notice
from aictl.site.context import SiteContext
from aictl.site.model import Site
from ansible_collections.aictl.cluster.plugins.module_utils.storage import block_devices


class MountList(TypedDict):
    mounts: list[MountStatus]


class ListMounts(Query):
    """List the mounts, with their free space and the hosts on which they do not answer.

    Example: aictl storage list
    """

    words = "storage list"

    def run(self, context: SiteContext) -> MountList:
        return MountList(mounts=GetStatus.read(context)["mounts"] if context.site.storage.is_used else [])


class HostDisks(TypedDict):
    name: str
    disks: list[Facts]


class DiskList(TypedDict):
    hosts: list[HostDisks]
    errors: list[Notice]


def _calls(site: Site, names: Sequence[str]) -> dict[str, host_session.Call]:
    return dict.fromkeys(named_or_all(site, names), partial(block_devices.report))


def _disk_list(outcome: Outcome) -> DiskList:
    hosts = [HostDisks(name=name, disks=disks) for name, disks in answers_under("disks", outcome).items()]
    return DiskList(hosts=hosts, errors=host_errors(outcome))


def read_disks(context: SiteContext, names: Sequence[str]) -> DiskList:
    return _disk_list(ask_hosts(context, _calls(context.site, names), host_session.LONG))


class ListDisks(Query):
    """List the hosts' disks by serial number, and say which are blank.

    Example: aictl storage disks gpu01
    """

    words = "storage disks"
    hosts: Hosts = []

    def run(self, context: SiteContext) -> DiskList:
        return summarize_hosts(context, _calls(context.site, self.hosts), _disk_list, host_session.LONG)
