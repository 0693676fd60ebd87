"""The estimators and tests for shares, as pure functions on arrays.

Each module builds on those above it:

- `partition`: sums by group, and cluster-robust variances.
- `shares`: each group's share, its effective sample size and its confidence interval.
- `weighted_shares`: the interval of a share of likes, views or the like.
- `annotator_effects`: how much more often one annotator finds an emotion than another.
- `adjusted_shares`: the shares adjusted for those effects, with their covariance.
- `bisection`: the search that inverts a test or an interval.
- `differences`: the tests of a pair of groups, and of whether any groups differ.
- `time_series` and `trends`: the tests for a linear trend, and for a change at an event.
- `pseudo_outcomes`, `least_squares` and `regression`: the shares adjusted for controls.
- `log_odds`: the terms that set some texts apart.
- `multiplicity`: the correction of a run's p-values for the number of tests.
"""
