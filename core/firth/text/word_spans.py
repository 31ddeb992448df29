"""The words of raw text that may be respelled, with their offsets, and the restoration of case."""

import re
from typing import NamedTuple

from firth.text.tokenizer import Tokenizer

# A word with any other character attached is part of a number, an address, code or markup.
_OPENING, _CLOSING = "(\"'“‘„«¿¡", ".,;:!?)\"'”’“»…"
_CHUNK = re.compile(r"\S+")


class WordSpan(NamedTuple):
    start: int
    end: int
    token: str
    """The normalized word, or an empty string if its case marks it as an identifier or acronym."""
    is_name: bool
    """Whether it is capitalized within a sentence."""
    follows_space: bool
    """Whether one space, and nothing else, separates it from the previous word."""


def find_word_spans(text: str, tokenizer: Tokenizer) -> list[WordSpan]:
    """Return a span for each whitespace-separated chunk of `text`, without its punctuation."""
    spans: list[WordSpan] = []
    is_upper_text = text.isupper() and len(text.split(maxsplit=1)) > 1
    for chunk in _CHUNK.finditer(text):
        word = chunk[0].lstrip(_OPENING)
        start, word = chunk.end() - len(word), word.rstrip(_CLOSING)
        separator = text[spans[-1].end : start] if spans else "."
        is_name = word[:1].isupper() and not is_upper_text and set(separator).isdisjoint(".!?\n")
        is_word = is_upper_text or word[1:] == word[1:].lower()
        token = tokenizer.normalize(word) if is_word else ""
        spans.append(WordSpan(start, start + len(word), token, is_name, separator == " "))
    return spans


def restore_case(word: str, typed: str) -> str:
    """Return the case-folded `word` in upper case, capitalized or in lower case, as `typed` is."""
    if typed.isupper():
        return word.upper()
    return word.capitalize() if typed[:1].isupper() else word
