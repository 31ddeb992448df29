"""What Lucene's standard analyzer, the default of Elasticsearch, OpenSearch and Solr, does to a term."""

from collections.abc import Container
from itertools import pairwise
from unicodedata import ucd_3_2_0

import regex

from firth.errors import quote_text

# Lucene's default list, which Elasticsearch calls `_english_`.
ENGLISH_STOP_WORDS = frozenset(
    regex.split(
        " ",
        "a an and are as at be but by for if in into is it no not of on or such that the their"
        " then there these they this to was will with",
    )
)
MAX_TOKEN_LENGTH = 255

# The word boundaries of Unicode Standard Annex 29, with Lucene's rules for unspaced scripts.
_TOKEN = regex.compile(
    r"""
    (?(DEFINE)
      (?<marks> [\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}]*+ )
      (?<letter> [\p{WB=ALetter}\p{WB=Hebrew_Letter}] (?&marks) )
      (?<digit> \p{WB=Numeric} (?&marks) )
      (?<connector> \p{WB=ExtendNumLet} (?&marks) )
      (?<run>
          (?: \p{WB=Katakana} (?&marks) )++
        | (?: (?&letter) (?: [\p{WB=MidLetter}\p{WB=MidNumLet}'] (?&marks) (?&letter) )*+
            | (?&digit) (?: [\p{WB=MidNum}\p{WB=MidNumLet}'] (?&marks) (?&digit) )*+ )++ )
    )
      (?&connector)*+ (?&run) (?: (?&connector)++ (?&run) )*+ (?&connector)*+
    | (?: \p{LineBreak=Complex_Context} (?&marks) )++
    | [\p{Han}\p{Hiragana}] (?&marks)
    | \p{Extended_Pictographic} (?: (?&marks) (?<=\u200d) \p{Extended_Pictographic} )*+ (?&marks)
    """,
    regex.V1 | regex.VERBOSE,
)
# Dropping these changes no meaning: `usb-c` still matches only `usb` followed by `c`.
_SEPARATOR = regex.compile(r"[ ./&'‐‑–・-]| [&/-] |\. ")
_ABBREVIATION = regex.compile(r"(?:\p{L}\.){2,}")


def analyze_term(term: str) -> list[str]:
    """Return the lower-cased tokens of `term`."""
    # Java lower-cases each character by itself, and to a single character.
    return ["".join(c.lower()[0] for c in token[0]) for token in _TOKEN.finditer(term)]


def _is_supported(character: str) -> bool:
    """Return whether every Lucene knows `character`. Its Unicode tables lag behind Python's."""
    return ucd_3_2_0.category(character) != "Cn" or bool(
        regex.match(r"\p{Extended_Pictographic}", character)
    )


def find_analysis_fault(term: str, stop_words: Container[str]) -> str | None:
    """Return why a rule for `term` would fail to load or would match other text, or None."""
    tokens = analyze_term(term)
    if not tokens:
        return "the analyzer removes it"
    matches = list(_TOKEN.finditer(term))
    gaps = (term[a.end() : b.start()] for a, b in pairwise(matches))
    is_whole = matches[0].start() == 0 and matches[-1].end() == len(term)
    if not (is_whole or _ABBREVIATION.fullmatch(term)) or not all(
        not gap or _SEPARATOR.fullmatch(gap) for gap in gaps
    ):
        return f"the analyzer reduces it to {quote_text(' '.join(tokens))}"
    for token in tokens:
        if token in stop_words:
            return f"a stop filter removes {quote_text(token)}"
        if len(token.encode("utf-16-le")) > 2 * MAX_TOKEN_LENGTH:
            return f"the analyzer splits a token of more than {MAX_TOKEN_LENGTH} characters"
        if not _is_supported(token[0]):
            return f"the analyzer may not know the character {quote_text(token[0])}"
    return None
