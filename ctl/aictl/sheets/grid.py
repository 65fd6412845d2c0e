"""The cells of a CSV or XLSX file, as text."""

import csv
import io
import re
import stat
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from aictl.errors import BadInput

MAX_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 32 << 20
MAX_ROWS = 5000
MAX_COLUMNS = 100
# Where a header is looked for.
TOP_ROWS = 30
_SEPARATORS = ",;\t|，；"
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8", "gb18030")

Rows = list[list[str]]


class Grid(NamedTuple):
    # The worksheet's name, or "" for CSV.
    name: str
    rows: Rows


def _too_large(file: Path, what: str) -> BadInput:
    return BadInput(f"{file} is over the size limit of {what}. Copy the list alone into a new file.")


def _bounded(file: Path, rows: Iterator[list[str]]) -> Rows:
    """Spreadsheets save any number of empty cells around the data."""
    kept = []
    for number, row in enumerate(rows):
        if number >= MAX_ROWS and any(row):
            raise _too_large(file, f"{MAX_ROWS} rows")
        if any(row[MAX_COLUMNS:]):
            raise _too_large(file, f"{MAX_COLUMNS} columns")
        if number < MAX_ROWS:
            kept.append(row[:MAX_COLUMNS])
    return kept


def _decodings(raw: bytes) -> Iterator[str]:
    marked = next((name for name in _MARKED if raw.startswith("\ufeff".encode(name))), None)
    guesses = ["utf-16-le", "utf-16-be"] if b"\0" in raw else ["utf-8", "gb18030", "cp950", "cp1252"]
    for encoding in [marked] if marked else guesses:
        with suppress(UnicodeDecodeError):
            yield raw.decode(encoding).lstrip("\ufeff").removesuffix("\x1a")
            if encoding == "utf-8":  # Other text is never valid UTF-8 by chance.
                return


def _split(text: str, separator: str, strict: bool = False) -> Any:
    # Excel hides its `sep=` line, and so does not count it as a row.
    lines = io.StringIO(re.sub(r'\A"?sep=."?[^\r\n]*(\r\n|\r|\n)', "", text), newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _require_closed_quotes(strict: Any) -> None:
    """Spaces after a closing quote do no harm. A quote that is left open swallows the rows up to the next one."""
    while True:
        first = strict.line_num + 1
        try:
            if next(strict, None) is None:
                return
        except csv.Error as error:
            if "expected after" not in str(error) or strict.line_num > first:
                raise


def _read_csv(file: Path, raw: bytes, score: Callable[[Rows], int]) -> Grid:
    def fit(way: tuple[str, str]) -> int:
        try:
            return score([row[:MAX_COLUMNS] for row in islice(_split(way[0][: 1 << 16], way[1]), TOP_ROWS)])
        except csv.Error:
            return -1

    if not (ways := [(text, separator) for text in _decodings(raw) for separator in _SEPARATORS]):
        raise BadInput(f"{file} is neither text nor an .xlsx file. Save it as one of those.")
    reader = _split(*max(ways, key=fit))
    try:
        rows = _bounded(file, reader)
        _require_closed_quotes(_split(*max(ways, key=fit), strict=True))
    except csv.Error:
        raise BadInput(f"{file} has a quotation mark that is never closed, or a cell of great length.") from None
    return Grid("", rows)


def _as_text(value: Any) -> str:
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _fill_merged(rows: Rows, xml: bytes) -> None:
    """A cell that spans several rows speaks for each of them."""
    from openpyxl.utils.cell import range_boundaries

    for merged in re.findall(rb"mergeCell\s+ref=[\"']([A-Z]+\d+:[A-Z]+\d+)", xml)[: MAX_ROWS * 2]:
        column, top, _, bottom = (number or 0 for number in range_boundaries(merged.decode()))
        if 0 < top <= len(rows) and column <= len(rows[top - 1]):
            for row in rows[top:bottom]:
                row += [""] * (column - len(row))
                row[column - 1] = rows[top - 1][column - 1]


def _read_xlsx(file: Path, raw: bytes) -> list[Grid]:
    import openpyxl

    grids = []
    with zipfile.ZipFile(io.BytesIO(raw)) as archive, warnings.catch_warnings(action="ignore"):
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _too_large(file, f"{MAX_UNPACKED_BYTES >> 20} MiB when unpacked")
        book: Any = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True, keep_links=False)
        with closing(book):
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # Many programs write them wrong.
                rows = _bounded(file, ([_as_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True)))
                _fill_merged(rows, archive.read(sheet._worksheet_path))
                grids.append(Grid(sheet.title, rows))
    return grids


def read_grids(file: Path, score: Callable[[Rows], int]) -> list[Grid]:
    """For CSV, it takes the encoding and the separator whose first rows get the highest `score`."""
    try:
        if not stat.S_ISREG(file.stat().st_mode):
            raise BadInput(f"{file} is a folder or a special file. Name a CSV or XLSX file.")
        with file.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}. Check the path and its permissions.") from None
    if len(raw) > MAX_BYTES:
        raise _too_large(file, f"{MAX_BYTES >> 20} MiB")
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput(f"{file} is an old .xls file, or has a password. Save it as .xlsx with none, or as CSV.")
    if not raw.startswith(b"PK\x03\x04"):
        return [_read_csv(file, raw, score)]
    try:
        return _read_xlsx(file, raw)
    except BadInput:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise.
        raise BadInput(f"{file} is damaged, or is no .xlsx file. Save it again as .xlsx or as CSV.") from None
