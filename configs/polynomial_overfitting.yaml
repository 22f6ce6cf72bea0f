title: Polynomial overfitting
description: >
  Polynomials of degree 0 to 12 fitted to a noisy sine curve. The fixed design has exact theory. In
  the random one, the test points can fall beyond the training points.
study: ../simulations/polynomial_overfitting.py
analysis: ../analysis/polynomial_overfitting_figures.py
seed: 1901
replications: 4000
data:
  design: [fixed, random]
  n: [20, 50, 200]
methods:
  training_error:
  test_error:
  bias_and_variance:
  choose_degree: {criterion: [loocv, aic, bic]}
measures:
  median_test_mse: {median: test_mse}
  low_test_mse: {quantile: [test_mse, 0.1]}
  high_test_mse: {quantile: [test_mse, 0.9]}
  median_chosen_mse: {median: chosen_mse}
figures: []
