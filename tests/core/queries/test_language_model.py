import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

import firth
from firth.parts.lm.spelling import SpellingModel
from firth_trainer import add_blocklist, add_lm, train
from tests.helpers import FAST_OPTIONS
from tests.support.markov_text import generate_markov_lines


@pytest.fixture(scope="module", params=["ngram", "neural", "mixed"])
def lm_directory(request, corpus, lm_corpus):
    if request.param != "ngram":
        pytest.importorskip("optax")
    train(corpus, lm_directory := lm_corpus.parent / request.param, **FAST_OPTIONS)
    add_lm(
        lm_directory,
        lm_corpus,
        kind=request.param,
        **({} if request.param == "ngram" else {"epochs": 2}),
    )
    return lm_directory


@pytest.mark.parametrize(
    "context", ["", "plum", "peach plum cherry grape melon orchard", "zebra", "x plum"]
)
def test_probabilities_sum_to_one_and_match_perplexity(lm_directory, context):
    model = firth.load(lm_directory)
    actual = model.next_word(context, k=1000)
    rest = actual.end_probability + actual.unknown_probability
    assert sum(score for _, score in actual) + rest == pytest.approx(1, abs=1e-5)
    assert [score for _, score in actual] == sorted((score for _, score in actual), reverse=True)
    for word, score in [*actual[:2], actual[-1]]:
        scored = model.perplexity(f"{context} {word}").tokens[-2]
        assert scored.logprob == pytest.approx(math.log(score), abs=1e-4)


def test_unknown_word_costs_its_spelling(lm_directory):
    model = firth.load(lm_directory)
    words = ["peacherry", "xqzxqzxqz", "xqz" * 300_000]
    plausible, nonsense, overlong = model.batch("perplexity", words)
    any_unknown = math.log(model.next_word("").unknown_probability)
    assert any_unknown > plausible.tokens[0].logprob > nonsense.tokens[0].logprob
    assert nonsense.perplexity < overlong.perplexity < math.inf


def test_nonsense_is_less_likely_than_prose(topics_copy, tmp_path):
    rare_words = [" ".join(f"id{i}x{j}" for j in range(5)) for i in range(500)]
    (tmp_path / "text").write_text("\n".join(generate_markov_lines(500, 0) + rare_words))
    model = add_lm(topics_copy, tmp_path / "text")
    nonsense, prose = model.batch("perplexity", ["xqz blorf wug zzzt fnord", "melon cello plum"])
    assert nonsense.perplexity > 100 * prose.perplexity


def test_spelling_probabilities_match_witten_bell():
    # The bytes are a, b and the end; each occurs once, after its own context.
    unigram = (1 + 3 / 256) / 6
    seen, unseen = (1 + (1 + unigram) / 2) / 2, unigram / 4
    expected = [seen**3, unseen * (1 + unigram) / 2]
    assert np.exp(SpellingModel(["ab"]).score_words(["ab", "b"])) == pytest.approx(expected)


def test_blocked_phrase_is_not_completed(lm_directory, tmp_path):
    shutil.copytree(lm_directory, tmp_path / "m")
    (tmp_path / "blocked").write_text("Peach Plum cherry\nzebra melon\n")
    model, unblocked = add_blocklist(tmp_path / "m", tmp_path / "blocked"), firth.load(lm_directory)
    for context, word in [
        ("Peach, plum", "cherry"),
        ("a peach_plum", "cherry"),
        ("zebra", "melon"),
    ]:
        expected = [pair for pair in unblocked.next_word(context, k=99) if pair.word != word]
        assert model.next_word(context, k=99) == expected
    assert model.next_word("plum")[0].word == "cherry"


def test_model_learns_markov_chain(lm_directory):
    model = firth.load(lm_directory)
    assert model.next_word("Peach, plum")[0].word == "cherry"
    assert model.perplexity("\n".join(generate_markov_lines(100, 2))).perplexity < 8
    assert [word for word, _ in model.next_word("plum", prefix="C", k=99)] == [
        word for word, _ in model.next_word("plum", k=99) if word.startswith("c")
    ]
    assert model.next_word("plum", prefix="zz") == []


def test_oov_tokens_are_counted_and_lines_are_independent(lm_directory):
    model = firth.load(lm_directory)
    combined = model.perplexity("plum zebra\r\n\r\nsolitary cello")
    assert [token.token for token in combined.tokens if not token.known] == ["zebra", "solitary"]
    assert combined.unknown == 2 == model.next_word("zebra plum yak").unknown
    separate = model.batch("perplexity", ["plum zebra", "...", {"text": "solitary cello"}])
    assert isinstance(separate[1], firth.InvalidRequest)
    logprobs = [token.logprob for token in separate[0].tokens + separate[2].tokens]
    assert [token.logprob for token in combined.tokens] == pytest.approx(logprobs, abs=1e-4)
    assert combined.perplexity == pytest.approx(math.exp(-np.mean(logprobs)), rel=1e-3)


def test_inference_imports_no_extra(lm_directory):
    code = (
        f"import firth, sys; firth.load({str(lm_directory)!r}).next_word('plum');"
        "assert not {'jax', 'numba', 'onnxruntime'} & set(sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", code]) == 0
