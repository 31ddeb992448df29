"""The table of text embeddings: a row for each frequent term, and a map for all other tokens.

A term is a set of words that share a stem. The table lists each word by a hash, so serving needs
no stemmer.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from firth.arrays import Array, Floats, Ints
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version
from firth.text.hashed_directions import hash_signs
from firth.text.subwords import MAX_CODE, QuantizedRows
from firth.text.terms import TermSplitter, hash_keys
from firth.text.vocabulary import ABSENT

NAME = "texts"
# `keys` is sorted, and `terms` has the row of each key.
KEYS_FILE, TERMS_FILE = f"parts/{NAME}/keys", f"parts/{NAME}/terms"
CODES_FILE, SCALES_FILE = f"parts/{NAME}/codes", f"parts/{NAME}/scales"
# 8-bit codes of shape (word dim, embedding dim). The record's `map_scale` is their unit.
MAP_FILE = f"parts/{NAME}/map"
# Up to this many products of two codes sum exactly in float32.
MAX_EXACT_DIM = 2**24 // MAX_CODE**2


def find_terms(keys: Array, terms: Array, tokens: Sequence[str]) -> Ints:
    """Return the row of each token, or `ABSENT`."""
    token_keys = hash_keys(tokens)
    indexes = keys.searchsorted(token_keys)
    is_found = keys.take(indexes, mode="clip") == token_keys
    return np.where(is_found, terms.take(indexes, mode="clip"), np.int64(ABSENT))


class TextTable:
    def __init__(self, version: Version, record: PartRecord) -> None:
        self.keys, self.terms = version.get_array(KEYS_FILE), version.get_array(TERMS_FILE)
        self.rows = QuantizedRows(version.get_array(CODES_FILE), version.get_array(SCALES_FILE))
        self.dim: int = record["dim"]
        self._map_codes, self._record = version.get_array(MAP_FILE), record
        self.splitter = TermSplitter(
            version.manifest.tokenizer,
            version.get_strings("words"),
            version.find_strings("phrases"),
        )

    @cached_property
    def _map(self) -> Array:
        is_exact = len(self._map_codes) <= MAX_EXACT_DIM
        return self._map_codes.astype(np.float32 if is_exact else np.float64)

    def compose_rows(self, tokens: Sequence[str], vectors: Floats, weights: Array) -> Floats:
        """Return rows for tokens outside the table: a weighted hash, plus the mapped `vectors`."""
        # A product of integers is exact, so it depends on neither the batch nor the BLAS library.
        quantized = QuantizedRows.from_rows(vectors)
        rows = (quantized.codes.astype(self._map.dtype) @ self._map).astype(np.float32, copy=False)
        rows *= (quantized.scales * np.float32(self._record["map_scale"]))[:, None]
        hash_scales = (weights * self._record["hash_scale"]).astype(np.float32)
        rows += hash_signs(tokens, self.dim) * hash_scales[:, None]
        return rows  # type: ignore[no-any-return]


TEXTS = PartSpec(
    NAME,
    TextTable,
    "firth add texts MODEL CORPUS",
    is_preloaded=True,
    affects_embeddings=True,
    embedding_keys=("dim", "map_scale", "hash_scale"),
)
