"""The matrices of skip-gram and CBOW, from initialisation to post-processing."""

import numpy as np

from firth.arrays import Array, Floats, split_rows
from firth.text.subwords import Subwords
from firth_trainer.corpus.encoded import CorpusStatistics
from firth_trainer.kernels import sampling
from firth_trainer.kernels.composition import Composition, sync_words
from firth_trainer.kernels.network import Network
from firth_trainer.kernels.ngram_table import NgramTable
from firth_trainer.kernels.simd import allocate_aligned_rows
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.postprocessing import (
    CBOW_WITHOUT_SUBWORDS,
    NO_POSTPROCESSING,
    SKIPGRAM_WITHOUT_SUBWORDS,
    PostprocessingOptions,
    Postprocessor,
)
from firth_trainer.methods.result import TrainingResult, initialize_rows
from firth_trainer.methods.smoothing import MIN_SMOOTHED_WORDS, SumContexts, smooth_in_place
from firth_trainer.runtime.resources import release_freed_memory

# A word is synced about this many times per epoch, and with at least this probability per occurrence.
SYNCS_PER_EPOCH, MIN_SYNC_PROBABILITY = 250, 1 / 4


class Weights:
    """The kernel works on padded rows; `vectors`, `contexts` and `ngram_rows` are views without padding."""

    def __init__(self, corpus: CorpusStatistics, hyperparameters: Hyperparameters) -> None:
        random = np.random.default_rng(hyperparameters.seed)
        self._hyperparameters, self._has_ids = hyperparameters, corpus.tokenizer.kind == "ids"
        word_count, dim = len(corpus.words), hyperparameters.dim
        keep_probabilities = sampling.compute_keep_probabilities(
            corpus.counts, hyperparameters.sample
        )
        self.counts, self.kept_counts = corpus.counts, corpus.counts * keep_probabilities
        self.network = Network(
            vectors=allocate_aligned_rows(word_count, dim)
            if hyperparameters.scheme
            else initialize_rows(word_count, dim, random),
            contexts=allocate_aligned_rows(word_count, dim),
            dim=dim,
            keep_thresholds=sampling.compute_thresholds(keep_probabilities),
            noise_table=sampling.build_noise_table(corpus.counts),
            window=hyperparameters.window,
            negatives=0 if hyperparameters.loss == "softmax" else hyperparameters.negatives,
            averages_inputs=hyperparameters.method == "cbow",
        )
        self.vectors, self.contexts = self.network.vectors[:, :dim], self.network.contexts[:, :dim]
        self.composition, self.ngram_rows = Composition.create_empty(), self.vectors[:0]
        self.subwords: Subwords | None = None
        if not hyperparameters.scheme:
            return
        self._table = table = NgramTable.from_words(
            [word.encode() for word in corpus.words], hyperparameters.scheme
        )
        row_of_bucket, ngram_count = table.assign_rows()
        self._members = row_of_bucket[table.buckets]
        release_freed_memory()
        self.composition = Composition(
            rows=initialize_rows(ngram_count + word_count, dim, random),
            starts=table.starts + np.arange(word_count + 1),
            members=np.insert(self._members, table.starts[1:], ngram_count + np.arange(word_count)),
            synced=allocate_aligned_rows(word_count, dim),
            sync_thresholds=sampling.compute_thresholds(
                np.maximum(SYNCS_PER_EPOCH / self.kept_counts, MIN_SYNC_PROBABILITY)
            ),
        )
        self.ngram_rows = self.composition.rows[:ngram_count, :dim]
        self.subwords = Subwords(table.scheme, self.ngram_rows, row_of_bucket, table.fingerprints)
        self.compose_vectors()

    @property
    def parameters(self) -> list[Floats]:
        """The learned matrices. With subwords, the vectors are derived from them."""
        return [
            self.composition.rows if self.subwords else self.network.vectors,
            self.network.contexts,
        ]

    @property
    def state(self) -> list[Floats]:
        """Every matrix that training modifies."""
        return self.parameters + (
            [self.network.vectors, self.composition.synced] if self.subwords else []
        )

    def compose_vectors(self) -> None:
        """Set each vector to the mean of its rows, discarding any delta that is not synced."""
        if self.subwords:
            self.composition.synced[:] = self.network.vectors
            sync_words(self.composition, self.network.vectors, np.arange(len(self.vectors)))

    def compute_ngram_means(self) -> Floats | None:
        """Return each word's mean n-gram row, or None without subwords.

        This overwrites `composition.synced`, so call `compose_vectors` before further training.
        """
        if not self.subwords:
            return None
        totals = self.composition.synced
        totals[:] = 0
        for batch in split_rows(len(totals), 1, 4096):
            self._table.add_ngram_means(
                totals[batch], batch.start, self.composition.rows, self._members
            )
        return totals[:, : self._hyperparameters.dim]

    def set_vectors(self, words: Array, vectors: Floats, ngram_means: Floats | None) -> None:
        """Set the vectors of `words`. With subwords, solve for the word rows that give these means."""
        if ngram_means is None:
            self.vectors[words] = vectors
            return
        ngram_counts = np.diff(self._table.starts)[words, None].astype(np.float32)
        word_rows = self.composition.rows[len(self.ngram_rows) :, : self._hyperparameters.dim]
        word_rows[words] = vectors + ngram_counts * (vectors - ngram_means)
        self.compose_vectors()

    def apply_pending_deltas(self) -> None:
        if self.subwords:
            sync_words(self.composition, self.network.vectors, np.arange(len(self.vectors)))
            self.compose_vectors()

    def finish_training(
        self, loss: float, corpus: CorpusStatistics, sum_contexts: SumContexts
    ) -> TrainingResult:
        """Return the post-processed vectors; smoothed too, if n-grams have shaped enough of them.

        Smoothed vectors have no subwords, so the publisher fits new ones in their space.
        """
        polish, threads = self._hyperparameters.polish, self._hyperparameters.threads
        if not (polish and self.subwords and len(self.vectors) >= MIN_SMOOTHED_WORDS):
            return self.build_result(loss)
        self.apply_pending_deltas()
        ngram_means = self.compute_ngram_means()
        # Freeing the n-gram rows first keeps smoothing within the memory that training took.
        self.composition, self.subwords = Composition.create_empty(), None
        self.ngram_rows = self.vectors[:0]
        vectors = self.vectors.copy()
        postprocessor = Postprocessor.fit(
            PostprocessingOptions(), vectors, self.contexts, ngram_means
        )
        postprocessor.transform_in_place(vectors, self.contexts, ngram_means, self.ngram_rows)
        del ngram_means
        smooth_in_place(vectors, corpus, sum_contexts, threads)
        return TrainingResult(vectors, loss=loss, contexts=self.contexts, inputs=self.vectors)

    def _select_options(self) -> PostprocessingOptions:
        if not self._hyperparameters.polish:
            return NO_POSTPROCESSING
        if self.network.averages_inputs and not self.subwords:
            return CBOW_WITHOUT_SUBWORDS
        # Ids have no word forms to preserve.
        if self.subwords or self._has_ids:
            return PostprocessingOptions()
        return SKIPGRAM_WITHOUT_SUBWORDS

    def build_result(
        self, loss: float, postprocessor: Postprocessor | None = None
    ) -> TrainingResult:
        """Post-process the weights in place, with `postprocessor` or with a newly fitted one."""
        self.apply_pending_deltas()
        matrices = self.vectors, self.contexts, self.compute_ngram_means()
        postprocessor = postprocessor or Postprocessor.fit(self._select_options(), *matrices)
        postprocessor.transform_in_place(*matrices, self.ngram_rows)
        return TrainingResult(
            self.vectors, self.subwords, loss, contexts=self.contexts, postprocessor=postprocessor
        )
