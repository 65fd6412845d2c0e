"""A job's logs: those of its pods, and the copies that each pod keeps in its owner's home."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from aictl.clients.kubernetes import Item, path_of, split_lines
from aictl.errors import AictlError, Refused
from aictl.teaching.names import NAME
from aictl.teaching.user import file_service, jobs
from aictl.teaching.user.listing import owned
from aictl.teaching.user.session import UserSession
from aictl.wording import unknown_name

_INDEX_LABELS = ("batch.kubernetes.io/job-completion-index", "volcano.sh/task-index")
# As payload/launch.sh names them, and as much as it keeps.
_COPY = re.compile(r"(?P<began>[\dTZ-]+)_(?P<rank>\d+)_(?P<run>[\w-]+)_(?P<pod>[a-z0-9-]+)_(?P<node>[\w.-]+)\.log")
_LARGEST_COPY = 256 << 20
# Past this, kubelet begins a new file, and gives only that.
_LARGEST_OF_A_POD = 10 << 20


class Attempt(NamedTuple):
    """One pod's time. It has the pod, the copy, or both."""

    began: str
    job: str
    # The Job's uid, since its name can be used again.
    run: str
    rank: int
    pod_name: str
    node: str
    pod: Item | None = None
    copy: str | None = None
    copy_size: int = 0


def _copies(session: UserSession, owner: str, name: str | None) -> Iterator[Attempt]:
    for entry in file_service.entries(session, "list-logs", owner=owner, job=name or ""):
        path = f"{name}/{entry['path']}" if name else entry["path"]
        job, _, file = path.partition("/")
        if entry["kind"] == "file" and (own := _COPY.fullmatch(file)):
            rank = int(own["rank"])
            yield Attempt(own["began"], job, own["run"], rank, own["pod"], own["node"], None, path, entry["size"])


def _of_pod(pod: Item) -> Attempt | None:
    own, labels = pod["metadata"], pod["metadata"]["labels"]
    rank = next((labels[key] for key in _INDEX_LABELS if key in labels), None)
    if rank is None or pod["status"]["phase"] == "Pending" or not own.get("ownerReferences"):
        return None
    began, run = own["creationTimestamp"].replace(":", ""), own["ownerReferences"][0]["uid"]
    return Attempt(began, labels[NAME], run, int(rank), own["name"], pod["spec"].get("nodeName", ""), pod)


class Logs:
    def __init__(self, session: UserSession, owner: str | None, name: str | None) -> None:
        """With no `name`, of all the owner's jobs."""
        self.session, self.owner, self.name = session, owner or session.person.name, name
        self._copies: dict[str, Attempt] = {}
        # Why the copies cannot be read. The pods' own logs are still worth showing.
        self.problem: AictlError | None = None
        try:
            if session.person.tenant.folder:
                self._copies = {own.pod_name: own for own in _copies(session, self.owner, name)}
        except AictlError as error:
            if error.code == "forbidden":
                raise Refused("it belongs to {owner}, not to you.", "forbidden", owner=self.owner) from None
            if error.code not in ("not_found", "unknown_name", "apply_required", "refused"):
                self.problem = error

    def attempts(self) -> list[Attempt]:
        """Oldest first."""
        found = dict(self._copies)
        pods = owned(self.session.api, "Pod", self.session.namespace, "job", self.owner, self.name)
        for own in filter(None, map(_of_pod, pods)):
            found[own.pod_name] = found.get(own.pod_name, own)._replace(pod=own.pod)
        return sorted(found.values(), key=lambda own: (own.began, own.pod_name))

    def _copy_lines(self, path: str) -> Iterator[str]:
        records = file_service.records(self.session, "read-log", owner=self.owner, path=path)
        return split_lines(record["bytes"] for record in records if "bytes" in record)

    def lines(self, attempt: Attempt, follow: bool = False) -> Iterator[str]:
        """A running pod's copy may lag, and a full disk cuts it short, so the pod's own log comes first."""
        pod, copy = attempt.pod, attempt.copy
        is_followed = follow and pod and pod["status"]["phase"] == "Running"
        if copy and (not pod or (attempt.copy_size > _LARGEST_OF_A_POD and not is_followed)):
            yield from self._copy_lines(copy)
            if attempt.copy_size < _LARGEST_COPY:
                return
            yield f"--- only the first {_LARGEST_COPY >> 20} MiB were kept"
            copy = None
        try:
            if pod:
                yield from self.session.api.lines(f"{path_of(pod)}/log", follow="true" if follow else "")
        except Refused:
            raise
        except AictlError as error:  # Its node may be gone, and later pods still have something to say.
            yield f"--- {error}"
            if copy:
                yield from self._copy_lines(copy)


def logs(session: UserSession, name: str, owner: str | None, rank: int, follow: bool) -> Iterator[str]:
    """Of each pod that has had this rank, oldest first. Of a job that has been cleared, those of its last run."""
    own, seen = Logs(session, owner, name), set[str]()
    if own.problem:
        yield f"--- the logs of earlier pods cannot be read: {own.problem}"
    while True:
        known = jobs.by_name(session, owner)
        item, attempts = known.get(name), own.attempts()
        if not item and not attempts and not seen:
            raise unknown_name("job", name, known)
        runs = [item["metadata"]["uid"]] if item else [attempt.run for attempt in attempts[-1:]]
        for attempt in attempts:
            if attempt.run in runs and attempt.rank == rank and attempt.pod_name not in seen:
                seen.add(attempt.pod_name)
                yield f"--- {attempt.pod_name} on {attempt.node}"
                yield from own.lines(attempt, follow)
        if not follow or not item or jobs.has_ended(item):
            break
        time.sleep(1)
    if not seen:
        raise AictlError(
            "rank {rank} of {name} has no log yet. `aictl job list` says why.", "no_log", rank=rank, name=name
        )


def search(session: UserSession, name: str | None, owner: str | None, text: str) -> Iterator[str]:
    """In all runs, ranks and attempts, whatever the letters' case."""
    own, wanted, is_found = Logs(session, owner, name), text.casefold(), False
    if own.problem:
        raise own.problem
    attempts = own.attempts()
    if name and not attempts and name not in (known := jobs.by_name(session, owner)):
        raise unknown_name("job", name, known)
    for attempt in attempts:
        # A progress bar writes all its states into one line.
        states = (state for line in own.lines(attempt) for state in line.split("\r"))
        for state in states:
            if wanted in state.casefold():
                is_found = True
                yield f"{attempt.job}, rank {attempt.rank}, {attempt.began[:10]}: {state}"
    if not is_found:
        raise AictlError("no log holds that text.", "no_match")
