"""Tables as LaTeX, in ASCII that pdflatex sets with booktabs and longtable alone."""

import re
import unicodedata
from collections.abc import Iterator

from mcstudy.results.selection import wrapped
from mcstudy.tables.contents import Table

_LONGEST_FLOAT = 40
# The characters of \small type across 16 cm of text, and the gap between two columns.
_PAGE, _GAP = 95, 3
_LABEL_WIDTH = 24

_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L"}
_SIGNS = {"−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "√": r"\surd", "°": r"^\circ"}
_SIGNS |= {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∞": r"\infty"}
_SYMBOLS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # After \\ or \midrule, these would start an optional argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\`{}",
    **dict(zip("–—‘’“”…", ["--", "---", "`", "'", "``", "''", r"\dots{}"], strict=True)),
    **{letter: f"\\{name}{{}}" for letter, name in _LETTERS.items()},
    **{sign: f"${command}$" for sign, command in _SIGNS.items()},
    **{character: f"$^{digit}$" for digit, character in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{character: f"$_{digit}$" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def latex(table: Table) -> str:
    """A float or, for many rows, a longtable. Methods that don't fit across continue below."""
    caption = escaped(f"{table.title}. {table.note}")
    parts = [
        _part(table, columns, caption if number == 0 else escaped(_continued(table)))
        for number, columns in enumerate(_page_widths(table))
    ]
    return "% Needs \\usepackage{booktabs,longtable}\n" + "\n".join(parts)


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", text))))


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii():
        return character
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if base in _GREEK and not marks:
        name = unicodedata.name(base).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.capitalize() if base.isupper() else name.lower()}$"
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    # pdflatex has no glyph for it and would stop, so its code stands in.
    return f"{{[U+{ord(character):04X}]}}"


def _continued(table: Table) -> str:
    return f"{table.title}, continued." + " Partial results." * table.is_partial


def _widths(table: Table) -> list[int]:
    """Characters in each column. A header wraps to the width of the cells beneath it."""
    widths = []
    for place, (name, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        longest = max(*map(len, cells), min(len(name), 14))
        widths.append(min(longest, _LABEL_WIDTH) if place < table.label_count else longest)
    return widths


def _page_widths(table: Table) -> Iterator[list[int]]:
    widths = [width + _GAP for width in _widths(table)]
    labels = list(range(table.label_count))
    columns: list[int] = []
    for place in range(table.label_count, len(widths)):
        if columns and sum(widths[at] for at in [*labels, *columns, place]) > _PAGE + _GAP:
            yield labels + columns
            columns = []
        columns.append(place)
    yield labels + columns


def _part(table: Table, columns: list[int], caption: str) -> str:
    widths = _widths(table)
    aligns = ["l" if place < table.label_count else "r" for place in columns]

    def line(cells: list[str], anchor: str) -> str:
        texts = []
        for place, align in zip(columns, aligns, strict=True):
            lines = wrapped(cells[place], widths[place])
            text = r"\\".join(map(escaped, lines))
            if len(lines) > 1:
                text = rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"
            elif anchor == "t" and align == "r":
                text = text.replace("-", "$-$")
            # booktabs' rules take an optional argument in round brackets too.
            texts.append("{}" * text.startswith("(") + text)
        return " & ".join(texts) + r" \\"

    head = [r"\toprule", line(table.header, "b"), r"\midrule"]
    body = []
    for above, row in zip([None, *table.rows], table.rows, strict=False):
        starts_group = table.label_count > 1 and above and above[0] != row[0]
        body += [r"\addlinespace"] * bool(starts_group) + [line(row, "t")]
    body.append(r"\bottomrule")
    shape = f"{{@{{}}{''.join(aligns)}@{{}}}}"
    if len(table.rows) <= _LONGEST_FLOAT:
        start = [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{caption}}}\smallskip"]
        lines = [
            *start,
            rf"\begin{{tabular}}{shape}",
            *head,
            *body,
            r"\end{tabular}",
            r"\end{table}",
        ]
    else:
        start = [r"{\small", rf"\begin{{longtable}}{shape}", rf"\caption{{{caption}}} \\"]
        lines = [*start, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"]
    return "\n".join(lines) + "\n"
