title: SER coverage in vertical strips
description: >
  The share of points within one and two SERs of the regression line, overall and in ten strips,
  as the sample grows and as the cloud departs from an even scatter about a line.
study: ../simulations/ser_coverage.py
analysis: ../analysis/ser_coverage_figures.py
seed: 1951
replications: 2000
data:
  shape: [line, fan, curve]
  n: [30, 100, 1000, 5000]
methods:
  overall: {k: [1, 2]}
  in_strips: {k: [1, 2]}
  strip_profile:
measures:
  within_band: {ratio: [hits, points]}
figures: []
