import json
import shutil

import numpy as np
import pytest

import firth
import firth_trainer
from tests.helpers import FAST_OPTIONS, TOPICS, create_model, generate_topic_lines, generate_vectors
from tests.support.english_text import ENGLISH_LINES, train_english_model

INFLECTED_LINES = ["cards charges charged payments transfers blocked unblocked max_size"] * 5


@pytest.fixture(scope="module")
def english_directory(tmp_path_factory):
    train_english_model(
        path := tmp_path_factory.mktemp("expand") / "m", ENGLISH_LINES + INFLECTED_LINES
    )
    return path


@pytest.fixture
def directory(english_directory, tmp_path):
    return shutil.copytree(english_directory, tmp_path / "m")


def add_table(directory, *rows):
    (table := directory.with_name("review.csv")).write_text("\n".join(["keep,word,synonym", *rows]))
    return firth_trainer.add_synonyms(directory, table)


def list_sources(model, text, **options):
    terms = model.expand(text, **options)
    return {word: source for term in terms for word, _, source in term.results}


def test_terms_are_corrected_and_inflected(english_directory):
    terms = firth.load(english_directory).expand("Extra paymnet, card!")
    assert [term.text for term in terms] == ["extra", "paymnet", "card"]
    assert [(word, source) for word, _, source in terms[1].results if source != "related"] == [
        ("paymnet", "query"),
        ("payment", "spelling"),
        ("payments", "inflection"),
    ]
    # The corpus has `card` 6 times and `cards` 5 times.
    weights = {word: score for word, score, source in terms[2].results if source != "related"}
    assert weights == pytest.approx({"card": 11 / 16, "cards": 5 / 16}, abs=0.001)


def test_identifiers_and_unknown_words_stay_as_typed(english_directory):
    model = firth.load(english_directory)
    assert list_sources(
        model, "ann@example.com 4111111111111111 qzxjv max_size", k=0
    ) == dict.fromkeys(["ann", "example.com", "4111111111111111", "qzxjv", "max_size"], "query")
    assert model.expand("") == model.expand("?!") == []


@pytest.mark.parametrize("options", [{}, {"embedding_dim": 0}])
def test_related_words_share_the_topic(tmp_path, options):
    model = firth_trainer.train(
        texts=generate_topic_lines(300), output=tmp_path / "m", **FAST_OPTIONS, **options
    )
    for term, topic in zip(model.expand("plum cello", k=3), TOPICS[::2], strict=True):
        assert [source for *_, source in term.results] == ["query", *["related"] * 3]
        assert {word for word, *_ in term.results} <= set(topic)


def test_imported_phrases_have_spaces_and_opposites_are_omitted(tmp_path):
    words = ["Lock", "unlock", "dead_bolt", "42", *(f"w{i}" for i in range(40))]
    vectors = np.eye(44) + generate_vectors(44, 44) / 50
    vectors[:4, 0] = 3
    model = create_model(tmp_path / "m", words, vectors)
    assert list_sources(model, "LOCK?") == {"lock": "query", "dead bolt": "related"}


def test_phrases_are_joined(tmp_path):
    lines = [f"{line} ice cream {line}" for line in generate_topic_lines(200)]
    model = firth_trainer.train(texts=lines, output=tmp_path / "m", phrases=True, **FAST_OPTIONS)
    terms = model.expand("plum Ice cream", k=0)
    assert [(term.text, *term.results) for term in terms] == [
        ("plum", ("plum", 1, "query")),
        ("ice cream", ("ice cream", 1, "query")),
    ]


def test_accepted_pairs_are_always_used(directory):
    rows = "yes,Exchange_Rate,FX", "yes,rate,price", "yes,cardd,plastic", "yes,50%,half"
    model = add_table(directory, *rows)
    terms = model.expand("exchange rate 50 cardd", k=0)
    assert {t.text: [w for w, _, source in t.results if source != "query"] for t in terms} == {
        "exchange": [],
        "exchange rate": ["FX"],
        "rate": ["price"],
        "50": [],
        "cardd": ["plastic"],
    }
    assert list_sources(model, "fx", k=0) == {"fx": "query", "Exchange_Rate": "synonym"}


def test_accepted_inflection_shares_the_weight_of_its_term(directory):
    (term,) = add_table(directory, "yes,card,cards").expand("card", k=0)
    assert [(word, source) for word, _, source in term.results] == [
        ("card", "query"),
        ("cards", "synonym"),
    ]
    assert sum(score for _, score, _ in term.results) == pytest.approx(1, abs=0.002)


def test_rejected_pairs_are_never_used(directory):
    before = list_sources(firth.load(directory), "atm card")
    assert (before["cards"], before["machine"]) == ("inflection", "related")
    # `machine` is nearer to `atm`, but must not return through it.
    model = add_table(directory, "no,cards,card", "no,machines,card")
    assert list_sources(model, "atm card").keys().isdisjoint({"cards", "machine"})
    train_english_model(directory, ENGLISH_LINES + INFLECTED_LINES)
    assert "cards" not in list_sources(firth.load(directory), "card")


def test_blocked_words_and_phrases_are_never_returned(directory):
    rows = "yes,card,darn", "yes,card,darn thing", "yes,old,new", "yes,town,new york city"
    add_table(directory, *rows, "yes,machine,robot")
    (entries := directory.with_name("blocked")).write_text("darn\ncards\nmachine\nnew york\n")
    model = firth_trainer.add_blocklist(directory, entries)
    words = list_sources(model, "atm card machine machnie old york town")
    assert words.keys().isdisjoint(
        {"darn", "darn thing", "cards", "machine", "robot", "new york city"}
    )
    # `new` alone is allowed, except where it would stand before `york`.
    assert "new" not in list_sources(model, "old york")
    assert list_sources(model, "old", k=0)["new"] == "synonym"
    assert model.expand("new york") == [("new", []), ("york", [])]


def test_command_prints_weighted_words(english_directory, cli):
    assert cli("expand", english_directory, "atm", "-k", 0)[1].split() == [
        "atm",
        "atm",
        "1.0000",
        "query",
    ]
    reply = json.loads(cli("expand", english_directory, "atm", "-k", 0, "--json")[1])
    assert reply["terms"] == [
        {"text": "atm", "results": [{"word": "atm", "score": 1, "source": "query"}]}
    ]
