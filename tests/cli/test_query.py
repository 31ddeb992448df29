import json

import numpy as np
import pytest

import firth
from firth.queries import QUERIES
from firth_trainer import add_lm
from tests.helpers import run_firth


def test_next_word_prints_small_probability_and_error_names_argument(topics_copy, cli):
    (path := topics_copy.parent / "text").write_text("plum cherry\n" * 3000 + "plum zest\n" * 2)
    model = add_lm(topics_copy, path)
    printed = cli("next-word", topics_copy, "", "--prefix", "z")[1].split()[1]
    assert 0 < float(printed) == pytest.approx(model.next_word(prefix="z")[0].score, rel=0.05)
    assert (
        cli("perplexity", topics_copy, "!")[2] == "firth: text: expected at least 1 word, got 0\n"
    )


def test_embed_accepts_bom_crlf_and_trailing_blank_lines(topics_directory):
    completed = run_firth(
        "embed", topics_directory, "--json", input=b"\xef\xbb\xbfplum\r\ncello\r\n \r\n\r\n"
    )
    vectors = np.array(json.loads(completed.stdout), np.float32)
    np.testing.assert_array_equal(vectors, firth.load(topics_directory).embed(["plum", "cello"]))


def test_help_lists_every_query(cli):
    assert set(QUERIES) <= set(cli("--help")[1].split())


def test_vector_and_ngrams_are_separate_tables(topics_directory, cli):
    vector, *ngrams = cli("vector", topics_directory, "plum", "--explain")[1].splitlines()
    expected = firth.load(topics_directory).vector("plum")
    np.testing.assert_array_equal(np.float32(vector.split()), expected)
    assert ngrams[0] == "<pl     True"


def test_active_sense_has_an_asterisk(topics_directory, cli):
    (sense,) = firth.load(topics_directory).senses("plum", k=2).senses
    output = cli("senses", topics_directory, "plum", "-k", 2, "--context", "a plum, a peach")[1]
    assert output == f"0* {sense[0].word} {sense[1].word}\n"
