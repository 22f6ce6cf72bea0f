title: Fathers and sons
description: >
  The first score is a father's height in inches and the second his son's. Sons are an inch taller
  on average, but the sons of the tallest fathers are shorter than their fathers.
study: ../simulations/regression_to_mean.py
analysis: ../analysis/regression_to_mean_figures.py
seed: 1886
replications: 4000
data: {model: bivariate, n: 1000, average: 68, sd: 2.7, shift: 1, r: 0.5}
methods:
  selected_group: {share: [0.01, 0.1, 0.25, 0.5], tail: [lowest, highest]}
figures: []
