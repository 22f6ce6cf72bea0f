"""Running a shipped study through the engine, and holding its summary to a known value."""

from pathlib import Path

import yaml

import mcstudy as mc

ROOT = Path(__file__).parents[2]


def run(study, folder, report=False, **config):
    path = folder / "config.yaml"
    given = {"study": str(ROOT / "simulations" / f"{study}.py"), "seed": 1, **config}
    path.write_text(yaml.safe_dump(given))
    return mc.run(path, out=folder / "results", jobs=1, report=report)


def rows_of(table, name, **where):
    """The rows of a measure or of an output's mean."""
    rows = table[table["measure"].where(table["measure"] != "mean", table["output"]) == name]
    for column, level in where.items():
        rows = rows[rows[column] == level]
    assert len(rows), f"There is no {name} where {where}."
    return rows


def values(results, name, **where):
    return rows_of(results.summary, name, **where)["value"].to_numpy()


def assert_near(results, name, expected, allowance=0.0, **where):
    """Within 4 MCSE. The allowance is for a finite n, where the expected value is a limit."""
    rows = rows_of(results.summary, name, **where)
    distance = abs(rows["value"] - expected)
    assert (distance <= 4 * rows["mcse"] + allowance).all(), f"{expected} is not\n{rows}"


def assert_near_theory(results, name, allowance=0.0, **where):
    theory = rows_of(results.theory, name, **where)["theory"].to_numpy()
    assert_near(results, name, theory, allowance, **where)
