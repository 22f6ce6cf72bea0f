"""Every benchmark, as ratios from one run. Run it on an idle machine.

python benchmarks/run.py [--baselines DIR] [SECTION ...]

DIR holds the yardsticks numpy_expert.py and simdesign.R, which take WORKLOAD REPLICATIONS CORES
and print replications per second. Without it, or without Rscript, those ratios are left out.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

from timing import MCSTUDY, Cost, cost

HERE = Path(__file__).parent.absolute()
WORKLOADS = ("rtm", "ser", "lad", "poly")
REPLICATIONS = 2_000_000
# SimDesign's rate is level by then, and two million would take it half an hour.
SIMDESIGN_REPLICATIONS = 100_000
BARE_LOOP = """
import sys, numpy as np
sys.path.insert(0, sys.argv[1])
from mean import generate, sample_mean
rng = np.random.default_rng(1)
rows = [sample_mean(generate(rng)) for _ in range(int(sys.argv[2]))]
"""
FROM_PYTHON = "import sys, mcstudy as mc; mc.run(sys.argv[1], out='out', report=False)"


def command(verb: str, workload: str, *options: Any, **env: str) -> Cost:
    config = HERE / "configs" / f"{workload}.yaml"
    return cost(*MCSTUDY, verb, config, "--out", "out", *options, **env)


def fresh(workload: str, *options: Any, jobs: int = 2, report: bool = False, **env: str) -> Cost:
    shutil.rmtree("out", ignore_errors=True)
    return command("run", workload, "-j", jobs, *["--no-report"] * (not report), *options, **env)


def reps(count: int) -> str:
    return f"--set=replications={count}"


def scenarios(count: int) -> str:
    return f"--set=data.sd={{from: 1, to: 2, count: {count}}}"


def medians(*jobs: Callable[[], float], repeats: int = 3) -> list[float]:
    """They take turns, so that a drift in the machine's speed falls on all."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def show(what: str, first: float, second: float, target: str = "", unit: str = "s") -> None:
    figures = f"{first:,.2f} {unit} over {second:,.2f} {unit}"
    print(f"  {what:<58}{first / second:7.2f}x  {target:<7} ({figures})", flush=True)


def workloads() -> None:
    def yardstick(program: str, script: str, name: str, count: int) -> float:
        """By its own clock, which leaves out its imports."""
        printed = cost(
            program, ARGUMENTS.baselines / script, name, count, 2, OPENBLAS_NUM_THREADS="1"
        )
        return REPLICATIONS / float(printed.output.split()[-1])

    ratios = []
    for name in WORKLOADS:
        fresh(name, reps(10))  # compiles
        jobs = [lambda name=name: fresh(name).seconds]
        if not ARGUMENTS.baselines:
            print(f"  {name}: {medians(*jobs)[0]:.2f} s")
            continue
        jobs.append(partial(yardstick, sys.executable, "numpy_expert.py", name, REPLICATIONS))
        ours, by_hand = medians(*jobs, repeats=ARGUMENTS.repeats)
        ratios.append(by_hand / ours)
        show(f"{name}: NumPy by hand over mcstudy", by_hand, ours, ">= 1.5")
        if shutil.which("Rscript"):
            theirs = yardstick("Rscript", "simdesign.R", name, SIMDESIGN_REPLICATIONS)
            show(f"{name}: SimDesign over mcstudy", theirs, ours, ">= 15")
    if ratios:
        print(
            f"  {'geometric mean against NumPy':<58}{statistics.geometric_mean(ratios):7.2f}x  >= 2"
        )


def overhead() -> None:
    one, two, bare = medians(
        lambda: fresh("mean", jobs=1).seconds,
        lambda: fresh("mean").seconds,
        lambda: cost(sys.executable, "-c", BARE_LOOP, HERE, REPLICATIONS).seconds,
        repeats=ARGUMENTS.repeats,
    )
    show("mean on one core over a bare loop", one, bare, "<= 1.3")
    show("mean: one worker over two", one, two, ">= 1.8")
    fresh("ser", reps(10))
    times = medians(
        *(lambda jobs=jobs: fresh("ser", jobs=jobs).seconds for jobs in (1, 2)), repeats=1
    )
    show("ser: one worker over two", *times, ">= 1.8")
    times = medians(
        lambda: fresh("mean", reps(100), scenarios(10_000)).seconds,
        lambda: fresh("mean", reps(1_000_000)).seconds,
        repeats=ARGUMENTS.repeats,
    )
    show("10,000 scenarios of 100 over one of a million", *times, "<= 1.5")
    shutil.rmtree("out")
    by_python = cost(sys.executable, "-c", FROM_PYTHON, HERE / "configs" / "mean.yaml")
    show("mean from Python over the command", by_python.seconds, two)


def latency() -> None:
    def importing(modules: str) -> float:
        return cost(sys.executable, "-c", f"import {modules}").seconds

    times = medians(
        lambda: cost(*MCSTUDY, "--help").seconds, partial(importing, "numpy"), repeats=9
    )
    show("--help over importing NumPy", *times, "<= 2")
    tables = partial(importing, "pandas, pyarrow.parquet")
    for name in ("mean", "poly"):
        first = fresh(name)
        rerun = medians(lambda name=name: command("run", name, "--no-report").seconds, tables)
        show(f"{name}: idle rerun over importing pandas and pyarrow", *rerun, "<= 3")
        for verb in ("status", "verify", "replay"):
            show(f"{name}: {verb} over the run", command(verb, name).seconds, first.seconds)
    small = medians(lambda: fresh("mean", reps(1000)).seconds, tables)
    show("1,000 replications over importing pandas and pyarrow", *small)
    for name in WORKLOADS:
        cache = tempfile.mkdtemp(dir=".")
        times = [fresh(name, reps(1000), NUMBA_CACHE_DIR=cache).seconds for _ in range(2)]
        show(f"{name}: a small run with compilation over one without", *times)


def scale() -> None:
    fresh("lad", reps(10))
    runs = {rows: fresh("lad", reps(rows // 2), report=True) for rows in (10**6, 10**7, 10**8)}
    for rows in list(runs)[1:]:
        what = f"{rows:,} rows, with the report, over a tenth"
        show(what, runs[rows].seconds, runs[rows // 10].seconds, "<= 11")
    print(f"  peak memory: {', '.join(f'{run.megabytes:,.0f}' for run in runs.values())} MB")
    for name, arrays in (("mean", 1), ("rtm", 2), ("ser", 2), ("lad", 2), ("poly", 2)):
        # Large enough that the workers, and not the parent, are the largest processes.
        small, large = (fresh(name, reps(4), f"--set=data.n={n}") for n in (10**6, 10**7))
        grown = (large.megabytes - small.megabytes) / 9
        show(
            f"{name}: memory for a million points over their size",
            grown,
            arrays * 8e6 / 2**20,
            unit="MB",
        )


def script(name: str) -> None:
    subprocess.run([sys.executable, HERE / f"{name}.py"], check=True)


SECTIONS = {job.__name__: job for job in (workloads, overhead, latency, scale)}
SECTIONS |= {name: partial(script, name) for name in ("shards", "analysis", "toolkit")}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--baselines", type=lambda text: Path(text).absolute(), metavar="DIR")
    parser.add_argument("--repeats", type=int, default=3, help="of each long run")
    ARGUMENTS = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for section in ARGUMENTS.sections or SECTIONS:
            print(section, flush=True)
            SECTIONS[section]()
