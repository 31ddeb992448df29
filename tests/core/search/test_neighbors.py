import numpy as np
import pytest

import firth
from tests.support.brute_force import compute_top_k, normalize_vectors


def test_quantized_index_keeps_recall_on_held_out_queries(large_model):
    model, vectors = large_model
    assert model.info()["index"] == "quantised"
    assert min(model.info()["recall"].values()) >= 0.99
    normalized, triples = (
        normalize_vectors(vectors),
        np.random.default_rng(9).integers(20_000, size=(300, 3)),
    )
    analogies = [dict(zip("abc", (f"w{i}" for i in triple), strict=True)) for triple in triples]
    for route, queries, options in [
        ("neighbors", [query["a"] for query in analogies], {}),
        ("neighbors", [query["a"] for query in analogies[:50]], {"k": 100}),
        ("neighbors", [query["a"] for query in analogies], {"max_rank": 20_000}),
        ("neighbors", [query["a"] for query in analogies], {"max_rank": 7000}),
        ("analogy", analogies, {"max_rank": 8192}),
        ("analogy", analogies, {}),
        ("analogy", analogies, {"method": "mul"}),
    ]:
        actual, expected = (
            model.batch(route, queries, exact=exact, **options) for exact in (False, True)
        )
        assert (
            np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(actual, expected, strict=True)])
            >= 0.99
        )
    actual = model.neighbors("w7")
    assert actual.exact is model.neighbors("w7", max_rank=8192).exact is False
    assert [score for _, score in actual] == pytest.approx(
        [normalized[int(w[1:])] @ normalized[7] for w, _ in actual], abs=1e-6
    )
    assert model.neighbors("w7", exact=True) == compute_top_k(
        normalized @ normalized[7], 10, lambda i: i != 7
    )


def test_search_returns_k_results_and_breaks_ties_by_rank(large_model):
    model, _ = large_model
    nearest = [word for word, _ in model.neighbors("w7", 300, exact=True)]
    assert len(model.neighbors("w7", exclude=nearest)) == 10
    assert len(model.neighbors("w7", max_rank=12)) == 10
    assert len(model.neighbors("w7", 40_000)) == 29_999
    assert [word for word, _ in model.neighbors("w20250", 3)] == ["w20000", "w20001", "w20002"]


def test_unreadable_index_falls_back_to_exact_search(topics_directory, monkeypatch, caplog):
    expected = firth.load(topics_directory).neighbors("plum")

    def raise_read_error(_):
        raise RuntimeError("unknown index type")

    monkeypatch.setattr("faiss.read_index", raise_read_error)
    assert firth.load(topics_directory).neighbors("plum") == expected
    assert "firth add index" in caplog.text
