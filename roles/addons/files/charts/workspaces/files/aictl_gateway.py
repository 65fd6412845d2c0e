"""Lets each user into their own pages, which are on other origins than the hub and never see its cookie.

    page's origin                       hub's origin
    Login       notes a state       ->  Authorize   knows the user, and gives a code
    Enter       sets the cookie     <-
    Admit       answers the gateway

The cookie holds a token of the hub's session, so it ends with a logout or a new password.
"""

import re
import secrets
import time
from typing import Any, NamedTuple
from urllib.parse import urlencode

from aictl_cluster import KIND, OWNER, WEB, core, open_tenants, recent_record, working_in
from aictl_origins import live_origin, origins_of
from aictl_spawner import CODE_PORT, JUPYTER_PORT, code_password
from jupyterhub.handlers import BaseHandler
from tornado import web

_TENANTS_APP, _TENANT_OWNER = "mlflow", "aictl-tenant"
_TENANTS_NOTE = "Opens the tenant's MLflow"
_CODE_S, _SESSION_S = 60, 14 * 86400
_COOKIE = {"secure": True, "httponly": True, "samesite": "Lax", "path": "/"}


class Grant(NamedTuple):
    origin: str
    state: str
    path: str
    user: str
    session_id: str
    is_tenants: bool
    ends: float


_grants: "dict[str, Grant]" = {}


async def _owners(record: "dict[str, Any]", is_tenants: bool) -> "dict[str, int]":
    """The names and the numbers that make the origins which this user may open."""
    if not is_tenants:
        return {record["name"]: record["uid"]}
    return {name: tenant["gid"] for name, tenant in (await open_tenants(record)).items()}


async def _owner_of(origin: str, record: "dict[str, Any]", is_tenants: bool) -> "str | None":
    owners = await _owners(record, is_tenants)
    return next((name for name, number in owners.items() if origin in origins_of(name, number).values()), None)


def _access_scope(name: str) -> str:
    return f"access:servers!server={name}/"


class OnHub(BaseHandler):
    async def record(self) -> "dict[str, Any]":
        record: dict[str, Any] | None = await recent_record(self.current_user.name)
        if not record or not working_in(record):
            raise web.HTTPError(403, "You have no pages here.")
        return record

    async def redirect_to_page(self, path: str, is_tenants: bool = False) -> None:
        """Of several tenants, it takes the one that is asked for, or else that of the user's workspace."""
        if not (owners := await _owners(await self.record(), is_tenants)):
            raise web.HTTPError(403, "Your classes have ended.")
        wanted = self.get_argument("tenant", None) or self.current_user.spawner.namespace
        name = wanted if wanted in owners else next(iter(owners))
        origin = await live_origin(name, owners[name])
        self.redirect(f"https://{origin}{path}")


class OpenWorkspace(OnHub):
    """Where /user/NAME/ on the hub's address leads."""

    @web.authenticated
    async def get(self, name: str) -> None:
        path = self.request.uri.removeprefix("/hub/open")
        if name == self.current_user.name and self.current_user.spawner.ready:
            await self.redirect_to_page(path)
        else:
            self.redirect(f"/hub{path}")


class OpenApp(OnHub):
    @web.authenticated
    async def get(self, app: str) -> None:
        await self.redirect_to_page(self.request.uri.removeprefix("/hub"), app == _TENANTS_APP)


class Authorize(OnHub):
    @web.authenticated
    async def get(self) -> None:
        origin, state, path = (self.get_argument(key) for key in ("origin", "state", "path"))
        if not re.fullmatch(r"/(user|apps)/[!-~]*", path):
            raise web.HTTPError(400, "That is no page's address.")
        record, is_tenants = await self.record(), path.startswith(f"/apps/{_TENANTS_APP}/")
        if not await _owner_of(origin, record, is_tenants):
            raise web.HTTPError(403, "That page is someone else's. Yours are in the menu above.")
        now, code = time.monotonic(), secrets.token_hex(16)
        for old in [old for old, grant in _grants.items() if grant.ends < now]:
            del _grants[old]
        _grants[code] = Grant(origin, state, path, record["name"], self.get_session_cookie(), is_tenants, now + _CODE_S)
        self.redirect(f"https://{origin}/hub/gateway/enter?code={code}")


class OnPage(BaseHandler):
    _accept_cookie_auth = False

    @property
    def cookie_name(self) -> str:
        """A browser has one set of cookies for all of a host's ports."""
        port = self.request.host.partition(":")[2]
        return f"__Host-page-{port if port.isdigit() else 443}"

    def write_error(self, status_code: int, **_: Any) -> None:
        """The hub's own error page would set its cookies on this origin."""
        self.set_header("Content-Type", "text/plain")
        self.finish(f"The page did not open. Open it again from {WEB['url']}/hub/home\n")


