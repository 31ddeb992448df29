from functools import partial
from operator import ne

import numpy as np
import pytest

import firth_trainer
from tests.helpers import create_model, generate_vectors
from tests.support.brute_force import compute_top_k, generate_words, normalize_vectors


@pytest.mark.parametrize(("words", "max_pairs"), [(5, 100), (700, 10**9), (700, 700 * 250)])
def test_stored_neighbors_match_brute_force(tmp_path, monkeypatch, words, max_pairs):
    monkeypatch.setattr("firth_trainer.part_builders.neighbors.BLOCK_ROWS", 100)
    monkeypatch.setattr("firth_trainer.part_builders.neighbors.MAX_PAIRS", max_pairs)
    vectors = generate_vectors(words, 24)
    create_model(tmp_path / "m", generate_words(words), vectors)
    model = firth_trainer.add_neighbors(tmp_path / "m")
    cosines = normalize_vectors(vectors) @ normalize_vectors(vectors).T
    table = np.load(tmp_path / "m/2/parts/neighbors/ranks.npy")
    np.testing.assert_array_equal(table, np.argsort(-cosines)[: max_pairs // words, :32])
    for word, k in [(0, 10), (words - 1, 10), (3, 30), (3, 31), (3, 200)]:
        assert model.neighbors(f"w{word}", k) == compute_top_k(cosines[word], k, partial(ne, word))
    assert model.neighbors(negative="w3") == compute_top_k(-cosines[3], 10, partial(ne, 3))


def test_stored_neighbors_bypass_index_and_are_rebuilt_for_new_vectors(tmp_path, monkeypatch, cli):
    create_model(tmp_path / "m", generate_words(200), generate_vectors(200, 24))
    assert cli("add", "neighbors", tmp_path / "m")[0] == 0
    vectors = generate_vectors(300, 24, seed=1)
    vectors[100:150] = vectors[100]
    model = create_model(tmp_path / "m", generate_words(300), vectors)
    assert [word for word, _ in model.neighbors("w140", 3)] == ["w100", "w101", "w102"]
    nearest = model.neighbors("w7", 40)
    assert model.neighbors("w7", exclude=[word for word, _ in nearest[:30]]) == nearest[30:]
    monkeypatch.setattr("firth.vector_index.VectorIndex.find_candidates", None)
    assert model.neighbors("w7", 2) == compute_top_k(
        normalize_vectors(vectors) @ normalize_vectors(vectors[7]), 2, partial(ne, 7)
    )
