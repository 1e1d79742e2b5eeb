"""Measurements of hipc beside its peers. `python -m benchmarks --help` lists them."""
