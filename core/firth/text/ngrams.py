"""fastText's character n-grams and their hashes."""

from dataclasses import dataclass
from typing import Any

FNV_OFFSET, FNV_PRIME = 2166136261, 16777619
# The widest mask for which the next product cannot overflow an int64.
FINGERPRINT_MASK = 2**38 - 1
HASH_MASK = 2**32 - 1
END_OF_SENTENCE = b"</s>"


def compute_fingerprints(word_bytes: Any, min_length: int, max_length: int) -> list[int]:
    """Return a 38-bit fingerprint for each n-gram of the bytes of `<word>`, by start, then length.

    The low 32 bits are fastText's hash: FNV-1a over sign-extended bytes. The high bits distinguish the
    n-grams in one bucket. The trainer compiles this same function with Numba.
    """
    fingerprints, size = [], len(word_bytes)
    sign_extended = [byte | 0xFFFFFF00 if byte > 127 else byte for byte in word_bytes]
    # Whether a character starts at each byte, or the text ends there.
    is_boundary = [byte & 0xC0 != 0x80 for byte in word_bytes] + [True]
    for start in range(size):
        state, length = FNV_OFFSET, 0
        for offset in range(start, size if is_boundary[start] else start):
            state = (state ^ sign_extended[offset]) * FNV_PRIME & FINGERPRINT_MASK
            if is_boundary[offset + 1]:
                length += 1
                if length >= min_length and (length > 1 or 0 < start <= offset < size - 1):
                    fingerprints.append(state)
                if length == max_length:
                    break
    return fingerprints


def add_boundaries(word: bytes) -> bytes:
    """Return `<word>`, or no bytes for `</s>`, which has no n-grams."""
    return b"" if word == END_OF_SENTENCE else b"<" + word + b">"


@dataclass(frozen=True)
class NgramScheme:
    shortest: int = 3
    longest: int = 6
    buckets: int = 2_000_000

    def compute_fingerprints(self, word: str) -> list[int]:
        return compute_fingerprints(add_boundaries(word.encode()), self.shortest, self.longest)

    def get_bucket(self, fingerprint: Any) -> Any:
        """Return the bucket of a fingerprint, or of each one in an array."""
        return (fingerprint & HASH_MASK) % self.buckets

    def list_ngrams(self, word: str) -> list[str]:
        """Return the n-grams of `word` as text, in the order of their fingerprints."""
        text = add_boundaries(word.encode()).decode()
        return [
            text[start : start + length]
            for start in range(len(text))
            for length in range(self.shortest, min(self.longest, len(text) - start) + 1)
            if length > 1 or 0 < start < len(text) - 1
        ]
