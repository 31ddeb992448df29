"""The files of the `texts` part: the table, and the map from word vectors to its rows."""

import numpy as np

from firth.arrays import Array, Floats, Ints, compute_row_norms, normalize_rows
from firth.parts.spec import PartRecord
from firth.parts.texts import (
    CODES_FILE,
    KEYS_FILE,
    MAP_FILE,
    SCALES_FILE,
    TERMS_FILE,
    TextTable,
    find_terms,
)
from firth.storage.draft import Draft
from firth.text.subwords import QuantizedRows
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import ABSENT, Vocabulary
from firth_trainer.part_builders.texts.fitting import WordSpace
from firth_trainer.part_builders.texts.terms import MAX_STEMMED_WORDS, Terms

# A token outside the table is weighted like this last share of its terms, which are the rarest.
RARE_SHARE = 0.2
# The lengths of such a token's two components, relative to those terms' rows.
HASH_WEIGHT, MAP_WEIGHT = 1.0, 1.0
MAP_PENALTY = 0.1


def align_rows(table: Floats, terms: Terms, previous: TextTable) -> Floats:
    """Return `table` rotated onto `previous` by orthogonal Procrustes, over their shared terms."""
    old_terms = find_terms(previous.keys, previous.terms, terms.words)
    (shared,) = (old_terms != ABSENT).nonzero()
    if previous.dim != table.shape[1] or not len(shared):
        return table
    covariance = normalize_rows(table[shared]).T @ normalize_rows(previous.rows[old_terms[shared]])
    left, _, right = np.linalg.svd(covariance)
    return np.asarray(table @ (left @ right), np.float32)


def find_word_terms(words: Vocabulary, keys: Array, key_terms: Array) -> Ints:
    """Return the term of each frequent word or of its folded form, or `ABSENT`."""
    frequent = words.list_words(MAX_STEMMED_WORDS)
    exact, folded = (
        find_terms(keys, key_terms, w) for w in (frequent, list(map(fold_case, frequent)))
    )
    return np.where(exact == ABSENT, folded, exact)


def _fit_map(space: WordSpace, keys: Array, key_terms: Array, rows: QuantizedRows) -> Floats:
    """Return the ridge regression from a term's word vector to its unit row; shape (word dim, dim)."""
    # Each term is represented by its most frequent word.
    terms, ranks = np.unique(
        find_word_terms(space.splitter.words, keys, key_terms), return_index=True
    )
    vectors = space.get_centered_rows(ranks[terms != ABSENT])
    gram = (vectors.T @ vectors).astype(np.float64)
    gram[np.diag_indices_from(gram)] += MAP_PENALTY * gram.trace() / len(gram) + 1e-6
    targets = normalize_rows(rows[terms[terms != ABSENT]])
    return np.linalg.solve(gram, vectors.T @ targets).astype(np.float32)


def save_map(
    draft: Draft, space: WordSpace, keys: Array, key_terms: Array, rows: QuantizedRows
) -> PartRecord:
    """Write the map for the tokens outside a table, and return the fields of the record for them."""
    term_count, dim = rows.shape
    rare_norm = float(compute_row_norms(rows[int((1 - RARE_SHARE) * term_count) :]).mean())
    matrix = _fit_map(space, keys, key_terms, rows)
    quantized = QuantizedRows.from_rows(matrix.reshape(1, -1))
    draft.save_array(MAP_FILE, quantized.codes.reshape(matrix.shape))
    return {
        "map_scale": MAP_WEIGHT * rare_norm * float(quantized.scales[0]),
        "hash_scale": HASH_WEIGHT * rare_norm / dim**0.5,
    }


def save_table(draft: Draft, space: WordSpace, terms: Terms, table: Floats) -> PartRecord:
    rows = QuantizedRows.from_rows(table)
    arrays = {
        KEYS_FILE: terms.keys,
        TERMS_FILE: terms.key_terms,
        CODES_FILE: rows.codes,
        SCALES_FILE: rows.scales,
    }
    for name, array in arrays.items():
        draft.save_array(name, array)
    record = {"dim": table.shape[1], "terms": len(table), "language": terms.language}
    return record | save_map(draft, space, terms.keys, terms.key_terms, rows)
