"""Downloads that retry, resume and are verified."""

import http.client
import time
import urllib.error
from collections.abc import Mapping
from pathlib import Path

from aictl.bundle.store import Store
from aictl.errors import AictlError
from aictl.files import locked, sha256_of

ATTEMPTS = 4


def _continue(store: Store, url: str, partial: Path, headers: Mapping[str, str]) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    wanted = {**headers, "Range": f"bytes={have}-"} if have else headers
    with store.upstream.open(url, wanted) as response:
        with partial.open("ab" if response.status == 206 else "wb") as target:
            while chunk := response.read(1 << 20):
                store.count(target.write(chunk))
        if getattr(response, "length", None):
            raise http.client.IncompleteRead(b"", response.length)


def download(store: Store, url: str, digest: str, headers: Mapping[str, str] | None = None) -> Path:
    """Brings the file into the store, unless it is there. Content with another digest never enters it."""
    partial = store.scratch / digest
    with locked(partial.with_suffix(".lock")):
        if store.holds(digest):
            return store.path(digest)
        cause = ""
        for attempt in range(ATTEMPTS):
            time.sleep(attempt / 2)
            resumed = partial.exists()
            try:
                _continue(store, url, partial, headers or {})
            except urllib.error.HTTPError as error:
                cause = f"the server answered {error.code} {error.reason}"
                if error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    partial.unlink()
                elif error.code < 500 and error.code != http.HTTPStatus.TOO_MANY_REQUESTS:
                    break
                continue
            except (OSError, http.client.HTTPException) as error:
                cause = str(getattr(error, "reason", error))
                continue
            if (found := sha256_of(partial)) == digest:
                return partial.replace(store.path(digest))
            partial.unlink()
            cause = f"it is corrupt: its SHA-256 is {found}, not {digest}"
            if not resumed:
                break
    raise AictlError(f"cannot download {url}: {cause}. Check this machine's network, proxy and mirror, then run again.")
