"""A change in anything that a function reads recomputes it, and nothing else."""

import os
import shutil
import sys
import time

import pytest
from projects import GENERATE, HEAD, MEAN, Project, assert_same, wait_until

import mcstudy as mc

HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"


def estimates(results, method="m"):
    return set(results.replications.query("method == @method")["estimate"])


READERS = {
    "at load": "VALUE = np.loadtxt(HERE / 'da' 'ta' / ('v' + '.txt'))\ndef value(): return VALUE",
    "in a call": "def value(): return np.loadtxt(f\"{HERE}/data/{'V'.lower()}.txt\")",
    "cached": "import functools\n@functools.cache\n"
    "def value(): return float(next(HERE.glob('data/*')).read_text())",
    "unobserved": "import pyarrow.csv as csv\ndef value():\n"
    "    return float(csv.read_csv(str(HERE / 'data' / 'v.txt')).column_names[0])",
    "by a program": "import subprocess\n"
    "def value(): return float(subprocess.check_output(['cat', f'{HERE}/data/{chr(118)}.txt']))",
}


@pytest.mark.parametrize("reader", READERS)
def test_a_file_recomputes_what_read_it(project, reader, capsys):
    both = "\n@mc.method\ndef m(x): return value()\n@mc.method\ndef second(x): return value()"
    project.write("data/v.txt", "1\n").study(HERE, GENERATE, MEAN, READERS[reader], both).run()
    results = project.write("data/v.txt", "2\n").run()
    assert estimates(results) == estimates(results, "second") == {2}
    said = capsys.readouterr().out
    assert "Reusing 20 stored" in said and "because the file data/v.txt changed" in said
    assert list(results.manifest["files"]) == ["data/v.txt"]
    assert estimates(project.write("data/v.txt", "1\n").run()) == {1}
    assert "nothing to compute" in capsys.readouterr().out


def test_a_file_recomputes_only_the_scenarios_that_read_it(project, capsys):
    project.write("north.txt", "1").write("south.txt", "2").config(
        data={"site": ["north", "south"]}
    )
    generate = (
        "def generate(rng, site: str): return np.loadtxt(HERE / f'{site}.txt') + 0 * rng.random()"
    )
    project.study(HERE, generate, "\n@mc.method\ndef m(x): return x").run()
    assert estimates(project.write("south.txt", "3").run()) == {1, 3}
    assert "Reusing 20 stored results, computing 20" in capsys.readouterr().out


@pytest.mark.parametrize("when", ["VALUE = total()", "VALUE = None"])
def test_a_file_that_appears_counts(project, when):
    total = """
    def total():
        try:
            extra = float((HERE / ("extra" + ".txt")).read_text())
        except FileNotFoundError:
            extra = 0
        return extra + sum(float(path.read_text()) for path in HERE.glob("parts/*.txt"))
    """
    method = "\n@mc.method\ndef m(x): return VALUE or total()"
    project.write("parts/a.txt", "1").study(HERE, total, when, GENERATE, method).run()
    assert estimates(project.write("parts/b.txt", "2").run()) == {3}
    assert estimates(project.write("extra.txt", "4").run()) == {7}


@pytest.mark.parametrize(
    "use",
    [
        "importlib.import_module('plug' + 'in').VALUE",
        "runpy.run_path(str(HERE / 'plugin') + '.py')['VALUE']",
    ],
)
def test_a_module_counts_however_it_is_named(project, use, capsys):
    method = f"import importlib, runpy\n@mc.method\ndef m(x): return {use}"
    project.write("plugin.py", "VALUE = 1").study(HERE, GENERATE, MEAN, method).run()
    assert estimates(project.write("plugin.py", "VALUE = 2").run()) == {2}
    assert "Reusing 20 stored" in capsys.readouterr().out


def test_files_that_the_run_writes_are_no_inputs(project, capsys):
    project.write("log.txt", "").write("scratch.txt", "0").study(
        HERE,
        GENERATE,
        """
        import subprocess, tempfile

        if not (HERE / "table.npy").exists():
            np.save(HERE / "table.npy", np.arange(3))
        TABLE = np.load(HERE / "table.npy")

        @mc.method
        def m(x):
            if x[0] > 1.5:
                with open(HERE / "log.txt", "a") as log:
                    log.write("rare\\n")
            subprocess.run("echo $RANDOM > scratch.txt", shell=True, cwd=HERE, check=True)
            (HERE / "scratch.txt").read_text()
            with tempfile.TemporaryDirectory() as folder:
                np.save(f"{folder}/x.npy", x)
                return np.load(f"{folder}/x.npy")[0] + TABLE.sum()
        """,
    ).config(replications=60)
    assert project.run().manifest["files"] == {}
    project.run()
    assert "nothing to compute" in capsys.readouterr().out


