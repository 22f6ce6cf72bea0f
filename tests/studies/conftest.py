from functools import cache

import pytest
from studies.running import ROOT

import mcstudy as mc


@pytest.fixture(scope="session")
def experiment(tmp_path_factory):
    """A shipped config by name, with one results folder for all the tests."""
    folder = tmp_path_factory.mktemp("shipped")
    return lambda name: mc.Experiment(
        ROOT / "configs" / f"{name}.yaml", out=folder / name, formats=["png"], quiet=True
    )


@pytest.fixture(scope="session")
def shipped(experiment):
    """The results of a shipped config, at its own seed and replications."""
    return cache(lambda name: experiment(name).run(jobs=1, report=False))
