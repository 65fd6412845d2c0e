"""The client of the file service, which also keeps assignments, resets passwords and saves workspaces."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from aictl.clients.kubernetes import Missing
from aictl.errors import AictlError, BadInput, Refused
from aictl.teaching.user.session import UserSession
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import stream
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import BLOCK as BLOCK
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import Record as Record


def printable(path: str) -> str:
    """A file's name may hold bytes that are no text, or codes for a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in path)


def _error(error: stream.FilesError) -> AictlError:
    kind = BadInput if error.code in stream.BAD_INPUT else Refused if error.code in stream.REFUSED else AictlError
    return kind("{reason}.", error.code, reason=printable(str(error)))


def records(session: UserSession, action: str, body: Iterable[Record] | None = None, **given: Any) -> Iterator[Record]:
    path = f"/apis/tenancy.aictl.cluster/v1/namespaces/{session.namespace}/files/{action}/proxy"
    content = None if body is None else stream.encoded(body)
    try:
        yield from stream.decoded(session.api.exchange(path, content, arguments=json.dumps(given)))
    except stream.FilesError as error:
        raise _error(error) from None
    except Missing:
        message = "the cluster has no file service yet. Its admin must run `aictl apply`."
        raise Refused(message, "apply_required") from None


def result(session: UserSession, action: str, body: Iterable[Record] | None = None, **given: Any) -> Any:
    return stream.result_of(records(session, action, body, **given))


def entries(session: UserSession, action: str, **given: Any) -> list[Any]:
    return [record["entry"] for record in records(session, action, **given) if "entry" in record]


def kind_of(session: UserSession, path: str) -> str | None:
    """`folder`, `file`, `link` or `special`, or None if there is nothing."""
    try:
        return str(result(session, "look", path=path)["kind"])
    except BadInput as error:
        if error.code != "not_found":
            raise
        return None


def left_out_warnings(left_out: Iterable[Record]) -> list[str]:
    return [printable(f"{own['path'] or 'it'} was left out: {own['why']}.") for own in left_out]
