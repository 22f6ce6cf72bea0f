# 100 points, 10% with ten times the SD: the least-squares and exact LAD slopes.
study: ../../simulations/l1_vs_l2.py
seed: 1
replications: 2000000
data:
  errors: contaminated
methods:
  least_squares:
  lad:
