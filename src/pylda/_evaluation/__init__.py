"""Judging a model: held-out results, and the comparison with the NumPy reference."""
