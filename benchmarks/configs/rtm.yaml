# 500 students under the ability model: the lowest 10%'s gain, and r.
study: ../../simulations/regression_to_mean.py
seed: 1
replications: 2000000
methods:
  selected_group:
