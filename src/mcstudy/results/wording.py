"""Users' names and levels as text: on one line, wrapped, or spelled so as to be matched."""

import json
import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np


def one_line(text: object) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def wrapped(text: str, width: int) -> list[str]:
    """Lines of a label. They end at commas if they can, within a name or "n = 10" if they must."""
    if len(text) <= width:
        return [text]
    filled = _filled(text, width)
    by_comma = [line for part in re.split("(?<=,) ", text) for line in _filled(part, width)]
    return by_comma if len(by_comma) <= len(filled) else filled


def _filled(text: str, width: int) -> list[str]:
    def breakable(word: re.Match[str]) -> str:
        return word[0].replace("_", "_\v") if len(word[0]) > width else word[0]

    def joined(setting: re.Match[str]) -> str:
        return setting[0].replace(" ", "\u00a0", 2 if len(setting[0]) <= width else 1)

    marked = re.sub(r"\S+ = \S+", joined, re.sub(r"\S+( =)?", breakable, text))
    lines = textwrap.wrap(marked, width, replace_whitespace=False)
    return [line.replace("\v", "").replace("\u00a0", " ") for line in lines]


def level_texts(levels: Sequence[Any]) -> list[str]:
    """Short texts that tell the levels apart. A whole number has no decimal point."""

    def text(level: Any, digits: int) -> str:
        if not isinstance(level, float):
            return one_line(level)
        return (
            str(int(level)) if level.is_integer() and abs(level) < 1e15 else f"{level:.{digits}g}"
        )

    short = [text(level, 5) for level in levels]
    return short if len(set(short)) == len(short) else [text(level, 15) for level in levels]


def level_key(level: Any) -> str:
    """One spelling of a level, whether it comes from a config or from a table's text."""
    if isinstance(level, np.generic):
        level = level.item()
    if type(level) in (int, float) and abs(level) < 1e15:
        return repr(float(level))
    text = level if isinstance(level, str) else json.dumps(level, default=str)
    with suppress(ValueError):
        return repr(json.loads(text, parse_int=_exact_number))
    return text if text in ("True", "False") else repr(text)


def _exact_number(digits: str) -> int | float:
    return float(digits) if len(digits) < 16 else int(digits)
