"""Finds the header in a sheet, and gives the rows under it by what each column means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from aictl.errors import BadInput, Finding, InvalidFiles
from aictl.sheets.grid import TOP_ROWS, Grid, Rows, read_grids
from aictl.sheets.words import cleaned, folded, header_forms
from aictl.site.wording import listed, shown, unknown

IGNORE = "ignore"


class Column(NamedTuple):
    """Patterns for a folded header. A `vague` one counts only where no column is `sure`."""

    sure: str
    vague: str = "(?!)"


def letter(index: int) -> str:
    return (letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


@dataclass
class Table:
    file: Path
    sheet: str
    header_row: int
    headers: list[str]
    columns: dict[str, int]
    # By their numbers as a spreadsheet shows them, without the empty ones.
    rows: dict[int, list[str]]

    def cell(self, number: int, key: str) -> str:
        row, index = self.rows[number], self.columns.get(key, -1)
        return row[index] if 0 <= index < len(row) else ""

    def finding(self, number: int, index: int | None, message: str) -> Finding:
        header = self.headers[index] if index is not None and index < len(self.headers) else ""
        column = "" if index is None else f", column {letter(index)}" + (f" {shown(header)}" if header else "")
        return Finding(f"{self.file}:{number}", f"row {number}{column}: {message}")

    @property
    def unused(self) -> list[str]:
        return [header for index, header in enumerate(self.headers) if header and index not in self.columns.values()]


class _Meanings:
    def __init__(self, columns: Mapping[str, Column], told: Mapping[str, str]) -> None:
        self.columns, self.told = columns, {folded(header): key for header, key in told.items()}
        for key in set(told.values()) - {*columns, IGNORE}:
            raise BadInput(f"--column: {unknown('meaning', key, [*columns, IGNORE])}")

    def of(self, header: str, index: int | None = None) -> tuple[str, int] | None:
        """The key, and how certain that is."""
        forms = header_forms(header[:100])
        for name in (forms[0], None if index is None else letter(index).lower()):
            if name and name in self.told:
                return self.told[name], 3
        for form in forms:
            for certainty, field in ((2, "sure"), (1, "vague")):
                for key, column in self.columns.items():
                    if re.fullmatch(getattr(column, field), form):
                        return key, certainty
        return None

    def count(self, row: Sequence[str]) -> int:
        return len({found[0] for cell in row if cell and (found := self.of(cell))})

    def score(self, rows: Rows) -> int:
        return max(map(self.count, rows[:TOP_ROWS]), default=0)


def _choose(file: Path, grids: list[Grid], meanings: _Meanings, sheet: str | None) -> Grid:
    if sheet and sheet not in (names := [grid.name for grid in grids if grid.name]):
        raise BadInput(f"--sheet: {unknown('worksheet', sheet, names)}")
    fitting = [grid for grid in grids if sheet in (None, grid.name) and meanings.score(grid.rows) >= 2]
    if len(fitting) > 1:
        raise BadInput(f"{file} has a list on each of {listed(grid.name for grid in fitting)}. Choose with --sheet.")
    if not fitting:
        advice = f"Name the columns with words such as {', '.join(list(meanings.columns)[:4])}, or use --column."
        raise InvalidFiles([Finding(f"{file}:1", f"no header is in the first {TOP_ROWS} rows. {advice}")])
    return fitting[0]


def read_table(
    file: Path, columns: Mapping[str, Column], told: Mapping[str, str] | None = None, sheet: str | None = None
) -> Table:
    """`told` gives the key for a header, or for a column's letter."""
    meanings = _Meanings(columns, told or {})
    grid = _choose(file, read_grids(file, meanings.score), meanings, sheet)
    counts = [meanings.count(row) for row in grid.rows[:TOP_ROWS]]
    at = counts.index(max(counts))
    headers = [cleaned(cell) for cell in grid.rows[at]]
    named = [header for header in headers if header]
    rows = {
        number: row
        for number, row in enumerate(grid.rows[at + 1 :], at + 2)
        # Long lists repeat their header on each page.
        if (filled := [text for cell in row if (text := cleaned(cell))]) and filled != named
    }
    table, errors = Table(file, grid.name, at + 1, headers, {}, rows), []
    for name in meanings.told.keys() - {*map(folded, headers), *(letter(i).lower() for i in range(len(headers)))}:
        raise BadInput(f"--column: {unknown('column', name, named)}")
    found = {index: meaning for index, header in enumerate(headers) if (meaning := meanings.of(header, index))}
    for key in columns:
        claims = {index: certainty for index, (meant, certainty) in found.items() if meant == key}
        best = [index for index, certainty in claims.items() if certainty == max(claims.values())]
        for other in best[1:]:
            advice = f"Rename one, or add --column {letter(other)}={IGNORE}."
            errors.append(
                table.finding(at + 1, other, f"this and column {letter(best[0])} both give `{key}`. {advice}")
            )
        table.columns |= {key: best[0]} if best else {}
    if errors:
        raise InvalidFiles(errors)
    return table
