"""Import of vectors from memory: a pair of words and a matrix, or gensim's `KeyedVectors`."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import split_rows
from firth.errors import InvalidRequest
from firth.formats.arrays import MatrixHeader
from firth.formats.base import RowBlock
from firth.storage.draft import Draft
from firth.storage.manifest import MAX_DIM
from firth_trainer.importers.vector_file import ImportedVectors, write_rows
from firth_trainer.importers.word_list import encode_key
from firth_trainer.settings import ImportSettings


class KeyedVectors(Protocol):
    index_to_key: Sequence[Any]
    vectors: Any


type VectorsInMemory = tuple[Iterable[Any], ArrayLike] | KeyedVectors


def _unpack_source(source: Any) -> tuple[Iterable[Any], Any]:
    source = getattr(source, "wv", source)  # A whole gensim model.
    if hasattr(source, "index_to_key"):
        return source.index_to_key, source.vectors
    match source:
        case (Iterable() as words, matrix) if not isinstance(words, str | bytes | set | frozenset):
            return words, matrix
    raise InvalidRequest(
        "source: expected a path, a pair of ordered words and a matrix, or a gensim KeyedVectors,"
        f" got {type(source).__name__}",
        "source",
    )


def convert_matrix(
    source: VectorsInMemory, draft: Draft, max_words: int, settings: ImportSettings
) -> ImportedVectors:
    """Write `vectors.npy` from `source`. Keys that are not strings, such as ids, become strings."""
    words, values = _unpack_source(source)
    keys = list(map(encode_key, words))
    try:
        matrix = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InvalidRequest(f"source: the matrix is not an array ({error})", "source") from error
    has_valid_shape = (
        matrix.ndim == 2 and len(matrix) == len(keys) and 0 < matrix.shape[1] <= MAX_DIM
    )
    if not has_valid_shape or matrix.dtype.kind not in "fiu":
        raise InvalidRequest(
            f"source: expected a numeric matrix of {len(keys):,} rows, one for each word, and 1 to"
            f" {MAX_DIM:,} columns, got shape {matrix.shape} of {matrix.dtype}",
            "source",
        )
    convert_values = MatrixHeader(matrix.shape, matrix.dtype).convert_values
    rows = (
        RowBlock(keys[block], convert_values(matrix[block])) for block in split_rows(*matrix.shape)
    )
    texts, raw_words, _ = write_rows(
        rows, matrix.shape[1], "the matrix", draft, max_words, settings, lambda: None
    )
    return ImportedVectors("array", texts, raw_words, None, None)
