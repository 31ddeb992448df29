import json
from html.parser import HTMLParser

import numpy as np
import pytest

import firth
from firth_trainer import compare_models, train
from tests.helpers import FAST_OPTIONS, create_model, generate_vectors
from tests.support.versions import block_words, import_version

MARKUP_WORD = "</text><script>alert(1)</script>"
WORDS = [MARKUP_WORD if i == 20 else f"w{i:03}" for i in range(800)]
MOVED_INDEXES = [5, 20, 300]
MOVED_WORDS = {WORDS[i] for i in MOVED_INDEXES}
MEANINGS = generate_vectors(800, 16)


def create_noisy_model(directory, words, meanings, dim, seed):
    """Return a model of `meanings` in a random basis of `dim` dimensions; rare words are noisier."""
    basis = np.linalg.qr(generate_vectors(dim, 16, seed))[0].T
    noise = generate_vectors(800, dim, seed + 10) * np.linspace(0.05, 0.4, 800)[:, None]
    return create_model(directory, words, meanings @ basis + noise * MEANINGS.std())


@pytest.fixture
def models(tmp_path):
    moved = MEANINGS.copy()
    moved[MOVED_INDEXES] = -moved[MOVED_INDEXES]
    return (
        create_noisy_model(tmp_path / "a", WORDS, MEANINGS, 16, seed=1),
        create_noisy_model(tmp_path / "b", [*WORDS[:-2], "new", "newer"], moved, 24, seed=2),
    )


def list_neighbors(model, word, **options):
    return [neighbor for neighbor, _ in model.neighbors(word, **options)]


def test_planted_changes_are_found_across_dimensions(models):
    comparison = compare_models(*models)
    assert (comparison.shared, comparison.added) == (798, ["new", "newer"])
    assert comparison.removed == WORDS[-2:]
    assert {change.word for change in comparison.changed[:3]} == MOVED_WORDS
    assert len(comparison.changed) == comparison.significant <= 5
    for change in comparison.changed:
        assert [change.before, change.after] == [list_neighbors(m, change.word) for m in models]


def test_overlap_matches_brute_force(models):
    top_sets = []
    for model in models:
        vectors = model[WORDS[:-2]]
        cosines = vectors @ (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).T
        top_sets.append([set(row) for row in (-cosines).argsort()[:, 1:11]])
    expected = np.mean([len(a & b) / 10 for a, b in zip(*top_sets, strict=True)])
    assert compare_models(*models).overlap == pytest.approx(expected, abs=1e-3)


def test_rotated_model_has_no_changes(tmp_path, cli):
    create_model(tmp_path / "a", WORDS, MEANINGS)
    create_model(tmp_path / "b", WORDS, MEANINGS @ np.linalg.qr(generate_vectors(16, 16, 1))[0])
    for other in (tmp_path / "a", tmp_path / "b"):
        comparison = compare_models(tmp_path / "a", other)
        assert (comparison.overlap, comparison.changed) == (1, [])
    assert "No word's change stands out" in cli("compare", tmp_path / "a", tmp_path / "b")[1]


def test_slight_movement_is_not_reported_when_other_words_stay(tmp_path):
    moved = MEANINGS.copy()
    moved[MOVED_INDEXES] += 0.2 * MEANINGS[-3:]
    a, b = create_model(tmp_path / "a", WORDS, MEANINGS), create_model(tmp_path / "b", WORDS, moved)
    comparison = compare_models(a, b, k=3, include_noise=True)
    assert {change.word for change in comparison.changed} == MOVED_WORDS
    assert comparison.significant == 0


def test_trained_versions_show_a_word_that_changed_topic(tmp_path):
    random = np.random.default_rng(0)
    for seed, moved in enumerate([{}, {"w003": "w395", "w395": "w003"}]):
        topics = np.array([moved.get(f"w{i:03}", f"w{i:03}") for i in range(400)]).reshape(10, 40)
        lines = [random.choice(topics[i % 10], 10).tolist() for i in range(6000)]
        options = FAST_OPTIONS | {"seed": seed, "subwords": "off", "tokenizer": "whitespace"}
        train(texts=lines, output=tmp_path / "m", **options)
    comparison = compare_models(tmp_path / "m:1", tmp_path / "m:2")
    assert {change.word for change in comparison.changed[:2]} == {"w003", "w395"}


def test_noise_and_single_words_are_listed_on_request(models):
    changes = compare_models(*models, k=30, include_noise=True).changed
    scores = [change.score for change in changes]
    assert (len(scores), scores) == (30, sorted(scores, reverse=True))
    assert not changes[-1].significant
    assert compare_models(*models, word=changes[-1].word.upper()).changed == changes[-1:]
    (added,) = compare_models(*models, word="new").changed
    assert (added.score, added.before, added.after) == (None, [], list_neighbors(models[1], "new"))


@pytest.mark.parametrize("blocking_model", ["a", "b"])
def test_word_that_either_model_blocks_appears_nowhere(models, tmp_path, cli, blocking_model):
    neighbors = [list_neighbors(model, "w300")[0] for model in models]
    blocked = ["w005", "newer", WORDS[-1], *neighbors]
    block_words(tmp_path / blocking_model, tmp_path, *blocked)
    arguments = "compare", tmp_path / "a", tmp_path / "b"
    output = cli(*arguments, "--json", "--report", tmp_path / "report.html")[1]
    for text in (output, (tmp_path / "report.html").read_text(), cli(*arguments)[1]):
        assert "w300" in text
        assert [word for word in blocked if word in text] == []
    assert json.loads(output).keys() >= {"a", "b", "shared", "added", "removed", "overlap"}
    assert {len(change["before"]) for change in json.loads(output)["changed"]} == {10}
    with pytest.raises(firth.UnknownWord):
        compare_models(*models, word="w005")


class PageParser(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, text):
        self.texts.add(text)


def test_report_is_self_contained_and_keeps_words_as_text(models, tmp_path):
    comparison = compare_models(*models, report=(path := tmp_path / "report.html"))
    page = PageParser(path.read_text())
    assert page.tags.count("svg") == len(comparison.changed)
    assert {MARKUP_WORD, f"{MARKUP_WORD} (before)"} <= page.texts
    assert not {"script", "link", "src", "href"} & {*page.tags, *page.attributes}
    assert "script" not in PageParser(comparison._repr_html_()).tags
    with pytest.raises(firth.BadFile, match="--force"):
        compare_models(*models, report=path)


def test_too_few_shared_words_are_not_scored(models, tmp_path, cli):
    import_version(tmp_path / "tiny")
    for other, shared_count in (("tiny", 8), ("a", 0)):
        options = "--report", tmp_path / f"{other}.html", "--include-noise"
        status, output, _ = cli("compare", tmp_path / "tiny", tmp_path / other, *options)
        assert status == 0
        assert f"expected at least 50 shared words, got {shared_count}" in output