def test_a_file_that_the_first_load_saved_counts_once_it_is_edited(project):
    download = """
    if not (HERE / "v.txt").exists():
        (HERE / "v.txt").write_text("1")
    VALUE = float((HERE / "v.txt").read_text())
    """
    project.study(HERE, download, GENERATE, "\n@mc.method\ndef m(x): return VALUE").run()
    assert estimates(project.write("v.txt", "2").run()) == {2}


@pytest.mark.parametrize("asks", ["(HERE / 'v.txt').is_file()", "exists(f'{HERE}/v.txt')"])
@pytest.mark.parametrize("use", ["value()", "AT_LOAD"])
def test_a_file_counts_that_was_looked_for_in_vain(project, asks, use):
    optional = f"""
    from os.path import exists
    def value(): return float((HERE / "v.txt").read_text()) if {asks} else 1.0
    """
    at_load = "AT_LOAD = value()" if use == "AT_LOAD" else ""
    method = f"\n@mc.method\ndef m(x): return {use}"
    stat = os.stat
    assert estimates(project.study(HERE, optional, at_load, GENERATE, method).run()) == {1}
    assert os.stat is stat
    assert project.experiment().status().missing == 0
    assert estimates(project.write("v.txt", "2").run()) == {2}


def test_an_empty_file_that_appears_is_a_signal_and_no_input(project):
    method = "\n@mc.method\ndef m(x): return time.sleep((HERE / 'pause').exists()) or 1"
    project.study(HERE, GENERATE, method).run()
    assert project.write("pause", "").experiment().status().missing == 0


@pytest.mark.parametrize(
    ("listing", "new"),
    [("glob('*/*.txt')", "a/3.txt"), ("glob('*/1.txt')", "b/1.txt"), ("rglob('*.txt')", "b/2.txt")],
)
def test_a_folder_that_is_listed_at_load_counts_for_the_call_that_reads_it(project, listing, new):
    study = f"""
    FILES = sorted((HERE / "sites").{listing})
    @mc.method
    def m(x): return sum(float(file.read_text()) for file in FILES)
    """
    project.write("sites/a/1.txt", "1").study(HERE, GENERATE, study).run()
    assert project.write("sites/a/notes.md", "1").experiment().status().missing == 0
    assert estimates(project.write(f"sites/{new}", "2").run()) == {3}


def test_a_file_counts_that_a_script_names(project):
    method = """
    @mc.method
    def m(x): return float(subprocess.check_output(["sh", "outer.sh"], cwd=HERE))
    """
    project.write("outer.sh", "sh inner.sh").write("inner.sh", "cat v.txt").write("v.txt", "1")
    project.study(HERE, "import subprocess", GENERATE, method).run()
    assert estimates(project.write("v.txt", "2").run()) == {2}


def test_a_package_reads_its_data_as_resources(project):
    methods = """
    import pkgutil, tools
    from importlib import resources

    @mc.method
    def m(x): return float((resources.files(tools) / "v.txt").read_text())

    @mc.method
    def second(x): return float(pkgutil.get_data("tools", "v.txt"))
    """
    project.write("tools/__init__.py", "").write("tools/v.txt", "1").study(GENERATE, methods).run()
    results = project.write("tools/v.txt", "2").run()
    assert estimates(results) == estimates(results, "second") == {2}


def test_an_edit_during_a_run_is_not_blended(project):
    method = """
    @mc.method
    def m(x):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return float((HERE / "v.txt").read_text())
    """
    project.write("v.txt", "1").study(HERE, GENERATE, method).config(replications=400)
    process = project.start("run", "config.yaml", "--no-report", "-j1", env={"PAUSE": "0.01"})
    wait_until(project.parts)
    project.write("new.txt", "2")
    (project.folder / "new.txt").replace(project.folder / "v.txt")
    assert "During the run, the file v.txt changed" in process.communicate()[0]
    assert process.returncode == 1
    assert estimates(project.write("v.txt", "1").run()) == {1}


@pytest.mark.parametrize("reader", ["at load", "in a call"])
def test_results_report_where_a_file_is_absent(project, tmp_path, reader):
    method = "\n@mc.method\ndef m(x): return value()"
    truth = "\ndef truth(): return value()"
    project.write("data/v.txt", "1").study(HERE, GENERATE, READERS[reader], method, truth)
    project.config(figures=[]).command("run", "config.yaml", "--no-report")
    laptop = Project(tmp_path / "laptop")
    shutil.copytree(project.folder, laptop.folder, ignore=lambda *_: ["data"], dirs_exist_ok=True)
    assert "absent here" in laptop.command("report", "config.yaml")
    assert "data/v.txt" in (laptop.out / "report.html").read_text("utf-8")
    assert_same(laptop.table(), project.table())


def test_a_name_counts_in_a_string_that_is_built_or_comes_from_the_config(project):
    project.study(
        GENERATE,
        """
        import pandas as pd
        CUT1, CUT2 = 0.0, 0.0

        @mc.method
        def m(x, rule="x > 0"):
            return len(pd.DataFrame({"x": x}).query(rule))
        """,
    ).config(methods={"m": {"rule": "x > @CUT2"}}).run()
    assert estimates(project.edit("0.0, 0.0", "0.0, -99.0").run()) == {10}


