import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

import firth
from firth_trainer import add_blocklist, add_contexts, copy_model, train
from firth_trainer.methods.word2vec import weights
from tests.helpers import FAST_OPTIONS, TOPICS, create_model, generate_topic_lines, generate_vectors

LINES = [*generate_topic_lines(200), *["plum rarely"] * 4, *["plum often"] * 5]


@pytest.fixture(scope="module")
def corpus_path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("contexts") / "corpus.txt").write_text("\n".join(LINES))
    return path


@pytest.fixture(scope="module")
def model(corpus_path):
    train(corpus_path, corpus_path.with_name("m"), **FAST_OPTIONS)
    return add_contexts(corpus_path.with_name("m"), corpus_path, window=2)


def compute_expected_contexts(word):
    """Return the smoothed PMI and the count of each stored context, as Levy et al. (2015) define it."""
    pairs = Counter(
        (tokens[i], tokens[j])
        for tokens in map(str.split, LINES)
        for i in range(len(tokens))
        for j in range(len(tokens))
        if 0 < abs(i - j) <= 2
    )
    totals = Counter(first for first, _ in pairs.elements())
    normalizer = sum(total**0.75 for total in totals.values())
    cells = {
        second: (math.log2(count / totals[word] / (totals[second] ** 0.75 / normalizer)), count)
        for (first, second), count in pairs.items()
        if first == word != second
        and count >= max(5, 2 * totals[word] * totals[second] / totals.total())
    }
    return {context: cell for context, cell in cells.items() if cell[0] > 0}


def assert_contexts_equal(actual, expected):
    assert {c.word: c.count for c in actual} == {word: cell[1] for word, cell in expected.items()}
    assert [c.score for c in actual] == pytest.approx(
        [expected[c.word][0] for c in actual], abs=1e-4
    )
    assert [c.score for c in actual] == sorted((c.score for c in actual), reverse=True)


@pytest.mark.parametrize("word", ["plum", "often", "cello"])
def test_scores_and_counts_match_the_definition(model, word):
    assert_contexts_equal(model.contexts(word.upper(), k=99), compute_expected_contexts(word))
    assert model.contexts(word, k=2) == model.contexts(word, k=99)[:2]


def test_shared_contexts_have_the_lower_figures(model):
    plum, peach = map(compute_expected_contexts, ("plum", "peach"))
    expected = {word: np.minimum(plum[word], peach[word]) for word in plum.keys() & peach.keys()}
    assert len(expected) == 6
    assert_contexts_equal(model.contexts("plum", "peach", k=99), expected)
    assert model.contexts("plum", "cello") == []


def test_word_that_occurs_everywhere_marks_no_word(tmp_path):
    (path := tmp_path / "corpus.txt").write_text(
        "\n".join(f"the {line} the" for line in LINES[:200])
    )
    create_model(tmp_path / "m", ["the", *np.ravel(TOPICS)], generate_vectors(33, 4))
    assert {c.word for c in add_contexts(tmp_path / "m", path).contexts("plum")} == {*TOPICS[0]} - {
        "plum"
    }


def test_pair_seen_four_times_is_not_stored(model, corpus_path):
    assert model.contexts("rarely") == model.contexts("rarely", "plum") == []
    files = corpus_path.with_name("m").glob("2/parts/contexts/**/*.npy")
    stored = b"".join(path.read_bytes() for path in files)
    assert b"often" in stored
    assert b"rarely" not in stored
    with pytest.raises(firth.InvalidRequest, match="min_count"):
        add_contexts(corpus_path.with_name("m"), corpus_path, min_count=4)


@pytest.mark.parametrize("variant", ["subwords", "no subwords", "smoothed"])
def test_probability_is_that_of_the_raw_weights(corpus_path, tmp_path, monkeypatch, variant):
    captured, finish_training = [], weights.Weights.finish_training

    def capture_weights(self, loss, corpus, *arguments):
        self.apply_pending_deltas()
        captured[:] = corpus.words, expit(self.vectors @ self.contexts.T)
        return finish_training(self, loss, corpus, *arguments)

    def assert_probabilities_match(model):
        words, expected = captured
        contexts = [c for c in model.contexts("plum") if c.word in words]
        row = expected[words.index("plum"), [words.index(c.word) for c in contexts]]
        assert [c.probability for c in contexts] == pytest.approx(row, abs=0.01)

    monkeypatch.setattr(weights.Weights, "finish_training", capture_weights)
    if variant == "smoothed":
        monkeypatch.setattr(weights, "MIN_SMOOTHED_WORDS", 0)
    subwords = "off" if variant == "no subwords" else "3-6"
    options = FAST_OPTIONS | {"subwords": subwords, "embedding_dim": 0}
    train(corpus_path, tmp_path / "m", **options)
    add_contexts(tmp_path / "m", corpus_path, on_retrain="keep")
    copy_model(tmp_path / "m", tmp_path / "serving", serving_only=True)
    assert_probabilities_match(firth.load(tmp_path / "serving"))
    model = train(texts=LINES[:200], output=tmp_path / "m", seed=5, epochs=2, **options)
    assert [c.word for c in model.contexts("plum") if c.probability is None] == ["often"]
    assert_probabilities_match(model)


def test_imported_model_has_counts_without_probabilities(corpus_path, tmp_path):
    words = [word.title() for topic in TOPICS for word in topic]
    create_model(tmp_path / "m", words, generate_vectors(len(words), 4))
    contexts = add_contexts(tmp_path / "m", corpus_path).contexts("Plum")
    assert {c.word for c in contexts} <= set(TOPICS[0])
    assert {c.probability for c in contexts} == {None}


def test_phrases_are_contexts(tmp_path):
    (path := tmp_path / "corpus.txt").write_text(
        "\n".join(f"{line} new york" if "plum" in line else line for line in LINES)
    )
    train(path, tmp_path / "m", phrases=True, **FAST_OPTIONS)
    added = add_contexts(tmp_path / "m", path)
    rebuilt = train(path, tmp_path / "m", phrases=True, **FAST_OPTIONS)
    for model in (added, rebuilt):
        assert "plum" in {c.word for c in model.contexts("New York")}


def test_blocked_context_is_replaced_by_the_next(model, corpus_path, tmp_path):
    copy_model(corpus_path.with_name("m"), tmp_path / "m")
    for other in (None, "peach"):
        first, *rest = model.contexts("plum", other, k=4)
        (tmp_path / "list.txt").write_text(first.word)
        blocked = add_blocklist(tmp_path / "m", tmp_path / "list.txt", replace=True)
        assert blocked.contexts("plum", other, k=3) == rest


@pytest.mark.parametrize(
    ("text", "message"),
    [("unrelated text", "at least 2 of the model's"), ("plum peach", "5 times")],
)
def test_too_little_text_is_an_error(topics_copy, tmp_path, text, message):
    (tmp_path / "text.txt").write_text(text)
    with pytest.raises(firth.TrainingFailed, match=message):
        add_contexts(topics_copy, tmp_path / "text.txt")


@pytest.mark.parametrize("template", ["plum {}", "{} plum"])
def test_context_that_completes_a_blocked_phrase_is_omitted(model, corpus_path, tmp_path, template):
    copy_model(corpus_path.with_name("m"), tmp_path / "m")
    first, *rest = model.contexts("plum", k=4)
    (tmp_path / "list.txt").write_text(template.format(first.word))
    assert add_blocklist(tmp_path / "m", tmp_path / "list.txt").contexts("plum", k=3) == rest
