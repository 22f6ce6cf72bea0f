title: SER coverage of a new point
description: >
  The line is fitted to evenly spaced points, and a new point is drawn at their centre (0), at their
  edge (1) or beyond it.
study: ../simulations/ser_coverage.py
analysis: ../analysis/ser_coverage_figures.py
seed: 1951
replications: 20000
data:
  design: even
  n: [5, 10, 30, 100]
  new_at: [0, 0.5, 1, 1.5, 2]
methods:
  new_point:
figures: []
