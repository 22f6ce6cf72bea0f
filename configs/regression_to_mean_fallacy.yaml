title: The regression fallacy
description: >
  The lowest 10% get a treatment that does nothing. A paired test mistakes regression to the mean
  for an effect; a randomised control group does not.
study: ../simulations/regression_to_mean.py
analysis: ../analysis/regression_to_mean_figures.py
seed: 1886
replications: 10000
data:
  model: [ability, literal]
methods:
  paired_test:
  control_group:
  ancova:
  selected_group: {test: [pre, post]}
reference: control_group
labels:
  method=paired_test: Paired test
  method=control_group: Control group
  method=ancova: ANCOVA
  model: Model
figures:
  - {kind: lollipop, name: rejection, measure: rejection, column: model}
  - {kind: distribution, name: estimates, output: estimate}
