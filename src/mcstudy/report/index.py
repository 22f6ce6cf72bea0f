"""A page that links to several results folders."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from mcstudy.report.pages import write_page
from mcstudy.results.view import Results


def write_index(results_list: Sequence[Results], folder: str | Path) -> Path:
    """Write index.html in `folder`. Each link goes to a report or, without one, to its folder."""
    entries = [
        {
            "results": results,
            "link": _link(results.folder, Path(folder)) if results.folder else None,
        }
        for results in results_list
    ]
    return write_page(Path(folder) / "index.html", "index.html", entries=entries)


def _link(target: Path, start: Path) -> str:
    report = target / "report.html"
    return quote(Path(os.path.relpath(report if report.exists() else target, start)).as_posix())
