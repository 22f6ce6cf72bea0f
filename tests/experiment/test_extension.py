"""Nothing is computed twice, and nothing stale is shown."""

import itertools
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from projects import GENERATE, MEAN, MEDIAN, Project, assert_same

import mcstudy as mc
from mcstudy.store.writer import Writer

COUNTING = """
def count(name):
    with open(os.environ["CALLS"], "a") as file:
        file.write(name + "\\n")

@mc.method
def first(x):
    count("first")
    return x[0]

@mc.method
def last(x):
    count("last")
    return x[-1]
"""
# The checks before a run compute a few replications twice, of new work and of stored work.
CHECKS = 36


def test_only_what_is_new_is_computed(project, monkeypatch, capsys):
    log = project.folder / "calls"
    monkeypatch.setenv("CALLS", str(log))

    def check(said, **expected):
        log.write_text("")
        table = project.run(jobs=2).replications
        calls = Counter(log.read_text().split())
        for name in ("first", "last"):
            assert 0 <= calls[name] - expected.get(name, 0) <= CHECKS * bool(expected)
        assert said in capsys.readouterr().out
        assert_same(table, project.fresh())

    project.study(GENERATE, COUNTING).config(replications=200, data={"n": [3]}, methods=["first"])
    check("Computing 200", first=200)
    check("nothing to compute")
    project.config(replications=300)
    check("first: 100 replications, to complete 1 scenario", first=100)
    project.config(methods=["first", "last"])
    check("last: 300 replications, as it is new", last=300)
    project.config(data={"n": [3, 4]})
    check("for 1 scenario with nothing stored", first=300, last=300)
    project.edit("x[-1]", "x[-2]")
    check("last: 600 replications, because last changed", last=600)
    project.config(replications=50, data={"n": [4]})
    check("nothing to compute")
    project.edit("x[-2]", "x[-1]").config(replications=300, data={"n": [4, 3]})
    check("nothing to compute")


GENERATORS = [
    "def generate(rng, n: int = 3):\n    return rng.normal(size=n) + SHIFT\n",
    "@mc.batched(block=7)\ndef generate(rng, size, n: int = 3):\n"
    "    return rng.normal(size=(size, n)) + rng.normal(size=(size, 1)) + SHIFT\n",
    "@mc.batched\ndef generate(rng, size, n: int = 3):\n"
    "    return rng.normal(size=(n, size)).T + SHIFT\n",
]
METHODS = """
@mc.method
def shaky(x, rng):
    if x[0] > 1:
        raise ValueError("too big")
    return {"estimate": x.mean() * FACTOR, "own": rng.random()}

@mc.method(by="place")
@mc.batched
def ends(x, rng, k: int = 1):
    noisy = x[:, [0, -1]] * k + rng.random((len(x), 1))
    return {"place": ["first", "last"], "estimate": noisy, "failure": x[:, 0] < -1}

@mc.method
def legacy(x):
    return x.max() + np.random.random()
"""
CHOICES = ["shaky", "legacy", {"ends": {"k": [2, 1]}}]
STEP = st.fixed_dictionaries(
    {
        "replications": st.integers(12, 60),
        "levels": st.lists(st.sampled_from([2, 3, 5]), min_size=1, unique=True),
        "methods": st.permutations(CHOICES).flatmap(
            lambda all: st.sampled_from([all[:1], all[:2], all])
        ),
        "shift": st.sampled_from([0, 0, 0, 0.5]),
        "factor": st.sampled_from([1, 2]),
        "jobs": st.integers(1, 3),
        "how": st.sampled_from(["run", "interrupt", "shard", "prune"]),
    }
)
_numbers = itertools.count()


