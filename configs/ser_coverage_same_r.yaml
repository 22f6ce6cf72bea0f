title: The same correlation with different SDs
description: Two clouds with r = 0.7 look differently tight, and their SER bands hold the same share.
study: ../simulations/ser_coverage.py
analysis: ../analysis/ser_coverage_figures.py
seed: 1951
replications: 2000
data:
  - {r: 0.7, sd_x: 1, sd_y: 1}
  - {r: 0.7, sd_x: 2, sd_y: 2}
methods:
  overall:
  in_strips:
measures:
  within_band: {ratio: [hits, points]}
figures: []
