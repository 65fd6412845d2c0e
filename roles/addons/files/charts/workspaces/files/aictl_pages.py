"""The hub's own pages: a user's credentials, and a change of password."""

import asyncio

import bcrypt
from aictl_cluster import kubeconfig, record_of, set_password
from aictl_login import LDAP, is_right
from jupyterhub.handlers import BaseHandler
from tornado import web

_CREDENTIALS_DAYS = 180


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


HANDLERS = [("/credentials", Credentials), ("/password", Password)]
