"""Computing what the store lacks, and saving it as it comes."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcstudy.errors import InputError
from mcstudy.execution.backends import Backend, LocalBackend
from mcstudy.execution.scheduler import Scheduler
from mcstudy.execution.versions import versions
from mcstudy.experiment.checks import spot_check
from mcstudy.experiment.gaps import explain, split_by_store
from mcstudy.experiment.probation import Probation
from mcstudy.experiment.progress import Progress
from mcstudy.plan.model import Plan
from mcstudy.plan.shards import Deal, Shard
from mcstudy.store.reader import Store
from mcstudy.store.records import LastRun, load_last_run, save_last_run
from mcstudy.store.writer import Writer
from mcstudy.study.sources import libraries, mentioned_files
from mcstudy.terminal import Say, stay_silent


@dataclass(frozen=True)
class Workers:
    """Where to compute: processes on this machine, or a Dask cluster."""

    jobs: int | None = None
    dask: Any = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"jobs is the number of workers, from 1, not {self.jobs}.")
        if self.jobs is not None and self.dask is not None:
            raise InputError("Give jobs or dask, not both: a Dask cluster has its own workers.")

    def start(self, plan: Plan, say: Say) -> Backend:
        if self.dask is None:
            return LocalBackend(plan.job(), None if self.jobs == -1 else self.jobs)
        from mcstudy.execution.dask_backend import DaskBackend

        return DaskBackend(plan.job(), self.dask, libraries(plan.source), say)


def remember(plan: Plan, counts: Sequence[int], folder: Path, files: dict[str, float]) -> None:
    """So that `prune` keeps what this run needs, and the next run sees an edit of `files`."""
    by_key = {scenario.key: count for scenario, count in zip(plan.scenarios, counts, strict=True)}
    variants = [variant.key for variant in plan.variants]
    save_last_run(folder, LastRun(by_key, variants, files))


def compute(
    plan: Plan,
    counts: Sequence[int],
    folder: Path,
    workers: Workers,
    say: Say,
    shard: Shard | None = None,
) -> Store:
    wanted, tag = plan.pieces(counts), "run"
    if shard is None:
        store = Store(folder)
    else:
        deal = Deal(wanted, shard.total)
        wanted = list(deal.pieces(shard.number))
        # The other shards of this very deal hold nothing of this one's, so they are never opened.
        prefix = f"shard.{deal.name}."
        tag = f"{prefix}{shard.number}"
        store = Store(
            folder,
            lambda name: name.startswith(prefix) and not name.startswith(f"{tag}-"),
            {piece.scenario.key for piece in wanted},
        )
    for path in store.damaged:
        say(f"{path} is damaged, and is not read.")
    stored, missing = split_by_store(plan, wanted, store)
    say(explain(plan, stored, missing, store))
    # One shard speaks for all. A run that is refused leaves the folder as it was.
    is_first = shard is None or shard.number == 1
    files = mentioned_files(plan.source) if is_first else {}
    edited = _edited_files(files, folder)
    if not (missing or edited):
        if is_first:
            remember(plan, counts, folder, files)
        return store
    with closing(workers.start(plan, say)) as backend:
        spot_check(plan, stored, missing, store, backend, edited)
        if is_first:
            remember(plan, counts, folder, files)
        scheduler = Scheduler(backend, plan.variants)
        probation = Probation(plan, missing, store, scheduler)
        software = versions(libraries(plan.source))
        about = {
            v.key: {"stream": v.stream, "ingredients": v.ingredients, "versions": software}
            for v in plan.variants
        }
        with (
            closing(Writer(folder, tag, about)) as writer,
            closing(Progress(missing, say is not stay_silent)) as progress,
        ):
            for finished in scheduler.run(missing):
                writer.add(probation.admit(finished))
                progress.advance(finished, backend.slots())
                probation.check()
            # A shard may hold only the few replications in which a method fails.
            writer.add(probation.release()) if shard else probation.check(is_over=True)
    store.refresh()
    return store


def _edited_files(now: dict[str, float], folder: Path) -> list[str]:
    """Since the last run, among those that the study mentions."""
    before = load_last_run(folder).files if now else {}
    return sorted(name for name in now.keys() & before.keys() if now[name] != before[name])
