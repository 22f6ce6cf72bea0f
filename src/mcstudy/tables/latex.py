"""Tables as LaTeX, in ASCII that pdflatex sets with booktabs and longtable alone."""

import re
import unicodedata
from collections.abc import Iterator
from string import digits

from mcstudy.results.wording import wrapped
from mcstudy.tables.contents import Table

_LONGEST_FLOAT = 40
# In digits of \small type: 16 cm of text, the gap between two columns, and other characters.
_PAGE, _GAP = 97, 2.6
_NARROW = dict.fromkeys(".,:' il", 0.65) | dict.fromkeys("()fjrt", 0.8) | dict.fromkeys(digits, 1.0)
_LABEL_WIDTH, _HEADER_WIDTH = 24, 14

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
    if table.name:
        caption += rf"\label{{{table.name}}}"
    # Headers and labels take more lines where that spares a continued table.
    loose, tight = (_widths(table, is_tight) for is_tight in (False, True))
    widths = min(loose, tight, key=lambda widths: len(list(_split(table, widths))))
    parts = [
        _part(table, widths, columns, caption if number == 0 else escaped(_continued(table)))
        for number, columns in enumerate(_split(table, widths))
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
    return f"{table.title}, continued." + (" Partial results." if table.is_partial else "")


def _widths(table: Table, is_tight: bool) -> list[int]:
    """Characters in each column. A header wraps to the width of the cells beneath it."""
    widths = []
    for place, (name, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        is_label, longest = place < table.label_count, max(map(len, cells))
        if is_tight and is_label:
            longest = max(min(longest, _HEADER_WIDTH), _longest_word(cells))
        header = _longest_word([name]) if is_tight else len(name)
        longest = max(longest, min(header, _HEADER_WIDTH))
        widths.append(min(longest, _LABEL_WIDTH) if is_label else longest)
    return widths


def _longest_word(texts: list[str]) -> int:
    return max(len(word) for text in texts for word in text.split(" "))


def _length(text: str) -> float:
    def of(character: str) -> float:
        if "[U+" in _character(character):
            return 9.5
        is_plain = character.isascii() and character.islower() and character not in "mw"
        return _NARROW.get(character, 1.1 if is_plain else 2.1 if character in "MW" else 1.7)

    return sum(map(of, text))


def _split(table: Table, characters: list[int]) -> Iterator[list[int]]:
    """The columns of each table that the page needs."""
    texts = zip(table.header, *table.rows, strict=True)
    widths = [
        _GAP + max(_length(line) for cell in set(cells) for line in wrapped(cell, most))
        for cells, most in zip(texts, characters, strict=True)
    ]
    labels = list(range(table.label_count))
    columns: list[int] = []
    for place in range(table.label_count, len(widths)):
        if columns and sum(widths[at] for at in [*labels, *columns, place]) > _PAGE + _GAP:
            yield labels + columns
            columns = []
        columns.append(place)
    yield labels + columns


def _part(table: Table, widths: list[int], columns: list[int], caption: str) -> str:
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
            texts.append("{}" + text if text.startswith("(") else text)
        return " & ".join(texts) + r" \\"

    head = [r"\toprule", line(table.header, "b"), r"\midrule"]
    is_float = len(table.rows) <= _LONGEST_FLOAT
    body = []
    for number, row in enumerate(table.rows):
        follows_group = table.label_count > 1 and number > 0
        goes_on = follows_group and table.rows[number - 1][0] == row[0]
        if follows_group and not goes_on:
            body.append(r"\addlinespace")
        # A longtable names the group in every row, as a page may start anywhere.
        body.append(line(["", *row[1:]] if goes_on and is_float else row, "t"))
    body.append(r"\bottomrule")
    shape = f"{{@{{}}{''.join(aligns)}@{{}}}}"
    if is_float:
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