def test_a_measure_and_the_truth_follow_their_files(project):
    project.write("t.txt", "0").write("k.txt", "0").study(
        HERE,
        GENERATE,
        MEAN,
        "def truth(): return np.loadtxt(HERE / 't.txt')\n",
        "k = mc.Measure('k', lambda rows: 0 * rows.estimate + np.loadtxt(HERE / 'k.txt'))",
    )
    before = project.run().summary.set_index("measure")["value"]
    assert project.write("k.txt", "5").run().summary.set_index("measure")["value"]["k"] == 5
    after = project.write("t.txt", "1").run().summary.set_index("measure")["value"]
    assert after["bias"] == pytest.approx(before["bias"] - 1)


@pytest.fixture
def install(project, monkeypatch):
    """A library, which calls another that it requires."""
    folder = project.folder / "site-packages"

    def install(version):
        shutil.rmtree(folder, ignore_errors=True)
        for name, own, more in (("Fit-Lib", 1, "Requires-Dist: core\n"), ("core", version, "")):
            info = f"site-packages/{name.replace('-', '_')}-{own}.dist-info"
            project.write(f"{info}/METADATA", f"Name: {name}\nVersion: {own}\n{more}")
        project.write("site-packages/Fit_Lib-1.dist-info/top_level.txt", "fitting\n")
        project.write("site-packages/fitting.py", "from core import fit")
        project.write("site-packages/core.py", f"def fit(x): return {version}{' ' * version}")
        time.sleep(0.01)  # importlib.metadata goes by the folder's time

    monkeypatch.setenv("PYTHONPATH", str(folder))
    project.study(GENERATE, MEAN, "@mc.method\ndef m(x):\n import fitting\n return fitting.fit(x)")
    return install


def test_no_cell_blends_two_versions_of_a_library(project, install):
    def run(*more, status=0):
        return project.command("run", "config.yaml", "--no-report", "-j1", *more, status=status)

    install(1)
    run()
    install(2)
    assert "computed with core 1 (now 2)" in run()
    assert set(project.table().query("method == 'm'")["estimate"]) == {1}
    said = run("--set", "replications=30")
    assert "Reusing 20 stored" in said and "m: 30 replications, because core 1 (now 2)" in said
    assert set(project.table().query("method == 'm'")["estimate"]) == {2}


def test_collecting_names_a_mix_of_versions(project, install):
    for version in (1, 2):
        install(version)
        said = project.command("run", "config.yaml", "-j1", "--shard", f"{version}/2")
        assert "20" in said and "40" not in said
    assert "mix core 1 (now 2)" in project.command("report", "config.yaml", status=1)
    project.command("run", "config.yaml", "--no-report")
    assert set(project.table().query("method == 'm'")["estimate"]) == {2}


def test_a_changed_default_is_said_to_change_the_draws(project, capsys):
    project.config(data={"n": [10, 20]}).run()
    project.edit("n: int = 10", "n: int = 20").run()
    assert "default of n changed from 10 to 20, which changes" in capsys.readouterr().out


def test_recompute_replaces_what_no_fingerprint_sees(project, monkeypatch, capsys):
    project.study(GENERATE, MEAN, "@mc.method\ndef m(x): return float(os.environ['VALUE'])")
    monkeypatch.setenv("VALUE", "1")
    project.run()
    (first,) = project.parts()
    monkeypatch.setenv("VALUE", "2")
    assert "Reusing 20 stored" in project.command(
        "run", "config.yaml", "--no-report", "--recompute", "m"
    )
    assert estimates(project.run()) == {2} and first in project.parts()
    assert project.experiment().prune().results == 20
    with pytest.raises(mc.InputError, match="Did you mean 'mean'"):
        project.experiment().run(recompute="maen")


def test_a_study_in_a_package_imports_relatively(project):
    project.write("paper/__init__.py", "from . import fits").write("paper/fits.py", "VALUE = 1")
    project.write("paper/studies/__init__.py", "").config(study="paper/studies/first.py")
    text = f"{HEAD}from .. import fits\n{GENERATE}@mc.method\ndef m(x): return fits.VALUE"
    project.write("paper/studies/first.py", text).run()
    assert estimates(project.write("paper/fits.py", "VALUE = 2").run()) == {2}
    assert "paper" not in sys.modules


def test_a_method_depends_on_a_file_of_its_own(project, capsys):
    method = "@mc.method(depends_on='tool.cfg')\ndef m(x): return 1"
    project.write("tool.cfg", "a").study(GENERATE, MEAN, method).run()
    project.write("tool.cfg", "b").run()
    assert "Reusing 20 stored results, computing 20:\n  m: " in capsys.readouterr().out
