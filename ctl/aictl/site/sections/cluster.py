"""The shape of cluster.yml. Rules that span several values are in rules.py and addresses.py."""

from ipaddress import IPv4Address, IPv4Network
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from aictl.site.sections.base import Section as Section
from aictl.site.sections.base import is_nothing as is_nothing
from aictl.site.sections.monitoring import Monitoring
from aictl.site.sections.platform import Platform
from aictl.site.sections.storage import Array, LocalDisks, Storage
from aictl.site.sections.values import (
    WEB_ADDRESS_PATTERN,
    Address,
    Cidr,
    Count,
    Domain,
    FilePath,
    HostName,
    JsonFields,
    LabelKey,
    LabelValue,
    Mac,
    Name,
    Port,
    Resolver,
    Syntax,
    SystemDisk,
    TimeServer,
    Version,
    WebAddress,
    Whole,
)
from aictl.site.sections.values import HostFolder as HostFolder
from aictl.site.sections.values import ImageReference as ImageReference
from aictl.site.sections.values import Role as Role
from aictl.site.sections.values import UserName as UserName
from aictl.site.sections.web import Web
from aictl.site.sections.wiring import InterfaceName, Link, Mtu, Plane, Roce, Switch, Vlan

FORMAT = 1
API_PORT = 6443


_NUMBER = r"[0-9]{1,18}(?:\.[0-9]{1,9})?"

CpuQuantity = Annotated[str, Syntax(f"{_NUMBER}m?", "an amount of CPU", "Write cores, such as 2, 0.5 or 500m")]
MemoryQuantity = Annotated[
    str, Syntax(f"{_NUMBER}(?:[KMGTP]i|[kMGTP]|e[0-9]{{1,2}})?", "an amount of memory", "Write it like 4Gi or 512Mi")
]
CheckName = Annotated[
    str, Syntax(r"[A-Za-z0-9][A-Za-z0-9._-]*", "the name of a kubeadm check", "Give one name, such as NumCPU")
]
SystemName = Annotated[
    str, Syntax(r"[a-z][a-z0-9_-]*-[A-Za-z0-9][A-Za-z0-9.]*", "an OS and its version", "Write it like debian-13")
]
SourceUrl = Annotated[
    str,
    Syntax(
        r"(?:https?://[A-Za-z0-9][A-Za-z0-9._-]*(?::[0-9]{1,5})?|file:)(?:/[A-Za-z0-9._~%+:@=/?&${}-]*)?",
        "the URL of a package repository",
        "Start with http://, https:// or file:/, and leave out spaces and passwords",
    ),
]
ProxyAddress = Annotated[
    str,
    Syntax(
        WEB_ADDRESS_PATTERN,
        "a web address",
        "Start with http:// or https://, and leave out spaces and passwords. "
        "A proxy that needs a login goes in the variables https_proxy and http_proxy instead",
    ),
]
JumpHost = Annotated[
    str,
    Syntax(
        r"(?:[A-Za-z0-9_][A-Za-z0-9._-]*@)?[A-Za-z0-9][A-Za-z0-9._-]*(?::[0-9]{1,5})?",
        "a jump host",
        "Write it like ops@192.0.2.5:22; the user and the port are optional",
    ),
]
TimeOfDay = Annotated[str, Syntax(r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9]", "a time of day", "Write it like 02:30")]
KernelRelease = Annotated[str, Syntax(r"[0-9][A-Za-z0-9._+~-]*", "a kernel release", "Write what `uname -r` prints")]
KernelArgument = Annotated[
    str, Syntax(r"[A-Za-z0-9][A-Za-z0-9._,:=/+@-]*", "a kernel argument", "Give one, like console=ttyS0,115200")
]
Suite = Annotated[str, Syntax(r"[A-Za-z0-9.][A-Za-z0-9._+/-]*", "a suite", "Give one name, such as trixie-updates")]
Component = Annotated[str, Syntax(r"[a-z][a-z0-9/-]*", "a component", "Write a list, like [main, universe]")]


CudaVersion = Annotated[str, Syntax(r"[0-9]{1,2}(?:\.[0-9]{1,2}){0,2}", "a CUDA version", "Write it like 12.6")]
DriverVersion = Annotated[
    str, Syntax(r"[0-9]{1,4}(?:\.[0-9A-Za-z]{1,12}){1,5}", "a whole version", "Write it like 580.178.04 or 8.2.RC1")
]
CardNumber = Annotated[str, Syntax("all|0|[1-9][0-9]?", "a card's number", "Count from 0, or write `all`")]
SliceName = Annotated[
    str, Syntax(r"[0-9]g\.[0-9a-z.+-]+|vir[0-9][0-9a-z_]*", "a slice", "Write a list, like [3g.40gb, 2g.20gb]")
]


class Taint(Section):
    key: LabelKey
    value: LabelValue = ""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]


