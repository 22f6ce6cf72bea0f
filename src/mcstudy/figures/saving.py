"""Figures as files."""

import io
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from mcstudy.errors import InputError
from mcstudy.figures.theme import style
from mcstudy.files import SIGNATURE, write_output

# Without dates, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": SIGNATURE},
    "pdf": {"Creator": SIGNATURE, "CreationDate": None},
    "svg": {"Creator": SIGNATURE, "Date": None},
}


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write a .png, .pdf or .svg file. It replaces only a file that mcstudy wrote."""
    path = Path(path)
    write_output(path, render(figure, path.suffix.lower().removeprefix(".")))


def render(figure: Figure, format: str) -> bytes:
    if format not in _METADATA:
        raise InputError(f"A figure's file must end in .png, .pdf or .svg, not '.{format}'.")
    buffer = io.BytesIO()
    with style():
        figure.savefig(buffer, format=format, metadata=_METADATA[format])
    return buffer.getvalue()


def freeze_layout(figure: Figure) -> None:
    """Lay the figure out now, so that each format doesn't: it is most of the cost of saving."""
    if engine := figure.get_layout_engine():
        with style():
            engine.execute(figure)
        with matplotlib.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
