"""Whose rights a user's command runs with."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from aictl.clients.kubernetes import Api
from aictl.command import Command
from aictl.context import Context
from aictl.teaching.records import PlatformInfo
from aictl.teaching.user import file_service, registry
from aictl.teaching.user.registry import Registry
from aictl.teaching.user.session import UserSession, session_from_kubeconfig


class Scope(NamedTuple):
    """What a list keeps to. An empty tenant stands for all, and so does an owner of None."""

    api: Api
    tenant: str
    owner: str | None


class ImageAccess(NamedTuple):
    platform_info: PlatformInfo
    registry: Registry | None
    # Those whose images can be seen.
    tenants: list[str]


class Access(ABC):
    @abstractmethod
    def session(self) -> AbstractContextManager[UserSession]: ...

    @contextmanager
    def scope(self, whole_tenant: bool) -> Iterator[Scope]:
        with self.session() as session:
            yield Scope(session.api, session.namespace, None if whole_tenant else session.person.name)

    @contextmanager
    def images(self) -> Iterator[ImageAccess]:
        with self.session() as session:
            yield ImageAccess(session.platform_info, registry.of_user(session), [session.namespace])

    def withdraw_image(self, repository: str, tag: str) -> None:
        """So that the hub no longer offers an image that has been removed."""
        with self.session() as session:
            file_service.result(session, "withdraw-image", name=repository.rpartition("/")[2], tag=tag)


@dataclass
class KubeconfigAccess(Access):
    file: Path
    # By its name or its title, in place of the kubeconfig's.
    tenant: str | None = None

    @contextmanager
    def session(self) -> Iterator[UserSession]:
        yield session_from_kubeconfig(self.file, self.tenant)


@dataclass(kw_only=True)
class UserContext(Context):
    access: Access


class UserCommand(Command):
    """It runs in a UserContext."""

    # Whether the site's admin may run it as a user.
    can_impersonate: ClassVar[bool] = True
