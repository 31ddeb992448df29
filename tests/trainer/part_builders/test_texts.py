import csv

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import log_softmax

import firth
import firth_trainer
from firth.loaded_model import open_model
from firth.parts.texts import TEXTS, find_terms
from firth_trainer.part_builders.texts import lsa
from firth_trainer.part_builders.texts.contrastive import compute_gradient
from firth_trainer.part_builders.texts.hyperparameters import SHORT_PASSAGES
from firth_trainer.part_builders.texts.teacher import solve_sparse_ridge
from firth_trainer.part_builders.texts.terms import compute_term_weights, dampen_counts
from tests.helpers import (
    FAST_OPTIONS,
    TOPICS,
    create_model,
    generate_topic_lines,
    generate_vectors,
    get_data_path,
)
from tests.support.brute_force import normalize_vectors

LINES = generate_topic_lines(300)
HALVES = [" ".join(topic[:4]) for topic in TOPICS], [" ".join(topic[4:]) for topic in TOPICS]


def compute_cosine(model, a, b):
    return np.dot(*model.embed([a, b]))


def matches_topics(model):
    cosines = model.embed(HALVES[0]) @ model.embed(HALVES[1]).T
    return cosines.argmax(axis=1).tolist() == [0, 1, 2, 3]


def find_rows(directory, words):
    table = open_model(directory).get_part(TEXTS)
    return find_terms(table.keys, table.terms, words).tolist()


def test_gradient_equals_finite_differences():
    def compute_loss(sums):
        first, second = np.split(sums / np.linalg.norm(sums, axis=1, keepdims=True), 2)
        logits = first @ second.T / 0.2
        return -0.2 * (log_softmax(logits, 0) + log_softmax(logits, 1)).trace()

    sums = generate_vectors(8, 3).astype(np.float64)
    steps = 1e-5 * np.eye(24).reshape(24, 8, 3)
    expected = [(compute_loss(sums + step) - compute_loss(sums - step)) / 2e-5 for step in steps]
    assert compute_gradient(sums, 0.2).ravel() == pytest.approx(expected, abs=1e-5)


def test_ridge_equals_the_normal_equations():
    features, targets = generate_vectors(40, 10), generate_vectors(40, 3, 1)
    expected = np.linalg.solve(features.T @ features + 0.3 * np.eye(10), features.T @ targets)
    assert solve_sparse_ridge(csr_array(features), targets, 0.3) == pytest.approx(
        expected, abs=1e-4
    )


def test_lsa_equals_an_exact_svd(monkeypatch):
    monkeypatch.setattr(lsa, "RESIDUAL_WEIGHT", 0)
    random = np.random.default_rng(0)
    counts = csr_array(random.poisson(0.7, (40, 12)).astype(np.float32))
    weights = compute_term_weights(counts)
    passages = normalize_vectors(dampen_counts(counts).toarray() * weights)
    _, values, axes = np.linalg.svd(passages, full_matrices=False)
    spectrum = values**SHORT_PASSAGES.spectrum_power
    expected = weights[:, None] * axes.T * spectrum / spectrum[:3].mean()
    actual = lsa.fit_lsa(list("abcdefghijkl"), counts, 12, False, SHORT_PASSAGES, random)
    assert actual @ actual.T == pytest.approx(expected @ expected.T, abs=1e-3)


def test_embedding_is_the_weighted_sum_of_rows(topics_directory):
    model, table = firth.load(topics_directory), open_model(topics_directory).get_part(TEXTS)
    rows = table.rows[np.array(find_rows(topics_directory, ["plum", "cello"]))]
    expected = normalize_vectors(np.array([1 + np.log(2), 1]) @ rows)
    assert model.embed(["Plum, cello plum!"])[0] == pytest.approx(expected, abs=1e-6)
    assert (model.dim, model.embedding_dim, model.info()["embedding_dim"]) == (16, 512, 512)
    assert matches_topics(model)


def test_embedding_does_not_depend_on_the_batch(topics_directory):
    model = firth.load(topics_directory)
    texts = [f"{line} {line[:9]}s x{i}" for i, line in enumerate(LINES[:40])] + ["", "plum " * 9000]
    np.testing.assert_array_equal(model.embed(texts), [model.embed([text])[0] for text in texts])


def test_unknown_token_matches_itself(topics_directory):
    model = firth.load(topics_directory)
    assert compute_cosine(model, "plum harvest", "plum qzxj harvest") < 0.95
    cosines = model.embed(["plum pizza", "plum qzxj", *LINES]) @ model.embed(["pizza"])[0]
    assert cosines[0] > 0.5 > 2 * cosines[1:].max()