def _distinct(taints: list[Taint]) -> list[Taint]:
    seen = set()
    for taint in taints:
        if (taint.key, taint.effect) in seen:
            raise ValueError(f"the taint {taint.key}:{taint.effect} is repeated. Remove one.")
        seen.add((taint.key, taint.effect))
    return taints


Labels = dict[LabelKey, LabelValue]
Taints = Annotated[list[Taint], AfterValidator(_distinct)]


class Reserve(Section):
    cpu: CpuQuantity = "2"
    memory: MemoryQuantity = "4Gi"


class Kubernetes(Section):
    version: Version
    vip: Address | None = None
    vip_port: Port = 8443
    pod_cidr: Cidr = IPv4Network("10.244.0.0/16")
    service_cidr: Cidr = IPv4Network("10.96.0.0/16")
    dns_domain: Domain = "cluster.local"
    network: Literal["calico", "bridge"] = "calico"
    control_plane_reserve: Reserve = Field(default_factory=Reserve)
    kubelet: JsonFields = {}
    kube_proxy: JsonFields = {}
    ignore_preflight_errors: list[CheckName] = []


class Network(Section):
    cidr: Cidr
    gateway: Address | None = None
    vlan: Vlan | None = None
    mtu: Mtu = 1500
    roce: Roce | None = None


class Networks(Section):
    service: Network
    bmc: Network | None = None
    management: Network | None = None
    compute: Network | None = None
    storage: Network | None = None


class Share(Section):
    tasks: Annotated[Count, Field(ge=2, le=100)] | None = None
    memory_gb: Count | None = None


class Hccn(Section):
    cidr: Cidr
    addresses: list[Address]
    gateway: Address | None = None


class HostAccelerators(Section):
    mig: dict[CardNumber, list[SliceName]] = {}
    vnpu: dict[CardNumber, list[SliceName]] = {}
    share: Share = Field(default_factory=Share)
    hccn: Hccn | None = None


class Host(Section):
    profile: str
    address: Address
    bmc: Address | None = None
    roles: list[Role] = []
    labels: Labels = {}
    taints: Taints = []
    accelerators: HostAccelerators = Field(default_factory=HostAccelerators)
    links: dict[InterfaceName, Link] = {}
    addresses: dict[Plane, Address] = {}
    disks: LocalDisks | None = None
    array: Array | None = None
    switch: Switch | None = None
    bmc_user: UserName | None = None
    first_user: UserName | None = None
    mac: Mac | None = None
    system_disk: SystemDisk | None = None
    os: SystemName | None = None
    kernel: KernelRelease | None = None
    description: str = ""

    @property
    def array_addresses(self) -> list[IPv4Address]:
        """Those that an array has beside `address`."""
        return [self.array.data_address, *self.array.other_controllers] if self.array else []


class Ssh(Section):
    user: UserName = "root"
    port: Port = 22
    jump: JumpHost | None = None
    key: FilePath | None = None
    config: FilePath | None = None
    known_hosts: FilePath = "known_hosts"


class Time(Section):
    servers: list[TimeServer] = []


class Dns(Section):
    servers: list[Resolver] = []


class Containerd(Section):
    # By default, the one that the catalog gives with the Kubernetes version.
    version: Version | None = None
    restrict_oom_score_adj: bool = False


