title: Least squares against least absolute deviations
description: >
  How precise are the slopes by squared, absolute and Huber's loss, under errors of several kinds?
  Efficiency is the variance of the reference method's slope over a method's own, so above 1 the
  method is the more precise.
study: ../simulations/l1_vs_l2.py
analysis: ../analysis/l1_vs_l2_figures.py
seed: 1757
replications: 4000
data:
  errors: [normal, small_effects, laplace, t, contaminated, cauchy]
  n: [20, 50, 100, 300, 1000]
methods:
  least_squares:
  lad:
  huber:
reference: least_squares
measures:
  efficiency: {variance_ratio: estimate}
labels:
  least_squares: Least squares
  lad: LAD
  huber: Huber
  errors: ""
  normal: normal errors
  small_effects: small-effects errors
  laplace: Laplace errors
  t: Student's t errors
  contaminated: contaminated errors
  cauchy: Cauchy errors
  efficiency: Efficiency
  estimate: Slope
figures:
  - kind: line
    name: efficiency
    measure: efficiency
    x: n
    color: errors
    column: method
    where: {method: {except: least_squares}, errors: {except: cauchy}}
    log_y: true
    width: double
  - kind: line
    name: standard_error
    measure: empirical_se
    x: n
    column: errors
    where: {errors: {except: cauchy}}
    log_y: true
  - {kind: distribution, name: slopes, column: errors, where: {n: median}}
