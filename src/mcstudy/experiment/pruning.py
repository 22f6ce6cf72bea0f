"""Deleting the stored results that neither the config nor the last run needs."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from mcstudy.config.model import MAX_REPLICATIONS
from mcstudy.errors import counted
from mcstudy.files import TEMPORARY_SUFFIX
from mcstudy.plan.model import Plan
from mcstudy.store.parts import Entry, read_segment
from mcstudy.store.reader import Span, Store
from mcstudy.store.records import load_last_run, pilot_folder
from mcstudy.store.writer import Writer
from mcstudy.terminal import file_size, shortened

# A younger temporary file may belong to a run that is still going.
_ABANDONED_SECONDS = 3600


class Pruning:
    """What would go. Nothing does until `delete` is called."""

    def __init__(self, plan: Plan, counts: Sequence[int | None], folder: Path) -> None:
        self._folder, self._store = folder, Store(folder)
        keys = [scenario.key for scenario in plan.scenarios]
        own = {key: n or MAX_REPLICATIONS for key, n in zip(keys, counts, strict=True)}
        last = load_last_run(folder)
        self._needs = [(own, {v.key for v in plan.variants}), (last.counts, set(last.variants))]
        self._streams = {variant.stream for variant in plan.variants}
        self._unneeded: Counter[tuple[str, str]] = Counter()
        self._rewritten: dict[Path, list[Span]] = {}
        self._leftovers = self._find_leftovers(None not in counts)
        self.bytes = sum(path.stat().st_size for path in self._leftovers)
        for path, (_, entries) in self._store.parts.items():
            self._weigh(path, entries)
        self.results = self._unneeded.total()

    def __bool__(self) -> bool:
        return bool(self._rewritten or self._leftovers)

    def __repr__(self) -> str:
        if not self:
            return "Nothing to prune."
        lines = [
            f"{stream}: {counted(n, 'result')} {why}" for (stream, why), n in self._unneeded.items()
        ]
        if self._leftovers:
            lines.append(f"{counted(len(self._leftovers), 'file')} left by pilots, kills or damage")
        return f"Pruning frees about {file_size(self.bytes)}:\n{shortened(sorted(lines), 30)}"

    def delete(self) -> None:
        """What is kept of a part is safe on disk before the part goes."""
        about = {k: v for part, _ in self._store.parts.values() for k, v in part.variants.items()}
        with closing(Writer(self._folder, f"pruned.{time.time_ns()}", about)) as writer:
            for spans in self._rewritten.values():
                writer.add(read_segment(entry).cut(start, stop) for start, stop, entry in spans)
        for path in [*self._rewritten, *self._leftovers]:
            path.unlink(missing_ok=True)

    def _weigh(self, path: Path, entries: list[Entry]) -> None:
        kept, is_whole = [], True
        for entry in entries:
            spans = list(self._needed(entry))
            kept += spans
            size = entry.stop - entry.start
            if dropped := size - sum(span.stop - span.start for span in spans):
                stream = entry.part.variants[entry.variant]["stream"]
                self._unneeded[stream.removesuffix("()"), self._reason(entry, stream)] += dropped
                self.bytes += entry.length * dropped // size
                is_whole = False
        if not is_whole:
            self._rewritten[path] = kept

    def _count(self, entry: Entry) -> int:
        return max(n.get(entry.scenario, 0) * (entry.variant in keys) for n, keys in self._needs)

    def _needed(self, entry: Entry) -> Iterator[Span]:
        if entry.start < (stop := min(entry.stop, self._count(entry))):
            spans = self._store.spans(entry.scenario, entry.variant, entry.start, stop)
            yield from (span for span in spans if span.entry is entry)

    def _reason(self, entry: Entry, stream: str) -> str:
        if not any(entry.variant in keys for _, keys in self._needs):
            return "of earlier code or another seed" if stream in self._streams else "no longer run"
        if count := self._count(entry):
            return "stored twice" if entry.stop <= count else "beyond the number of replications"
        return "in scenarios no longer run"

    def _find_leftovers(self, is_piloted: bool) -> list[Path]:
        temporary = [
            path
            for path in self._folder.rglob(f".*{TEMPORARY_SUFFIX}")
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
        ]
        pilot = Store(pilot_folder(self._folder)).parts if is_piloted else ()
        return [*temporary, *pilot, *self._store.damaged, *self._store.set_aside()]
