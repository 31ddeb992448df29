"""Distillation: ridge regression from a text's terms to an encoder's embedding of the text."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import regex

from firth.arrays import Floats, normalize_rows, split_rows
from firth.errors import TrainingFailed
from firth.parts.encoder import OnnxEncoder
from firth.text.terms import TermSplitter
from firth_trainer.corpus.term_counts import Sparse, count_terms
from firth_trainer.part_builders.texts.terms import Terms, dampen_counts, normalize_passages
from firth_trainer.runtime.progress import Progress, Status

# These bound the encoder's time. Short texts teach more for their cost than long ones.
MAX_TOTAL_LENGTH, MAX_TEXT_LENGTH = 3_000_000, 400
TEXTS_PER_BATCH = 2048
PENALTY, SOLVER_STEPS = 0.3, 30

_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def select_texts(passages: Sequence[str], words: Sequence[str]) -> list[str]:
    """Return distinct texts to embed: the terms' words, short passages, and others' sentences."""
    parts = (
        [passage] if len(passage) <= MAX_TEXT_LENGTH else _SENTENCE_END.split(passage)
        for passage in passages
    )
    sentences = (text[:MAX_TEXT_LENGTH] for text in chain.from_iterable(parts))
    texts = list(filter(None, dict.fromkeys(chain(words, sentences))))
    return texts[: np.cumsum(list(map(len, texts))).searchsorted(MAX_TOTAL_LENGTH, "right")]


def _encode_texts(
    encoder: OnnxEncoder, texts: list[str], progress: Progress
) -> tuple[list[str], Floats]:
    """Return the texts that `encoder` can read, and their unit embeddings."""
    vectors: dict[str, Floats] = {}
    for batch in split_rows(len(texts), 1, TEXTS_PER_BATCH):
        inputs = [
            (text, chunk) for text in texts[batch] for chunk in encoder.tokenize_text(text)[:1]
        ]
        for index, vector in encoder.encode_inputs([chunk for _, chunk in inputs]):
            vectors[inputs[index][0]] = vector
        progress(Status("Encoding", batch.stop, len(texts)))
    if len(vectors) < 2:
        raise TrainingFailed("teacher: the encoder can tokenize fewer than 2 texts of the corpus")
    return list(vectors), normalize_rows(np.array(list(vectors.values())))


def solve_sparse_ridge(features: Sparse, targets: Floats, penalty: float) -> Floats:
    """Return the ridge coefficients for each column of `targets`, by conjugate gradients."""
    transposed = features.T.tocsr()
    preconditioner = 1 / (transposed.power(2).sum(axis=1)[:, None] + np.float32(penalty))
    residuals = transposed @ targets
    solution, directions = np.zeros_like(residuals), np.zeros_like(residuals)
    tiny, previous = np.float32(1e-30), np.ones(targets.shape[1], np.float32)
    for _ in range(SOLVER_STEPS):
        scaled = preconditioner * residuals
        current = np.einsum("ij,ij->j", residuals, scaled)
        directions = scaled + current / (previous + tiny) * directions
        products = transposed @ (features @ directions) + penalty * directions
        step = current / (np.einsum("ij,ij->j", directions, products) + tiny)
        solution += step * directions
        residuals -= step * products
        previous = current
    return solution  # type: ignore[no-any-return]


def distill_encoder(
    encoder: OnnxEncoder,
    passages: Sequence[str],
    splitter: TermSplitter,
    terms: Terms,
    weights: Floats,
    progress: Progress,
) -> Floats:
    """Return a row for each term; shape (terms, the encoder's dimension)."""
    texts, targets = _encode_texts(encoder, select_texts(passages, terms.words), progress)
    counts = terms.count_occurrences(*count_terms(map(splitter.split_text, texts)))
    features = normalize_passages(dampen_counts(counts), weights).multiply(weights).tocsr()
    targets = normalize_rows(targets - targets.mean(axis=0))
    return weights[:, None] * solve_sparse_ridge(features, targets, PENALTY)
