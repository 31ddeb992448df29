import numpy as np
import pytest

from tests.support.brute_force import normalize_vectors


def test_vector_and_dot_product_match_stored_vectors(small_model):
    model, vectors = small_model
    assert model.vector("w3").tobytes() == vectors[3].tobytes()
    np.testing.assert_allclose(
        model.vector("w3", normalize=True), normalize_vectors(vectors[3]), atol=1e-6
    )
    assert model.similarity("w1", "w2", metric="dot") == pytest.approx(
        vectors[1] @ vectors[2], abs=1e-5
    )
