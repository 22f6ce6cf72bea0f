"""The page that a figure is drawn on: its panels, title, legend and notes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from mcstudy.config.figure_spec import FigureSpec
from mcstudy.figures.layout import MOST_COLUMNS, Layout
from mcstudy.figures.saving import render
from mcstudy.figures.theme import (
    CHARACTER,
    COLORS,
    GREY,
    LINE,
    MARKERS,
    SMALL,
    WIDTHS,
    literal,
    literals,
)
from mcstudy.results.selection import groups

_LABEL_WIDTH = 2.0
_NARROWEST_PANEL = 1.15
_ROOM_FOR_SIX_TICKS = 1.8
_PAD = 0.05
_PAGE_HEIGHT = 8.5


class _NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has been used."""
        return render(self, "png")


class Sheet:
    """One panel for each level of the layout's rows and columns. Lengths are in inches."""

    def __init__(
        self,
        layout: Layout,
        spec: FigureSpec,
        *,
        share_x: bool = True,
        share_y: bool = True,
        least_step: float = 0.0,
        wide: bool = False,
    ) -> None:
        self.layout, self.spec = layout, spec
        self.caption, self.notes = "", layout.notes
        self._keys: dict[str, Artist] = {}
        self._y_label, self._room_below = "", 0.0
        self._y_ticks = _row_names(layout.ticks("y"), WIDTHS[spec.width or "double"])
        margin = 0.55 + _text_width(self._y_ticks)

        self._panel_keys, self._places = groups(layout.rows, ["@row", "@column"])
        room = (WIDTHS[spec.width or "double"] - margin) / _NARROWEST_PANEL
        down, across = self._shape(1 if wide else max(1, min(MOST_COLUMNS, int(room))))
        wanted = margin + across * (6 if wide else 2.1) + (len(layout.labels["color"]) > 6)
        fitting = next((name for name in WIDTHS if WIDTHS[name] >= wanted), "double")
        self.width = WIDTHS[spec.width or fitting]
        self.panel_width = (self.width - margin) / across - 0.1
        self.panel_height = self._panel_height(down, least_step)

        self.figure = _NotebookFigure((self.width, 1))
        FigureCanvasAgg(self.figure)
        self._spots = [
            tuple(key) if self._is_grid else divmod(place, across)
            for place, key in enumerate(self._panel_keys)
        ]
        self.axes: list[Axes] = []
        self._add_panels(down, across, share_x, share_y)
        if len(self.axes) > 1 and not (share_x and share_y):
            self.notes.append("Panels have different scales.")
        self._name_panels()
        titles = max(axes.get_title().count("\n") + 1 for axes in self.axes)
        self.height = down * (self.panel_height + 0.12) + 0.35
        self.height += titles * LINE * (1 if self._is_grid else down)

    def panels(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        for place, axes in enumerate(self.axes):
            yield axes, self.layout.rows[self._places == place]

    def look(self, series: int, role: str = "color") -> dict[str, Any]:
        """A series' colour and marker. A method keeps its own from figure to figure."""
        layout = self.layout
        if layout.roles[role][:1] == ["method"]:
            methods = [layout.selector.method_places[code] for code in layout.keys[role][:, 0]]
            if len(set(methods)) == len(methods) and max(methods) < len(COLORS):
                series = methods[series]
        return {"color": COLORS[series % len(COLORS)], "marker": MARKERS[series % len(MARKERS)]}

    def band(self, axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str) -> None:
        """Fainter where many bands overlap."""
        alpha = 0.2 if len(self.layout.labels["color"]) <= 4 else 0.1
        axes.fill_between(x, low, high, color=color, alpha=alpha, linewidth=0)

    def key_colors(self, **look: Any) -> None:
        if self.layout.roles["color"]:
            for series, label in enumerate(self.layout.labels["color"]):
                self.key(label, **self.look(series) | look)

    def key(self, label: str, **look: Any) -> None:
        """Add an entry to the legend."""
        self._keys.setdefault(label, Line2D([], [], **look))

    def label_axes(self, x: str, y: str) -> None:
        for axes, (row, column) in zip(self.axes, self._spots, strict=True):
            if (row + 1, column) not in self._spots:
                axes.set_xlabel(literal(x, self.panel_width * 0.9))
        self._y_label = y

    def name_rows(self) -> None:
        """Put the levels of the role y down the vertical axis."""
        for axes in self.axes:
            axes.set_yticks(range(len(self._y_ticks)), self._y_ticks)
            axes.set_ylim(len(self._y_ticks) - 0.5, -0.5)
            axes.tick_params(axis="y", length=0)

    def name_columns(self) -> None:
        """Put the levels of the role x along the horizontal axis, upright if they fit."""
        ticks = self.layout.ticks("x")
        room = self.panel_width / len(ticks)
        longest = _longest_word(ticks)
        is_upright = (longest + 1) * CHARACTER <= room and max(map(len, ticks)) <= 3 * longest
        step = math.ceil(LINE / room)
        if is_upright:
            texts = literals(ticks, room - CHARACTER)
            self.add_room_below(LINE * max(text.count("\n") for text in texts))
        else:
            texts = literals(ticks, 2.0, max(1, int(room / LINE)))
            self.add_room_below(_text_width(texts))
        for axes in self.axes:
            axes.set_xticks(range(0, len(ticks), step), texts[::step])
            axes.tick_params(axis="x", labelrotation=0 if is_upright else 90, bottom=any(ticks))
            axes.set_xlim(-0.5, len(ticks) - 0.5)

    def add_room_below(self, inches: float) -> None:
        self.height += inches
        self._room_below += inches

    def finish(self) -> None:
        """Make the page taller by what the title, legend and notes need."""
        figure, width = self.figure, self.width
        above: list[Any] = []
        if self.spec.title:
            title = literal(self.spec.title, width * 0.72)
            above.append(figure.suptitle(title, y=1, va="top"))
        if self._keys:
            above.append(self._add_legend())
        notes = [] if self.spec.notes is False else self.notes
        note = literal(" ".join(notes), width * 1.12, most_lines=12)
        below = figure.text(_PAD / width, 0, note, size=SMALL - 1, color=GREY, va="bottom")

        *tops, bottom = (
            artist.get_window_extent().height / figure.dpi + _PAD for artist in [*above, below]
        )
        bottom *= bool(note)
        height = self.height + sum(tops) + bottom
        figure.set_figheight(height)
        below.set_y(_PAD / height)
        for artist, top in zip(above, 1 - (_PAD + np.cumsum([0, *tops])) / height, strict=False):
            if artist in figure.legends:
                artist.set_bbox_to_anchor((0.5, top))
            else:
                artist.set_y(top)
        figure.set_layout_engine("constrained", rect=(0, bottom / height, 1, self.height / height))
        if self._y_label:
            panels = self.height - self._room_below - 0.3
            label = literal(self._y_label, panels * 0.85)
            figure.supylabel(label, y=(bottom + self.height - panels / 2) / height, ma="center")
        if self.layout.selector.design.partial:
            mark_partial(figure)

    def _shape(self, most_across: int) -> tuple[int, int]:
        roles, labels = self.layout.roles, self.layout.labels
        down, across, count = len(labels["row"]), len(labels["column"]), len(self._panel_keys)
        self._is_grid = bool(roles["row"]) and across <= most_across and down <= 8
        self._is_grid &= down * across <= 2 * count
        if self._is_grid:
            return down, across
        down = math.ceil(count / min(most_across, 5 if count in (10, 15) or count > 16 else 4))
        return down, math.ceil(count / down)

    def _panel_height(self, down: int, least_step: float) -> float:
        if self.layout.roles["y"]:
            lines = max(tick.count("\n") + 1 for tick in self._y_ticks)
            step = max(0.06 + lines * LINE, 0.075 * len(self.layout.labels["color"]) + 0.06)
            side = CHARACTER * (_longest_word(self.layout.labels["row"]) + 2) * self._is_grid
            return max(0.6, min(side, 1.2), max(step, least_step) * len(self._y_ticks))
        return min(2.4, max(1.2, min(0.85 * self.panel_width, 7 / down)))

    def _add_panels(self, down: int, across: int, share_x: bool, share_y: bool) -> None:
        grid = self.figure.add_gridspec(down, across)
        for row, column in self._spots:
            first = self.axes[0] if self.axes else None
            axes = self.figure.add_subplot(
                grid[row, column],
                sharex=first if share_x else None,
                sharey=first if share_y else None,
            )
            axes.tick_params(
                labelsize=SMALL,
                labelbottom=(row + 1, column) not in self._spots or not share_x,
                labelleft=(row, column - 1) not in self._spots or not share_y,
            )
            bins = 4 if self.panel_width < 2.5 else 6
            axes.locator_params(nbins=bins, steps=[1, 2, 5, 10], min_n_ticks=3)
            if self.panel_width < _ROOM_FOR_SIX_TICKS:
                # Insisting on three ticks can bring six.
                axes.locator_params("x", min_n_ticks=2)
            self.axes.append(axes)

    def _name_panels(self) -> None:
        """A grid has names along its top and right side. Otherwise each panel has a title."""
        labels = self.layout.labels
        sides = literals(labels["row"], self.panel_height)
        names = [
            [labels["column"][column], "" if self._is_grid else labels["row"][row]]
            for row, column in self._panel_keys
        ]
        titles = literals([", ".join(filter(None, name)) for name in names], self.panel_width, 4)
        for axes, (row, column), title in zip(self.axes, self._spots, titles, strict=True):
            if self._is_grid and (row, column + 1) not in self._spots:
                self._name_side(axes, sides[row])
            is_named_above = self._is_grid and (row - 1, column) in self._spots
            # A given height spares matplotlib a costly search for one.
            axes.set_title("" if is_named_above else title, size=SMALL, pad=3, y=1)

    def _name_side(self, axes: Axes, name: str) -> None:
        axes.annotate(
            name,
            (1, 0.5),
            (4, 0),
            xycoords="axes fraction",
            textcoords="offset points",
            rotation=270,
            size=SMALL,
            va="center",
            ma="center",
        )

    def _add_legend(self) -> Artist:
        labels = literals(list(self._keys), self.width / (2 if self.width > 5 else 1) - 0.4)
        widths = [0.5 + _text_width([label]) for label in labels]
        across = len(labels) if sum(widths) <= self.width else max(1, int(self.width / max(widths)))
        across = math.ceil(len(labels) / math.ceil(len(labels) / across))
        legend = self.figure.legend(
            self._keys.values(),
            ["."] * len(labels),
            loc="upper center",
            ncols=across,
            columnspacing=1.2,
            handletextpad=0.5,
            borderaxespad=0,
            borderpad=0.1,
        )
        # Set afterwards, as matplotlib drops a label that starts with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        return legend


def _row_names(ticks: list[str], page_width: float) -> list[str]:
    """Wider and on fewer lines where there are many, so that they fit down a page."""
    lines = int(np.clip((_PAGE_HEIGHT / len(ticks) - 0.06) / LINE, 1, 3))
    return literals(ticks, min(_LABEL_WIDTH * (1 if lines > 1 else 1.5), 0.5 * page_width), lines)


def _text_width(texts: list[str]) -> float:
    return CHARACTER * max(len(line) for text in texts for line in text.split("\n"))


def _longest_word(texts: list[str]) -> int:
    return max(len(word) for text in texts for word in text.replace("_", "_ ").split(" "))


def mark_partial(figure: Figure) -> None:
    size = 7 * figure.get_figwidth()
    look: Any = {"color": "#D55E00", "alpha": 0.25, "ha": "center", "va": "center"}
    figure.text(0.5, 0.5, "Partial results", size=size, rotation=15, in_layout=False, **look)
