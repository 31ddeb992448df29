import numpy as np
import pytest

import firth_trainer
from tests.helpers import FAST_OPTIONS, create_model, generate_vectors
from tests.support.brute_force import generate_words, normalize_vectors


def test_embed_is_weighted_centered_mean(corpus, tmp_path):
    model = firth_trainer.train(corpus, tmp_path / "m", embedding_dim=0, **FAST_OPTIONS)
    entries = model.words()
    frequencies = np.array([entry.count for entry in entries]) / sum(
        entry.count for entry in entries
    )
    weights, normalized = (
        1e-3 / (1e-3 + frequencies),
        normalize_vectors([model.vector(entry.word) for entry in entries]),
    )
    centered = normalized - np.average(normalized, 0, frequencies * weights)
    text = f"{entries[0].word.upper()}, qzxj {entries[9].word} {entries[9].word}!"
    np.testing.assert_allclose(
        model.embed([text])[0],
        normalize_vectors(weights[[0, 9, 9]] @ centered[[0, 9, 9]]),
        atol=1e-5,
    )


def test_unusable_text_matches_only_itself(tmp_path):
    model = create_model(
        tmp_path / "m", generate_words(200), generate_vectors(200, 300), subwords="off"
    )
    vectors, unusable = model.embed_with_report(
        ["Pizza ", "pizza", "", "---", *generate_words(200)]
    )
    assert unusable == [0, 1, 2, 3]
    cosines = vectors[:4] @ vectors.T
    assert cosines[0, 1] == pytest.approx(1)
    assert np.abs(np.triu(cosines[1:, 1:], 1)).max() < 0.3
