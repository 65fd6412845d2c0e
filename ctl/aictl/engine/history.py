"""The record and log of each run, kept in the site's folder."""

import fcntl
import json
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from aictl.context import Context
from aictl.engine.outcome import Outcome
from aictl.engine.run_state import Run
from aictl.engine.runner import run_playbook
from aictl.files import write_atomically
from aictl.results import ChangeEntry
from aictl.site.model import Site
from aictl.site.request import Request

FORMAT = 1
_RESULTS = {0: "done", 1: "failed", 2: "refused", 3: "refused"}


class PastRun(Run):
    seconds: float | None
    result: str
    # Only the runs from this copy of the site have these.
    changes: list[ChangeEntry]
    log: str | None


def state_folder(site: Site) -> Path:
    return site.folder / ".aictl"


def new_run(command: str, actor: str) -> Run:
    started = datetime.now(UTC)
    return {
        "id": f"{started:%Y%m%d-%H%M%S-%f}",
        "command": command,
        "user": actor,
        "started": started.isoformat(timespec="seconds"),
    }


def run_recorded(
    context: Context,
    site: Site,
    command: str,
    playbook: str,
    check: bool,
    request: Request | None = None,
    passphrase: str | None = None,
    forks: int | None = None,
) -> tuple[Outcome, Path]:
    """Returns the outcome, and the path of the log."""
    run = new_run(command, context.actor)
    clock = time.monotonic()
    folder = state_folder(site) / "runs" / run["id"]
    folder.mkdir(mode=0o700, parents=True)
    record: dict[str, Any] = {"format": FORMAT, **run, "seconds": None, "result": "running", "changes": []}
    with (folder / "ansible.log").open("w", encoding="utf-8") as log:
        # Held while the run lasts: a record that says "running" without it was killed.
        fcntl.flock(log, fcntl.LOCK_EX)
        write_atomically(folder / "run.json", json.dumps(record))
        record["result"] = "failed"
        try:
            outcome = run_playbook(
                site,
                playbook,
                check=check,
                observer=context.emit,
                cancelled=context.cancelled,
                log=log,
                request=request,
                passphrase=passphrase,
                run=run,
                forks=forks,
            )
            record["result"] = "interrupted" if outcome.interrupted else _RESULTS[outcome.exit_code]
            record["changes"] = [change._asdict() for change in outcome.changes]
        finally:
            write_atomically(folder / "run.json", json.dumps(record | {"seconds": round(time.monotonic() - clock, 1)}))
    return outcome, folder / "ansible.log"


def _is_being_written(log: Path) -> bool:
    try:
        with log.open() as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def past_runs(site: Site) -> list[PastRun]:
    """Oldest first."""
    runs = []
    for path in sorted(state_folder(site).glob("runs/*/run.json")):
        try:
            record = json.loads(path.read_bytes())
            log = path.with_name("ansible.log")
        except ValueError:  # The control hosts' history still has that run.
            continue
        if record["result"] == "running" and not _is_being_written(log):
            record["result"] = "interrupted"
        runs.append(record | {"id": path.parent.name, "log": str(log)})
    return runs
