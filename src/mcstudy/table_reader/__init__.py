"""The one reader of users' tables: CSV, TSV, parquet, Stata and Excel."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from mcstudy.errors import InputError
from mcstudy.table_reader.columns import typed_columns
from mcstudy.table_reader.delimited import read_delimited
from mcstudy.table_reader.layout import RawTable, Wanted
from mcstudy.table_reader.typed_files import READERS

__all__ = ["read_table", "select_columns"]


def read_table(
    path: str | Path, *, numbers: Sequence[str] = (), text: Sequence[str] = (), others: bool = True
) -> pd.DataFrame:
    """Read a table as people save it. Missing values are NaN.

    `numbers` and `text` name the columns that must be there, whatever their case and spacing in the
    file. `numbers` come back as floats. `text` columns hold labels, so NA and 007 stay as typed.
    Any other column is numeric if all of it is. Without `others` they are left out, to save time.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path} is a folder." if path.is_dir() else f"There is no file {path}.")
    read = READERS.get(path.suffix.lower(), read_delimited)
    try:
        table = read(path, Wanted(numbers, text, others))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    frame = typed_columns(table, numbers, text, others)
    # Arrow would keep the memory of the raw cells, which NumPy cannot use.
    del table
    pa.default_memory_pool().release_unused()
    return frame


def select_columns(
    frame: pd.DataFrame, *, numbers: Sequence[str] = (), text: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns of a table in memory, matched and checked as those of a file are."""
    return typed_columns(RawTable.of(frame, "The table"), numbers, text, others=False)