class System(Section):
    automatic_updates: bool = False
    # For work that comes before any host can be asked.
    os: SystemName | None = None
    kernel: KernelRelease | None = None
    architecture: Literal["amd64", "arm64"] | None = None


class Bmc(Section):
    user: UserName = "admin"
    protocol: Literal["auto", "redfish", "ipmi"] = "auto"
    port: Port = 443
    ipmi_port: Port = 623


class Install(Section):
    interface: InterfaceName | None = None
    namespace: Name | None = None
    port: Port = 5081
    preseed: bool = False
    kernel_arguments: list[KernelArgument] = []
    images: dict[SystemName, dict[Literal["amd64", "arm64"], FilePath]] = {}


class Preflight(Section):
    min_free_gib: Whole = 20
    allow_large_pages: bool = False


class PackageSource(Section):
    url: SourceUrl
    # For dnf, only the repository's name.
    suite: Suite
    kind: Literal["baseurl", "metalink", "mirrorlist"] = "baseurl"
    keyring: FilePath | None = None
    # For apt; by default the system's.
    components: list[Component] = []
    # By default, all.
    architectures: list[Literal["amd64", "arm64"]] = []

    def serves(self, architecture: str) -> bool:
        return not self.architectures or architecture in self.architectures

    def completed(self, keyring: str, components: list[str]) -> "PackageSource":
        """With these in the place of what it leaves out."""
        return self.model_copy(update={"keyring": self.keyring or keyring, "components": self.components or components})


class Bundle(Section):
    port: Port = 5080
    mirrors: dict[Domain, WebAddress] = {}
    proxy: ProxyAddress | None = None
    package_sources: dict[SystemName, list[PackageSource]] = {}


class Backup(Section):
    folder: HostFolder = "/var/backups/aictl"
    keep: Count = 14
    at: TimeOfDay = "02:30"


class Destination(Section):
    cidr: Cidr
    # Of TCP. With none, every port and protocol is open.
    ports: list[Port] = []


class Tenants(Section):
    egress: list[Destination] = []


class Firewall(Section):
    allow_from_pods: list[Destination] = []


class Vendor(Section):
    driver: DriverVersion | None = None
    frameworks: list[str] = []
    burnin_image: ImageReference | None = None


class Nvidia(Vendor):
    cuda: CudaVersion | None = None


class Ascend(Vendor):
    firmware: DriverVersion | None = None
    cann: DriverVersion | None = None
    runtime: DriverVersion | None = None
    folder: FilePath = "ascend"


class SiteAccelerators(Section):
    install: bool = True
    simulated: bool = False
    allow_secure_boot: bool = False
    nvidia: Nvidia = Field(default_factory=Nvidia)
    ascend: Ascend = Field(default_factory=Ascend)


class Ansible(Section):
    strategy: Literal["mitogen", "linear"] = "mitogen"
    forks: Count | None = None


class Settings(Section):
    format: int
    plugin: Literal["aictl.cluster.site"] | None = None
    name: Name
    description: str = ""
    catalog: FilePath = "official"
    kubernetes: Kubernetes
    networks: Networks
    hosts: dict[HostName, Host]
    ssh: Ssh = Field(default_factory=Ssh)
    time: Time = Field(default_factory=Time)
    dns: Dns = Field(default_factory=Dns)
    system: System = Field(default_factory=System)
    bmc: Bmc = Field(default_factory=Bmc)
    install: Install = Field(default_factory=Install)
    containerd: Containerd = Field(default_factory=Containerd)
    preflight: Preflight = Field(default_factory=Preflight)
    bundle: Bundle = Field(default_factory=Bundle)
    backup: Backup = Field(default_factory=Backup)
    accelerators: SiteAccelerators = Field(default_factory=SiteAccelerators)
    storage: Storage = Field(default_factory=Storage)
    platform: Platform = Field(default_factory=Platform)
    web: Web = Field(default_factory=Web)
    tenants: Tenants = Field(default_factory=Tenants)
    firewall: Firewall = Field(default_factory=Firewall)
    monitoring: Monitoring = Field(default_factory=Monitoring)
    ansible: Ansible = Field(default_factory=Ansible)
