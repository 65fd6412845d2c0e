"""The release catalog: where each binary and image of a Kubernetes release comes from."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, model_validator

from aictl.errors import Finding, InvalidFiles
from aictl.paths import COLLECTION
from aictl.site.catalog.compatibility import numbers, table
from aictl.site.sections.cluster import CudaVersion, DriverVersion, Section
from aictl.site.sections.values import VERSION_PATTERN, FilePath, JsonFields, Syntax, Word
from aictl.site.yaml.document import Node, in_file_order
from aictl.site.yaml.reader import read
from aictl.site.yaml.validation import validate
from aictl.wording import unknown

FORMAT = 1
OFFICIAL = COLLECTION / "catalogs" / "official.yml"
# In the site's folder: the digests of the images for which the catalog has none.
PINS_FILE = "image-pins.yml"

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
NVIDIA_MACHINES = {"amd64": "x86_64", "arm64": "sbsa"}
Architecture = Literal["amd64", "arm64"]
Sha256 = Annotated[
    str, Syntax("[0-9a-f]{64}", "a SHA-256 digest", "Give the 64 lower-case digits that sha256sum prints")
]
ReleaseNumber = Annotated[str, Syntax(VERSION_PATTERN, "a version", "Write it like 1.34.3, with no v")]
ImageName = Annotated[
    str, Syntax(r"[a-z0-9][a-z0-9._:/-]*", "an image name", "Write it like registry.k8s.io/pause, with no tag")
]
ImageTag = Annotated[str, Syntax(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,127}", "an image tag", "Write it like v1.34.3")]
ImageDigest = Annotated[
    str, Syntax("sha256:[0-9a-f]{64}", "an image's digest", "Write sha256: and then 64 lower-case digits")
]
Fingerprint = Annotated[str, Syntax("[0-9A-F]{40}", "a fingerprint", "Give its 40 upper-case digits, with no spaces")]
MinorRelease = Annotated[str, Syntax(r"[0-9]{1,3}\.[0-9]{1,3}", "a minor release", "Write it like 1.34")]


class Download(Section):
    """One upstream file. `{arch}` in an address or a member stands for amd64 or arm64."""

    version: str
    released: date | None = None
    url: FilePath
    sha256: dict[Literal["amd64", "arm64", "any"], Sha256] = Field(min_length=1)
    # Where the digests were read; then where upstream lists them and dates its releases, for a refresh.
    checksum_source: str | None = None
    checksum_url: FilePath | None = None
    github: FilePath | None = None
    # For an archive: the name of each wanted file, and its path inside.
    members: dict[Word, FilePath] = Field(default_factory=dict)

    def url_for(self, architecture: str) -> str:
        """`{machine}` stands for the kernel's name of the architecture."""
        return self.url.replace("{arch}", architecture).replace("{machine}", MACHINES.get(architecture, architecture))


class Image(Section):
    name: ImageName
    tag: ImageTag
    # Of the index or manifest under the tag. With none, the site pins what the tag names at its first build.
    digest: ImageDigest | None = None
    # An OCI layout folder to read instead of the registry in `name`.
    layout: FilePath | None = None

    @property
    def reference(self) -> str:
        return f"{self.name}:{self.tag}"


class Variant(Image):
    """One build of a framework's image."""

    vendor: Word = "cpu"
    architectures: list[Architecture] = Field(["amd64"], min_length=1)
    legacy: bool = False
    needs_card: bool = False
    cuda: CudaVersion | None = None
    cann: DriverVersion | None = None
    # Families of cards, as in compatibility.yml.
    only_on: list[Word] = Field(default_factory=list)
    not_on: list[Word] = Field(default_factory=list)
    # Whether it is only for cards that no other build can use.
    fallback: bool = False

    @model_validator(mode="after")
    def _require_families(self) -> "Variant":
        for family in (*self.only_on, *self.not_on):
            if family not in table()["families"]:
                raise ValueError(unknown("family of cards", family, table()["families"]))
        return self


class KubernetesRange(Section):
    """Outside `min` and `max` a part does not work. Past `tested`, its makers have not tried it."""

    min: MinorRelease | None = None
    max: MinorRelease | None = None
    tested: MinorRelease | None = None

    def problem(self, version: str) -> str | None:
        if self.min and numbers(version)[:2] < numbers(self.min):
            return f"needs Kubernetes {self.min} or later, not {version}"
        if self.max and numbers(version)[:2] > numbers(self.max):
            return f"needs Kubernetes {self.max} or older, not {version}"
        return None

    def warning(self, version: str) -> str | None:
        if self.tested and numbers(version)[:2] > numbers(self.tested):
            return f"is tested upstream only up to Kubernetes {self.tested}"
        return None


class Part(Section):
    """A pod network, or an add-on."""

    kubernetes: KubernetesRange = Field(default_factory=KubernetesRange)
    downloads: dict[Word, str] = Field(default_factory=dict)
    images: dict[Word, Image] = Field(default_factory=dict)


class Release(Section):
    """What one Kubernetes version needs. `downloads` names entries of the catalog's own `downloads`."""

    downloads: dict[Word, str]
    images: dict[Word, Image]
    # For a version that needs another pod network release than the catalog's own.
    networks: dict[Literal["calico", "bridge"], Part] = Field(default_factory=dict)


