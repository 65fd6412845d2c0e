"""A simulated OceanStor: DeviceManager's REST API, as Huawei's CSI driver and Manila's use it."""

import json
import re
import secrets
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aictl.files import write_atomically
from aictl.lab.devices.account import Account

Item = dict[str, str]

_LONGEST_PAGE = 100
_REQUIRED = {
    "filesystem": ["NAME", "PARENTID", "CAPACITY", "ALLOCTYPE"],
    "NFSHARE": ["SHAREPATH", "FSID"],
    "NFS_SHARE_AUTH_CLIENT": ["NAME", "PARENTID", "ACCESSVAL", "SYNC", "ALLSQUASH", "ROOTSQUASH"],
    "QUOTATREE": ["NAME", "PARENTNAME"],
    "FS_QUOTA": ["PARENTTYPE", "PARENTID", "QUOTATYPE", "SPACEHARDQUOTA"],
}
_POOL_SECTORS = 2**50 // 512


class Failure(Exception):
    def __init__(self, code: int, description: str) -> None:
        self.code, self.description = code, description


_BAD_PARAMETER = Failure(50331651, "The entered parameter is incorrect.")


class Array:
    def __init__(self, file: Path, account: Account, pool: str, calls_per_login: int = 1000) -> None:
        self.file, self.account, self.calls_per_login = file, account, calls_per_login
        empty: dict[str, list[Item]] = {name: [] for name in _REQUIRED} | {"storagepool": [{"ID": "0", "NAME": pool}]}
        self.items: dict[str, list[Item]] = json.loads(file.read_bytes()) if file.exists() else empty
        # The calls that each login has left, by its controller and token.
        self.logins: dict[tuple[str, str], int] = {}
        self.writes: list[str] = []
        self.turn = threading.Lock()

    def access(self, path: str, client: str) -> Item | None:
        shares = [share["ID"] for share in self.items["NFSHARE"] if share["SHAREPATH"].rstrip("/") == path.rstrip("/")]
        clients = self.items["NFS_SHARE_AUTH_CLIENT"]
        return next((own for own in clients if own["PARENTID"] in shares and own["NAME"] in (client, "*")), None)

    def _log_in(self, controller: str, body: Mapping[str, Any]) -> Item:
        if self.account.is_locked:
            raise Failure(1077949070, "The user account has been locked.")
        if not self.account.admits(body["username"], body["password"]):
            raise Failure(1077949061, "The user name or password is incorrect.")
        self.logins[controller, token := secrets.token_hex(8)] = self.calls_per_login
        return {"deviceid": "2100SIMULATED", "iBaseToken": token}

    def _list(self, resource: str, query: dict[str, str]) -> Any:
        found = self.items[resource]
        if resource == "QUOTATREE":
            same = [
                tree for tree in found if (tree["NAME"], tree["PARENTNAME"]) == (query["NAME"], query["PARENTNAME"])
            ]
            if not same:
                raise Failure(1077955336, "The dtree does not exist.")
            return same[0]
        if "filter" in query:  # Loosely, so that a client which trusts it takes the wrong one.
            key, value = re.split("::?", query["filter"], maxsplit=1)
            found = [item for item in found if (item[key] == value if key.endswith("ID") else value in item[key])]
        found = [item for item in found if item.get("PARENTID") == query.get("PARENTID", item.get("PARENTID"))]
        start, end = map(int, re.findall(r"\d+", query.get("range", "[0-100]")))
        if end - start > _LONGEST_PAGE:
            raise _BAD_PARAMETER
        return found[start:end]

    def _check(self, resource: str, item: Item) -> None:
        if resource == "filesystem":
            if not re.fullmatch(r"\w+", item["NAME"]) or item["PARENTID"] not in [
                p["ID"] for p in self.items["storagepool"]
            ]:
                raise _BAD_PARAMETER
            if int(item["CAPACITY"]) > _POOL_SECTORS:
                raise Failure(1073844377, "The capacity is greater than the maximum.")
        identity = [key for key in _REQUIRED[resource] if key in ("NAME", "SHAREPATH", "PARENTID", "PARENTNAME")]
        for other in self.items[resource]:
            if other["ID"] != item["ID"] and all(other[key] == item[key] for key in identity):
                raise Failure(1077948993, "The name already exists.")

    def _write(self, method: str, resource: str, number: str | None, body: Mapping[str, Any]) -> Item:
        given, items = {key: str(value) for key, value in body.items()}, self.items[resource]
        if method == "POST":
            last = max((int(item["ID"]) for item in items), default=0)
            item = {key: given[key] for key in _REQUIRED[resource]} | given | {"ID": str(last + 1)}
            self._check(resource, item)
            items.append(item | ({"HEALTHSTATUS": "1", "RUNNINGSTATUS": "27"} if resource == "filesystem" else {}))
        elif method == "PUT":
            (item,) = (item for item in items if item["ID"] == (number or given["ID"]))
            self._check(resource, item | given)
            item |= given
        elif (method, resource) == ("DELETE", "NFS_SHARE_AUTH_CLIENT"):  # As eSDK's DeleteNfsShareAccess calls it.
            (item,) = (item for item in items if item["ID"] == number)
            items.remove(item)
        else:
            raise _BAD_PARAMETER
        self.writes.append(f"{method} {resource}")
        write_atomically(self.file, json.dumps(self.items))
        return item

    def _serve(self, controller: str, method: str, url: str, token: str, body: Any) -> Any:
        path, _, query = url.removeprefix("/deviceManager/rest/").partition("?")
        _, resource, *number = path.split("/")
        if (method, resource) == ("POST", "sessions"):
            return self._log_in(controller, body)
        if self.logins.get((controller, token), 0) <= 0:
            raise Failure(-401, "This operation fails to be performed because of the unauthorized REST.")
        self.logins[controller, token] -= 1
        if resource == "sessions":
            del self.logins[controller, token]
            return None
        if method == "GET":
            return self._list(resource, dict(re.findall(r"([^&=]+)=([^&]*)", query)))
        return self._write(method, resource, number[0] if number else None, body)

    def answer(self, controller: str, method: str, url: str, token: str, body: Any) -> dict[str, Any]:
        try:
            with self.turn:
                data = self._serve(controller, method, url, token, body)
        except (Failure, LookupError, TypeError, ValueError) as error:
            failure = error if isinstance(error, Failure) else _BAD_PARAMETER
            return {"data": {}, "error": {"code": failure.code, "description": failure.description}}
        return ({"data": data} if data else {}) | {"error": {"code": 0, "description": "0"}}
