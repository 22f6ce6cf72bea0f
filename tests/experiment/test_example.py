"""A study with statsmodels, from its pilot to a revised paper."""

import shutil
import warnings

import pytest
from projects import ROOT, assert_same, wait_until

import mcstudy as mc

sm = pytest.importorskip("statsmodels.api")


def test_from_pilot_to_revision(project, capsys):
    shutil.copy(ROOT / "examples" / "rare_events.py", project.folder / "study.py")
    precision = {"mcse": {"coverage": 0.03}, "max": 150}
    project.config(replications=precision, data={"n": [40], "risk": 0.05})
    project.config(methods=["maximum_likelihood"])
    published = project.run(jobs=2).replications
    assert "× maximum_likelihood: did not converge" in capsys.readouterr().out
    failed = published.dropna(subset="failure")
    assert 0 < len(failed) < len(published) / 2
    assert failed["warning"].str.contains("Warning").any()

    first = int(failed.query("failure == 'did not converge'")["replication"].iloc[0])
    replay = project.experiment().replay(first)
    assert replay.differences == []
    with warnings.catch_warnings(action="ignore"):
        assert not sm.Logit(*replay.data[::-1]).fit(disp=False).mle_retvals["converged"]

    # The referees want another method, another scenario and more replications.
    project.config(replications=200, data={"n": [40, 80], "risk": 0.05}, methods=None)
    parts = project.parts()
    with project.start("run", "config.yaml", "-j", 1) as killed:
        wait_until(lambda: project.parts() != parts)
        killed.kill()
    revised = project.run(jobs=2).replications
    kept = revised.query("n == 40 and method == 'maximum_likelihood'")[: len(published)]
    assert_same(kept.astype(object), published.astype(object))
    assert revised.query("method == 'penalized'")["failure"].isna().all()

    project.edit("strength: float = 1.0", "strength: float = 2.0")
    assert "penalized: 400 replications, because" in repr(project.experiment().dry_run())
    assert project.experiment().status().missing == 400
    assert project.experiment().verify()


def test_its_config_is_valid():
    mc.Experiment(ROOT / "examples" / "rare_events.yaml").check()
