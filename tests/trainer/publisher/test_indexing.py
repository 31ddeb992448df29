import faiss
import numpy as np
import pytest

from firth.storage.manifest import IndexRecord
from firth.vector_index import VectorIndex
from tests.helpers import create_model
from tests.support.brute_force import compute_top_k, generate_words, normalize_vectors

TRIPLES = np.random.default_rng(9).integers(20_000, size=(200, 3))
ANALOGIES = [dict(zip("abc", (f"w{i}" for i in triple), strict=True)) for triple in TRIPLES]
WORDS = [query["a"] for query in ANALOGIES]


@pytest.fixture(scope="module")
def ivf_model(large_model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("firth_trainer.publisher.indexing.MIN_IVF_ELEMENTS", 0)
        directory = tmp_path_factory.mktemp("ivf") / "m"
        model = create_model(directory, generate_words(30_000), large_model[1])
    assert model._model.manifest.index.factory.startswith("IVF")
    return model


def measure_recall(model, route, queries, **options):
    actual, expected = (model.batch(route, queries, exact=e, **options) for e in (False, True))
    return np.mean([len({*a} & {*b}) / len(b) for a, b in zip(actual, expected, strict=True)])


@pytest.mark.parametrize(
    ("route", "queries", "options"),
    [
        ("neighbors", WORDS, {}),
        ("neighbors", WORDS[:30], {"k": 100}),
        ("neighbors", WORDS, {"max_rank": 7000}),
        ("neighbors", WORDS, {"max_rank": 20_000}),
        ("neighbors", [{"positive": WORDS[i : i + 5]} for i in range(100)], {}),
        ("analogy", ANALOGIES, {}),
        ("analogy", ANALOGIES[:50], {"method": "mul"}),
    ],
)
def test_ivf_index_keeps_recall_on_held_out_queries(ivf_model, route, queries, options):
    assert measure_recall(ivf_model, route, queries, **options) >= 0.99


def test_ivf_search_scans_few_codes_and_returns_each_word_once(ivf_model, large_model):
    faiss.cvar.indexIVF_stats.reset()
    rankings = ivf_model.batch("neighbors", WORDS, exact=False)
    assert 0 < faiss.cvar.indexIVF_stats.ndis < len(WORDS) * len(ivf_model) / 2
    assert rankings == [ivf_model.neighbors(word) for word in WORDS]
    normalized = normalize_vectors(large_model[1])
    expected = compute_top_k(normalized @ normalized[7], 10, lambda i: i != 7)
    assert ivf_model.neighbors("w7") == expected
    assert len({word for word, _ in ivf_model.neighbors("w1", 300)}) == 300
    assert [word for word, _ in ivf_model.neighbors("w20250", 2)] == ["w20000", "w20001"]


def test_content_id_does_not_depend_on_index(ivf_model, large_model):
    assert ivf_model._model.content_digest == large_model[0]._model.content_digest


def test_ivf_index_with_fixed_probes_is_searched(large_model):
    """Release 0.2.0 stored this kind of index for more than a million words."""
    units = normalize_vectors(large_model[1][:3000, :32]).astype(np.float32)
    index = faiss.index_factory(32, "IVF10,PQ32x4fs", faiss.METRIC_INNER_PRODUCT)
    index.train(units[:700])
    index.add(units)
    index.nprobe = index.nlist
    record = IndexRecord(kind="quantised", factory="IVF10,PQ32x4fs", candidates=50, probes=2)
    for are_words in (True, False):
        ranks = VectorIndex(index, record, 3000).find_candidates(units[:20], 50, 3000, are_words)
        assert ranks[:, 0].tolist() == list(range(20))
