title: Least squares against least absolute deviations
description: >
  The precision of three estimates of a slope under six kinds of error. Efficiency is the variance
  of the least-squares slope over a method's own, so above 1 the method is the more precise.
study: ../simulations/l1_vs_l2.py
analysis: ../analysis/l1_vs_l2_figures.py
seed: 1757
replications: 4000
data:
  errors: [normal, small_effects, laplace, t, contaminated, cauchy]
  n: [20, 50, 100, 300, 1000]
methods:
  least_squares:
  lad:
  huber:
reference: least_squares
measures:
  efficiency: {variance_ratio: estimate}
labels:
  method=least_squares: Least squares
  method=lad: LAD
  method=huber: Huber
  errors: Errors
  errors=small_effects: small effects
  errors=laplace: Laplace
  errors=cauchy: Cauchy
figures: []
