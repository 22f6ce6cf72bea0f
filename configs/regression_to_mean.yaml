title: Regression to the mean
description: >
  500 students take a test twice, with nothing done in between. The lowest scorers gain when both
  tests measure an ability with noise, and not when the post-test is the pre-test plus noise.
study: ../simulations/regression_to_mean.py
analysis: ../analysis/regression_to_mean_figures.py
seed: 1886
replications: 10000
data:
  model: [ability, literal]
  noise_sd: [2.5, 5, 10]
methods:
  selected_group: {share: [0.01, 0.05, 0.1, 0.25, 0.5], tail: [lowest, highest]}
  change_line:
figures: []
