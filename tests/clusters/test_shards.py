"""Shards for any scheduler, and collecting them."""

import shutil

import pytest
from projects import GENERATE, MEAN, MEDIAN, assert_same

import mcstudy as mc
from mcstudy.store import reader


@pytest.fixture
def sweep(project):
    return project.study(GENERATE, MEAN, MEDIAN).config(replications=90, data={"n": [3, 4]})


def test_shards_write_only_the_store_and_collect_to_a_local_run(sweep):
    shards = [sweep.start("run", "config.yaml", "--shard", f"{i}/3", "-j", 1) for i in (3, 1)]
    assert [shard.communicate()[0].endswith("is done.\n") for shard in shards] == [True, True]
    assert [path.name for path in sweep.out.iterdir()] == ["_store"]

    output = sweep.command("report", "config.yaml", status=1)
    assert "120 of 360 results are missing" in output and "n=4: replications" in output
    assert [path.name for path in sweep.out.iterdir()] == ["_store"]
    assert "PARTIAL" in sweep.command("report", "config.yaml", "--partial")
    assert "Partial" in (sweep.out / "partial" / "report.html").read_text("utf-8").title()
    partial = mc.load(sweep.out / "partial")
    assert partial.design.partial and set(partial.summary["replications"]) == {60}

    sweep.experiment().run_shard("2/3", jobs=2)
    sweep.command("report", "config.yaml")
    assert_same(sweep.table(), sweep.fresh())


def test_stores_merge_by_copying(sweep):
    for shard in ("1/2", "2/2", "2/5"):
        machine = sweep.folder / shard.replace("/", " of ")
        sweep.experiment(machine).run_shard(shard, jobs=1)
        shutil.copytree(machine, sweep.out, dirs_exist_ok=True)
    assert sweep.experiment().status().missing == 0
    assert_same(sweep.run().replications, sweep.fresh())


def test_a_shard_opens_no_part_of_its_siblings(sweep, monkeypatch):
    sweep.experiment(methods=["mean"]).run_shard("1/2", jobs=1)  # before a method was added
    sibling, opened, read_index = sweep.parts(), [], reader.read_index

    def watched(path, *arguments):
        opened.append(path)
        return read_index(path, *arguments)

    monkeypatch.setattr(reader, "read_index", watched)
    sweep.experiment().run_shard("2/2", jobs=1)
    assert opened and set(opened).isdisjoint(sibling)


def test_another_number_of_shards_reuses_the_work(sweep, capsys):
    for shard in ("1/2", "2/2"):
        sweep.experiment().run_shard(shard, jobs=1)
    capsys.readouterr()
    sweep.experiment().run_shard("3/7")
    assert "nothing to compute" in capsys.readouterr().out


def test_a_shard_that_does_not_exist(sweep):
    assert "I from 1 to N" in sweep.command("run", "config.yaml", "--shard", "9/8", status=2)
    assert not sweep.out.exists()
