"""Rules for the teaching platform."""

from aictl.site.model import Site
from aictl.site.rules.addresses import FIXED_PORTS
from aictl.site.storage import has_class
from aictl.site.yaml.document import Problems
from aictl.wording import unknown
from ansible_collections.aictl.cluster.plugins.module_utils.monitoring.ports import PORTS

# Those of NFS, CIFS and Lustre under which a lock, or the data that it guards, is not seen by other hosts.
_UNSHARED_LOCKS = {"nolock", "local_lock=all", "local_lock=posix", "nobrl", "cache=loose", "localflock", "noflock"}
_SCHEDULERS = ("kueue", "volcano")


def _names(site: Site) -> Problems:
    asked, catalog = site.settings.platform, site.catalog
    offered = [name for name, addon in catalog.addons.items() if addon.chart or addon.frameworks]
    for key, what, known in (("addons", "add-on", offered), ("images", "image", list(catalog.frameworks))):
        for place, name in enumerate(getattr(asked, key)):
            if name not in known:
                yield ("platform", key, place), unknown(what, name, known)
    for place, name in enumerate(asked.addons):
        if name in _SCHEDULERS and name != site.platform.scheduler and site.platform.scheduler in site.platform.addons:
            yield ("platform", "addons", place), f"{name} is a scheduler. Take it out, and set `scheduler: {name}`."
    for name in asked.values.keys() - {name for name, addon in site.platform.addons.items() if addon.chart}:
        yield ("platform", "values", name), f"{name} is not a chart that is switched on. Add it to `addons`."


def _has_databases(site: Site) -> bool:
    """SQLite's, on the share. A host that is cut off goes on writing, so its locks must reach the file server."""
    return bool({"workspaces", "mlflow"} & site.platform.addons.keys()) and site.platform.mount in site.storage.mounts


def _database_locks(site: Site) -> Problems:
    if (name := site.platform.mount) and _has_databases(site):
        for option in sorted(_UNSHARED_LOCKS & set(site.storage.mounts[name].options)):
            yield (
                ("storage", "mounts", name, "options"),
                f"with `{option}`, two hosts could write the hub's or MLflow's database at once. Remove it.",
            )


def errors(site: Site) -> Problems:
    platform, asked = site.platform, site.settings.platform
    if not platform.is_used:
        return
    yield from _names(site)
    if asked.storage and asked.storage not in site.storage.mounts:
        yield ("platform", "storage"), unknown("mount", asked.storage, site.storage.mounts)
    elif asked.storage and not has_class(site.storage.mounts[asked.storage]):
        yield ("platform", "storage"), "must be a mount that control and compute hosts can write to. Name another."
    elif platform.mount and site.storage.mounts[platform.mount].root_squash:
        yield ("platform", "storage"), f"root cannot give folders to users on {platform.mount}. Unset its root_squash."
    elif not platform.mount:
        for name, addon in platform.addons.items():
            if addon.chart.stores if addon.chart else addon.frameworks:
                yield ("platform", "addons"), f"{name} keeps files on shared storage. Run `aictl storage add` first."
        for key in ("packages", "pip_index"):
            if getattr(asked, key):
                yield ("platform", key), "pods read this from shared storage. Run `aictl storage add` first."
    yield from _database_locks(site)
    taken = {*FIXED_PORTS, site.endpoint[1], site.settings.bundle.port, site.settings.ssh.port}
    if site.monitoring.enabled and not site.settings.kubernetes.vip:  # The platform is then on the host's own address.
        taken |= set(PORTS.values())
    for key in ("port", "registry_port"):
        if (port := getattr(asked, key)) in taken:
            yield ("platform", key), f"the port {port} has another use on the same address. Choose a free one."
        taken.add(port)
    if site.settings.kubernetes.kube_proxy.get("mode") == "ipvs" and (
        "gateway" in platform.addons or platform.registry
    ):
        yield ("kubernetes", "kube_proxy"), "IPVS would put the platform's address on every host. Use another mode."
    if (ldap := asked.workspaces.ldap) and ldap.ca and not site.resolve(ldap.ca).is_file():
        yield ("platform", "workspaces", "ldap", "ca"), "there is no such file. Give a path from the site's folder."
    try:
        platform.releases()
    except (KeyError, TypeError) as error:
        yield ("catalog",), f"the values of an add-on name {error}, which is no fact. Correct the catalog."


def warnings(site: Site) -> Problems:
    if site.platform.is_used:
        for name in (name for name in site.settings.platform.images if not site.platform.frameworks[name]):
            yield ("platform",), f"the catalog has no build of {name} that a compute host can run. Add one to it."
        if (scheduler := site.platform.scheduler) not in ("kubernetes", *site.catalog.addons):
            yield (
                ("platform",),
                f"the catalog has no {scheduler.capitalize()}, so jobs run as plain Jobs. Set `scheduler: kubernetes`.",
            )
        if _has_databases(site) and site.storage.mounts[str(site.platform.mount)].kind == "beegfs":
            advice = "Set tuneUseGlobalFileLocks = true in each host's beegfs-client.conf."
            yield ("platform",), f"the hub's and MLflow's databases need locks that all hosts see. {advice}"
        if site.settings.platform.pip_index and not site.settings.tenants.egress:
            yield ("platform", "pip_index"), "pods may not reach it. List its address and port under tenants.egress."
        if site.settings.kubernetes.network == "bridge":
            yield ("platform",), "the bridge enforces no network policy, so tenants reach each other. Use calico."