class Login(OnPage):
    def get(self) -> None:
        # Only this browser has the state, so a link with another user's code cannot bring their page into it.
        state = self.get_cookie(f"{self.cookie_name}-state") or secrets.token_hex(16)
        self.set_cookie(f"{self.cookie_name}-state", state, max_age=3600, **_COOKIE)
        query = urlencode({"origin": self.request.host, "state": state, "path": self.request.query})
        self.redirect(f"{WEB['url']}/hub/authorize?{query}")


class Enter(OnPage):
    def get(self) -> None:
        grant = _grants.pop(self.get_argument("code"), None)
        if not grant or grant.ends < time.monotonic():
            raise web.HTTPError(403)
        if (grant.origin, grant.state) != (self.request.host, self.get_cookie(f"{self.cookie_name}-state")):
            raise web.HTTPError(403)
        # Classmates write what MLflow shows, so its token must not open a workspace.
        if grant.is_tenants:
            rights = {"scopes": [f"read:users:name!user={grant.user}"], "note": _TENANTS_NOTE}
        else:
            rights = {"scopes": [_access_scope(grant.user)], "note": "Opens the workspace"}
        token = self.find_user(grant.user).new_api_token(session_id=grant.session_id, expires_in=_SESSION_S, **rights)
        self.set_cookie(self.cookie_name, token, **_COOKIE)
        self.redirect(grant.path)


class Admit(OnPage):
    """401 asks for a login, and 403 says that the page is not running."""

    _accept_token_auth = True

    def get_auth_token(self) -> "str | None":
        """A program, such as an IDE, brings a token from the hub's Token page. A link must not bring one."""
        token: str | None = self.get_cookie(self.cookie_name)
        if not token and not self.request.headers.get("X-Is-Browser"):
            token = super().get_auth_token() or self.request.headers.get("X-Url-Token")
        return token

    async def _admitted(self, app: str) -> "dict[str, Any] | None":
        token = self.get_token()
        if not self.current_user or not token.user:
            return None
        name, is_tenants = self.current_user.name, app == _TENANTS_APP
        if not (self.has_scope(_access_scope(name)) or (is_tenants and token.note == _TENANTS_NOTE)):
            return None
        record: dict[str, Any] | None = await recent_record(name)
        return record if record and working_in(record) else None

    async def _pod(self, app: str, record: "dict[str, Any]", origins_owner: str) -> "str | None":
        """By its owner's label, which no other user can put on a pod."""
        if app in ("jupyter", "vscode"):
            address = await self.current_user.spawner.pod_address()
            port = JUPYTER_PORT if app == "jupyter" else CODE_PORT
            return f"{address}:{port}" if address else None
        owner, kind, port = (_TENANT_OWNER, "mlflow", 5000) if app == _TENANTS_APP else (record["name"], "ui", 7860)
        tenants = [origins_owner] if app == _TENANTS_APP else list(await open_tenants(record))
        for tenant in tenants:
            found = await core().list_namespaced_pod(tenant, label_selector=f"{OWNER}={owner},{KIND}={kind}")
            for pod in found.items:
                if pod.status.phase == "Running" and not pod.metadata.deletion_timestamp:
                    return f"{pod.status.pod_ip}:{port}"
        return None

    async def get(self, app: str) -> None:
        record = await self._admitted(app)
        if not record or not (owner := await _owner_of(self.request.host, record, app == _TENANTS_APP)):
            self.set_status(401)
            return
        if not (pod := await self._pod(app, record, owner)):
            self.set_status(403)
            return
        self.set_header("X-Pod", pod)
        if app != "vscode":
            self.set_header("X-Authorization", f"token {self.get_auth_token()}")
        if app == "vscode":
            self.set_header("X-Cookie", f"code-server-session={code_password(record['uid'])}")
        # So that a workspace whose page is open is not stopped as idle.
        if app in ("jupyter", "vscode") and self._record_activity(self.current_user.spawner.orm_spawner):
            self.db.commit()


HANDLERS = [
    (r"/open/user/([^/]*)(?:/.*)?", OpenWorkspace),
    (r"/apps/(vscode|llama-factory|mlflow)/.*", OpenApp),
    ("/authorize", Authorize),
    ("/gateway/login", Login),
    ("/gateway/enter", Enter),
    ("/gateway/admit/(jupyter|vscode|llama-factory|mlflow)", Admit),
]
