import csv
import random

import pytest

import firth_trainer
from firth_trainer.lexicon.analysis import ENGLISH_STOP_WORDS, analyze_term, find_analysis_fault
from tests.support.lucene import LuceneError, run_lucene

FRAGMENTS = [
    *("card", "Top", "c", "u", "s", "was", "THE", "in", "é", "İz", "ΟΔΟΣ", "дом", "שלום", "بيت"),
    *(
        "7",
        "42",
        "٣",
        "北京",
        "の",
        "カード",
        "ー",
        "ไทย",
        "카드",
        "पानी",
        "😀",
        "👍🏽",
        "𞤢",
        "²",
        "ª",
    ),
]
SYMBOLS = [*"    ___--..''&/,,+#$%=>\\:;()!@*’·\u0301\u200d\u00ad"]


@pytest.fixture(scope="module")
def lucene():
    with run_lucene() as run_command:
        yield run_command


def generate_terms(count):
    choose = random.Random(0).choices
    terms = ("".join(choose(FRAGMENTS * 2 + SYMBOLS, k=1 + i % 5)).split() for i in range(count))
    return list(dict.fromkeys(filter(None, map(" ".join, terms))))


def write_rules(directory, pairs, **options):
    with (directory / "table.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [("keep", "word", "synonym"), *(("yes", *pair) for pair in pairs)]
        csv.writer(file).writerows(rows)
    rules = directory / "rules.txt"
    firth_trainer.write_synonym_rules(directory / "table.csv", rules, force=True, **options)
    return rules


def test_stop_words_equal_those_of_lucene(lucene):
    assert set(lucene("stop-words", has_stop_filter=True)) == ENGLISH_STOP_WORDS


@pytest.mark.parametrize("has_stop_filter", [False, True])
def test_surviving_terms_are_analyzed_as_lucene_does(lucene, has_stop_filter):
    stop_words, survivor_count = ENGLISH_STOP_WORDS if has_stop_filter else (), 0
    for term in generate_terms(4000):
        tokens = lucene("analyze", term, has_stop_filter=has_stop_filter)
        if find_analysis_fault(term, stop_words) is None:
            assert tokens == analyze_term(term), term
            survivor_count += 1
        elif term.isascii():  # Nothing that Lucene keeps whole is left out.
            assert " ".join(tokens) != term.lower(), term
    assert survivor_count > 800


@pytest.mark.parametrize("has_stop_filter", [False, True])
def test_every_written_rule_loads_and_fires(lucene, tmp_path, has_stop_filter):
    pairs = [(term, f"marker{i}") for i, term in enumerate(generate_terms(300))]
    rules = write_rules(tmp_path, pairs, stop_words="english" if has_stop_filter else "none")
    text = rules.read_text()
    written = [(term, marker) for term, marker in pairs if f"\n{marker} =>" in text]
    assert len(written) > 80
    for term, marker in written:
        forms = term, term.replace("_", " ")
        outputs = (lucene("expand", rules, form, has_stop_filter=has_stop_filter) for form in forms)
        assert any(marker in tokens for tokens in outputs), term


def test_rules_match_only_what_was_reviewed(lucene, tmp_path):
    (documents := tmp_path / "documents").write_text("java\nmax_size\nmax size\nnew york\nwere\n")
    pairs = [("c++", "java"), ("was", "were"), ("max_size", "limit"), ("new_york", "nyc")]
    (naive := tmp_path / "naive.txt").write_text("c++ => c++, java\nwas => was, were\n")
    assert lucene("search", naive, documents, "vitamin c") == ["java"]
    with pytest.raises(LuceneError, match="completely eliminated"):
        lucene("search", naive, documents, "was", has_stop_filter=True)

    rules = write_rules(tmp_path, pairs)
    for query, expected in {
        "vitamin c": set(),
        "limit": {"max_size", "max size"},
        "nyc": {"new york"},
    }.items():
        assert set(lucene("search", rules, documents, query, has_stop_filter=True)) == expected


def test_omitted_terms_are_listed(tmp_path, caplog):
    pairs = [("c++", "java"), ("was", "were"), ("€", "euro"), ("1,000", "1k"), ("u.s.", "usb-c")]
    pairs += [("x" * 256, "long"), ("sign in", "login")]
    assert write_rules(tmp_path, pairs).read_text().splitlines() == [
        r"1\,000 => 1\,000, 1k",
        r"1k => 1k, 1\,000",
        "u.s. => u.s., usb-c",
        "usb-c => usb-c, u.s.",
    ]
    assert caplog.messages[:3] == [
        "left out 'c++': the analyzer reduces it to 'c'",
        "left out 'was': a stop filter removes 'was'",
        "left out '€': the analyzer removes it",
    ]
    assert len(caplog.messages) == 5


def test_stop_words_come_from_a_file(tmp_path):
    (stop_words := tmp_path / "stop.txt").write_text("# German, was\nDer   | article, was\nund\n")
    rules = write_rules(tmp_path, [("der", "die"), ("was", "wie")], stop_words=stop_words)
    assert rules.read_text() == "was => was, wie\nwie => wie, was\n"
