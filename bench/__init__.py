"""Benchmarks of pylda beside its peers. Run ``python -m bench --help`` from a checkout."""
