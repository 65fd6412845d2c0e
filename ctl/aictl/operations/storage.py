"""`aictl storage add`, `remove`, `test` and `pin`."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from aictl.cluster import gates
from aictl.cluster.preflight import Problem
from aictl.cluster.state import ClusterState
from aictl.command import Argument, Hosts, NamedHosts, Operation, Option, Variable
from aictl.durations import Seconds
from aictl.engine import vault
from aictl.errors import BadInput, Refused
from aictl.operations.playbook import PlaybookOperation, RunResult
from aictl.queries.storage import read_disks
from aictl.results import ChangeEntry, ChangeReport
from aictl.site.context import SiteContext
from aictl.site.intent import SiteEdit
from aictl.site.load import reload_site
from aictl.site.model import Site
from aictl.site.request import Request
from aictl.site.rules.storage import FEWEST_DISKS
from aictl.site.storage import LOCAL
from aictl.site.yaml.document import Plain
from aictl.site.yaml.editor import Editor
from aictl.storage.pinning import pick
from aictl.wording import unknown, unknown_name


def _as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_written(item) for item in value]
    return value if isinstance(value, str) else Plain(str(value).lower())


def _edit_mounts(editor: Editor, site: Site, request: Request) -> None:
    for name, entry in request.new_mounts.items():
        if not (found := site.storage.mounts.get(name)):
            editor.put(("storage", "mounts", name), _as_written(entry))
        elif any(found.model_dump().get(key) != value for key, value in entry.items()):
            raise Refused(
                "the site already has another mount {name}. Edit the site file, or use a new name.",
                "mount_exists",
                name=name,
            )
    for name in request.remove_mounts:
        if name not in site.storage.mounts:
            raise unknown_name("mount", name, site.storage.mounts)
        editor.drop(("storage", "mounts", name))


def _unmet_mounts(site: Site, request: Request) -> Iterator[str]:
    return (f"storage.mounts.{name}" for name in request.remove_mounts if name in site.storage.mounts)


class MountOperation(PlaybookOperation):
    playbook = "storage.yml"
    preflight = "storage"
    exclusive_variables = ["new_mounts", "remove_mounts"]
    site_edit = SiteEdit(_edit_mounts, _unmet_mounts)
    own_gates = [gates.api_answers, gates.hosts_meet_requirements]

    name: Annotated[str, Argument()]


class AddMount(MountOperation):
    """Add a mount to the site file and to the hosts, with a storage class of its name.

    Example: aictl storage add data --path /data --source 192.0.2.20:/data
    """

    words = "storage add"
    # These are the keys of a mount in the site file.
    path: Annotated[str, Option("Where it is mounted on the hosts.")]
    server: Annotated[str | None, Option("The array or storage host to make it on.", "HOST")] = None
    source: Annotated[str | None, Option("An export that exists, like 192.0.2.20:/data.")] = None
    kind: Annotated[str | None, Option("nfs by default, or cifs, beegfs, lustre, hdfs.")] = None
    tier: Annotated[str | None, Option("warm by default, or hot, cold.")] = None
    size_gb: Annotated[int | None, Option("Of a share on an array.")] = None
    read_only: bool = False
    options: Annotated[list[str], Option("A mount option. Repeatable.", flag="--option")] = []
    user: Annotated[str | None, Option("For CIFS. Set mounts.NAME.password first.")] = None
    packages: Annotated[list[str], Option("A package that the client needs. Repeatable.", flag="--package")] = []

    def derived_variables(self, site: Site) -> Mapping[str, object]:
        entry = self.model_dump(exclude=set(MountOperation.model_fields), exclude_defaults=True)
        return {"new_mounts": {self.name: entry}}

    def run(self, context: SiteContext) -> RunResult:
        intent = self.intent(context.site)
        for secret in {f"hosts.{self.server}.password", f"mounts.{self.name}.password"} & {*vault.names(intent.site)}:
            vault.secret(context.site, secret)
        context.confirm(f"Mount {self.name} on {self.path}?")
        return self.play(context, intent)


class RemoveMount(MountOperation):
    """Unmount a share that nothing uses, and take it out of the site file. Its files stay on the server.

    Example: aictl storage remove archive
    """

    words = "storage remove"

    def derived_variables(self, site: Site) -> Mapping[str, object]:
        return {"remove_mounts": [self.name]}

    def question(self, site: Site) -> str:
        return f"Unmount {self.name} on every host?"


def _hosts_with_mount(state: ClusterState) -> list[str]:
    """The members on which the mount that is asked for can be measured."""
    storage = state.site.storage
    asked = [name for name in state.intent.targets or state.members if name in state.members]
    if mount := storage.mounts.get(MeasureMount.from_request(state.intent.request).name):
        return [name for name in asked if storage.is_on(mount, name)]
    return [name for name in asked if state.site.servers[name].disks]


def mount_is_testable(state: ClusterState) -> Iterator[Problem]:
    name, mounts = MeasureMount.from_request(state.intent.request).name, state.site.storage.mounts
    if name != LOCAL and name not in mounts:
        yield gates.bad_input(unknown("mount", name, [*mounts, LOCAL]), "")
    elif name in mounts and mounts[name].read_only:
        yield gates.bad_input(
            f"{name} is read-only, and the test writes a scratch file", "Test another mount of that server."
        )
    elif not _hosts_with_mount(state):
        yield gates.bad_input(f"none of these hosts has {name}", "Check `aictl storage list`.")


class MeasureMount(PlaybookOperation):
    """Measure a mount with fio on scratch files: from one host, and then from all at once.

    Example: aictl storage test data --seconds 30s
    """

    words = "storage test"
    playbook = "storage_test.yml"
    preflight = "measure"
    required_variables = ["mount"]
    own_gates = [mount_is_testable]
    host_lists = {"mounting": _hosts_with_mount}
    needs_all_hosts_at_once = True

    name: Annotated[str, Argument("A mount, or `local`."), Variable("mount")]
    hosts: Annotated[Hosts, Variable()] = []
    seconds: Annotated[
        Seconds, Field(ge=1), Option("For each of writing, reading and small reads.", "TIME"), Variable("test_seconds")
    ] = 10

    def question(self, site: Site) -> str:
        return f"Jobs that use {self.name} will be slow meanwhile. Go on?"


class PinDisks(Operation):
    """Write the blank NVMe disks that fit each host's profile into the site file. `apply` then formats them.

    Example: aictl storage pin gpu01 gpu02 --raid 0
    """

    words = "storage pin"
    hosts: NamedHosts
    raid: Annotated[str | None, Option("0, 1, 5, 6 or 10. By default 0, and redundant on a storage host.")] = None

    def run(self, context: SiteContext) -> ChangeReport:
        site = context.site
        if self.raid not in (None, *FEWEST_DISKS):
            raise BadInput(
                "there is no RAID {raid} here. Use one of {levels}.",
                "unknown_raid_level",
                raid=self.raid,
                levels=", ".join(FEWEST_DISKS),
            )
        for name in self.hosts:
            if name in site.servers and site.servers[name].disks:
                raise Refused(
                    "{host} has `disks` in the site already. To change them, edit the site file.",
                    "disks_exist",
                    host=name,
                )
        editor, found = Editor(site.file), read_disks(context, self.hosts)
        if found["errors"]:
            return ChangeReport(changes=[], errors=found["errors"])
        changes = []
        for host in found["hosts"]:
            entry = pick(site, host["name"], host["disks"], self.raid)
            editor.put(("hosts", host["name"], "disks"), entry)
            changes.append(
                ChangeEntry(host=host["name"], what=f"pin {', '.join(entry['serials'])} as RAID {entry['raid']}")
            )
        reload_site(site, editor.content)
        if not context.dry_run:
            editor.save()
        context.say("Nothing was written." if context.dry_run else "Next: aictl apply")
        return ChangeReport(changes=changes)
