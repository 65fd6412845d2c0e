"""Which files of a folder that is too large are collected: what a student wrote, before what a program did."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ansible_collections.aictl.cluster.plugins.module_utils.services.files.tree import Entry, Tree

# Twice the files that a user may keep by default. More would not fit a worker's memory.
_MOST_LOOKED_AT = 2_000_000


def _fewest_alike(entries: Iterator[Entry], most_files: int) -> Iterator[Entry]:
    """Many files with one ending in one folder are a dataset, so those are the first to be left out."""
    groups: dict[tuple[tuple[str, ...], str], list[Entry]] = defaultdict(list)
    for entry in islice(entries, _MOST_LOOKED_AT):
        ending = "/" if entry.kind == "folder" else os.path.splitext(entry.path)[1]
        groups[entry.parts[:-1], ending].append(entry)
    if unseen := next(entries, None):
        yield unseen._replace(problem="there are too many files, and all after it are left out too")
    for (folder, ending), group in sorted(groups.items(), key=lambda pair: len(pair[1])):
        if len(group) <= most_files:
            most_files -= len(group)
            yield from group
        else:
            yield Entry((*folder, f"*{ending}"), "file", "there are too many files")


def within_limits(tree: Tree, top: Sequence[str], most_bytes: int, most_files: int) -> Iterator[Entry]:
    """What is left out has a `problem`."""
    files = []
    for entry in _fewest_alike(tree.walk(top), most_files):
        if entry.kind != "file" or entry.problem:
            yield entry
            continue
        size = 0
        with contextlib.suppress(OSError):  # Its reading then says why.
            size = tree.facts([*top, *entry.parts]).st_size
        files.append((size, entry))
    for size, entry in sorted(files):
        most_bytes -= size
        yield entry if most_bytes >= 0 else entry._replace(problem="it is too large")
