title: Regression to the mean in real data
description: >
  Samples from Galton's 928 children and their mid-parents (1886), and from the heights and weights
  of 4,995 British women in 1951 (Kendall and Stuart). Distances are in standard units.
study: ../simulations/regression_to_mean.py
analysis: ../analysis/regression_to_mean_figures.py
seed: 1886
replications: 4000
data:
  model: [galton, british_women]
  n: 1000
methods:
  standard_units: {share: [0.05, 0.1, 0.25]}
measures:
  won_back: {ratio: [recovered, distance]}
figures: []
