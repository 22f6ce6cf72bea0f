"""Tables as Markdown and CSV."""

import csv
import io
import re

from mcstudy.files import spreadsheet_text
from mcstudy.tables.contents import Table

# An underscore within a word means nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]|$~&<>]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def markdown(table: Table) -> str:
    header, *rows = ([_escaped(cell) for cell in row] for row in [table.header, *table.rows])
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (
            cell.ljust(width) if place < table.label_count else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return f"| {' | '.join(padded)} |\n"

    rule = [
        "-" * (width - 1) + ("-" if place < table.label_count else ":")
        for place, width in enumerate(widths)
    ]
    caption = _escaped(f"Table: {table.title}. {table.note}")
    return "".join(map(line, [header, rule, *rows])) + f"\n{caption}\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), text)


def spreadsheet(table: Table) -> str:
    header, rows = table.header, table.rows
    if table.is_partial:  # CSV has no place for a note.
        header, rows = [*header, "Status"], [[*row, "Partial results"] for row in rows]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(spreadsheet_text, row) for row in [header, *rows])
    return text.getvalue()
