"""Brute-force references for nearest-neighbor queries."""

import numpy as np
import pytest


def normalize_vectors(vectors):
    vectors = np.asarray(vectors, np.float64)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def generate_words(count):
    return [f"w{i}" for i in range(count)]


def compute_top_k(scores, k, is_allowed):
    order = [i for i in np.argsort(-scores, kind="stable") if is_allowed(i)][:k]
    return [(f"w{i}", pytest.approx(scores[i], abs=2e-6, rel=2e-5)) for i in order]
