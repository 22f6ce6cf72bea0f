title: Overfitting in three bases
description: >
  Powers, sines and cosines, and exponentials fitted to a noisy sine curve, with x near 1,000,000.
  The degree is the number of terms beside the intercept.
study: ../simulations/polynomial_overfitting.py
analysis: ../analysis/polynomial_overfitting_figures.py
seed: 1901
replications: 2000
data: {design: fixed, n: 30, centre: 1000000}
methods:
  training_error: &bases {basis: [polynomial, trigonometric, exponential]}
  test_error: *bases
  bias_and_variance: *bases
measures:
  median_test_mse: {median: test_mse}
  low_test_mse: {quantile: [test_mse, 0.1]}
  high_test_mse: {quantile: [test_mse, 0.9]}
figures: []
