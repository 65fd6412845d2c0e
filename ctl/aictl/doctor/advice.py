"""Advice on users' jobs. None of it is a fault of the cluster."""

import re
from collections.abc import Iterator

from aictl.doctor.cluster import Reports, view
from aictl.doctor.findings import Finding

_SIGNS = {
    r"(CUDA|NPU) out of memory|OutOfMemoryError": (
        "ran out of card memory",
        "Try a smaller batch with gradient accumulation, then mixed precision, then gradient checkpointing.",
    ),
    r"OOMKilled": ("ran out of memory", "Ask for more with --memory, or use fewer data loaders."),
    r"(?i)[NH]CCL.*(error|timeout)": (
        "lost touch with its other ranks",
        "Read the log of the rank that failed first. Then compare the libraries' versions, and run `aictl burnin`.",
    ),
}


def on_jobs(reports: Reports) -> Iterator[Finding]:
    for pod in (pod for pod in view(reports).get("pods", []) if pod["is_users"]):
        for sign, (symptom, advice) in _SIGNS.items():
            if found := re.search(sign, pod["trouble"]):
                yield Finding("job", pod["host"] or "", f"{pod['name']} {symptom}", found[0][:200], advice)
                break
    for job in next((report["idle_jobs"] for report in reports.values() if "idle_jobs" in report), []):
        advice = "On one card that is mostly the data loader: time it alone, and try `aictl cache add`."
        symptom, evidence = (
            f"{job['namespace']}/{job['name']} leaves its cards waiting",
            f"{job['load']:.0%} in an hour",
        )
        yield Finding("job", "", symptom, evidence, advice)
