"""Reads the throughput that a job reports in its log."""

import re
from collections.abc import Sequence

from aictl.clients.kubernetes import Api, Item, path_of
from aictl.errors import AictlError

_REPORT = re.compile(r"\bthroughput:? (\d{1,15}(?:\.\d{1,15})? [a-z]{1,20}/s)", re.IGNORECASE | re.ASCII)
_LINES = "500"


def last_throughput(api: Api, pods: Sequence[Item]) -> str | None:
    """From the newest pod of rank 0. `pods` are a job's, oldest first."""
    first = [pod for pod in pods if pod["metadata"]["labels"].get("batch.kubernetes.io/job-completion-index") == "0"]
    if not first or first[-1]["status"]["phase"] == "Pending":
        return None
    try:
        reports = [
            found[1]
            for line in api.lines(f"{path_of(first[-1])}/log", tailLines=_LINES)
            if (found := _REPORT.search(line))
        ]
    except AictlError:  # It is a classmate's, or its node is down.
        return None
    return reports[-1] if reports else None
