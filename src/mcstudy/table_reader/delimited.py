"""CSV and its kin. Python's reader takes any layout; Arrow's takes over for long, regular files."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mcstudy.errors import InputError, counted
from mcstudy.table_reader.layout import (
    HEADER_SEARCH_ROWS,
    RawTable,
    Row,
    Wanted,
    count_matches,
    find_header,
    from_rows,
    with_names,
)
from mcstudy.table_reader.numerals import MISSING

HEAD_ROWS = 2000


def read_delimited(path: Path, wanted: Wanted) -> RawTable:
    separator = _find_separator(path, wanted.names)
    head = list(islice(_rows(path, separator), HEAD_ROWS))
    if len(head) == HEAD_ROWS:
        # Numbers that are not plain fail as floats, and are left as text for a closer look.
        for floats in [wanted.numbers, ()] if wanted.numbers else [()]:
            with suppress(pa.ArrowInvalid):
                if table := _read_regular(path, separator, head, wanted, floats):
                    return table
        head = list(_rows(path, separator))
    return _from_text(path, separator, head, wanted.names)


def _rows(path: Path, separator: str, strict: bool = True) -> Iterator[Row]:
    """The rows that are not blank, each with the line that it starts on."""
    line = 1
    try:
        # Arrow's stream undoes .gz and .bz2.
        with io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", newline="") as file:
            lines = (text.rstrip(" \r\n") + "\n" for text in file)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                if any(cells) and not (line == 1 and re.fullmatch("sep=.?", cells[0])):
                    yield line, cells
                line = reader.line_num + 1
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8', or as .xlsx, .parquet or .dta."
        ) from None
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: a quote is out of place ({error}).") from None


def _find_separator(path: Path, wanted: Sequence[str]) -> str:
    def fit(separator: str) -> tuple[int, int, int]:
        rows = list(islice(_rows(path, separator, strict=False), HEADER_SEARCH_ROWS))
        if not rows:
            return 0, 0, 0
        position = find_header(rows, wanted)
        header = rows[position][1]
        alike = sum(len(cells) >= len(header) > 1 for _, cells in rows[position + 1 :])
        return count_matches(header, wanted), alike, len(header) if alike else 0

    # On a tie the first wins, so that a single column keeps its decimal commas.
    return max("\t;,| " if path.suffix.lower() in (".txt", ".dat") else "\t;,|", key=fit)


def _from_text(path: Path, separator: str, rows: list[Row], wanted: Sequence[str]) -> RawTable:
    if not rows:
        raise InputError(f"{path} is empty.")
    position = find_header(rows, wanted)
    (line, header), body = rows[position], rows[position + 1 :]
    # R's write.table gives row names no header. Between commas, decimal commas look the same.
    one_longer = all(len(cells) == len(header) + 1 for _, cells in body)
    if separator != "," and one_longer and any(cells[-1] for _, cells in body):
        header = ["", *header]
    named = max(at + 1 for at, name in enumerate(header) if name)
    for number, cells in body:
        if len(cells) < named or any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {number}: found {counted(len(cells), 'cell')} under a header of "
                f"{named} (line {line}). Delete notes and unfinished lines, and put quotes round "
                f"any value that holds {separator!r}."
            )
    padding = [""] * len(header)
    even = [(number, (cells + padding)[: len(header)]) for number, cells in body]
    rows = [*rows[:position], (line, header), *even]
    return from_rows(rows, wanted, str(path), "line", separator == ";")


def _read_regular(
    path: Path, separator: str, head: list[Row], wanted: Wanted, floats: Sequence[str]
) -> RawTable | None:
    """The whole file by Arrow, in the layout of its head. None if Arrow would read it otherwise."""
    position = find_header(head, wanted.names)
    header = head[position][1]
    if not head[position + 1 :] or separator == " ":
        return None
    layout = _from_text(path, separator, head, wanted.names)
    types = {
        str(at): pa.float64() if name in floats and layout.decimal == "." else pa.large_string()
        for at, name in enumerate(header)
    }
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=head[position + 1][0] - 1),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=MISSING[1:].to_pylist()),
    )
    texts = [column for column in table.columns if column.type == pa.large_string()]
    if any(map(_has_stray_quote, texts)):
        return None
    if len(texts) == len(types) and all(pc.min(pc.binary_length(c)).as_py() == 0 for c in texts):
        table = table.filter(reduce(pc.or_, (pc.not_equal(column, "") for column in texts)))

    def locate(row: int) -> str:
        return f"line {next(islice(_rows(path, separator), position + 1 + row, None))[0]}"

    kept = wanted.positions(header)
    frame = table.select(kept).to_pandas(types_mapper=pd.ArrowDtype)
    frame = with_names(frame, [header[at] for at in kept])
    return replace(layout, frame=frame, locate=locate)


def _has_stray_quote(column: pa.ChunkedArray) -> bool:
    """Arrow keeps a quote that follows a space, and lets an unclosed one swallow whole lines."""
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in column.chunks)
    return any(b'"' in text or b"\n" in text for text in texts)
