title: Maximum likelihood
description: >
  Assuming normal errors gives least squares, and assuming Laplace errors gives LAD. In large
  samples, each assumption does best on its own kind of error.
study: ../simulations/l1_vs_l2.py
analysis: ../analysis/l1_vs_l2_figures.py
seed: 1757
replications: 1000
data:
  errors: [normal, laplace, t]
  n: 500
methods:
  least_squares:
  lad:
  maximum_likelihood: {assumed: [normal, laplace, t]}
reference: least_squares
measures:
  efficiency: {variance_ratio: estimate}
figures: []
