title: SER coverage in real data
description: >
  Samples from the heights and weights of 4,995 British women in 1951 (Kendall and Stuart). Each
  class of height is a strip. For Galton's table of 1886, set the shape to galton.
study: ../simulations/ser_coverage.py
analysis: ../analysis/ser_coverage_figures.py
seed: 1951
replications: 2000
data:
  shape: british_women
  n: 5000
methods:
  overall:
  in_strips: {strips: 11}
  strip_profile: {strips: 11}
measures:
  within_band: {ratio: [hits, points]}
figures: []
