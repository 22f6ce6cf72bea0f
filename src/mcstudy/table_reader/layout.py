"""Finding the table among a file's rows: under its titles, and beside its row names."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import pandas as pd

from mcstudy.errors import InputError
from mcstudy.table_reader.numerals import decimal_mark, is_number

# A row's number in the file, from 1, and its cells.
Row = tuple[int, list[str]]
HEADER_SEARCH_ROWS = 100


class Wanted(NamedTuple):
    numbers: Sequence[str]
    text: Sequence[str]
    others: bool

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.text]

    def positions(self, header: Sequence[str]) -> list[int]:
        """The columns to read. All, if a name is missing: the message then offers the others."""
        names = set(map(folded, self.names))
        if self.others or not names or count_matches(header, self.names) < len(names):
            return list(range(len(header)))
        # The first column is where a row of totals would show.
        return [at for at, name in enumerate(header) if at == 0 or folded(name) in names]


@dataclass(frozen=True)
class RawTable:
    """Named columns, whose cells may still be text."""

    frame: pd.DataFrame
    source: str
    # Where the row at a position is, in the user's terms: "line 12".
    locate: Callable[[int], str]
    decimal: str | None

    @classmethod
    def of(cls, frame: pd.DataFrame, source: str) -> "RawTable":
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        head = frame.head(HEADER_SEARCH_ROWS).to_numpy(object).ravel()
        decimal = decimal_mark(cell for cell in head if isinstance(cell, str))
        return cls(frame, source, lambda position: f"row {position + 1}", decimal)


def folded(name: object) -> str:
    """A column's name without the differences that people don't mean."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


def count_matches(cells: Sequence[str], wanted: Sequence[str]) -> int:
    return len({folded(cell) for cell in cells} & {folded(name) for name in wanted})


def find_header(rows: Sequence[Row], wanted: Sequence[str]) -> int:
    """The position of the row with the wanted names or, failing that, the fullest row of words."""

    def likeness(position: int) -> tuple[int, bool, int]:
        filled = [cell for cell in rows[position][1] if cell]
        return count_matches(filled, wanted), not any(map(is_number, filled)), len(filled)

    return max(range(min(len(rows), HEADER_SEARCH_ROWS)), key=likeness)


def from_rows(
    rows: Sequence[Row], wanted: Sequence[str], source: str, unit: str, semicolons: bool = False
) -> RawTable:
    """The table in rows of text, which are not blank and are of one length from the header on."""
    position = find_header(rows, wanted)
    header, body = rows[position][1], rows[position + 1 :]
    width = sum(map(bool, header))
    if not count_matches(header, wanted):
        # Without a known name to go by, a row of data must not pass for a title or a header.
        for number, cells in rows[: position + 1]:
            if sum(map(bool, cells)) >= width and any(map(is_number, cells)):
                raise InputError(
                    f"{source}, {unit} {number}: expected the columns' names, but found numbers. "
                    "Start the table with a row that names every column."
                )
    frame = pd.DataFrame([cells for _, cells in body], columns=range(len(header)), dtype=object)
    cells_of_head = chain.from_iterable(cells for _, cells in body[: 100 * HEADER_SEARCH_ROWS])
    return RawTable(
        with_names(frame, header),
        source,
        lambda position: f"{unit} {body[position][0]}",
        decimal_mark(cells_of_head, semicolons),
    )


def with_names(frame: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Name the columns. Unnamed ones go if empty or, as R's and pandas' row names are, first."""
    used = [at for at, name in enumerate(header) if name or (frame.iloc[:, at] != "").any()]
    if used and not header[used[0]]:
        del used[0]
    return frame.iloc[:, used].set_axis([header[at] or f"column {at + 1}" for at in used], axis=1)
