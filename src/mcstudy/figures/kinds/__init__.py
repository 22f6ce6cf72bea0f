"""The kinds of figure. Each is drawn by a function (selector, spec) -> Sheet."""

from typing import NamedTuple


class Kind(NamedTuple):
    # The module and name of its function, which is imported only to draw.
    function: str
    # The keys of a spec that it takes, beside those that every kind does.
    keys: tuple[str, ...]


KINDS = {
    "line": Kind("line:line", ("measure", "x", "color", "log_x", "log_y")),
    "lollipop": Kind("lollipop:lollipop", ("measure", "y", "color", "log_x")),
    "forest": Kind("lollipop:forest", ("measure", "y", "color", "log_x")),
    "nested_loop": Kind("nested_loop:nested_loop", ("measure", "x", "color", "log_y")),
    "heatmap": Kind("heatmap:heatmap", ("measure", "x", "y")),
    "zip": Kind("zip_plot:zip_plot", ()),
    "distribution": Kind("distribution:distribution", ("y", "log_x")),
    "scatter": Kind("agreement:scatter", ()),
    "bland_altman": Kind("agreement:bland_altman", ()),
    "running": Kind("running:running", ("color", "log_x")),
}
