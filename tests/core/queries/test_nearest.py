import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from tests import oracles
from tests.helpers import create_model
from tests.support.brute_force import compute_top_k, generate_words, normalize_vectors

rank_lists = st.lists(st.integers(0, 39), max_size=12)


@given(
    word=st.integers(0, 39),
    k=st.sampled_from([1, 3, 10, 1000]),
    min_score=st.none() | st.sampled_from([-0.3, 0.1, 0.9]),
    max_rank=st.none() | st.integers(1, 400),
    candidates=st.none() | rank_lists,
    exclude=rank_lists,
    include_inputs=st.booleans(),
    exact=st.booleans(),
)
def test_neighbors_match_brute_force(
    small_model, word, k, min_score, max_rank, candidates, exclude, include_inputs, exact
):
    model, vectors = small_model
    scores = normalize_vectors(vectors) @ normalize_vectors(vectors[word])

    def is_allowed(i):
        listed = (candidates is None or i in candidates) and i not in exclude
        return (
            listed
            and (include_inputs or i != word)
            and i < (max_rank or 400)
            and scores[i] >= (min_score or -2)
        )

    actual = model.neighbors(
        f"w{word}",
        k,
        min_score=min_score,
        max_rank=max_rank,
        candidates=candidates and [f"w{i}" for i in candidates],
        exclude=[f"w{i}" for i in exclude],
        include_inputs=include_inputs,
        exact=exact,
    )
    assert (actual, actual.exact) == (compute_top_k(scores, k, is_allowed), True)


def test_queries_match_gensim(small_model, run_oracle):
    model, vectors = small_model
    expected_rankings, similarity, odd_word = run_oracle(
        oracles.query_gensim, generate_words(len(vectors)), vectors
    )
    rankings = [
        model.neighbors("w1"),
        model.neighbors(positive=["w1", "w2"], negative="w3"),
        model.neighbors(vector=vectors[4] * 1e-30),
        model.analogy("w1", "w2", "w3"),
        model.analogy("w1", "w2", "w3", method="mul"),
    ]
    for actual, expected in zip(rankings, expected_rankings, strict=True):
        assert actual == [(word, pytest.approx(score, rel=1e-4)) for word, score in expected]
    assert model.similarity("w1", "w2") == pytest.approx(similarity, abs=1e-6)
    assert model.odd_one_out(generate_words(5))[0].word == odd_word


def test_single_word_model_has_no_neighbors(tmp_path):
    model = create_model(tmp_path / "m", ["only"], [[1, 2, 3]])
    assert model.neighbors("only") == model.analogy("only", "only", "only", method="mul") == []
    assert model.neighbors("only", include_inputs=True) == [("only", pytest.approx(1))]


def test_skip_variants_excludes_spelling_variants(cased_model):
    kept = {word for word, _ in cased_model.neighbors("tree", skip_variants=True)}
    assert kept == {"Paris", "PARIS", "ice_cream", "hot-dog", "café", "free", "km/h"}


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"word": ""},
        {"word": "x" * 1025},
        {"word": "tree", "k": 0},
        {"word": "tree", "topn": 3},
        {"word": "tree", "positive": ["free"]},
        {"positive": "tree", "negative": "tree"},
        {"vector": [1.0]},
        {"vector": [0.0] * 8},
        {"vector": [float("nan")] * 8},
        {"word": "\ud800"},
    ],
    ids=lambda query: ascii(query)[:40],
)
def test_invalid_query_is_rejected(cased_model, query):
    with pytest.raises(firth.InvalidRequest):
        cased_model.neighbors(**query)
