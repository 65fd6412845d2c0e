"""Reports a job's throughput, in the form that `aictl job list --throughput` reads."""

import time


class Throughput:
    def __init__(self, unit: str) -> None:
        """`unit` is one word, such as `samples` or `tokens`."""
        self._unit, self._count, self._since = unit, 0.0, time.monotonic()

    def add(self, count: float) -> None:
        self._count += count

    def report(self) -> None:
        """The rate since the last report."""
        print(f"throughput: {self._count / (time.monotonic() - self._since):.2f} {self._unit}/s", flush=True)
        self._count, self._since = 0.0, time.monotonic()
