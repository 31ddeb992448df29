import numpy as np
import pytest

import firth
from tests.support.brute_force import generate_words


def test_batch_matches_single_queries_with_per_item_errors(large_model):
    model, _ = large_model
    one, missing, bad, other = model.batch(
        "neighbors", ["w1", "nope", {"k": 0}, {"word": "w2", "k": 5}], k=2
    )
    assert (one, other) == (model.neighbors("w1", 2), model.neighbors("w2", 5))
    assert (type(missing), type(bad)) == (firth.UnknownWord, firth.InvalidRequest)


@pytest.mark.parametrize("options", [{}, {"encoding_format": "base64"}, {"normalize": True}])
def test_large_vector_batch_matches_single_queries(large_model, options):
    model, words = large_model[0], [*generate_words(3000)[::7], "W5", "w1 w2"]
    *actual, missing = model.batch("vector", [*words, "nope"], **options)
    np.testing.assert_array_equal(actual, [model.vector(word, **options) for word in words])
    assert isinstance(missing, firth.UnknownWord)
    assert isinstance(model.batch("vector", [*words, ""])[-1], firth.InvalidRequest)


def test_large_exact_batch_matches_single_searches(large_model):
    words = [f"w{i}" for i in range(19_900, 20_020)]
    queries = [{"a": "w1", "b": word, "c": "w2"} for word in words]
    batched = large_model[0].batch("analogy", queries, exact=True, method="mul", k=30)
    assert batched == [
        large_model[0].analogy(**query, exact=True, method="mul", k=30) for query in queries
    ]
