"""A Redfish login, and the rules of the protocol that differ between vendors."""

import base64
import http.client
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from aictl.bmc.board import Login
from aictl.engine.tls import dial_pinned
from aictl.errors import AictlError

Resource = dict[str, Any]
_CONNECT_S, _ANSWER_S, _TASK_S = 5, 60, 180
_MAX_BYTES = 16 << 20
_MAX_PAGES = 50


class NoRedfish(AictlError):
    pass


class Declined(AictlError):
    def __init__(self, what: str, status: int, body: Resource) -> None:
        error = body["error"] if isinstance(body.get("error"), dict) else {}
        said = [str(info.get("Message") or info.get("MessageId")) for info in error.get("@Message.ExtendedInfo", [])]
        super().__init__(f"the BMC answered {status} to {what}: {printable(' '.join(said) or error.get('message'))}")
        self.status, self.text = status, json.dumps(body)


class Answer(NamedTuple):
    status: int
    headers: Any
    body: Resource


def printable(value: Any) -> str | None:
    """What a device says may hold anything, and goes to a terminal."""
    return "".join(char if char.isprintable() else " " for char in str(value or "")).strip() or None


def link(resource: Mapping[str, Any] | None, *path: str) -> str | None:
    for key in (*path, "@odata.id"):
        resource = resource.get(key) if isinstance(resource, dict) else None
    return resource if isinstance(resource, str) else None


class Session:
    def __init__(self, login: Login) -> None:
        self.login, self.port = login, login.site.settings.bmc.port
        self.headers: dict[str, str] = {}
        self.location: str | None = None
        password = login.password()
        try:
            self.root = self._exchange("GET", "/redfish/v1/").body
        except Declined as error:
            if error.status != HTTPStatus.UNAUTHORIZED:
                raise NoRedfish(f"{login.address} has no Redfish service ({error.status})") from None
            self.root = {}
        self._log_in(password)

    def _exchange(self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Answer:
        # Only the path of a link is used, so that the login goes to no other machine.
        path = quote(urlsplit(path)._replace(scheme="", netloc="", fragment="").geturl(), safe="/?&=$%:;,+@!()")
        address, sent = self.login.address, {"Accept": "application/json", **self.headers, **(headers or {})}
        sent |= {} if body is None else {"Content-Type": "application/json"}
        try:
            with closing(http.client.HTTPSConnection(address, self.port)) as connection:
                connection.sock = secure = dial_pinned(self.login.site, address, self.port, _CONNECT_S)
                secure.settimeout(_ANSWER_S)
                connection.request(method, path, None if body is None else json.dumps(body), sent)
                response = connection.getresponse()
                content = response.read(_MAX_BYTES)
        except (OSError, http.client.HTTPException) as error:
            raise NoRedfish(f"the BMC at {address} does not answer ({error}). Check its cable and address") from None
        found = None
        with suppress(ValueError):
            found = json.loads(content)
        if response.status >= HTTPStatus.MULTIPLE_CHOICES or (method == "GET" and content and found is None):
            if response.status == HTTPStatus.UNAUTHORIZED and ("Authorization" in sent or "Password" in (body or {})):
                raise self.login.refused()
            raise Declined(f"{method} {path}", response.status, found if isinstance(found, dict) else {})
        return Answer(response.status, response.headers, found if isinstance(found, dict) else {})

    def _log_in(self, password: str) -> None:
        service = link(self.root, "SessionService")
        if sessions := link(self.root, "Links", "Sessions") or (service and f"{service.rstrip('/')}/Sessions"):
            try:
                answer = self._exchange("POST", sessions, {"UserName": self.login.user, "Password": password})
            except Declined as error:
                if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
                    raise AictlError(str(error).replace(password, "<password>")) from None
            else:
                self.location = answer.headers.get("Location") or link(answer.body)
                self.headers = {"X-Auth-Token": answer.headers.get("X-Auth-Token", "")}
                return
        self.headers = {"Authorization": "Basic " + base64.b64encode(f"{self.login.user}:{password}".encode()).decode()}
        self.root = self.root or self.get("/redfish/v1/")

    def close(self) -> None:
        """A BMC has room for few logins, and keeps a forgotten one for many minutes."""
        for _ in range(2 * bool(self.location)):
            with suppress(AictlError):
                self._exchange("DELETE", str(self.location))
                return

    def get(self, path: str) -> Resource:
        return self._exchange("GET", path).body

    def listed(self, collection: str | None) -> Iterator[Resource]:
        """The members as the collection has them: mostly bare links. A collection that is absent has none."""
        for _ in range(_MAX_PAGES):
            try:
                page = self.get(collection) if collection else {}
            except Declined as error:
                if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.NOT_IMPLEMENTED):
                    raise
                return
            yield from page.get("Members") or []
            if not (collection := page.get("Members@odata.nextLink")):
                return

    def whole(self, member: Resource) -> Resource:
        return member if "Id" in member and len(member) > 2 else self.get(member["@odata.id"])

    def members(self, collection: str | None) -> list[Resource]:
        return [self.whole(member) for member in self.listed(collection)]

    def patch(self, path: str, change: Resource) -> None:
        """iBMC wants the ETag back, and changes it whenever a sensor does. Some others refuse their own `W/`."""
        for attempt in range(4):
            current = self._exchange("GET", path)
            tag = current.headers.get("ETag") or current.body.get("@odata.etag") or ""
            tag = tag.removeprefix("W/") if attempt % 2 else tag
            try:
                self._await(self._exchange("PATCH", path, change, {"If-Match": tag} if tag else {}))
            except Declined as error:
                if error.status != HTTPStatus.PRECONDITION_FAILED or attempt == 3:
                    raise
            else:
                return

    def act(self, target: str, parameters: Resource) -> None:
        """With no If-Match, which iDRAC refuses on an action."""
        self._await(self._exchange("POST", target, parameters))

    def _await(self, answer: Answer) -> None:
        task = link(answer.body) if "TaskState" in answer.body else answer.headers.get("Location")
        deadline = time.monotonic() + _TASK_S
        while task and answer.status == HTTPStatus.ACCEPTED:
            progress = self._exchange("GET", task)
            state = progress.body.get("TaskState", "Running" if progress.status == answer.status else "Completed")
            if state == "Completed" and progress.body.get("TaskStatus") != "Critical":
                return
            if state not in ("New", "Starting", "Pending", "Running") or time.monotonic() > deadline:
                said = progress.body.get("Messages") or []  # iBMC gives one message, not a list.
                words = " ".join(str(m.get("Message")) for m in (said if isinstance(said, list) else [said]))
                raise AictlError(f"the BMC's task is in the state {printable(state)}: {printable(words)}")
            time.sleep(0.5)
