"""bundle.json: what an offline bundle holds."""

from typing import Annotated, Any, NamedTuple, Required, TypedDict

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1
LISTING = "bundle.json"
CHECKSUM = "bundle.json.sha256"
SIGNATURE = "bundle.json.minisig"
SETUP = "install.py"
BLOBS = "blobs/sha256"
# The kind of the parts with users' wheels. Those of the kind `wheels` are aictl's own.
PIP_PACKAGES = "pip packages"

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Need(NamedTuple):
    kind: str
    name: str
    # The packages or the architectures that it must hold, for example.
    covers: tuple[str, ...] = ()


class Made(TypedDict, total=False):
    """What was made for a need, as the cache and a listing hold it. Which keys it has depends on the need's kind."""

    # The size of each, by digest.
    blobs: Required[dict[str, int]]
    # Of a download, of wheels and of an installer: the digest of each, by name.
    files: dict[str, str]
    # Of pip packages: by requirement, the names of the files that it needs.
    wheels_of: dict[str, list[str]]
    # The digest of an image's index, or of a package repository's.
    index: str
    # Of an image: the types of its index and manifests by digest, and the digest that the catalog gave.
    media_types: dict[str, str]
    digest: str | None
    # Of a repository: its packages; for a driver, also the versions of what that is made of.
    names: list[str]
    versions: dict[str, str]
    # Of one that was resolved again: the digests of the hosts' package lists, and the run that did it.
    lists: list[str]
    run: str
    # Of the OS's updates: the new kernels, and the packages that were considered.
    kernels: list[str]
    knows: list[str]
    # Of an installer: its version, the kernel that it installs, and the index of its udebs; or only a vendor's image.
    version: str
    kernel: str
    udebs: str
    image: str


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Blob(_Record):
    name: str
    size: int = Field(ge=0)
    in_base: bool = False


class Part(_Record):
    kind: str
    name: str
    covers: list[str]
    # A Made. As that type, pydantic would drop the keys that a later aictl has added.
    made: dict[str, Any]


class Component(_Record):
    kind: str
    name: str
    version: str
    platform: str | None = None
    date: str | None = None
    licence: str | None = None
    sha256: Digest
    purl: str | None = None


class Listing(_Record):
    format: int
    site: str
    created: str
    aictl: str
    kubernetes: list[str]
    platforms: list[str]
    pythons: list[str]
    # The id of the bundle that a delta adds to.
    base: Digest | None
    setup: Digest
    # What only a vendor can supply, and is not in it.
    wanted: list[str]
    parts: list[Part]
    components: list[Component]
    blobs: dict[Digest, Blob]

    @property
    def carried(self) -> dict[str, Blob]:
        return {digest: blob for digest, blob in self.blobs.items() if not blob.in_base}
