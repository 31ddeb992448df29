"""Stochastic gradient descent: the order of spans, the learning-rate schedule and the threads."""

import math
import os
import threading
from collections import deque
from functools import lru_cache
from typing import IO

import numpy as np

from firth.arrays import split_rows
from firth_trainer.corpus.encoded import CorpusStatistics, EncodedCorpus
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.kernels.network import Job, Scratch
from firth_trainer.kernels.windows import train_sampled_spans, train_softmax_spans
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.result import TrainingResult, check_divergence
from firth_trainer.methods.word2vec.weights import Weights
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.runtime.threads import map_in_threads

# The corpus is visited in short spans in random order, so that its last topic does not dominate.
MIN_SPAN_LENGTH, MAX_SPAN_LENGTH, SPANS_PER_EPOCH = 64, 4096, 256
SPANS_PER_JOB = 32
# The learning rate decays linearly, down to this fraction of its initial value.
MIN_RATE_FACTOR = 1e-4
# A run whose loss exceeds this multiple of the untrained loss has diverged.
MAX_LOSS_FACTOR = 4

# The total loss at a sample of positions, and their count.
type LossSample = tuple[float, int]


class SgdTrainer:
    """Trains on `visit_count` spans. A visit depends only on its index, so a run can resume anywhere."""

    def __init__(
        self,
        weights: Weights,
        id_file: IO[bytes],
        hyperparameters: Hyperparameters,
        worker_index: int = 0,
        spans_per_epoch: int = SPANS_PER_EPOCH,
    ) -> None:
        self._weights, self._descriptor, self._lr = weights, id_file.fileno(), hyperparameters.lr
        id_count = os.fstat(self._descriptor).st_size // 4
        self._span_length = min(max(id_count // spans_per_epoch, MIN_SPAN_LENGTH), MAX_SPAN_LENGTH)
        self._span_count = -(-id_count // self._span_length)
        self.visit_count = self._span_count * hyperparameters.epochs
        self._seed = int(
            np.random.default_rng([hyperparameters.seed, worker_index]).integers(2**62)
        )
        self._get_span_order = lru_cache(4)(
            lambda epoch: np.random.default_rng([self._seed, epoch]).permutation(self._span_count)
        )
        self._local = threading.local()
        # Softmax writes every output row at every step, so threads would contend for cache lines.
        self.thread_count = hyperparameters.threads if weights.network.negatives else 1

    def train_visits(self, visits: slice) -> LossSample:
        network = self._weights.network
        # Each span is read with a margin, so that no window is truncated at its edge.
        margin = 16 * network.window
        indices = np.arange(visits.start, visits.stop)
        ids = np.full((len(indices), self._span_length + 2 * margin), LINE_END, np.int32)
        if not hasattr(self._local, "scratch"):
            self._local.scratch = Scratch.allocate(network, ids.shape[1])
        for row, visit in zip(ids, indices.tolist(), strict=True):
            epoch, step = divmod(visit, self._span_count)
            start = int(self._get_span_order(epoch)[step]) * self._span_length - margin
            os.preadv(self._descriptor, [row[max(-start, 0) :].data], 4 * max(start, 0))
        rates = self._lr * np.maximum(1 - indices / self.visit_count, MIN_RATE_FACTOR)
        job = Job(ids, margin, rates, self._seed + 3 * visits.start)
        train_spans = train_sampled_spans if network.negatives else train_softmax_spans
        return train_spans(network, self._weights.composition, self._local.scratch, job)


class LossMonitor:
    """Reports the recent mean loss, and stops a run that diverges."""

    def __init__(
        self, corpus: CorpusStatistics, hyperparameters: Hyperparameters, progress: Progress
    ) -> None:
        self._lr, self._progress = hyperparameters.lr, progress
        self._total = corpus.token_count * hyperparameters.epochs
        # The initial value is the loss of untrained vectors.
        self.loss = (
            math.log(len(corpus.words))
            if hyperparameters.loss == "softmax"
            else (1 + hyperparameters.negatives) * math.log(2)
        )
        self._max_loss = MAX_LOSS_FACTOR * self.loss
        self._recent: deque[LossSample] = deque(maxlen=32)

    def record_loss(self, sample: LossSample, share_done: float) -> None:
        self._recent.append(sample)
        if count := sum(count for _, count in self._recent):
            self.loss = sum(total for total, _ in self._recent) / count
        check_divergence(self.loss, self._max_loss, self._lr)
        self._progress(
            Status("Training", self._total * share_done, self._total, "words", self.loss)
        )


def run_epochs(
    weights: Weights,
    corpus: EncodedCorpus,
    hyperparameters: Hyperparameters,
    progress: Progress,
    checkpoint: Checkpoint,
) -> float:
    """Run every epoch, and return the mean loss of the last jobs."""
    monitor = LossMonitor(corpus, hyperparameters, progress)
    with corpus.path.open("rb") as id_file:
        trainer = SgdTrainer(weights, id_file, hyperparameters)
        batches = split_rows(trainer.visit_count, 1, SPANS_PER_JOB)

        def run_job(job: int) -> tuple[LossSample, float]:
            return trainer.train_visits(batches[job]), (job + 1) / len(batches)

        for jobs in checkpoint.iterate_intervals(weights.state, len(batches)):
            with map_in_threads(run_job, jobs, trainer.thread_count) as results:
                for sample, share_done in results:
                    monitor.record_loss(sample, share_done)
    return monitor.loss


def train_vectors(
    corpus: EncodedCorpus,
    hyperparameters: Hyperparameters,
    progress: Progress,
    checkpoint: Checkpoint,
) -> TrainingResult:
    weights = Weights(corpus, hyperparameters)
    loss = run_epochs(weights, corpus, hyperparameters, progress, checkpoint)
    with corpus.path.open("rb") as id_file:
        return weights.finish_training(
            loss, corpus, lambda features: features.sum_contexts(id_file)
        )
