title: The kindergarten IQ retest
description: >
  IQs average 100 with an SD of 15 in both autumn and spring, and yet the lowest scorers rise and
  the highest fall. The weaker the correlation between the tests, the more they move.
study: ../simulations/regression_to_mean.py
analysis: ../analysis/regression_to_mean_figures.py
seed: 1886
replications: 4000
data: {model: bivariate, n: 200, average: 100, sd: 15, r: [0.6, 0.8, 0.95]}
methods:
  selected_group: {tail: [lowest, highest]}
labels:
  tail: Scorers
  tail=lowest: lowest 10%
  tail=highest: highest 10%
figures:
  - {kind: line, name: gain, measure: gain, x: r, color: tail}
