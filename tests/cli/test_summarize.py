import html
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from measures.plain import draw, long_table

REFERENCE = os.environ.get("MCSTUDY_REFERENCE")
OPTIONS = "--estimate estimate --se se --truth 2 --method method --replication replication"


def summarize(folder, file, options):
    command = [sys.executable, "-m", "mcstudy", "summarize", file, *shlex.split(options)]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


@pytest.mark.skipif(not REFERENCE, reason="needs MCSTUDY_REFERENCE")
@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("misim.csv", "--estimate b --truth 0.5 --replication dataset --reference CC"),
        (
            "morris_2019.dta",
            "--estimate theta --truth -0.5 --replication idrep --by dgm --reference Weibull",
        ),
    ],
)
def test_normal_mcses_match_rsimsum(tmp_path, file, options):
    path = Path(REFERENCE, file)
    done = summarize(tmp_path, path, f"{options} --se se --method method --mcse normal --out s.csv")
    assert done.returncode == 0, done.stderr
    expected = pd.read_csv(path.with_suffix(".expected.csv"))
    keys = list(expected.columns.drop(["value", "mcse"]))
    found = expected[keys].merge(pd.read_csv(tmp_path / "s.csv"), "left", validate="1:1")
    print(abs(found[["value", "mcse"]] - expected[["value", "mcse"]]).max())
    for column in ("value", "mcse"):
        np.testing.assert_allclose(found[column], expected[column], rtol=0, atol=1e-6)


def test_it_prints_a_table_and_the_report_says_how_to_make_it_again(tmp_path):
    rows = long_table(*draw(1, 400))
    rows.loc[0, "se"] = np.nan
    rows.to_csv(tmp_path / "my rows.csv", sep=";", decimal=",")
    done = summarize(tmp_path, "my rows.csv", f"{OPTIONS} --report 'a b'")
    assert done.returncode == 0, done.stderr
    header, bias = (line.split() for line in done.stdout.splitlines()[:2])
    means = rows.groupby("method")["estimate"].mean() - 2
    assert header == ["Measure", "new", "old"] and bias[1::2] == [f"{m:z.2f}" for m in means]
    assert "'se' is missing in 1 row of 800" in done.stdout
    page = (tmp_path / "a b/report.html").read_text(encoding="utf-8")
    command = html.unescape(re.search("<pre>mcstudy summarize (.*?)</pre>", page)[1])
    file, *options = shlex.split(command)
    assert options.pop() == "--report=a b"
    assert done.stdout.startswith(summarize(tmp_path, file, shlex.join(options)).stdout or "?")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("method,replication,estimate,s_e\na,1,1,1\n", "has no column 'se'"),
        (
            "method,replication,estimate,se\na,1,1,1\na,2,oops,1\n",
            "line 3, column 'estimate'.*oops",
        ),
        ("method,replication,estimate,se\na,7,1,1\na,7,2,1\n", "Replication 7 .*more than once"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, text, message):
    (tmp_path / "rows.csv").write_text(text)
    done = summarize(tmp_path, "rows.csv", f"{OPTIONS} --out s.csv --report report")
    assert done.returncode == 2 and re.search(message, done.stderr)
    assert "Traceback" not in done.stderr and os.listdir(tmp_path) == ["rows.csv"]
