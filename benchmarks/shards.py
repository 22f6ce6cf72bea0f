"""A plan of 100,000 scenarios in 1,000 shards: what one shard costs, and collecting them all."""

import sys
import tempfile
from collections import defaultdict
from contextlib import chdir, closing
from pathlib import Path

from timing import MCSTUDY, cost

from mcstudy.execution.trace import open_trace
from mcstudy.execution.worker import Task, Worker
from mcstudy.experiment.planning import make_plan
from mcstudy.plan.shards import Deal
from mcstudy.store.writer import Writer

SCENARIOS, SHARDS, REPLICATIONS = 100_000, 1_000, 20
STUDY = """
import mcstudy as mc

def generate(rng, a: int, b: int):
    return rng.normal(a, b)

def truth(a):
    return a

@mc.method
def itself(x):
    return {"estimate": x, "se": 1.0}
"""
CONFIG = f"""
study: study.py
seed: 1
replications: {REPLICATIONS}
data: {{a: {{from: 1, to: {SCENARIOS // 100}}}, b: {{from: 1, to: 100}}}}
"""


def fill_other_shards() -> None:
    """All but the first, in this process, which spares 999 start-ups."""
    plan = make_plan(Path("sweep.yaml"), {}, "sweep")
    deal, pieces = Deal(plan.pieces([REPLICATIONS] * SCENARIOS), SHARDS), defaultdict(list)
    for position in range(SCENARIOS):
        for shard, piece in deal.owners(position):
            pieces[shard].append(piece)
    worker = Worker(plan.job(), Path("scratch"), open_trace())
    about = {v.key: {"stream": v.stream, "ingredients": {}, "versions": {}} for v in plan.variants}
    name = deal.name
    for shard in range(2, SHARDS + 1):
        with closing(Writer(Path("results/sweep"), f"shard.{name}.{shard}", about)) as writer:
            outcome = worker.run(Task(pieces[shard], float("inf")))
            writer.add(segment for segments in outcome.segments for segment in segments)


def show(what: str, *command: str) -> None:
    spent = cost(*MCSTUDY, *command, "sweep.yaml")
    ratio = spent.seconds / cost(sys.executable, "-c", "import pandas").seconds
    print(
        f"  {what:<44}{spent.seconds:6.1f} s {spent.megabytes:6,.0f} MB {ratio:6.1f}x import pandas"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=".") as folder, chdir(folder):
        Path("study.py").write_text(STUDY)
        Path("sweep.yaml").write_text(CONFIG)
        fill_other_shards()
        shard = "run", "--jobs=1", f"--shard=1/{SHARDS}"
        show("one shard, beside 999 that are done", *shard)
        show("the same again, which is its start-up", *shard)
        sizes = [path.stat().st_size for path in Path("results").rglob("*") if path.is_file()]
        print(f"  the store has {len(sizes):,} files, of {sum(sizes) / 1e6:,.0f} MB")
        show("status", "status")
        show("collecting both tables", "run", "--no-report")
        show("the report, after that", "report")
        show("one shard, after raising the replications", *shard, "--set=replications=40")
