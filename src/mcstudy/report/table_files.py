"""A paper table's three files."""

from pathlib import Path

from mcstudy.files import SIGNATURE, check_replaceable, is_signed, write_output
from mcstudy.tables.contents import Table
from mcstudy.tables.latex import latex
from mcstudy.tables.plain import markdown, spreadsheet


def write_table(table: Table, folder: Path, stem: str) -> list[Path]:
    tex, md, csv = (folder / f"{stem}.{suffix}" for suffix in ("tex", "md", "csv"))
    # Checked before the .tex is written, which would vouch for anyone's CSV.
    check_replaceable(csv, _has_signed_sibling)
    write_output(tex, f"% {SIGNATURE}\n{latex(table)}".encode())
    write_output(md, f"<!-- {SIGNATURE} -->\n\n{markdown(table)}".encode())
    # Without the byte order mark, Excel garbles accents.
    write_output(csv, spreadsheet(table).encode("utf-8-sig"), _has_signed_sibling)
    return [tex, md, csv]


def _has_signed_sibling(csv: Path) -> bool:
    """CSV has no place for a signature."""
    return is_signed(csv.with_suffix(".tex"))
