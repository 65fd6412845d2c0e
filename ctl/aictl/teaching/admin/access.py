"""The ways in which the site's admin runs a user's command: over the site's SSH, with no kubeconfig."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from aictl.clients.kubernetes import Api
from aictl.engine.tunnel import tunnel_to
from aictl.errors import BadInput
from aictl.site.context import SiteContext
from aictl.teaching.admin.session import open_admin_session
from aictl.teaching.names import LIBRARY, PLATFORM, USERS
from aictl.teaching.records import all_tenants, read_platform_info, tenant_named, user_named
from aictl.teaching.user.access import Access, ImageAccess, Scope
from aictl.teaching.user.registry import Registry
from aictl.teaching.user.session import UserSession

_SESSION_S, _IMPORT_S = 86400, 6 * 3600


@dataclass
class Impersonation(Access):
    """With a token of that user's, so the user's own limits hold."""

    context: SiteContext
    user: str
    tenant: str | None = None

    @contextmanager
    def session(self) -> Iterator[UserSession]:
        with open_admin_session(self.context.site) as admin:
            tenant = user_named(admin.api, self.user).tenant
            api = Api(admin.api.cluster, {"token": admin.token(USERS, self.user, _SESSION_S)})
            yield UserSession.of(api, self.user, tenant, self.tenant)


@dataclass
class AdminAccess(Access):
    """It sees everyone's work, and has none of its own."""

    context: SiteContext
    tenant: str | None = None

    def session(self) -> AbstractContextManager[UserSession]:
        raise BadInput("say whose work this is, with --user NAME or --kubeconfig FILE.", "user_required")

    @contextmanager
    def scope(self, whole_tenant: bool) -> Iterator[Scope]:
        with open_admin_session(self.context.site) as admin:
            yield Scope(admin.api, tenant_named(admin.api, self.tenant).name if self.tenant else "", None)

    @contextmanager
    def images(self) -> Iterator[ImageAccess]:
        with open_admin_session(self.context.site) as admin:
            tenants = [tenant_named(admin.api, self.tenant).name] if self.tenant else list(all_tenants(admin.api))
            if not (name := admin.platform_info["registry"]) or not read_platform_info(admin.api):
                yield ImageAccess(admin.platform_info, None, tenants)
                return
            (host, port), token = name.split(":"), admin.token(PLATFORM, "librarian", _IMPORT_S)
            with tunnel_to(self.context.site, admin.control_plane.host, host, int(port)) as local:
                yield ImageAccess(
                    admin.platform_info, Registry(name, ("127.0.0.1", local), admin.api.ca, token, LIBRARY), tenants
                )

    def withdraw_image(self, repository: str, tag: str) -> None:
        """The admin can remove only those of the library, and none of them is a saved workspace."""
