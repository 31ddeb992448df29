import json
import sys
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

import firth
from firth.parts.topics import TopicModel
from firth_trainer import add_blocklist, add_topics, copy_model, train
from firth_trainer.part_builders.topics import passages
from tests.helpers import FAST_OPTIONS, TOPICS, generate_topic_lines

pytest.importorskip("tomotopy")

LINES = generate_topic_lines(400)
# With only as many topics as were planted, the sampler can stay in a local optimum.
OPTIONS = {"topics": 10}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("lda")
    (directory / "corpus.txt").write_text("\n".join(f"The {line} 1999." for line in LINES))
    train(directory / "corpus.txt", directory / "m", **FAST_OPTIONS)
    add_topics(directory / "m", directory / "corpus.txt", **OPTIONS)
    return directory


@pytest.fixture(scope="module")
def model(directory):
    return firth.load(directory / "m")


def sum_planted_shares(topics):
    """Return the total share of the `topics` whose words are nearly all from each planted topic."""
    return [
        sum(t.share for t in topics if sum(p for word, p in t.results if word in planted) > 0.9)
        for planted in TOPICS
    ]


def test_planted_topics_are_recovered(model):
    topics = model.topics(k=999)
    assert sum_planted_shares(topics) == pytest.approx([0.25] * 4, abs=0.03)
    assert [topic.id for topic in topics] == list(range(10))
    assert [topic.share for topic in topics] == sorted((t.share for t in topics), reverse=True)
    assert sum(score for _, score in topics[0].results) == pytest.approx(1, abs=1e-4)


def test_word_and_text_have_their_topics(model):
    assert sum_planted_shares(model.topics(word="Plum")) == pytest.approx([1, 0, 0, 0], abs=0.03)
    mixture = model.topics("The plum, peach and cherry; a cello.")
    assert sum_planted_shares(mixture) == pytest.approx([0.75, 0, 0.25, 0], abs=0.04)
    assert mixture.inputs[0].missing == ["the", "and", "a"]
    assert model.topics(word="the") == model.topics("the 1999") == []
    with pytest.raises(firth.InvalidRequest, match="either a word or a text"):
        model.topics("plum", word="plum")


def test_inference_approximates_the_exact_posterior():
    topic_model = object.__new__(TopicModel)
    topic_model.probabilities = np.random.default_rng(0).dirichlet(np.ones(6), 3).T
    topic_model._prior, topic_model._weights = np.array([1.0, 0.6, 0.4]), np.ones(6)
    for tokens in ([2], [0, 0, 1, 3, 4, 5]):
        assignments = np.array(list(product(range(3), repeat=len(tokens))))
        counts = np.eye(3)[assignments].sum(axis=1)
        joint = topic_model.probabilities[tokens, assignments].prod(axis=1)
        joint *= np.exp(gammaln(counts + topic_model._prior).sum(axis=1))
        expected = joint @ counts / joint.sum() / len(tokens)
        assert topic_model.infer_shares(np.array(tokens)) == pytest.approx(expected, abs=0.03)


def test_records_with_several_lines_are_documents(directory, topics_copy, tmp_path):
    records = [json.dumps({"text": line.replace(" ", "\n")}) for line in LINES]
    (path := tmp_path / "corpus.jsonl").write_text("\n".join(records))
    model = add_topics(topics_copy, path, stop_word=["Plum"], **OPTIONS)
    assert sum_planted_shares(model.topics()) == pytest.approx([0.25] * 4, abs=0.04)
    assert model.topics("plum") == []
    assert add_topics(topics_copy, path, stop_word=["Plum"], **OPTIONS).topics() == model.topics()


@pytest.mark.parametrize("separator", ["\n", " "])
def test_wrapped_text_and_one_long_line_become_passages(
    topics_copy, tmp_path, monkeypatch, separator
):
    monkeypatch.setattr(passages, "MAX_TOKENS", 6000)
    monkeypatch.setattr(passages, "SAMPLE_RUN_LENGTH", 500)
    random = np.random.default_rng(0)
    words = [word for i in range(16) for word in random.choice(TOPICS[i % 4], 800)]
    lines = [" ".join(words[i : i + 2]) for i in range(0, len(words), 2)]
    (tmp_path / "corpus.txt").write_text(separator.join(lines))
    model = add_topics(topics_copy, tmp_path / "corpus.txt", **OPTIONS)
    assert min(sum_planted_shares(model.topics())) > 0.15


@pytest.mark.parametrize(("is_shuffled", "expected_count"), [(False, 20), (True, 400)])
def test_only_continuous_lines_are_joined(is_shuffled, expected_count):
    random = np.random.default_rng(0)
    lines = random.integers(20, size=(400, 5)) + np.arange(400)[:, None] // 40 * 20
    tokens = (random.permutation(lines) if is_shuffled else lines).ravel()
    resized = passages._resize_lines(passages.Passages(tokens, np.arange(2000) // 5))
    assert len(resized.split_tokens()) == expected_count


def test_blocked_word_is_replaced_by_the_next(directory, model, tmp_path):
    copy_model(directory / "m", tmp_path / "m")
    first, *rest = model.topics(k=4)[0].results
    (tmp_path / "list.txt").write_text(first.word)
    assert add_blocklist(tmp_path / "m", tmp_path / "list.txt").topics(k=3)[0].results == rest


def test_too_little_text_is_an_error(topics_copy, tmp_path):
    (tmp_path / "text.txt").write_text("plum peach")
    with pytest.raises(firth.TrainingFailed, match="at least 40 passages"):
        add_topics(topics_copy, tmp_path / "text.txt")


def test_without_the_extra_queries_work_and_building_fails_early(directory, monkeypatch):
    monkeypatch.delitem(sys.modules, "firth_trainer.part_builders.topics.lda")
    monkeypatch.delattr("firth_trainer.part_builders.topics.lda")
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    assert firth.load(directory / "m").topics("plum")
    with pytest.raises(firth.MissingExtra, match="topics extra"):
        add_topics(directory / "m", directory / "missing.txt")
    texts = iter(LINES)
    with pytest.raises(firth.TrainingFailed, match=r"topics extra.*--drop-parts"):
        train(texts=texts, output=directory / "m", **FAST_OPTIONS)
    assert list(texts) == LINES
