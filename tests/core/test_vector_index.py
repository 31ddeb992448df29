import faiss
import numpy as np
import pytest

from firth.arrays import normalize_rows
from firth.vector_index import pad_rows


@pytest.mark.parametrize("prefix_size", [4096, 8192])
def test_prefix_search_matches_id_selector(large_model, prefix_size):
    model, vectors = large_model
    index, directions = model._model.index, normalize_rows(vectors[::1000])
    assert index.get_prefix_size(prefix_size - 1) == prefix_size
    selector = faiss.IDSelectorRange(0, prefix_size)
    _, expected = index.faiss_index.search(
        pad_rows(directions, index.faiss_index.d), 50, params=faiss.SearchParameters(sel=selector)
    )
    np.testing.assert_array_equal(
        index.find_candidates(directions, 50, prefix_size, True), expected
    )
    assert index.faiss_index.ntotal == len(vectors)
