"""What a study file may say, and what it may not."""

import pytest
from projects import GENERATE, MEAN, assert_same

import mcstudy as mc


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ([MEAN], "must define generate"),
        ([GENERATE], "no method"),
        (["def generate(n=3): ...", MEAN], "first argument of generate"),
        (["def generate(rng, df=3): ...", MEAN], "'df' names a column"),
        (["@mc.batched\ndef generate(rng): ...", MEAN], "takes size"),
        ([GENERATE, "@mc.method\ndef m(x, sd=2): ..."], "'sd' of m has a default"),
        ([GENERATE, MEAN, "def truth(mu): ..."], "truth takes 'mu'"),
        ([GENERATE, "@mc.method\ndef m(x, k): ..."], "needs 'k'"),
        ([GENERATE, "@mc.method\ndef m(x): return {'n': 1}"], "output named 'n'"),
        (["def generate(rng:\n"], "SyntaxError"),
        (["import not_installed"], r"study.py\", line 4[\s\S]*not_installed"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_is_written(project, sections, message):
    with pytest.raises(mc.InputError, match=message):
        project.study(*sections).run()
    assert not project.out.exists()


def test_a_method_gets_data_parameters_options_and_its_own_stream(project):
    project.study(
        GENERATE,
        """
        @mc.method
        def echo(x, n, sd, rng, k=2):
            return {"got": 100 * n + 10 * sd + k, "own": rng.normal(0, sd), "first": x[0]}
        """,
    )
    table = project.config(data={"n": 3}, methods={"echo": {"k": [4, 5]}}).run().replications
    assert sorted(set(table["got"])) == [314, 315]
    assert table["own"].is_unique
    assert not set(table["own"]) & set(table["first"])
    assert table["first"].nunique() == 20


def test_an_axis_becomes_a_column_whose_labels_may_vary(project):
    project.study(
        GENERATE,
        MEAN,
        """
        def truth():
            return {"low": -1.0, "high": 1.0}

        @mc.method(by="term")
        def ends(x):
            if x[0] > 1:
                raise ValueError("no")
            terms = ["low", "high"] if x[1] > 0 else ["high"]
            ends = {"low": x.min(), "high": x.max()}
            return {"term": terms, "estimate": [ends[t] for t in terms]}
        """,
    )
    results = project.config(replications=40).run()
    expected = []
    for replication in range(40):
        x = results.dataset(replication)
        found = [("low", x.min()), ("high", x.max())][0 if x[1] > 0 else 1 :]
        expected += [[replication, *row] for row in ([("-", "-")] if x[0] > 1 else found)]
    ends = results.replications.query("method == 'ends'")
    assert (
        ends[["replication", "term", "estimate"]].astype(object).fillna("-").values.tolist()
        == expected
    )
    bias = results.summary.query("measure == 'bias'").set_index("term")["value"]
    assert bias["low"] == pytest.approx(ends.query("term == 'low'")["estimate"].mean() + 1)


BATCHED = """
@mc.batched(block=8)
def generate(rng, size, n: int = 8):
    return {"x": rng.normal(size=(size, n)), "grid": np.arange(n)}

@mc.method
@mc.batched
def together(data):
    return {"estimate": data["x"] @ data["grid"], "failure": data["x"][:, 0] > 1}

@mc.method
def apart(data):
    return {"estimate": data["x"] @ data["grid"], "failure": data["x"][0] > 1}
"""


def test_plain_and_batched_methods_see_the_same_data(project):
    table = project.study(BATCHED).config(replications=50).run().replications
    wide = table.pivot(index="replication", columns="method", values="estimate")
    assert wide["apart"].tolist() == pytest.approx(wide["together"].tolist(), nan_ok=True)
    assert 0 < table["failure"].count() == table["estimate"].isna().sum() < 40


def test_a_batched_method_on_plain_data_leaves_the_draws_alone(project):
    alone = project.fresh()
    project.study(GENERATE, MEAN, "@mc.method\n@mc.batched\ndef means(x): return x.mean(1)")
    table = project.run().replications
    assert_same(table[:20], alone)
    assert table["estimate"][20:].tolist() == pytest.approx(alone["estimate"].tolist())


def test_nan_is_a_missing_value_and_no_failure(project):
    project.study(GENERATE, "@mc.method\ndef m(x): return x[0] if x[0] > 0 else np.nan")
    results = project.run()
    assert results.replications["failure"].isna().all()
    counts = results.summary.set_index("measure")["replications"]
    assert counts["bias"] == results.replications["estimate"].count() < counts["failure_rate"]


def test_a_file_parameter_is_found_from_the_config_and_fingerprinted(project):
    project.study(
        """
        from pathlib import Path

        def generate(rng, table: Path):
            return rng.choice(np.loadtxt(table), 4)
        """,
        MEAN,
    )
    project.write("data/t.txt", "1\n1\n").config(data={"table": "data/t.txt"})
    assert set(project.run().replications["estimate"]) == {1}
    assert set(project.write("data/t.txt", "2\n2\n").run().replications["estimate"]) == {2}


def test_near_misses_in_names_are_pointed_out(project):
    project.study(
        """
        def generate(rng): return rng.normal(size=2)
        def truth(): return {"treated": 0, "age": 0}

        @mc.method(by="term")
        def m(x): return {"term": ["treat", "age"], "estimate": x, "SE": 1}
        """
    )
    notes = " ".join(project.run().manifest["notes"])
    assert "name it 'se'" in notes and "Did you mean 'treat'" in notes
    assert project.edit("treated", "treat").edit("SE", "se").run().manifest["notes"] == []
