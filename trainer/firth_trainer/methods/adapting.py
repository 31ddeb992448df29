"""Adaptation of finished vectors, such as imported ones, to a corpus. No gradient step is taken.

Known words keep their vectors. A new word's vector is the sum of the direction that its contexts
predict and the one that its spelling suggests.
"""

import logging
from typing import NamedTuple, NoReturn, Self

import numpy as np

from firth.arrays import Floats, Ints, normalize_rows, split_rows
from firth.errors import TrainingFailed
from firth.loaded_model import LoadedModel
from firth.search.resolution import MIN_COVERAGE, find_rank, resolve_oov_word
from firth.text.vocabulary import ABSENT
from firth_trainer.corpus.encoded import CorpusStatistics, EncodedCorpus
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.induction import ContextFeatures, predict_vectors
from firth_trainer.methods.result import TrainingResult
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress

MIN_SHARED_WORDS = 10
# The weight of the spelling's direction is this times its confidence; the contexts' has weight 1.
SPELLING_WEIGHT, DEFAULT_CONFIDENCE = 1.3, 0.7

log = logging.getLogger(__name__)


class MergedVocabulary(NamedTuple):
    """The words of a base model and of a corpus, sorted by their total counts."""

    words: list[str]
    counts: Ints
    base_ranks: Ints
    """The rank here of each word of the base."""
    corpus_ranks: Ints
    """The rank here of each word of the corpus."""

    @classmethod
    def merge(
        cls, base: LoadedModel, base_counts: Ints | None, corpus: CorpusStatistics, old_ranks: Ints
    ) -> Self:
        """`old_ranks` has each corpus word's rank in `base`, or `ABSENT`."""
        is_new = old_ranks == ABSENT
        log.info("%s words are new to %s", f"{is_new.sum():,}", base.name)
        words = base.words.list_words() + [corpus.words[i] for i in np.flatnonzero(is_new)]
        indexes = np.where(is_new, len(base.words) + is_new.cumsum() - 1, old_ranks)
        counts = np.zeros(len(words), np.int64)
        counts[: len(base.words)] = 0 if base_counts is None else base_counts
        np.add.at(counts, indexes, corpus.counts)
        order = np.argsort(-counts, kind="stable")
        ranks = np.argsort(order)
        sorted_words = [words[i] for i in order]
        return cls(sorted_words, counts[order], ranks[: len(base.words)], ranks[indexes])

    def blend_rows(self, base_rows: Floats, corpus_rows: Floats, shares: Floats) -> Floats:
        """Return the base's rows, with each corpus word's moved by its share towards its new row."""
        merged = np.zeros((len(self.words), base_rows.shape[1]), np.float32)
        merged[self.base_ranks] = base_rows
        moved = np.flatnonzero(shares)
        for block in split_rows(len(moved), merged.shape[1]):
            indexes = moved[block]
            ranks = self.corpus_ranks[indexes]
            merged[ranks] += shares[indexes, None] * (corpus_rows[indexes] - merged[ranks])
        return merged


def adapt_vectors(
    corpus: EncodedCorpus,
    hyperparameters: Hyperparameters,
    progress: Progress,
    checkpoint: Checkpoint,
    base: LoadedModel,
) -> TrainingResult:
    """Return the vectors of `base` and of the words that only `corpus` has."""
    ranks = (find_rank(base, word) for word in corpus.words)
    old_ranks = np.array([ABSENT if rank is None else rank for rank in ranks])
    if (shared_count := (old_ranks != ABSENT).sum()) < MIN_SHARED_WORDS:
        raise TrainingFailed(
            f"expected at least {MIN_SHARED_WORDS} words of the corpus in {base.name}, got"
            f" {shared_count}; choose vectors of the corpus's language, or omit --from"
        )
    # An import's counts describe someone else's text, and would outweigh the corpus's.
    base_counts = None if base.manifest.method == "import" else base.counts
    vocabulary = MergedVocabulary.merge(base, base_counts, corpus, old_ranks)
    vectors = vocabulary.blend_rows(
        base.matrix.get_rows(slice(None)),
        induce_vectors(corpus, base, old_ranks, hyperparameters.threads),
        (old_ranks == ABSENT).astype(np.float32),
    )
    return TrainingResult(vectors, vocabulary=(vocabulary.words, vocabulary.counts))


def induce_vectors(
    corpus: EncodedCorpus,
    base: LoadedModel,
    old_ranks: Ints,
    threads: int,
    estimates: Floats | None = None,
) -> Floats:
    """Return a row for each corpus word: a vector in `base`'s space if it is new, else zeros.

    `estimates` holds further vectors for the corpus's words, to be added in. A word with no known
    context word and no other evidence has zeros too.
    """
    is_known = old_ranks != ABSENT
    known, new = old_ranks[is_known], np.flatnonzero(~is_known)
    vectors = np.zeros((len(old_ranks), base.manifest.dim), np.float32)
    if not len(known):
        return vectors if estimates is None else estimates
    vectors[is_known] = base.matrix.get_unit_rows(known)
    centre = vectors.sum(axis=0) / len(known)
    vectors[is_known] -= centre
    radius = np.median(np.linalg.norm(vectors[is_known], axis=1))
    vectors = normalize_rows(vectors)
    with corpus.path.open("rb") as id_file:
        sums = ContextFeatures.from_vectors(vectors, corpus.counts, threads).sum_contexts(id_file)
    has_context = sums[0][new].any(axis=1, keepdims=True)
    predictions = predict_vectors(sums, vectors, is_known * np.log1p(corpus.counts))
    totals = normalize_rows(predictions[new]) * has_context
    norm = np.median(base.matrix.norms[known])
    if estimates is not None:
        totals += normalize_rows(normalize_rows(estimates[new]) - centre)
    for total, index in zip(totals, new.tolist(), strict=True):
        word = corpus.words[index]
        if guess := resolve_oov_word(base, word, word, "subwords", MIN_COVERAGE):
            weight = SPELLING_WEIGHT * guess.reply.get("confidence", DEFAULT_CONFIDENCE)
            total += weight * normalize_rows(guess.vector[None] / norm - centre)[0]
    vectors[:] = 0
    has_evidence = totals.any(axis=1, keepdims=True)
    vectors[new] = norm * (centre + radius * normalize_rows(totals)) * has_evidence
    return vectors


def _require_base(*_: object) -> NoReturn:
    raise TrainingFailed("adaptation needs vectors to start from; give --from")


# It is not in the registry, since `--from` selects it and `--method` cannot.
ADAPTATION = MethodSpec(
    name="adapt",
    defaults={},
    options=(),
    estimate_memory=lambda hyperparameters, word_count: hyperparameters.count_matrix_bytes(
        word_count
    ),
    train_vectors=_require_base,
    update_vectors=adapt_vectors,
)
