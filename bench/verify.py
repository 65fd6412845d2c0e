"""Measures `bundle verify` beside sha256sum, on made-up bundles of two sizes. Exits 1 if a target is missed."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from timing import HERE, measure, print_ratios

from aictl.bundle.minisign import SecretKey
from aictl.bundle.store import Store

sys.path.append(str(HERE.parent / "tests"))
from made_up_bundle import write_bundle

# Like a real one: a few large files, and many packages.
SIZES = [100 << 20] * 5 + [20 << 20] * 10 + [400 << 10] * 750
MAX_MIB = 300


def run(times: int) -> tuple[dict[str, float], float]:
    with tempfile.TemporaryDirectory(prefix="aictl-bench-") as work:
        store, noise, peaks = Store(Path(work, "cache")), os.urandom(max(SIZES)), []
        digests = {str(n): store.add_bytes(os.urandom(16) + noise[:size]) for n, size in enumerate(SIZES * times)}
        bundle = write_bundle(store, digests, Path(work, "bundle"), key := SecretKey.generate())
        for digest in digests.values():
            store.path(digest).unlink()
        floor = ["sh", "-c", 'cd "$0/blobs/sha256" && sha256sum ./*', bundle]
        verify = ["aictl", "bundle", "verify", bundle, "--key", key.public.line]
        rounds = [(measure(floor), measure(verify, peaks)) for _ in range(3)]
    plain, ours = map(statistics.median, zip(*rounds, strict=True))
    return {f"bundle verify, {times} GB": ours, f"sha256sum, {times} GB": plain}, max(peaks) / (1 << 20)


def main() -> None:
    (small, small_mib), (large, large_mib) = run(1), run(10)
    missed = print_ratios(small | large, [(f"bundle verify, {n} GB", f"sha256sum, {n} GB", 1.2) for n in (1, 10)])
    print(f"Peak memory: {small_mib:.0f} MiB for 1 GB, and {large_mib:.0f} MiB for 10 GB.")
    sys.exit(missed or large_mib > MAX_MIB)


if __name__ == "__main__":
    main()