class VendorSource(Section):
    """With no `url`, these components of the host's own sources. `{machine}` is NVIDIA's word for the architecture."""

    url: str | None = None
    key: str | None = None
    # Of that key. Only a key that is pinned so may have bound itself with SHA-1, as NVIDIA's has.
    fingerprint: Fingerprint | None = None
    components: list[Word] = Field(default_factory=list)

    @model_validator(mode="after")
    def _require_key(self) -> "VendorSource":
        if self.url and not self.key and not self.url.startswith("file:"):
            raise ValueError("a repository on the network needs the address of its `key`. Add it.")
        return self


class DriverPackages(Section):
    """Names may hold `{branch}`, `{kernel}`, `{arch}`, `{cuda}` and `{cuda_version}`."""

    systems: list[str]
    # The first that suits a card is the default.
    versions: list[DriverVersion] = Field(min_length=1)
    sources: list[VendorSource]
    headers: list[str] = Field(default_factory=list)
    open: list[str]
    proprietary: list[str]
    common: list[str] = Field(default_factory=list)
    fabric_manager: list[str] = Field(default_factory=list)
    cuda_toolkit: list[str] = Field(default_factory=list)
    container_toolkit: list[str] = Field(default_factory=list)
    container_toolkit_version: str = ""


class Chart(Section):
    # One of the add-on's own `downloads`, or of its `images` for a chart that is kept in a registry.
    download: Word | None = None
    image: Word | None = None
    namespace: Word = "aictl-platform"
    values: JsonFields = Field(default_factory=dict)
    # The workloads that must be rolled out and ready, as kind/name.
    ready: list[str] = Field(default_factory=list)
    # Whether it gets a folder on the shared storage.
    stores: bool = False
    # Whether it gets the Secret NAME-tls, for the cluster's address.
    certificate: bool = False
    # The name of the scheduler that it runs. It is healthy only if that finds a node for a pod.
    scheduler: Word | None = None

    @property
    def comes_with_aictl(self) -> bool:
        return not (self.download or self.image)


class Addon(Part):
    """A device plugin, or a part of the teaching platform, with what goes with it."""

    chart: Chart | None = None
    needs: list[Word] = Field(default_factory=list)
    frameworks: list[Word] = Field(default_factory=list)
    # Of a device plugin: the series of its vendor's driver that its makers have tried, such as 25.5.
    tested_drivers: list[DriverVersion] = Field(default_factory=list)

    @model_validator(mode="after")
    def _require_download(self) -> "Addon":
        if self.chart and self.chart.download and self.chart.download not in self.downloads:
            raise ValueError(f"its chart is {self.chart.download}, which is not among its `downloads`. Add it.")
        if self.chart and self.chart.image and self.chart.image not in self.images:
            raise ValueError(f"its chart is {self.chart.image}, which is not among its `images`. Add it.")
        return self


class Catalog(Section):
    format: int
    downloads: dict[str, Download]
    kubernetes: dict[ReleaseNumber, Release]
    networks: dict[Literal["calico", "bridge"], Part]
    # For hosts whose own is too old: a tar archive that holds python/bin/python3.
    python: Download | None = None
    nvidia_drivers: list[DriverPackages] = Field(default_factory=list)
    # What Ascend's installer needs in order to build its driver.
    ascend_packages: dict[Literal["apt", "dnf"], list[str]] = Field(default_factory=dict)
    addons: dict[Word, Addon] = Field(default_factory=dict)
    frameworks: dict[Word, list[Variant]] = Field(default_factory=dict)

    def network(self, version: str, network: Literal["calico", "bridge"]) -> Part:
        return self.kubernetes[version].networks.get(network) or self.networks[network]

    def downloads_for(self, version: str, network: Literal["calico", "bridge"]) -> dict[str, Download]:
        wanted = self.kubernetes[version].downloads | self.network(version, network).downloads
        return {component: self.downloads[entry] for component, entry in wanted.items()}

    def containerd_versions(self) -> list[str]:
        return [name.removeprefix("containerd-") for name in self.downloads if name.startswith("containerd-")]

    def all_images(self) -> list[Image]:
        networks = [own for release in self.kubernetes.values() for own in release.networks.values()]
        users: list[Release | Part] = [
            *self.kubernetes.values(),
            *networks,
            *self.networks.values(),
            *self.addons.values(),
        ]
        builds = [build for own in self.frameworks.values() for build in own]
        return [*(image for user in users for image in user.images.values()), *builds]

    def images_for(self, version: str, network: Literal["calico", "bridge"]) -> dict[str, Image]:
        return self.kubernetes[version].images | self.network(version, network).images


def _entries(node: Node | None, key: str) -> dict[str, Node]:
    child = node.child(key) if node else None
    return child.value if child and isinstance(child.value, dict) else {}


def load_catalog(path: Path) -> Catalog:
    """Raises InvalidFiles with every error."""
    errors: list[Finding] = []
    root = read(path, FORMAT, errors)
    catalog = validate(Catalog, root, errors)
    downloads = _entries(root, "downloads")
    users: list[tuple[tuple[str, ...], Node]] = []
    for section in ("kubernetes", "networks", "addons"):
        for name, user in _entries(root, section).items():
            users.append(((section, name), user))
            users += [((section, name, "networks", key), own) for key, own in _entries(user, "networks").items()]
    for where, user in users:
        for component, entry in _entries(user, "downloads").items():
            if isinstance(entry.value, str) and entry.value not in downloads:
                message = unknown("download", entry.value, downloads)
                errors.append(root.finding((*where, "downloads", component), message))
    if errors or catalog is None:
        raise InvalidFiles(in_file_order(errors))
    return catalog
