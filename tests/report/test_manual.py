"""The manual's pages on measures, figures and input tables."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

import mcstudy as mc
from mcstudy.figures.kinds import KINDS
from mcstudy.measures import declared

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def examples(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    for folder in ("configs", "simulations"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["measures", "figures", "input-tables"])
def test_the_python_examples_hold(name):
    exec("\n".join(examples(name, "python")), {"__name__": "manual"})


def test_the_figures_and_the_analysis_file_reach_the_report():
    Path("configs/analysis.py").write_text(examples("figures", "python")[-1])
    keys = yaml.safe_load(examples("figures", "yaml")[0]) | {"analysis": "analysis.py"}
    config = Path("configs/mean_interval.yaml")
    config.write_text(config.read_text() + yaml.safe_dump(keys))
    folder = mc.run(config, replications=20, jobs=1).folder
    drawn = {path.stem for path in folder.glob("figures/*.svg")}
    assert drawn == {"one_dataset", "coverage_line", "intervals", "se_distribution"}
    assert "Coverage was never below" in (folder / "report.html").read_text("utf-8")


def test_every_measure_and_kind_is_there():
    assert all(f"| `{name}` |" in page("measures") for name in declared.AUTOMATIC)
    assert all(f"`{{{kind}: " in page("measures") for kind in declared.KINDS)
    assert all(f"| `{kind}` |" in page("figures") for kind in KINDS)
