"""bundle.json: what an offline bundle holds."""

from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1
LISTING = "bundle.json"
CHECKSUM = "bundle.json.sha256"
SIGNATURE = "bundle.json.minisig"
SETUP = "install.py"
BLOBS = "blobs/sha256"

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Need(NamedTuple):
    kind: str
    name: str
    # The packages or the architectures that it must hold, for example.
    covers: tuple[str, ...] = ()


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
