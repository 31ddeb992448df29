import unicodedata

import pytest

from firth.text.tokenizer import Tokenizer
from tests.support.tokens import TERMS, split


@pytest.mark.parametrize("term", TERMS)
def test_technical_terms_are_not_split(term):
    assert split(f"We use {term.upper()}, ({term}) daily.") == ["we", "use", term, term, "daily"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t say ‘no’...", "don't say no"),
        (unicodedata.normalize("NFD", "Größe für Café"), "größe für café"),
        ("Donau\u00addampf\u00a0schiff", "donaudampf schiff"),
        ("हिन्दी भाषा। தமிழ் மொழி", "हिन्दी भाषा தமிழ் மொழி"),
        ("İstanbul'da ılık ÇAY", "istanbul'da ılık çay"),
        ("km/h 😀 a--b", "km h a b"),
    ],
)
def test_multilingual_text_is_tokenized(text, tokens):
    assert split(text) == tokens.split()


@pytest.mark.parametrize(
    ("identifier", "placeholder"),
    [
        ("Ann.O'Neil+x@mail.example.org", "<email>"),
        ("https://example.org/reset?token=abc", "<url>"),
        ("www.example.de/a", "<url>"),
        ("(555) 123-4567", "<phone>"),
        ("555.123.4567", "<phone>"),
        ("555\u00a0123\u00a04567", "<phone>"),
        ("555-0142", "<phone>"),
        ("+44 20 7946 0958", "<phone>"),
        ("030/1234567", "<phone>"),
        ("06 12 34 56 78", "<phone>"),
        ("5551234567", "<phone>"),
        ("4111 1111 1111 1111", "<card>"),
        ("3782-822463-10005", "<card>"),
        ("4111111111111111", "<card>"),
    ],
)
def test_identifiers_are_masked(identifier, placeholder):
    assert split(f"try {identifier} now") == ["try", placeholder, "now"]
    assert placeholder not in Tokenizer(keep_identifiers=True, version=2).split(identifier)


@pytest.mark.parametrize(
    "text",
    ["1990 1991 1992 1993", "1939-1945", "2020-01-02 01.02.2020", "3.14159265358979", "500-1000"],
)
def test_ordinary_numbers_are_not_masked(text):
    assert split(text) == text.split()


def test_whitespace_tokenizer_preserves_tokens():
    assert Tokenizer("whitespace").split("SKU:9, a@b.co É") == ["SKU:9,", "a@b.co", "É"]
