from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth.text.vocabulary import Vocabulary
from tests.support.brute_force import generate_words


@given(st.lists(st.text("aAé\u0301ß ", min_size=1, max_size=4), unique=True), st.data())
def test_vocabulary_lookup_matches_list(words, data):
    words, query_strategy = [*words, *generate_words(30)], st.text("aAé\u0301ß w1\0", max_size=3)
    vocabulary, prefix = Vocabulary.from_words(words), data.draw(query_strategy)
    queries = words[::-1] + data.draw(st.lists(query_strategy))
    with mock.patch("firth.text.vocabulary.CACHED_WORD_COUNT", 5):
        actual = vocabulary.get_ranks(queries)
    assert actual.tolist() == [words.index(q) if q in words else -1 for q in queries]
    expected_ranks = [rank for rank, word in enumerate(words) if word.startswith(prefix)]
    assert vocabulary.find_by_prefix(prefix).tolist() == expected_ranks


@pytest.mark.parametrize("extra", [[], ["a\0b"]])
def test_vectorized_lookup_matches_dict(extra, monkeypatch):
    monkeypatch.setattr("firth.text.vocabulary.CACHED_WORD_COUNT", 0)
    keys = ["a", "A", "ab", "É", "é", "İz", "Straße", "b"]
    words = [*keys, *extra, *(key + end for key in keys for end in ("a", "é", "bb")), "", "AB"]
    expected = [keys.index(word) if word in keys else -1 for word in words]
    assert Vocabulary.from_words(keys).get_ranks(words).tolist() == expected
