import numpy as np
import pytest

from firth.text.ngram_batches import compute_batch_fingerprints
from firth.text.ngrams import NgramScheme
from firth.text.subwords import Subwords

WORDS = ["</s>", "", "a", "apricot", "größe", "привет", "日本語", "a😀b", "x" * 70, "</s>"] * 2


@pytest.mark.parametrize("lengths", [(3, 6), (1, 1), (1, 4), (9, 12)])
@pytest.mark.parametrize("words", [WORDS, ["</s>"], ["ab"]])
def test_batch_fingerprints_equal_those_of_each_word(lengths, words):
    scheme = NgramScheme(*lengths)
    expected = [scheme.compute_fingerprints(word) for word in words]
    fingerprints, counts = compute_batch_fingerprints(words, scheme)
    assert counts.tolist() == list(map(len, expected))
    assert fingerprints.tolist() == [value for values in expected for value in values]


def test_batch_vectors_are_bit_identical_to_those_of_each_word():
    scheme, random = NgramScheme(buckets=100), np.random.default_rng(0)
    subwords = Subwords(
        scheme,
        random.normal(size=(5, 8)).astype(np.float32),
        random.integers(-1, 5, 100),
        np.unique(scheme.compute_fingerprints("apricots")),
    )
    for word, vector, coverage in zip(WORDS, *subwords.compose_vectors(WORDS), strict=True):
        expected_vector, expected_coverage = subwords.compose_vector(word)
        assert (vector.tobytes(), coverage) == (expected_vector.tobytes(), expected_coverage)
