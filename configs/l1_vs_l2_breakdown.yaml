title: Breakdown under outliers
description: A growing share of the points is recorded 50 too high, in y or in x.
study: ../simulations/l1_vs_l2.py
analysis: ../analysis/l1_vs_l2_figures.py
seed: 1757
replications: 1000
data:
  outliers_in: [y, x]
  outliers: [0, 0.01, 0.02, 0.04, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]
methods:
  least_squares:
  lad:
  huber:
figures: []
