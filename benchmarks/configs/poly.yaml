# 50 training and 200 test points: the test MSE of degrees 0 to 12.
study: ../../simulations/polynomial_overfitting.py
seed: 1
replications: 2000000
methods:
  test_error:
