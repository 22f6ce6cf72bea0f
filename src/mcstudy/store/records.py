"""The store's small JSON records: replication counts fixed by a pilot, and the last run's needs."""

import json
import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from mcstudy.errors import RunError
from mcstudy.files import atomic


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as temporary:
        temporary.write_text(json.dumps(value, separators=(",", ":")), "utf-8")


def pilot_folder(results: Path) -> Path:
    """A pilot has a store of its own."""
    return results / "_store" / "pilot"


def save_counts(results: Path, rule: str, counts: dict[str, int]) -> None:
    name = f"{rule}-{time.time_ns():020d}-{uuid.uuid4().hex[:8]}.json"
    write_json(results / "_store" / "counts" / name, counts)


def load_counts(results: Path, rule: str) -> dict[str, int]:
    """By scenario. A later pilot wins."""
    paths = sorted((results / "_store" / "counts").glob(f"{rule}-*.json"))
    return {key: count for path in paths for key, count in _read_json(path).items()}


class LastRun(NamedTuple):
    # By scenario.
    counts: dict[str, int]
    variants: list[str]
    # When each file that the study mentions was last changed.
    files: dict[str, float]


def save_last_run(results: Path, run: LastRun) -> None:
    write_json(results / "_store" / "last_run.json", run._asdict())


def load_last_run(results: Path) -> LastRun:
    path = results / "_store" / "last_run.json"
    return LastRun(**_read_json(path)) if path.exists() else LastRun({}, [], {})


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise RunError(f"{path} is damaged. Restore it, or delete it and run again.") from None