@pytest.mark.parametrize("generator", GENERATORS, ids=["plain", "declared block", "block by rule"])
@settings(
    derandomize=True,
    max_examples=5,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(steps=st.lists(STEP, min_size=3, max_size=5))
def test_any_history_ends_in_the_table_of_one_fresh_run(tmp_path, generator, steps):
    project = Project(tmp_path / str(next(_numbers)))
    for step in steps:
        project.study(f"SHIFT = {step['shift']}\nFACTOR = {step['factor']}\n", generator, METHODS)
        project.config(
            replications=step["replications"], data={"n": step["levels"]}, methods=step["methods"]
        )
        if step["how"] == "shard":
            project.experiment().run_shard("2/3", jobs=step["jobs"])
        elif step["how"] == "prune":
            project.experiment().prune().delete()
        elif step["how"] == "interrupt":
            interrupt(project, step["jobs"])
        else:
            project.run(step["jobs"])
    assert_same(project.run().replications, project.fresh())


def interrupt(project, jobs):
    """Ctrl-C, just as the first results come in."""
    add = Writer.add

    def add_then_stop(writer, segments):
        add(writer, segments)
        if segments:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Writer, "add", add_then_stop)
        try:
            project.run(jobs)
        except KeyboardInterrupt:
            assert project.parts()


def test_an_unseen_change_stops_the_run_and_keeps_the_store(project, monkeypatch):
    project.study(GENERATE, "@mc.method\ndef m(x): return x[0] + float(os.environ['OFFSET'])")
    monkeypatch.setenv("OFFSET", "0")
    before, parts = project.run().replications, project.parts()
    assert project.experiment().verify()
    monkeypatch.setenv("OFFSET", "0.001")
    with pytest.raises(mc.RunError, match=r"no longer gives the stored results.*--out"):
        project.run(data={"n": [5, 10]})
    assert project.parts() == parts
    assert_same(project.table(), before)
    assert "for m in the only scenario, replication 0" in project.command(
        "verify", "config.yaml", status=1
    )
    monkeypatch.setenv("OFFSET", "1e-14")  # as another processor might round
    project.run(replications=30)


def test_an_edit_of_an_undeclared_file_is_caught_with_nothing_to_compute(project):
    project.write("shift.txt", "1").study(
        "SHIFT = np.loadtxt(os.path.join(os.path.dirname(__file__), 'shift.txt'))",
        GENERATE,
        "@mc.method\ndef m(x): return float(SHIFT)",
    )
    project.run()
    project.write("shift.txt", "1.0").run()
    project.write("shift.txt", "2")
    for run in (lambda: project.experiment().run_shard("1/2"), project.run, project.run):
        with pytest.raises(mc.RunError, match=r"mentions shift\.txt.*depends_on"):
            run()
    assert set(project.run(depends_on=["shift.txt"]).replications["estimate"]) == {2}


def test_the_manifest_has_the_versions_that_computed(project, monkeypatch):
    then = project.run().manifest["provenance"]["versions"]["scipy"]
    monkeypatch.setattr("importlib.metadata.version", lambda name: "99")
    assert project.run(level=0.9).manifest["provenance"]["versions"]["scipy"] == then
    extended = project.run(replications=30)
    assert extended.manifest["provenance"]["versions"]["scipy"] == f"{then} and 99"


def test_moving_a_constant_past_a_reassignment_is_seen(project):
    for constants, value in (("A = 1\nB = A\nA = 2", 1), ("A = 1\nA = 2\nB = A", 2)):
        project.study(constants, GENERATE, "@mc.method\ndef m(x): return B")
        assert set(project.run().replications["estimate"]) == {value}


def test_a_same_length_edit_within_a_second_is_seen(project):
    project.study("import helper\n", GENERATE, "@mc.method\ndef m(x): return helper.VALUE")
    for value in (1, 2, 1):
        project.write("helper.py", f"VALUE = {value}")
        assert set(project.run().replications["estimate"]) == {value}


def test_prune_shows_first_and_keeps_what_the_config_or_last_run_needs(project):
    project.study(GENERATE, MEAN, MEDIAN).config(replications=100, data={"n": [3, 4, 5]}).run()
    project.config(replications=40, data={"n": [3]}, methods=["mean"])
    last = {"data": {"n": [4]}, "methods": ["median"], "replications": 10}
    project.run(**last)
    (project.out / "notes.txt").write_text("mine")
    parts = project.parts()
    assert "mean: 60 results beyond" in project.command("prune", "config.yaml")
    assert project.parts() == parts
    project.command("prune", "config.yaml", "--yes")
    everything = project.experiment(replications=100, data={"n": [3, 4, 5]}, methods=None)
    assert everything.status().done == 50
    assert project.experiment().status().missing == project.experiment(**last).status().missing == 0
    assert not project.experiment().prune()
    assert (project.out / "notes.txt").exists()
    assert_same(project.run().replications, project.fresh())
