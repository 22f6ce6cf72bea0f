"""R functions as methods, in real R."""

import pytest
from projects import assert_same, needs_r

STUDY = """
import pandas as pd

def generate(rng, n: int = 12):
    frame = pd.DataFrame({"x": rng.normal(size=n), "g": pd.Categorical(["b", "a"] * (n // 2))})
    return {"frame": frame, "matrix": np.arange(6.0).reshape(2, 3) + frame["x"][0]}

@mc.method
def python(data):
    return {"estimate": data["frame"]["x"].mean(), "corner": data["matrix"][1, 0], "groups": 2}

same = mc.r_method("fits.R", "same")
ends = mc.r_method("fits.R", "ends", by="end")
"""
SCRIPT = """
same <- function(data, n, trim.share = 0) {
  x <- data$frame$x
  if (x[1] > 1) stop("too big")
  if (x[1] < -1) warning("small")
  c(estimate = mean(x, trim = trim.share), corner = data$matrix[2, 1],
    groups = nlevels(data$frame$g), size = n, own = runif(1))
}
ends <- function(data) list(end = c("low", "high"), estimate = range(data$frame$x), kind = "range")
"""


@needs_r
def test_r_sees_the_same_data_and_repeats(project):
    project.study(STUDY).write("fits.R", SCRIPT).config(replications=40)
    project.command("run", "config.yaml", "--no-report", "-j2")
    table = project.table()
    python, r = (
        table[table["method"] == name].set_index("replication") for name in ("python", "same")
    )
    assert set(r["failure"].dropna()) == {"RError: too big"}
    assert set(r["warning"].dropna()) == {"RWarning: small"}
    good = r["failure"].isna()
    for name in ("estimate", "corner", "groups"):
        assert r[name][good].tolist() == pytest.approx(python[name][good].tolist())
    assert r["own"][good].is_unique and set(r["size"][good]) == {12}
    assert set(table["end"].dropna()) == {"low", "high"} and set(table["kind"].dropna()) == {
        "range"
    }
    assert '"R": "' in (project.out / "manifest.json").read_text()
    project.write("fits.R", SCRIPT + "\nother <- 1")
    said = project.command("run", "config.yaml", "--no-report", "-j1")
    assert "Reusing 40 stored" in said and "the file fits.R changed" in said
    assert_same(project.table(), table)


def test_without_rpy2_a_message_says_what_to_install(project):
    project.study(STUDY).write("fits.R", SCRIPT).write("blocked/rpy2.py", "raise ImportError")
    env = {"PYTHONPATH": str(project.folder / "blocked")}
    said = project.command("run", "config.yaml", status=2, env=env)
    assert "extra [r]" in said and "Traceback" not in said


@needs_r
def test_an_error_in_the_r_file_is_shown_without_a_traceback(project):
    project.study(STUDY).write("fits.R", "same <- function(")
    said = project.command("run", "config.yaml", status=2)
    assert "unexpected end of input" in said and "Traceback" not in said
