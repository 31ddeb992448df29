"""Numba kernels: the update step, its SIMD primitives, sampling, and n-gram tables."""
