import pytest

from firth.search.phrases import PhraseFilter
from firth.text.vocabulary import Vocabulary

WORDS = [
    "new",
    "York",
    "times",
    "new_york",
    "york-times",
    "times's",
    "the_new_york_times",
    "京",
    "-",
]
ENTRIES = ["new york times", "北京", "acme new.", "york"]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([], set()),
        (["york"], set()),
        (["new", "york", "city"], set()),
        (["New"], {"york-times"}),
        (["new", "-", "york"], {"times", "times's"}),
        (["in", "brand_new_york"], {"times", "times's"}),
        (["北"], {"京"}),
        (["acme"], {"new", "new_york"}),
    ],
)
def test_words_that_complete_a_phrase_are_blocked(tokens, expected):
    ranks = PhraseFilter(ENTRIES, Vocabulary.from_words(WORDS)).list_blocked_ranks(tokens)
    assert {WORDS[rank] for rank in ranks} == expected | {"the_new_york_times"}


def test_blocked_bigrams_cover_joined_tokens():
    words = ["new", "york", "times", "new_york", "old_york", "york_times", "brand_new"]
    pairs = PhraseFilter(["new york times"], Vocabulary.from_words(words)).list_blocked_bigrams()
    assert {f"{words[first]} {words[second]}" for first, second in pairs} == {
        "york times",
        "new_york times",
        "new york_times",
        "brand_new york_times",
    }
