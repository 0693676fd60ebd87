"""Metrics, intervals and tests, as pure functions on arrays. docs/methods.md describes them.

`outcomes` turns labels and predictions into counts, and `metrics` turns counts into scores.
`resampling` repeats the counting under random weights, from which `intervals` and `differences`
derive their intervals and p-values.
"""
