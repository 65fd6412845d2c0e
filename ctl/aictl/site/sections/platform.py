"""The shape of a site's teaching platform."""

from typing import Annotated, Literal

from pydantic import Field

from aictl.site.sections.base import Section
from aictl.site.sections.requirements import PipRequirement
from aictl.site.sections.storage import MountName
from aictl.site.sections.values import Count, FilePath, ImageReference, JsonFields, Port, Syntax, WebAddress, Word

LdapServer = Annotated[
    str,
    Syntax(r"ldaps?://[A-Za-z0-9][A-Za-z0-9.-]*(?::[0-9]{1,5})?", "an LDAP server", "Write it like ldaps://192.0.2.5"),
]
BindName = Annotated[
    str, Syntax(r"[^{}\n]*\{username\}[^{}\n]*", "a name to bind with", "Write it like uid={username},dc=example")
]
PythonVersion = Annotated[
    str, Syntax(r"3\.(?:[89]|[1-9][0-9])", "a version of Python from 3.8 on", "Write it like 3.12")
]


class Ldap(Section):
    server: LdapServer
    bind_dn: BindName
    ca: FilePath | None = None


class Workspaces(Section):
    idle_minutes: Count = 120
    idle_card_minutes: Count = 60
    cpu: Count = 2
    memory_gb: Count = 8
    images: list[ImageReference] = []
    ldap: Ldap | None = None


class Platform(Section):
    scheduler: Literal["kueue", "volcano", "kubernetes"] = "kueue"
    addons: list[Word] = []
    images: list[Word] = []
    packages: list[PipRequirement] = []
    # Those of the catalog's workspace images.
    python_versions: list[PythonVersion] = Field(["3.12", "3.13"], min_length=1)
    pip_index: WebAddress | None = None
    storage: MountName | None = None
    port: Port = 443
    registry_port: Port = 5000
    workspaces: Workspaces = Field(default_factory=Workspaces)
    values: dict[Word, JsonFields] = {}
