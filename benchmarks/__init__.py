"""Benchmarks of Firth and its peers. Run from the repository root: `python -m benchmarks.training`."""
