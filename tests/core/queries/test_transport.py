import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import firth
from firth.arrays import normalize_rows
from tests import oracles
from tests.helpers import create_model, generate_vectors

WORDS = [f"w{i}" for i in range(400)]
VECTORS = generate_vectors(len(WORDS), 8)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return create_model(tmp_path_factory.mktemp("transport") / "m", WORDS, VECTORS)


def test_equals_gensim(model, run_oracle):
    random = np.random.default_rng(0)
    pairs = [
        [[*random.choice(WORDS[:60], length), "unknown"] for length in lengths]
        for lengths in [(1, 1), (1, 7), (9, 4), (30, 30), (300, 45)]
    ]
    actual = [model.similarity(*map(" ".join, pair), metric="wmd").distance for pair in pairs]
    expected = run_oracle(oracles.compute_wmd_with_gensim, WORDS, VECTORS, pairs)
    assert actual == pytest.approx(expected, abs=1e-5)


def test_equal_lengths_give_the_best_assignment(model):
    ranks = np.random.default_rng(0).integers(30, size=(2, 25))
    distances = cdist(*normalize_rows(VECTORS)[ranks])
    expected = distances[linear_sum_assignment(distances)].mean()
    result = model.similarity(*(" ".join(WORDS[i] for i in row) for row in ranks), metric="wmd")
    assert result.distance == pytest.approx(expected, abs=1e-5)
    assert result == pytest.approx(1 / (1 + expected), abs=1e-5)


def test_order_case_and_punctuation_do_not_count(model):
    result = model.similarity("w1 w2 w3", "W3, w1 and w2!", metric="wmd")
    assert (result, result.distance) == (1, 0)
    assert [resolved.missing for resolved in result.inputs] == [[], ["and"]]


def test_guessed_words_follow_the_texts_in_inputs(topics_directory):
    model = firth.load(topics_directory)
    result = model.similarity("violins plum", "cello", metric="wmd", min_coverage=0)
    assert [resolved.source for resolved in result.inputs] == ["text", "text", "subwords"]
    result = model.similarity("violins plum", "cello", metric="wmd", oov="error")
    assert result.inputs[0].missing == ["violins"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"b": " ".join(WORDS[:301])}, firth.InvalidRequest, "b: .* at most 300 distinct"),
        ({"b": "w1 " * 4000}, firth.InvalidRequest, "b: .* at most 10000"),
        ({"b": "w1 " * 400, "metric": "cosine"}, firth.InvalidRequest, "b: .* at most 1,024"),
        ({"b": "w2", "context": "w1 w2"}, firth.InvalidRequest, "context: does not apply"),
        ({"b": "?! unknown"}, firth.UnknownWord, "no vector for any word"),
    ],
)
def test_invalid_texts_are_refused(model, options, error, message):
    with pytest.raises(error, match=message):
        model.similarity("w1", **{"metric": "wmd"} | options)
