"""A worker, which holds its shards' token ids and a local copy of the weights."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints, split_rows
from firth.storage.manifest import FileRecord
from firth_trainer.corpus.encoded import CorpusStatistics, write_token_ids
from firth_trainer.corpus.id_file import renumber_ids
from firth_trainer.distributed.curvature import compute_second_moments
from firth_trainer.distributed.deltas import RowDeltas
from firth_trainer.distributed.shards import Shard
from firth_trainer.kernels.composition import sync_words
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.induction import ContextFeatures
from firth_trainer.methods.settings import TrainSettings
from firth_trainer.methods.word2vec.sgd import SPANS_PER_JOB, LossSample, SgdTrainer
from firth_trainer.methods.word2vec.weights import Weights
from firth_trainer.readers.report import ReadReport
from firth_trainer.runtime.resources import require_memory
from firth_trainer.runtime.threads import map_in_threads

# Spans are short enough that even the shortest round has some.
SPANS_PER_ROUND = 32


class ShardSummary(NamedTuple):
    tokens: str
    """The distinct tokens, separated by spaces."""
    counts: Ints
    digest: str
    report: ReadReport


class RoundResult(NamedTuple):
    loss: LossSample
    deltas: list[RowDeltas]
    """For each matrix of `Weights.parameters`."""
    second_moments: Floats


class Worker:
    """Its methods are called in the order defined. Replaying the calls recreates its state."""

    def __init__(self, index: int, shards: list[Shard], settings: TrainSettings) -> None:
        self._index, self._shards, self._settings = index, shards, settings

    def read_shards(self) -> ShardSummary:
        """Tokenize the shards into a temporary file of local token ids."""
        report = ReadReport()
        self._directory = tempfile.TemporaryDirectory(prefix="firth-")
        self._path = Path(self._directory.name, "ids")
        text = (
            piece for shard in self._shards for piece in shard.read_text(self._settings, report)
        )
        try:
            encoder = write_token_ids(text, self._settings.text_tokenizer, self._path)
        except BaseException:
            self._directory.cleanup()
            raise
        digest = FileRecord.from_file(self._path).xxh3
        return ShardSummary(
            " ".join(encoder.words.list_strings_from(0)), encoder.counts, digest, report
        )

    def apply_ranks(self, ranks: Array) -> int:
        """Replace each local token id with its rank in the shared vocabulary; return the id count."""
        renumber_ids(self._path, ranks)
        id_count = self._path.stat().st_size // 4
        # The file is unlinked while open, so its space is freed however this process ends.
        self._id_file = self._path.open("rb")
        self._directory.cleanup()
        return id_count

    def load_weights(
        self,
        corpus: CorpusStatistics,
        hyperparameters: Hyperparameters,
        parameters: list[Floats],
        round_index: int,
        merges: int,
    ) -> None:
        require_memory(
            3 * sum(matrix.nbytes for matrix in parameters),
            "use fewer --workers, or a lower --dim",
        )
        self._weights = Weights(corpus, hyperparameters)
        self._round, self._dim = round_index, hyperparameters.dim
        self._synced = [matrix.copy() for matrix in parameters]
        for local, synced in zip(self._weights.parameters, self._synced, strict=True):
            local[:] = synced
        self._weights.compose_vectors()
        span_count = SPANS_PER_ROUND * merges
        self._trainer = SgdTrainer(
            self._weights, self._id_file, hyperparameters, self._index, span_count
        )

    def train_round(
        self, round_index: int, start: float, end: float, merged: list[RowDeltas]
    ) -> RoundResult:
        """Apply the previous round's `merged` deltas, then train from `start` to `end`.

        Both are fractions of the whole run.
        """
        weights, trainer = self._weights, self._trainer
        matrices = list(zip(weights.parameters, self._synced, strict=True))
        if self._round < round_index:
            for deltas, (local, synced) in zip(merged, matrices, strict=True):
                deltas.apply_to(synced, local)
        first, last = round(start * trainer.visit_count), round(end * trainer.visit_count)
        job_size = min(max((last - first) // trainer.thread_count, 1), SPANS_PER_JOB)
        jobs = (
            slice(first + job.start, first + job.stop)
            for job in split_rows(last - first, 1, job_size)
        )
        with map_in_threads(trainer.train_visits, jobs, trainer.thread_count) as results:
            total, count = np.sum([(0, 0), *results], axis=0).tolist()
        if weights.subwords:
            is_unsynced = weights.vectors[:, 0] != weights.composition.synced[:, 0]
            sync_words(weights.composition, weights.network.vectors, np.flatnonzero(is_unsynced))
        second_moments = compute_second_moments(weights)
        deltas_by_matrix = [RowDeltas.extract(*pair, self._dim) for pair in matrices]
        return RoundResult((total, count), deltas_by_matrix, second_moments)

    def sum_contexts(self, features: ContextFeatures) -> list[Floats]:
        """Return the context sums of this worker's text, which add up to the corpus's."""
        return features.sum_contexts(self._id_file)
