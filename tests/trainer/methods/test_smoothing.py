import numpy as np
import pytest

import firth
from firth.search import resolution
from firth_trainer import import_vectors, train
from firth_trainer.methods import induction
from firth_trainer.methods.affixes import find_prefix_pairs, find_suffix_pairs
from tests.support.inflected_text import (
    STEMS,
    TOPIC_OF_WORD,
    UNSEEN_WORDS,
    compute_topic_share,
    generate_inflected_lines,
)

OPTIONS = {"dim": 32, "epochs": 8, "threads": 1}
LINES = generate_inflected_lines()
WORDS = [stems[1] + "ed" for stems in STEMS]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    train(texts=LINES, output=(path := tmp_path_factory.mktemp("smoothed") / "m"), **OPTIONS)
    return path


@pytest.fixture(scope="module")
def model(directory):
    return firth.load(directory)


@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_look_alike_words_are_not_neighbors(tmp_path, method):
    smoothed, raw = (
        train(texts=LINES, output=tmp_path / str(polish), polish=polish, method=method, **OPTIONS)
        for polish in (True, False)
    )
    cosines = [
        np.mean([m.similarity("b" + word[1:], "k" + word[1:]) for word in WORDS])
        for m in (smoothed, raw)
    ]
    assert cosines[0] < cosines[1]
    assert compute_topic_share(smoothed, WORDS) > 0.9


def test_inflections_stay_regular(model):
    a = STEMS[0][1]
    answers = [model.analogy(a, a + "ed", stems[2], k=1)[0].word for stems in STEMS[2:]]
    assert np.mean(np.array(answers) == [stems[2] + "ed" for stems in STEMS[2:]]) > 0.8


def test_training_is_deterministic_and_retraining_is_aligned(model, tmp_path):
    first = train(texts=LINES, output=tmp_path / "m", **OPTIONS)
    second = train(texts=LINES, output=tmp_path / "m", seed=1, **OPTIONS)
    for word in (WORDS[0], UNSEEN_WORDS[0]):
        assert first.vector(word).tobytes() == model.vector(word).tobytes()
        assert first.vector(word, normalize=True) @ second.vector(word, normalize=True) > 0.8


def test_resumed_run_is_identical(model, tmp_path):
    def interrupt(status):
        if status.stage == "Training" and status.done > status.total / 2:
            raise KeyboardInterrupt

    options = OPTIONS | {"texts": LINES, "output": tmp_path / "m", "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        train(progress=interrupt, **options)
    resumed = train(resume=True, **options)
    for word in (WORDS[0], UNSEEN_WORDS[0]):
        assert resumed.vector(word).tobytes() == model.vector(word).tobytes()


def test_unknown_word_follows_its_stem_and_has_a_confidence(model):
    assert compute_topic_share(model, UNSEEN_WORDS) > 0.9
    assert min(model.resolve(word).confidence for word in UNSEEN_WORDS) > 0.8
    assert model.resolve(WORDS[0]).confidence is None


def test_unlikely_guess_is_refused_unless_min_coverage_is_zero(model, monkeypatch):
    word = "qqqq" + STEMS[0][0][2:5] + "qqq"
    resolved = model.resolve(word, min_coverage=0.001)
    assert resolved.confidence < model.resolve(UNSEEN_WORDS[0]).confidence
    monkeypatch.setattr(resolution, "MIN_CONFIDENCE", resolved.confidence + 0.001)
    with pytest.raises(firth.UnknownWord):
        model.vector(word, min_coverage=0.001)
    assert model.resolve(word, min_coverage=0) == resolved


def test_batch_of_unknown_words_equals_single_queries(model):
    words = [*UNSEEN_WORDS, UNSEEN_WORDS[0].upper(), WORDS[0], f"the {UNSEEN_WORDS[1]}"]
    *vectors, error = model.batch("vector", [*words, "привет"])
    assert [v.tobytes() for v in vectors] == [model.vector(word).tobytes() for word in words]
    assert isinstance(error, firth.UnknownWord)


def test_fasttext_export_has_known_and_unknown_words_in_one_space(model, tmp_path):
    model.export(tmp_path / "m.bin", "fasttext")
    exported = import_vectors(tmp_path / "m.bin", tmp_path / "exported")
    np.testing.assert_allclose(exported.vector(WORDS[0]), model.vector(WORDS[0]), atol=1e-4)
    for word in UNSEEN_WORDS:
        assert exported.vector(word, normalize=True) @ model.vector(word, normalize=True) > 0.8


def test_update_keeps_the_space_and_adds_words(model, directory, tmp_path):
    lines = [line.replace(STEMS[3][5], "novel") for line in generate_inflected_lines(1500, seed=1)]
    new = train(texts=lines, from_model=directory, output=tmp_path / "m", epochs=4, threads=1)
    assert new.vector(STEMS[3][5]).tobytes() == model.vector(STEMS[3][5]).tobytes()
    for word in (*WORDS, *UNSEEN_WORDS):
        assert new.vector(word, normalize=True) @ model.vector(word, normalize=True) > 0.9
    assert new.vector(WORDS[0]).tobytes() != model.vector(WORDS[0]).tobytes()
    neighbors = model.neighbors(vector=new.vector("novels"), k=5)
    assert {TOPIC_OF_WORD[word] for word, _ in neighbors} == {3}
    again = train(texts=lines, from_model=tmp_path / "m", lr=1e-12, epochs=1, threads=1)
    np.testing.assert_allclose(again.vector("novels"), new.vector("novels"), atol=1e-4)


@pytest.mark.parametrize("threads", [1, 3])
def test_context_sums_equal_brute_force(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(induction, "SAMPLE", 0)
    random = np.random.default_rng(0)
    ids = random.integers(-1, 12, 400).astype(np.int32)
    ids.tofile(tmp_path / "ids")
    vectors = random.normal(size=(12, 4)).astype(np.float32)
    features = induction.ContextFeatures.from_vectors(vectors, np.bincount(ids + 1)[1:], threads)
    expected, lines = np.zeros((3, 12, 4)), (ids < 0).cumsum()
    for i, j in np.argwhere(lines[:, None] == lines):
        if min(ids[i], ids[j]) >= 0 and ids[i] != ids[j] and abs(i - j) <= 5:
            expected[0, ids[i]] += (6 - abs(i - j)) / 5 * features.rows[ids[j]]
            if abs(i - j) == 1:
                expected[1 + (j > i), ids[i]] += features.adjacent_rows[ids[j]]
    with (tmp_path / "ids").open("rb") as file:
        np.testing.assert_allclose(features.sum_contexts(file), expected, atol=1e-4)


def test_pairs_differ_by_a_common_affix():
    stems = ["walk", "jump", "lift", "pack", "fold"]
    words = [word for stem in stems for word in (stem, stem + "ed", "un" + stem, stem + "2")]
    for pairs, form in ((find_suffix_pairs(words), "{}ed"), (find_prefix_pairs(words), "un{}")):
        pairs = pairs.select(np.ones(len(pairs.rules), bool))
        found = {frozenset((words[a], words[b])) for a, b in zip(*pairs[:2], strict=True)}
        assert found == {frozenset((stem, form.format(stem))) for stem in stems}
    assert not len(find_suffix_pairs(["a1", "b2"]).rules)
