"""Kernel ridge regression from word vectors to valence, arousal and dominance ratings."""

import logging
import re
from itertools import product

import numpy as np
import scipy

from firth.arrays import Array, Floats, normalize_rows, split_rows
from firth.errors import BadFile, TrainingFailed
from firth.parts.affect import AFFECT, NAME, SUPPORT_FILE, WEIGHTS_FILE, apply_gaussian_kernel
from firth.parts.spec import PartRecord
from firth.results import Affect
from firth.storage.model_directory import StrPath
from firth.text.vocabulary import Vocabulary
from firth_trainer.part_builders.spec import PartBuilder, PartContext
from firth_trainer.readers.tables import (
    build_row_error,
    find_header,
    parse_number,
    read_table,
    skip_incomplete_rows,
)

RATED_WORDS, RATINGS = f"parts/{NAME}/words", f"parts/{NAME}/ratings"
# The Gram matrix takes memory quadratic in the number of words.
MIN_WORDS, MAX_WORDS, TUNING_WORDS = 20, 16_000, 1500
SHARPNESS_GRID, RIDGE_GRID = (0.5, 1, 2, 3), (0.03, 0.1, 0.3, 1)

_SUMMARY_ROW = re.compile(r"(?:Grand )?(?:Total|Sum|Average|Mean)s?:?|TOTAL|SUM")
# A rating column is named like `valence`, `V`, or Warriner's `V.Mean.Sum`.
_COLUMN_PATTERNS = [
    "words?|term|lemma|token",
    *(f"({scale}|{scale[0]})([ ._]mean([ ._]sum)?)?" for scale in Affect._fields),
]

log = logging.getLogger(__name__)


def build_part(context: PartContext, file: StrPath, encoding: str) -> PartRecord:
    return _fit_part(context, *_read_ratings(file, encoding))


def refit_part(context: PartContext) -> PartRecord:
    version = context.source.version
    return _fit_part(
        context, version.get_strings(RATED_WORDS).list_words(), version.get_array(RATINGS)
    )


def _read_ratings(file: StrPath, encoding: str) -> tuple[list[str], Array]:
    """Return the rated words and their ratings, shape (words, 3). A word's first row is used."""
    rows = read_table(file, encoding)
    header = find_header(rows, lambda row: row.find_columns(_COLUMN_PATTERNS), min_columns=4)
    if not header.columns and not (
        rows and len(rows[0].cells) == 4 and parse_number(rows[0].cells[1]) is not None
    ):
        raise BadFile(f"{file}: expected a header with word, valence, arousal and dominance")
    ratings_by_word: dict[str, list[float | None]] = {}
    columns = header.columns or list(range(4))
    for row in skip_incomplete_rows(file, header.body, columns[:1], columns[1:]):
        word, *cells = map(row.get_cell, columns)
        ratings = list(map(parse_number, cells))
        if row is rows[-1] and _SUMMARY_ROW.fullmatch(word):
            continue
        if not word or None in ratings or len(row.cells) > len(rows[header.row_index].cells):
            raise build_row_error(file, row, "a word and 3 ratings")
        ratings_by_word.setdefault(word, ratings)
    return list(ratings_by_word), np.array([*ratings_by_word.values()], np.float64).reshape(-1, 3)


def _fit_kernel_ridge(
    unit_vectors: Floats, targets: Array, sharpness: float, ridge: float
) -> tuple[Floats, Array]:
    """Return the dual weights and the leave-one-out predictions, both of shape (words, 3)."""
    gram = np.empty((len(unit_vectors), len(unit_vectors)), np.float32, order="F")
    for block in split_rows(len(unit_vectors), len(unit_vectors)):
        gram[:, block] = apply_gaussian_kernel(unit_vectors[block] @ unit_vectors.T, sharpness).T
    gram[np.diag_indices(len(unit_vectors))] += ridge
    factor = scipy.linalg.lapack.spotrf(gram, lower=True, overwrite_a=True)[0]
    weights = scipy.linalg.lapack.spotrs(factor, targets, lower=True)[0]
    inverse = scipy.linalg.lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    return weights, targets - weights / np.einsum("ij,ij->j", inverse, inverse)[:, None]


def _compute_correlations(a: Array, b: Array) -> list[float]:
    """Return Pearson's correlation of each column of `a` with the same column of `b`."""
    x, y = (normalize_rows((columns - columns.mean(axis=0)).T) for columns in (a, b))
    return [float(value) for value in np.vecdot(x, y)]


def _fit_part(context: PartContext, rated_words: list[str], ratings: Array) -> PartRecord:
    draft, words = context.draft, context.words
    row_by_rank: dict[int, int] = {}
    # Shuffled, so that the first MAX_WORDS and the first TUNING_WORDS are random samples.
    for row in np.random.default_rng(0).permutation(len(rated_words)).tolist():
        rank = words.get_rank(rated_words[row])
        ranks = (
            words.find_case_variants(rated_words[row].replace(" ", "_")) if rank is None else [rank]
        )
        if ranks:
            row_by_rank.setdefault(ranks[0], row)
    if len(row_by_rank) < MIN_WORDS:
        raise TrainingFailed(
            f"affect: expected at least {MIN_WORDS} rated words in the vocabulary, got"
            f" {len(row_by_rank)}; when retraining, pass --drop-parts to continue without affect"
        )
    unit_vectors = context.matrix.get_unit_rows(list(row_by_rank)[:MAX_WORDS])
    known_ratings = ratings[list(row_by_rank.values())[:MAX_WORDS]]
    targets = known_ratings - known_ratings.mean(axis=0)

    def score_hyperparameters(hyperparameters: tuple[float, float]) -> float:
        held_out = _fit_kernel_ridge(
            unit_vectors[:TUNING_WORDS], targets[:TUNING_WORDS], *hyperparameters
        )[1]
        return sum(_compute_correlations(held_out, targets[:TUNING_WORDS]))

    sharpness, ridge = max(product(SHARPNESS_GRID, RIDGE_GRID), key=score_hyperparameters)
    weights, held_out = _fit_kernel_ridge(unit_vectors, targets, sharpness, ridge)
    correlations = {
        scale: round(r, 4)
        for scale, r in zip(Affect._fields, _compute_correlations(held_out, targets), strict=True)
    }
    summary = ", ".join(f"{scale} {r:.3f}" for scale, r in correlations.items())
    log.info("affect from %s words; held-out correlation: %s", f"{len(unit_vectors):,}", summary)
    draft.save_strings(RATED_WORDS, Vocabulary.from_words(rated_words))
    for name, array in {
        RATINGS: ratings,
        SUPPORT_FILE: unit_vectors,
        WEIGHTS_FILE: weights,
    }.items():
        draft.save_array(name, array)
    return {
        "words": len(unit_vectors),
        "correlation": correlations,
        "sharpness": sharpness,
        "ridge": ridge,
        "mean": known_ratings.mean(axis=0).tolist(),
        "lowest": ratings.min(axis=0).tolist(),
        "highest": ratings.max(axis=0).tolist(),
    }


BUILDER = PartBuilder(AFFECT, build_part, refit_part)
