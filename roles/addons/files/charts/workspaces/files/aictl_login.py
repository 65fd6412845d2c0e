"""Lets in the users that aictl knows, by their own password or by LDAP's."""

import asyncio
import hashlib
import ssl
import time
import unicodedata
from typing import Any

import bcrypt
import ldap3
from aictl_cluster import VALUES, record_of
from jupyterhub.auth import Authenticator
from ldap3.core.exceptions import LDAPException
from tornado.web import HTTPError

LDAP = VALUES["workspaces"]["ldap"]
_TRIES, _PAUSE_S = 10, 300
_failures: "dict[str, list[float]]" = {}


def _stamp(record: "dict[str, Any]") -> str:
    """It changes with the password, and when the name goes to someone else."""
    return hashlib.sha256(f"{record['uid']} {record['password']}".encode()).hexdigest()


def _binds(name: str, password: str) -> bool:
    tls = ldap3.Tls(validate=ssl.CERT_REQUIRED, ca_certs_data=VALUES["ldap_ca"] or None)
    server = ldap3.Server(LDAP["server"], tls=tls, connect_timeout=10, get_info=ldap3.NONE)
    connection = ldap3.Connection(server, LDAP["bind_dn"].format(username=name), password, receive_timeout=10)
    try:
        connection.open()
        if not server.ssl and not connection.start_tls():
            raise LDAPException("it does not offer StartTLS")
        return bool(connection.bind())
    except LDAPException as error:
        raise HTTPError(503, "The LDAP server cannot be asked: %s", error) from error
    finally:
        connection.unbind()


async def is_right(record: "dict[str, Any]", password: str) -> bool:
    name, given = record["name"], password.encode()
    _failures[name] = [moment for moment in _failures.get(name, []) if moment > time.monotonic() - _PAUSE_S]
    if len(_failures[name]) >= _TRIES:
        raise HTTPError(429, "Too many wrong passwords. Try again in five minutes.")
    _failures[name].append(time.monotonic())
    # To LDAP, an empty password is an anonymous login, which succeeds.
    if not password:
        return False
    if LDAP:
        right = await asyncio.to_thread(_binds, name, password)
    else:
        right = len(given) <= 72 and await asyncio.to_thread(bcrypt.checkpw, given, record["password"].encode())
    if right:
        _failures[name] = []
    return right


class Login(Authenticator):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.allow_all, self.enable_auth_state, self.refresh_pre_spawn, self.auth_refresh_age = True, True, True, 10

    async def authenticate(self, handler: Any, data: "dict[str, str]") -> "dict[str, Any] | None":
        record = await record_of(unicodedata.normalize("NFKC", data["username"]).strip().lower())
        if not record or not await is_right(record, data["password"]):
            return None
        state = {"stamp": _stamp(record)}
        # A new login would make the sessions from before the change good again.
        if (user := handler.find_user(record["name"])) and await user.get_auth_state() != state:
            user.orm_user.cookie_id = hashlib.sha256(f"{user.orm_user.cookie_id}{state}".encode()).hexdigest()
            for token in list(user.orm_user.api_tokens):
                if not token.match(user.spawner.api_token or "-"):
                    handler.db.delete(token)
            handler.db.commit()
        return {"name": record["name"], "auth_state": state}

    async def refresh_user(self, user: Any, handler: Any = None) -> bool:
        record = await record_of(user.name)
        return bool(record and await user.get_auth_state() == {"stamp": _stamp(record)})
