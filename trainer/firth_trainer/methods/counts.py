"""The word-context matrix itself, whose dimensions are chosen words or the most frequent ones."""

import os
from typing import Any

import numpy as np

from firth.arrays import Array, Floats, split_rows
from firth.errors import InvalidRequest, quote_text
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.methods.cooccurrences import count_cooccurrences
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.result import TrainingResult
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.readers.decoding import read_lines
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress


def compute_ppmi(counts: Array, word_totals: Array, context_probabilities: Array) -> Floats:
    """Return max(0, log2(P(context | word) / P(context))), or 0 for a pair that never occurs."""
    expected = word_totals * context_probabilities
    ratio = np.divide(counts, expected, out=np.ones(counts.shape), where=counts > 0)
    return np.log2(ratio.clip(min=1)).astype(np.float32)  # type: ignore[no-any-return]


def parse_columns(value: Any, encoding: str) -> Any:
    """Return the words of a string, a list of strings, or a file, split at commas and white space.

    Any other `value` is returned as it is, for pydantic to validate.
    """
    match [value] if isinstance(value, str | os.PathLike) else value:
        case [os.PathLike() as path]:
            texts = read_lines(path, encoding)
        case [str() as path] if os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113
            texts = read_lines(path, encoding)
        case [*texts] if all(isinstance(text, str) for text in texts):
            pass
        case _:
            return value
    return " ".join(texts).replace(",", " ").split()


def _find_column_ranks(corpus: EncodedCorpus, hyperparameters: Hyperparameters) -> list[int]:
    """Return the distinct ranks of the context words, in the order of the columns."""
    if not hyperparameters.columns:
        return list(range(min(hyperparameters.dim, len(corpus.words))))
    ranks = {word: rank for rank, word in enumerate(corpus.words)}
    words = dict.fromkeys(map(corpus.tokenizer.normalize, hyperparameters.columns))
    if missing := [word for word in words if word not in ranks]:
        raise InvalidRequest(
            f"columns: expected a file, or words of the vocabulary, got {len(missing)} not in it:"
            f" {', '.join(map(quote_text, missing[:5]))}; correct them, or lower --min-count",
            "columns",
        )
    return [ranks[word] for word in words]


def train_vectors(
    corpus: EncodedCorpus, hyperparameters: Hyperparameters, progress: Progress, _: Checkpoint
) -> TrainingResult:
    column_ranks = _find_column_ranks(corpus, hyperparameters)
    column_by_rank = np.full(len(corpus.words), -1)
    column_by_rank[column_ranks] = np.arange(len(column_ranks))
    matrix = np.zeros((len(corpus.words), len(column_ranks)), np.float32)
    pairs = count_cooccurrences(corpus, hyperparameters, np.ones(hyperparameters.window), progress)
    for block in pairs.iterate_symmetric_blocks():
        cells = block[column_by_rank[block["column"]] >= 0]
        matrix[cells["row"], column_by_rank[cells["column"]]] = cells["count"]
    if hyperparameters.weighting == "ppmi":
        context_totals = matrix.sum(axis=0, dtype=np.float64)
        context_probabilities = context_totals / max(context_totals.sum(), 1)
        for batch in split_rows(*matrix.shape):
            word_totals = matrix[batch].sum(axis=1, dtype=np.float64, keepdims=True)
            matrix[batch] = compute_ppmi(matrix[batch], word_totals, context_probabilities)
    return TrainingResult(matrix, dimensions=[corpus.words[rank] for rank in column_ranks])


COUNTS = MethodSpec(
    name="counts",
    defaults={"dim": 1000, "window": 4, "lr": 0, "sample": 0, "epochs": 1},
    options=("weighting", "columns"),
    estimate_memory=lambda hyperparameters, word_count: hyperparameters.count_matrix_bytes(
        word_count
    ),
    train_vectors=train_vectors,
    has_subwords=False,
)
