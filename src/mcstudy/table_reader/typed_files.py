"""Files whose cells have types: parquet, Stata and Excel."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mcstudy.errors import InputError
from mcstudy.table_reader.layout import RawTable, Row, Wanted, count_matches, find_header, from_rows


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    # Each library has errors of its own for a damaged file.
    except Exception as error:
        raise InputError(f"{path} cannot be read as {kind}: {error}") from error


def _parquet(path: Path, wanted: Wanted) -> RawTable:
    with _reading(path, "a parquet file"):
        header = pq.read_schema(path).names
        columns = [header[at] for at in wanted.positions(header)]
        with pa.OSFile(str(path)) as file:  # with a Python file, Arrow can abort at exit
            return RawTable.of(pd.read_parquet(file, columns=columns), str(path))


def _stata(path: Path, wanted: Wanted) -> RawTable:
    with _reading(path, "a Stata file"):
        return RawTable.of(pd.read_stata(path), str(path))


def _excel(path: Path, wanted: Wanted) -> RawTable:
    sheets = {name: rows for name, rows in _sheets(path).items() if rows}
    if not sheets:
        raise InputError(f"{path} is empty.")

    def fit(rows: list[Row]) -> tuple[int, bool]:
        position = find_header(rows, wanted.names)
        header = rows[position][1]
        is_table = sum(map(bool, header)) > 1 and position + 1 < len(rows)
        return count_matches(header, wanted.names), is_table

    fits = {name: fit(rows) for name, rows in sheets.items()}
    best, *rivals = (name for name in fits if fits[name] == max(fits.values()))
    if rivals:
        raise InputError(
            f"{path} has tables on the sheets '{best}' and '{rivals[0]}'. "
            "Save the one to read as a file of its own."
        )
    source = f"{path}, sheet '{best}'" if len(sheets) > 1 else str(path)
    return from_rows(sheets[best], wanted.names, source, "row")


def _sheets(path: Path) -> dict[str, list[Row]]:
    """Each sheet's rows as text, which loses nothing: Python writes a float so as to read back."""
    from openpyxl import load_workbook

    with _reading(path, "an Excel workbook"):
        book = load_workbook(path, data_only=True)
    sheets = {}
    for sheet in book.worksheets:
        rows = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
        # A label that is merged down a column stands for each of its rows.
        for merged in sheet.merged_cells.ranges:
            if merged.min_col == merged.max_col:
                for row in rows[merged.min_row : merged.max_row]:
                    row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        sheets[sheet.title] = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    return sheets


def _unsupported(path: Path, wanted: Wanted) -> RawTable:
    raise InputError(f"{path} is in a format that mcstudy does not read. Save it as .csv or .xlsx.")


READERS: dict[str, Callable[[Path, Wanted], RawTable]] = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".dta": _stata,
    ".xlsx": _excel,
    ".xlsm": _excel,
    **dict.fromkeys([".xls", ".ods", ".rds", ".rdata", ".sav", ".sas7bdat", ".json"], _unsupported),
}
