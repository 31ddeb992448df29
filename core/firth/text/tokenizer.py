"""The tokenizer. Training and queries share it, so the same text always gives the same tokens."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Final, Literal, TypeGuard

from firth.text import rules_v1
from firth.text.markup import strip_markup
from firth.text.masking import mask_addresses
from firth.text.number_masking import has_digit_run, mask_numbers
from firth.text.scripts import find_tokens, fold_spelling
from firth.text.segmentation import HAN_RUN, Segmenter

# The version of the rules that new models get. Any change to a text's tokens needs a new version.
RULES_VERSION: Final = 2

_REPLACEMENTS = (
    dict.fromkeys("\u00ad\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", "")  # invisible
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u2010\u2011", "-")
    | {"\u200b": " "}
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_REPLACEABLE = re.compile(f"[{''.join(_REPLACEMENTS)}]")
_ID = re.compile(r"[^\s,;|]+")


def is_text(value: object) -> TypeGuard[str]:
    """Return whether `value` is a string without lone surrogates, which stand for invalid UTF-8."""
    return isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value))


def _normalize_unicode(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize(
        "NFC", _REPLACEABLE.sub(lambda match: _REPLACEMENTS[match[0]], text)
    )


def fold_case(text: str) -> str:
    """Return the normalized form that all case variants of `text` share."""
    if text.isascii():
        return text.lower()
    # Turkish İ would otherwise keep its dot as a combining mark.
    return _normalize_unicode(_normalize_unicode(text).replace("İ", "i").lower())


def escape_id(text: str) -> str:
    """Return `text` as one token of the `ids` tokenizer, with `_` for its separators."""
    return "_".join(_ID.findall(text))


@dataclass(frozen=True)
class Tokenizer:
    """`unicode` finds words in raw text, and `whitespace` takes tokens exactly as they are.

    `ids` is like `whitespace`, and also splits at commas, semicolons and vertical bars.
    `imported` is for vectors whose tokenizer is not known: it normalizes, but splits only on whitespace.
    """

    kind: Literal["unicode", "whitespace", "ids", "imported"] = "unicode"
    keep_case: bool = False
    keep_identifiers: bool = False
    version: Literal[1, 2] = 1
    """The version of the rules. A manifest that does not state it has version 1."""

    @property
    def masks_identifiers(self) -> bool:
        return self.kind == "unicode" and not self.keep_identifiers

    @property
    def cleans_text(self) -> bool:
        """Whether markup is removed and unspaced scripts are segmented."""
        return self.version > 1 and self.kind in ("unicode", "imported")

    def normalize(self, text: str) -> str:
        if self.kind in ("whitespace", "ids"):
            return text
        if self.version > 1 and self.kind == "unicode":  # Imported keys keep their spelling.
            text = fold_spelling(text)
        return _normalize_unicode(text) if self.keep_case else fold_case(text)

    def split(self, text: str, segmenter: Segmenter | None = None) -> list[str]:
        """Return the tokens of `text`. `segmenter` splits those in unspaced scripts into words."""
        if not self.cleans_text:
            return self.split_chunk(text)
        text = self.mask_numbers(strip_markup(text))
        tokens = self.split_chunk(text)
        if segmenter is None or text.isascii():
            return tokens
        return [word for token in tokens for word in _segment_token(token, segmenter)]

    def mask_numbers(self, text: str) -> str:
        """Mask the personal numbers in `text`, which can span spaces and depend on nearby words."""
        if not self.masks_identifiers or not has_digit_run(text):
            return text
        # Addresses go first, since a number may be part of one.
        return mask_numbers(mask_addresses(self.normalize(text)))

    def split_chunk(self, text: str) -> list[str]:
        """Apply the rules that need no context, so `text` may be any whitespace-separated part."""
        if self.kind == "ids":
            return _ID.findall(text)
        if self.kind != "unicode":
            return self.normalize(text).split()
        # A fast path for most chunks: one ASCII word, with punctuation that no token includes.
        word = text.lstrip('("').rstrip('.,;:!?)"')
        if word.isascii() and (word.isalpha() or (self.version > 1 and word.isalnum())):
            return [word if self.keep_case else word.lower()]
        text = self.normalize(text)
        if self.version == 1:
            return rules_v1.find_tokens(text, self.masks_identifiers)
        return find_tokens(text if self.keep_identifiers else mask_addresses(text))


def _segment_token(token: str, segmenter: Segmenter) -> list[str]:
    if token.isascii() or not segmenter.needs_splitting(token):
        return [token]
    if HAN_RUN.fullmatch(token):
        return segmenter.split_token(token)
    # An imported model's token still has its punctuation and its original spelling.
    pieces = find_tokens(_normalize_unicode(fold_spelling(token)))
    return [word for piece in pieces for word in segmenter.split_token(piece)]
