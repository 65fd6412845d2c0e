"""The hub's own pages: the gateway's question, a user's credentials, and a change of password."""

import asyncio

import bcrypt
from aictl_cluster import KIND, OWNER, core, kubeconfig, record_of, set_password
from aictl_login import LDAP, is_right
from aictl_spawner import CODE_PORT, code_password
from jupyterhub.handlers import BaseHandler
from tornado import web

_APPS = {"vscode": ("workspace", CODE_PORT), "llama-factory": ("ui", 7860), "mlflow": ("mlflow", 5000)}
_CREDENTIALS_DAYS = 180


class Admit(BaseHandler):
    """Names the pod that this user may see. By its owner's label, which no other user can put on a pod."""

    async def get(self, app: str) -> None:
        if not self.current_user or not (record := await record_of(self.current_user.name)):
            self.set_status(401)
            return
        (kind, port), owner = _APPS.get(app, ("none", 0)), "aictl-tenant" if app == "mlflow" else record["name"]
        found = await core().list_namespaced_pod(record["tenant"], label_selector=f"{OWNER}={owner},{KIND}={kind}")
        running = [pod for pod in found.items if pod.status.phase == "Running" and not pod.metadata.deletion_timestamp]
        if not running or record["role"] == "viewer":
            self.set_status(403)
            return
        self.set_header("X-Pod", f"{running[0].status.pod_ip}:{port}")
        if app == "vscode":
            self.set_header("X-Cookie", f"code-server-session={code_password(record['uid'])}")


class Credentials(BaseHandler):
    @web.authenticated
    async def get(self) -> None:
        if not (record := await record_of(self.current_user.name)):
            raise web.HTTPError(403)
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f'attachment; filename="{record["name"]}.kubeconfig"')
        self.set_header("Cache-Control", "no-store")
        self.write(await kubeconfig(record, _CREDENTIALS_DAYS))


class Password(BaseHandler):
    @web.authenticated
    async def get(self, problem: str = "") -> None:
        self.write(await self.render_template("password.html", problem=problem, ldap=bool(LDAP)))

    @web.authenticated
    async def post(self) -> None:
        old, new, again = (self.get_body_argument(name, "", strip=False) for name in ("old", "new", "again"))
        record = await record_of(self.current_user.name)
        if LDAP or not record or not await is_right(record, old):
            await self.get("The present password is wrong.")
        elif new != again or len(new) < 8 or len(new.encode()) > 72:
            await self.get("The new password must have 8 to 72 characters, and be the same both times.")
        else:
            hashed = await asyncio.to_thread(bcrypt.hashpw, new.encode(), bcrypt.gensalt(10))
            await set_password(record["name"], hashed.decode())
            self.redirect("/hub/logout")


HANDLERS = [(r"/admit/([a-z-]+)", Admit), ("/credentials", Credentials), ("/password", Password)]
