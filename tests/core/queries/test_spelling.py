import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth.loaded_model import open_model
from firth.search.spelling import correct_tokens
from tests.helpers import create_model, generate_vectors
from tests.support.english_text import train_english_model
from tests.support.versions import block_words


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    train_english_model(directory := tmp_path_factory.mktemp("spelling") / "m")
    return directory


@pytest.fixture(scope="module")
def model(model_directory):
    return firth.load(model_directory)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I would recieve the paymnet.", "I would receive the payment."),
        ("Plaese  help (my acount)!\r\n", "Please  help (my account)!\r\n"),
        ("WHERE IS MY PAYMNET?", "WHERE IS MY PAYMENT?"),
        ("the atn machine", "the atm machine"),
        ("an exchangerate question", "an exchange rate question"),
        ("an interna tional transfer", "an international transfer"),
        ("😀 “paymnet”", "😀 “payment”"),
    ],
)
def test_corrects_words_and_keeps_case_and_punctuation(model, text, expected):
    assert model.spelling(text).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "my father can enable the cart",
        "the ate machine",
        "paymnet2 paymnet_id getPaymnet PAYMNET `paymnet` #paymnet <paymnet> --paymnet",
        "paymnet@example.com https://example.com/paymnet paymnet.txt 1,000",
    ],
)
def test_leaves_correct_words_and_identifiers(model, text):
    assert model.spelling(text) == (text, [])


def test_does_not_join_across_punctuation_or_lines(model):
    for text in ("interna, tional", "interna\ntional"):
        assert "international" not in model.spelling(text).text


def test_context_changes_the_ranking(model):
    def find_best_word(text):
        return model.spelling(text, min_confidence=0).corrections[0].results[0].word

    assert [find_best_word("atn machine"), find_best_word("need atn answer")] == ["atm", "an"]


def test_options_limit_corrections_and_alternatives(model):
    (correction,) = model.spelling("the atn machine", k=2).corrections
    assert correction[:3] == (4, 7, "atn")
    assert [result.word for result in correction.results] == ["atm", "an"]
    assert correction.confidence == correction.results[0].score
    assert sum(result.score for result in correction.results) <= 1
    assert not model.spelling("the atn machine", min_confidence=1).corrections


PIECES = ["paymnet", "Acount", "interna", "tional", "mycard", "the", " ", " ", ",", "\n", "İ", "'"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_offsets_reproduce_the_corrected_text(model, text):
    corrected, corrections = model.spelling(text, min_confidence=0)
    for correction in reversed(corrections):
        assert text[correction.start : correction.end] == correction.word
        text = text[: correction.start] + correction.results[0].word + text[correction.end :]
    assert text == corrected


def test_oov_policy_corrects_typos_but_not_words_that_the_corpus_lacks(model):
    assert model.resolve("recieve", oov="spelling").word == "receive"
    for word in ("father", "enable"):
        with pytest.raises(firth.UnknownWord):
            model.resolve(word, oov="spelling")


def test_corrects_a_list_of_tokens(model_directory):
    tokens = ["interna", "tional", "exchangerate", "paymnet", "<url>"]
    corrected = list(tokens)
    for correction in reversed(correct_tokens(open_model(model_directory), tokens)):
        corrected[correction.start : correction.end] = correction.words
    assert corrected == ["international", "exchange", "rate", "payment", "<url>"]


def test_never_suggests_a_blocked_word_or_phrase(tmp_path):
    train_english_model(tmp_path / "m")
    model = block_words(tmp_path / "m", tmp_path, "payment", "new york")
    for text in ("paymnet", "lastpayment", "paym ent", "new yorkk", "neww york", "neww yorkk"):
        corrected, corrections = model.spelling(text, k=50, min_confidence=0)
        assert corrected != "new york"
        assert not any("payment" in r.word for c in corrections for r in c.results)
    assert model.spelling("visit neww york", min_confidence=0).text != "visit new york"
    assert model.spelling("visit yorkk", min_confidence=0).text == "visit york"


def test_model_without_a_dictionary_corrects_clear_typos(tmp_path):
    model = create_model(tmp_path / "m", ["Government", "because"], generate_vectors(2, 8))
    assert model.spelling("the goverment").text == "the government"


def test_command_prints_the_text_and_each_alternative(cli, model_directory):
    status, output, _ = cli("spelling", model_directory, "my acount", "-k", 1)
    assert status == 0
    assert output.split()[:6] == ["my", "account", "3", "9", "acount", "account"]
