# 1,000 bivariate normal points with r = 0.5: coverage in 10 strips.
study: ../../simulations/ser_coverage.py
seed: 1
replications: 2000000
methods:
  in_strips:
measures:
  within_band: {ratio: [hits, points]}
