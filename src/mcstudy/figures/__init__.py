"""Figures for papers, drawn without pyplot."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcstudy.figures.drawing import plot
    from mcstudy.figures.saving import save_figure
    from mcstudy.figures.theme import style

__all__ = ["plot", "save_figure", "style"]

# Imported on first use: a config's figures are checked before every run, without matplotlib.
_MODULES = {"plot": "drawing", "save_figure": "saving", "style": "theme"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