def test_same_text_gives_the_same_table(corpus, topics_directory, tmp_path):
    model = firth_trainer.train(texts=corpus.open(), output=tmp_path / "topics", **FAST_OPTIONS)
    assert model.info()["content_id"] == firth.load(topics_directory).info()["content_id"]


@pytest.mark.parametrize(
    "options",
    [
        {"texts": [" ".join(LINES[:20])]},
        {"texts": ["a b"] * 50, "embedding_dim": 1},
        {"texts": [[f"SKU-{i % 7}", f"SKU-{i % 5}"] for i in range(99)], "tokenizer": "ids"},
        {"texts": ["我们 去 北京 大学", "今天 北京 天气 很 好"] * 20},
    ],
)
def test_small_corpora_get_a_table(tmp_path, options):
    model = firth_trainer.train(output=tmp_path / "m", **FAST_OPTIONS, **options)
    vectors, unusable = model.embed_with_report([entry.word for entry in model.words()])
    assert not unusable
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    if model.embedding_dim > 1:
        assert ((vectors @ vectors.T).argmax(axis=1) == np.arange(len(vectors))).all()


@pytest.mark.parametrize(("from_model", "min_cosine"), [(True, 0.9999), (False, 0.9)])
def test_new_versions_stay_comparable(topics_copy, from_model, min_cosine):
    parent = firth.load(topics_copy)
    options = {"from_model": topics_copy, "threads": 1} if from_model else FAST_OPTIONS
    model = firth_trainer.train(
        texts=generate_topic_lines(600, seed=1), output=topics_copy, **options
    )
    assert np.vecdot(parent.embed(LINES), model.embed(LINES)).min() > min_cosine


def test_embedding_dim_of_zero_drops_the_table_from_updates_too(topics_copy):
    options = {"texts": LINES, "output": topics_copy}
    model = firth_trainer.train(**options, **FAST_OPTIONS, embedding_dim=0)
    updated = firth_trainer.train(**options, from_model=topics_copy, threads=1)
    assert (model.info()["parts"], model.embedding_dim, updated.embedding_dim) == ([], 16, 16)


def test_imported_model_is_fitted_to_a_corpus(corpus, tmp_path, cli):
    words = [word.title() for topic in TOPICS for word in topic] + ["Nectarine"]
    vectors = generate_vectors(33, 20) / 3 + generate_vectors(4, 20, 1)[np.arange(33) // 8 % 4]
    imported = create_model(tmp_path / "m", words, vectors, subwords="off")
    adapted = firth_trainer.train(corpus, tmp_path / "adapted", from_model=tmp_path / "m")
    assert cli("add", "texts", tmp_path / "m", corpus, "--embedding-dim", 128)[0] == 0
    model = firth.load(tmp_path / "m")
    assert (imported.embedding_dim, model.embedding_dim, adapted.embedding_dim) == (20, 128, 512)
    assert model.info()["content_id"] != imported.info()["content_id"]
    np.testing.assert_array_equal(*model.embed(["(Plum), CELLO.", "plum cello"]))
    for fitted in (model, adapted):
        assert matches_topics(fitted)
        # The corpus lacks this word, so only its imported vector relates it to a topic.
        assert (fitted.embed(HALVES[0]) @ fitted.embed(["nectarine"])[0]).argmax() == 0


def test_forms_share_a_row_and_rare_words_have_none(tmp_path):
    with get_data_path("domain/banking/train.csv").open() as file:
        texts = [row["text"] for row in csv.DictReader(file)][::8] + ["my card xanthium"] * 4
    firth_trainer.train(texts=texts, output=tmp_path / "m", dim=16, epochs=1, threads=1)
    card, cards, unseen, rare = find_rows(tmp_path / "m", ["card", "cards", "carding", "xanthium"])
    assert card == cards == unseen != rare == -1


def test_teacher_is_distilled_and_outlives_a_retrain(encoder_source, tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text("a dog\na puppy\nthe invoice\nthe bill\n" * 9)
    firth_trainer.train(corpus, tmp_path / "m", **FAST_OPTIONS)
    model = firth_trainer.add_texts(tmp_path / "m", corpus, teacher=encoder_source)
    assert compute_cosine(model, "dog", "puppy") > 0.3 > compute_cosine(model, "dog", "bill")
    assert model.info()["parts"] == ["texts"]
    retrained = firth_trainer.train(corpus, tmp_path / "m", **FAST_OPTIONS)
    np.testing.assert_array_equal(retrained.embed(["a dog"]), model.embed(["a dog"]))
