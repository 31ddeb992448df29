"""Validation, deduplication and decoding of the keys of imported vectors."""

import base64
import logging
import re
from collections import Counter
from contextlib import suppress
from itertools import compress

import numpy as np

from firth.arrays import Array, Floats, compute_row_norms
from firth.errors import BadFile, InvalidRequest, quote_text
from firth.formats.base import MAX_KEY_BYTES, is_utf8
from firth.text.key_affixes import find_key_affixes

log = logging.getLogger(__name__)

_WARNINGS = {
    "invalid_vector": "skipped %s words whose vectors are zero, NaN or infinite",
    "invalid_key": f"skipped %s words that are empty, contain a NUL or exceed {MAX_KEY_BYTES:,} bytes",
    "repeated": "skipped %s repeated words; the first of each is kept",
    "escaped": "%s words are not UTF-8; their keys show the invalid bytes as \\xNN",
}

_BASE64_PREFIX = b"B64:"
# The C tool cuts keys at 98 bytes, or at about half of that in some of its versions.
MIN_TRUNCATED_KEY_BYTES = 48


def _decode_base64(key: bytes) -> bytes:
    """Return the text of a key that Deeplearning4j encoded, and any other key unchanged."""
    if key.startswith(_BASE64_PREFIX):
        with suppress(ValueError):
            return base64.b64decode(key.removeprefix(_BASE64_PREFIX), validate=True)
    return key


def _is_truncated_utf8(key: bytes) -> bool:
    """Return whether `key` is UTF-8 that was cut inside its last character."""
    try:
        key.decode()
    except UnicodeDecodeError as error:
        # After a short ASCII prefix, a byte from 0xC6 is more likely a Latin-1 letter, as in `caf\xe9`.
        is_latin1 = key[:-1].isascii() and key[-1] >= 0xC6 and len(key) < MIN_TRUNCATED_KEY_BYTES
        return error.reason == "unexpected end of data" and not is_latin1
    return False


def _has_other_encoding(undecodable_words: list[bytes], keys: list[str]) -> bool:
    """Return whether `undecodable_words` are too many to be corrupt keys of a UTF-8 file."""
    # One stray byte in the whole vocabulary is half of a character that was cut in two.
    if re.fullmatch(rb"[\0-\x7f]*+[\x80-\xc5]?[\0-\x7f]*+", b"".join(undecodable_words)):
        return False
    return 10 * len(undecodable_words) > sum(not key.isascii() for key in keys)


class KeyConverter:
    """Converts stored keys to UTF-8, and removes the matches of the regular expression `strip`."""

    def __init__(self, encoding: str, strip: str | None) -> None:
        self._encoding, self._strip = encoding, re.compile(strip) if strip else None
        self._is_stripped = False

    def convert_keys(self, keys: list[bytes]) -> list[bytes]:
        if keys and keys[-1].startswith(_BASE64_PREFIX):
            keys = list(map(_decode_base64, keys))
        # `encoding` also applies to the other input files, so keys that are valid UTF-8 are kept.
        if self._encoding != "utf-8" and not is_utf8(b" ".join(keys)):
            keys = list(map(self._recode_key, keys))
        if not self._strip:
            return keys
        texts = (self._strip.sub("", key.decode(errors="surrogateescape")) for key in keys)
        stripped = [text.encode(errors="surrogateescape") for text in texts]
        self._is_stripped |= stripped != keys
        return stripped

    def _recode_key(self, key: bytes) -> bytes:
        with suppress(UnicodeError):
            return key.decode(self._encoding).encode()
        return key

    def check_keys(self, keys: list[str], name: str) -> None:
        """Raise `InvalidRequest` if `strip` matched no key. Without it, warn if it is needed."""
        if self._strip and not self._is_stripped:
            raise InvalidRequest(
                f"strip: {quote_text(self._strip.pattern)} matches no key of {name},"
                f" whose first is {quote_text(keys[0])}",
                "strip",
            )
        if not self._strip and (affixes := find_key_affixes(keys.__getitem__, len(keys))):
            prefix = affixes[0][0]
            pattern = f"^{re.escape(prefix)}" if prefix else "[_|][A-Z]+$"
            log.warning(
                "%s: most keys have the form %r; to look up plain words, import it with --strip %r",
                name,
                "WORD".join(affixes[0]),
                pattern,
            )


class KeyCollector:
    """Collects the distinct words of the valid rows, up to `limit`."""

    def __init__(self, limit: int) -> None:
        self.raw_words: dict[bytes, None] = {}
        self.limit = limit
        self._problem_counts: Counter[str] = Counter()

    def select_rows(self, words: list[bytes], vectors: Floats) -> Array:
        """Record the words to keep, and return a boolean mask of their rows."""
        keep = compute_row_norms(vectors) > 0
        self._problem_counts["invalid_vector"] += len(words) - int(keep.sum())
        distinct = dict.fromkeys(words)
        # Fast path: all keys are valid and new, and fit within the limit.
        if (
            len(distinct) == len(words) <= self.limit - len(self.raw_words)
            and self.raw_words.keys().isdisjoint(distinct)
            and b"" not in distinct
            and b"\0" not in b"".join(words)
            and max(map(len, words)) <= MAX_KEY_BYTES
        ):
            self.raw_words.update(distinct if keep.all() else dict.fromkeys(compress(words, keep)))
            return keep
        for i in np.flatnonzero(keep).tolist():
            keep[i] = len(self.raw_words) < self.limit and self._add_word(words[i])
        return keep

    def _add_word(self, word: bytes) -> bool:
        if not 0 < len(word) <= MAX_KEY_BYTES or b"\0" in word:
            self._problem_counts["invalid_key"] += 1
        elif word in self.raw_words:
            self._problem_counts["repeated"] += 1
        else:
            self.raw_words[word] = None
            return True
        return False

    def decode_keys(self, name: str) -> list[str]:
        """Return the words as distinct strings, and log a warning for each category of problem.

        Raise `BadFile` if the words are in another encoding than UTF-8.
        """
        keys = b"\0".join(self.raw_words).decode(errors="backslashreplace").split("\0")
        escaped_keys, undecodable_words = set(), []
        for i, word in enumerate(self.raw_words):
            if "\\" in keys[i] and keys[i].encode() != word:
                while keys[i].encode() in self.raw_words or keys[i] in escaped_keys:
                    keys[i] += "\ufffd"
                escaped_keys.add(keys[i])
                if not _is_truncated_utf8(word):
                    undecodable_words.append(word)
        if _has_other_encoding(undecodable_words, keys):
            raise BadFile(
                f"{name}: cannot decode {len(undecodable_words):,} words, such as"
                f" {undecodable_words[0][:40]!r}; specify the file's encoding with --encoding,"
                " such as cp1252 or gbk"
            )
        self._problem_counts["escaped"] = len(escaped_keys)
        for problem, count in (+self._problem_counts).items():
            log.warning("%s: %s", name, _WARNINGS[problem] % f"{count:,}")
        return keys
