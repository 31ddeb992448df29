import faiss
import numpy as np
import pytest

from firth.arrays import normalize_rows
from firth.storage.matrix import EmbeddingMatrix
from firth_trainer.publisher.index_codes import GridEncoder, assign_lists
from tests.helpers import generate_vectors


@pytest.mark.parametrize("code_count", [16, 32])
def test_grid_encoder_is_as_accurate_as_faiss(code_count):
    units = normalize_rows(generate_vectors(2000, 32))
    quantizer = faiss.ProductQuantizer(32, code_count, 4)
    quantizer.train(units)
    encoder = GridEncoder(quantizer)
    codes = faiss.pack_bitstrings(encoder.find_codes(units), 4)
    nearest = quantizer.decode(quantizer.compute_codes(units))
    assert (
        np.square(quantizer.decode(codes) - units).sum() < 1.02 * np.square(nearest - units).sum()
    )
    if quantizer.dsub > 1:
        equalized = quantizer.decode(encoder.encode_rows(units))
        assert np.vecdot(units, equalized).std() < 0.8 * np.vecdot(units, nearest).std()
    else:
        np.testing.assert_array_equal(encoder.encode_rows(units), codes)


def test_words_get_two_distinct_lists_even_if_most_are_equal():
    vectors = generate_vectors(2000, 32)
    vectors[100:] = vectors[100]
    first, second = assign_lists(EmbeddingMatrix(vectors), 40, 1).T
    assert (first != second).all()
