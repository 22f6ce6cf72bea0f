title: SER coverage under other errors
description: The rule of 68% belongs to normal errors. Laplace errors give more, and uniform ones fewer.
study: ../simulations/ser_coverage.py
analysis: ../analysis/ser_coverage_figures.py
seed: 1951
replications: 2000
data:
  errors: [normal, laplace, uniform, t]
  n: 2000
methods:
  overall: {k: [0.5, 1, 1.5, 2, 3]}
  in_strips: {k: 1}
measures:
  within_band: {ratio: [hits, points]}
figures: []
