"""The estimators and tests for shares, as pure functions on arrays.

Each module builds on those above it:

- `partition`: sums by group, and cluster-robust variances.
- `shares`: each group's share, its effective sample size and its confidence interval.
- `annotator_effects`: how much more often one annotator finds an emotion than another.
- `adjusted_shares`: the shares adjusted for those effects, with their covariance.
- `bisection`: the search that inverts a test or an interval.
- `differences`: the tests of a pair of groups, and of whether any groups differ.
- `trends`: the test for a linear trend over periods.
- `multiplicity`: the correction of a run's p-values for the number of tests.
"""
