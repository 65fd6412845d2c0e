"""Printing. Results go to stdout, and everything else to stderr."""

import json
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aictl.masking import masked

_MESSAGE_KEYS = ("errors", "warnings", "unread")


def command_for(folder: Path, *words: str) -> str:
    """What to type next, for the site in that folder."""
    return shlex.join(["aictl", *([] if folder.resolve() == Path.cwd() else ["-C", str(folder)]), *words])


def _masked_throughout(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked_throughout(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked_throughout(item) for item in value]
    return masked(value) if isinstance(value, str) else value


def print_json(document: Any) -> None:
    """Only messages are masked: a result may be the very secret that was asked for."""
    if isinstance(document, dict):
        document = document | {key: _masked_throughout(document[key]) for key in _MESSAGE_KEYS if key in document}
    print(json.dumps(document, indent=2, default=lambda model: model.model_dump(mode="json")))


def can_redraw() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM", "").lower() not in ("dumb", "unknown")


def say(message: str) -> None:
    """Progress and advice go to stderr, so that stdout holds only the result."""
    print(masked(message), file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str) -> None:
    print_rows([header, *rows] if rows else [[if_empty]])


def print_rows(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    from rich.cells import cell_len  # A Chinese character takes two columns.

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            indent
            + "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def loud(verdict: str) -> str:
    return verdict.replace("fail", "FAIL")
