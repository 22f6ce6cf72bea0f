import pytest
import yaml
from studies.running import ROOT

import mcstudy as mc

STUDIES = ("regression_to_mean", "ser_coverage", "l1_vs_l2", "polynomial_overfitting")
CONFIGS = sorted(path for study in STUDIES for path in (ROOT / "configs").glob(f"{study}*.yaml"))


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_a_shipped_config_ends_in_a_report_with_theory_and_findings(config, tmp_path):
    results = mc.run(config, out=tmp_path, jobs=1, set={"replications": 40, "formats": ["png"]})
    findings = (tmp_path / "report.html").read_text("utf-8").partition("Findings</h2>")[2]
    assert findings.lstrip().startswith("<p>")
    assert results.replications["failure"].isna().all()
    assert len(results.theory)
    declared = {figure["name"] for figure in yaml.safe_load(config.read_bytes())["figures"]}
    assert declared < {path.stem for path in (tmp_path / "figures").glob("*.png")}
