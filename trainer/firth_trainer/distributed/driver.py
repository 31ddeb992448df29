"""The driver, which sums the workers' word counts and merges their deltas after each round."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from firth.arrays import Floats
from firth.errors import InvalidRequest
from firth.storage.model_directory import StrPath
from firth.text.tokenizer import Tokenizer
from firth_trainer.corpus.contexts import check_contexts
from firth_trainer.corpus.encoded import (
    CorpusStatistics,
    compute_corpus_digest,
    report_special_tokens,
    select_vocabulary,
)
from firth_trainer.corpus.encoder import TokenEncoder
from firth_trainer.corpus.ids import check_detected_ids, select_tokenizer
from firth_trainer.distributed.curvature import Curvature, count_row_updates
from firth_trainer.distributed.deltas import RowDeltas
from firth_trainer.distributed.shards import assign_shards
from firth_trainer.distributed.worker import RoundResult
from firth_trainer.distributed.worker_pool import WorkerPool, connect_cluster, list_usable_nodes
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.induction import ContextFeatures
from firth_trainer.methods.result import TrainingResult
from firth_trainer.methods.settings import TrainSettings
from firth_trainer.methods.word2vec.sgd import LossMonitor
from firth_trainer.methods.word2vec.weights import Weights
from firth_trainer.readers.archives import split_member_path
from firth_trainer.readers.report import ReadReport
from firth_trainer.readers.sources import STDIN, expand_path, is_url
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress, Status

# Round r of R ends at (r / R) to this power: early rounds are short, while the weights change fast.
ROUND_POWER = 1.5
# The default merges per epoch. More workers drift further apart between two merges.
MERGES_PER_WORKER = 1.5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ShardedCorpus(CorpusStatistics):
    """A corpus whose token ids are stored on the workers."""

    pool: WorkerPool
    merges: int
    threads: int


@contextmanager
def open_sharded_corpus(
    names: Sequence[StrPath], settings: TrainSettings, model_directory: Path, progress: Progress
) -> Iterator[ShardedCorpus]:
    paths = [
        path.absolute()
        for name in map(str, names)
        for path in (
            [Path()] if name == STDIN or is_url(name) else expand_path(name, model_directory)
        )
    ]
    if not paths or not all(split_member_path(path)[0].is_file() for path in paths):
        raise InvalidRequest(
            "cluster: expected a corpus of files that every node can read; save standard input,"
            " URLs or `texts` to a file first",
            "cluster",
        )
    progress(Status("Connecting"))
    with connect_cluster(settings.cluster or "") as ray:
        worker_count = settings.workers or len(list_usable_nodes(ray))
        shards_by_worker = assign_shards(paths, worker_count, settings)
        if len(shards_by_worker) < worker_count:
            log.warning(
                "the corpus has shards for only %d of %d workers; split it into more files",
                len(shards_by_worker),
                worker_count,
            )
        cores_per_worker = max(
            int(ray.cluster_resources().get("CPU", 1)) // len(shards_by_worker), 1
        )
        threads = settings.threads if "threads" in settings.model_fields_set else cores_per_worker
        # The driver chooses the tokenizer, from the same text as a single process would.
        shards = (shard for shards in shards_by_worker for shard in shards)
        pieces = (piece for shard in shards for piece in shard.read_text(settings, ReadReport()))
        tokenizer, _ = select_tokenizer(pieces, settings)
        pieces.close()
        worker_settings = settings.model_copy(update={"tokenizer": tokenizer.kind})
        pool = WorkerPool(ray, shards_by_worker, worker_settings)
        try:
            yield ShardedCorpus(
                **vars(_build_vocabulary(pool, tokenizer, settings, progress)),
                pool=pool,
                merges=settings.merges or math.ceil(MERGES_PER_WORKER * len(pool)),
                threads=threads,
            )
        finally:
            pool.stop_workers()


def _build_vocabulary(
    pool: WorkerPool, tokenizer: Tokenizer, settings: TrainSettings, progress: Progress
) -> CorpusStatistics:
    """Sum the workers' token counts, select the vocabulary, and send each worker its tokens' ranks."""
    encoder, token_ids, digests = TokenEncoder(str.split), [], []
    report = ReadReport()
    progress(Status("Reading", 0, len(pool)))
    for summary in pool.call_and_record(lambda worker, _: worker.read_shards.remote()):
        token_ids.append(encoder.add_words([summary.tokens]))
        encoder.counts[token_ids[-1]] += summary.counts
        digests.append(summary.digest)
        report.merge(summary.report)
        progress(Status("Reading", len(token_ids), len(pool)))
    report.write_log()
    masked = report_special_tokens(encoder, tokenizer)
    words, counts, ranks = select_vocabulary(encoder, settings)
    check_detected_ids(words, counts, tokenizer, settings)
    worker_ranks = [ranks[ids] for ids in token_ids]
    id_counts = pool.call_and_record(
        lambda worker, index: worker.apply_ranks.remote(worker_ranks[index])
    )
    check_contexts(counts, sum(id_counts))
    return CorpusStatistics(
        words, counts, masked, [], compute_corpus_digest(digests, words), tokenizer
    )


class _Coordinator:
    """Runs the rounds. Its weights are the merged ones, from which a replacement worker starts."""

    def __init__(
        self, corpus: ShardedCorpus, hyperparameters: Hyperparameters, progress: Progress
    ) -> None:
        self.weights = Weights(corpus, hyperparameters)
        self.monitor = LossMonitor(corpus, hyperparameters, progress)
        self.round_count = corpus.merges * hyperparameters.epochs
        self._pool, self._merges = corpus.pool, corpus.merges
        self._driver_threads = hyperparameters.threads
        self._hyperparameters = replace(hyperparameters, threads=corpus.threads)
        # A copy without the pool, which cannot be sent to a worker.
        self._statistics = CorpusStatistics(
            *(getattr(corpus, field.name) for field in fields(CorpusStatistics))
        )
        # `_merged` and `_snapshot` are Ray references to the last deltas and to the weights.
        self._round, self._merged, self._snapshot = -1, None, None
        self._update_counts = count_row_updates(self.weights)
        self._metrics: list[tuple[float, ...]] = []

    def _send_weights(self, worker: Any, _: int) -> Any:
        self._snapshot = self._snapshot or self._pool.ray.put(self.weights.parameters)
        return worker.load_weights.remote(
            self._statistics, self._hyperparameters, self._snapshot, self._round, self._merges
        )

    def run_round(self, round_index: int) -> None:
        is_first, self._round = self._round < 0, round_index
        if is_first:
            list(self._pool.call_and_record(self._send_weights))
        start_time = time.perf_counter()
        start, end = ((n / self.round_count) ** ROUND_POWER for n in (round_index, round_index + 1))
        results = list(
            self._pool.call_all(
                lambda worker, _: worker.train_round.remote(round_index, start, end, self._merged)
            )
        )
        # A diverged worker is reported before its deltas, which are not finite, are merged.
        for result in results:
            self.monitor.record_loss(result.loss, end)
        merge_time = time.perf_counter()
        merged = self._merge_deltas(results, start, end)
        self._merged, self._snapshot = self._pool.ray.put(merged), None
        self._metrics.append(
            (
                sum(matrix.nbytes for result in results for matrix in result.deltas) / len(results),
                sum(matrix.nbytes for matrix in merged),
                merge_time - start_time,
                time.perf_counter() - merge_time,
            )
        )

    def _merge_deltas(
        self, results: Sequence[RoundResult], start: float, end: float
    ) -> list[RowDeltas]:
        """Merge the deltas of the run's fraction from `start` to `end`, and apply them to the weights."""
        epochs = self._hyperparameters.epochs * (end - start) / len(self._pool)
        mean_rate = self._hyperparameters.lr * (1 - (start + end) / 2)
        second_moments = np.mean([result.second_moments for result in results], axis=0)
        merged = []
        for i, matrix in enumerate(self.weights.parameters):
            steps = self._update_counts[i] * (mean_rate * epochs)
            curvature = Curvature.from_moment(steps, second_moments[i], len(results))
            worker_deltas = [result.deltas[i] for result in results]
            merged.append(RowDeltas.merge(worker_deltas, curvature, self._driver_threads))
            merged[-1].apply_to(matrix, matrix)
        return merged

    def sum_contexts(self, features: ContextFeatures) -> list[Floats]:
        """Return the total of the workers' context sums."""
        shared = self._pool.ray.put(replace(features, threads=self._hyperparameters.threads))
        results = self._pool.call_all(lambda worker, _: worker.sum_contexts.remote(shared))
        totals = [sums.copy() for sums in next(results)]
        for result in results:
            for total, sums in zip(totals, result, strict=True):
                total += sums
        return totals

    def summarize_rounds(self) -> dict[str, float]:
        """Return the manifest's cluster details. Times are per round; bytes, per round and worker."""
        names = ("bytes_sent", "bytes_received", "training_seconds", "merging_seconds")
        return {
            "workers": len(self._pool),
            "replaced": self._pool.replaced_count,
            "merges": self.round_count,
            **dict(zip(names, np.mean(self._metrics, axis=0).round(4).tolist(), strict=True)),
        }


def train_vectors(
    corpus: ShardedCorpus,
    hyperparameters: Hyperparameters,
    progress: Progress,
    checkpoint: Checkpoint,
) -> TrainingResult:
    coordinator = _Coordinator(corpus, hyperparameters, progress)
    weights = coordinator.weights
    with threadpool_limits(1):  # The merge has its own threads.
        for rounds in checkpoint.iterate_intervals(weights.parameters, coordinator.round_count):
            for round_index in rounds:
                coordinator.run_round(round_index)
    result = weights.finish_training(coordinator.monitor.loss, corpus, coordinator.sum_contexts)
    return result._replace(details={"cluster": coordinator.summarize_rounds()})
