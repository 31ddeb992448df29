import pytest

import firth
import firth_trainer
from firth.search import cache, neighbors
from tests.helpers import create_model, generate_vectors
from tests.support.brute_force import generate_words

WORDS = generate_words(200)


@pytest.fixture
def model(tmp_path):
    return create_model(tmp_path / "m", WORDS, generate_vectors(200, 8))


@pytest.fixture
def searches(monkeypatch):
    """Return a list that gains an item for each search that the cache does not answer."""
    requests, select_top_k = [], neighbors._select_top_k

    def record_search(model, request, *arguments):
        requests.append(request)
        return select_top_k(model, request, *arguments)

    monkeypatch.setattr(neighbors, "_select_top_k", record_search)
    return requests


def test_repeated_search_is_cached_for_its_k(model, searches):
    first, second = model.neighbors("w1"), model.neighbors("W1")
    assert (first, first.exact, len(searches)) == (second, second.exact, 1)
    assert second.inputs[0].text == "W1"
    for word, k in [("w1", 3), ("w0", 20), ("w0", 30), ("w1", 20)] * 2:
        assert model.neighbors(word, k) == model.neighbors(word, k, exact=True)


@pytest.mark.parametrize(
    "options",
    [
        {"max_rank": 30},
        {"min_score": 0.75},
        {"include_inputs": True},
        {"exclude": WORDS[::2]},
        {"candidates": WORDS[::2]},
    ],
)
def test_filtered_search_neither_reads_nor_writes_cache(model, options):
    filtered = model.neighbors("w1", **options)
    assert model.neighbors("w1") == model.neighbors("w1", exact=True) != filtered
    assert model.neighbors("w1", **options) == filtered


def test_cache_honours_blocklist_and_versions(model, tmp_path):
    before = model.neighbors("w1")
    (tmp_path / "blocked").write_text(before[0].word)
    firth_trainer.add_blocklist(tmp_path / "m", tmp_path / "blocked")
    assert model.neighbors("w1")[:9] == before[1:]
    create_model(tmp_path / "m", WORDS, generate_vectors(200, 8, 1))
    newest = firth.load(tmp_path / "m")
    assert newest.neighbors("w1") == newest.neighbors("w1", exact=True) != model.neighbors("w1")


def test_least_recently_used_search_is_evicted(model, searches, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHED_SEARCHES", 2)
    for word in ("w1", "w2", "w1", "w3", "w1", "w2"):
        model.neighbors(word)
    assert [request.word_rank for request in searches] == [1, 2, 3, 2]


def test_changed_candidate_list_is_looked_up_again(model):
    candidates = ["w2", "w3"]
    for added in ("w4", "w5"):
        candidates.append(added)
        for _ in range(2):
            assert {word for word, _ in model.neighbors("w1", candidates=candidates)} == {
                *candidates
            }
