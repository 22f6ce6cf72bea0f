# Needs statsmodels. Run it with: mcstudy run examples/rare_events.yaml
title: Logistic regression with few events
description: How often does maximum likelihood fail, and does a weak prior mend its bias?
study: rare_events.py
seed: 7
replications: {mcse: {coverage: 0.01}, max: 2000}
data:
  n: [40, 80, 160]
  risk: [0.05, 0.2]
reference: maximum_likelihood
figures:
  - {kind: line, measure: failure_rate, x: n, column: risk}
  - {kind: line, measure: bias, x: n, column: risk}
  - {kind: line, measure: coverage, x: n, column: risk}
