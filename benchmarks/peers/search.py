"""Time ScaNN or FAISS's HNSW at a given recall. Usage: KIND DIRECTORY QUERIES RECALL [tune].

DIRECTORY holds `units.npy` and `QUERIES.npz` from `benchmarks.search`, and caches the built and
tuned indexes. The peer is tuned on the very queries that it is timed on, which favours it.
"""

import json
import math
import sys
from pathlib import Path

import numpy as np

from benchmarks.peers.timing import time_call

K, SINGLE_QUERIES = 10, 300
# The search for the lowest sufficient effort stops within this ratio.
EFFORT_TOLERANCE = 1.06


class Scann:
    """The effort is the number of leaves searched."""

    MIN_EFFORT, MAX_EFFORT = 100, 1500

    def __init__(self, units: np.ndarray, path: Path) -> None:
        from scann import scann_ops_pybind

        if not path.exists():
            builder = scann_ops_pybind.builder(units, K, "dot_product")
            builder.tree(self.MAX_EFFORT, 300, training_sample_size=100_000, soar_lambda=1.5)
            builder.score_ah(2, anisotropic_quantization_threshold=0.2).reorder(150)
            searcher = builder.build()
            path.mkdir()
            searcher.serialize(str(path))
        self._searcher = scann_ops_pybind.load_searcher(str(path))

    def search(self, directions: np.ndarray, count: int, effort: int) -> np.ndarray:
        options = {
            "final_num_neighbors": count,
            "pre_reorder_num_neighbors": 100 if count == K + 1 else 200,  # Analogies need more.
            "leaves_to_search": effort,
        }
        if len(directions) == 1:
            return self._searcher.search(directions[0], **options)[0][None]
        return self._searcher.search_batched(directions, **options)[0]


class Hnsw:
    """The effort is `efSearch`. The best candidates are re-scored on the float32 vectors."""

    MIN_EFFORT, MAX_EFFORT = 512, 8192

    def __init__(self, units: np.ndarray, path: Path) -> None:
        import faiss

        self._units, self._padding = units, [(0, 0), (0, -units.shape[1] % 16)]
        if not path.exists():
            padded = np.pad(units, self._padding)
            index = faiss.index_factory(padded.shape[1], "HNSW24,SQ8", faiss.METRIC_INNER_PRODUCT)
            index.train(padded)
            index.add(padded)
            faiss.write_index(index, str(path))
        self._index = faiss.read_index(str(path))
        faiss.omp_set_num_threads(1)

    def search(self, directions: np.ndarray, count: int, effort: int) -> np.ndarray:
        self._index.hnsw.efSearch = effort
        ranks = self._index.search(np.pad(directions, self._padding), 2 * count)[1]
        scores = np.matvec(self._units[ranks], directions)
        return np.take_along_axis(ranks, (-scores).argsort()[:, :count], 1)


def measure_batch(peer, effort: int, units, inputs, directions, thresholds) -> tuple[float, float]:
    """Return the recall and the seconds per query. A result counts if it scores `thresholds`."""
    ranks, seconds = time_call(peer.search, directions, K + inputs.shape[1], effort)
    hits = np.matvec(units[ranks], directions) >= thresholds[:, None]
    hits &= (ranks[:, :, None] != inputs[:, None]).all(axis=2)
    return hits.sum(axis=1).clip(max=K).mean() / K, seconds / len(ranks)


def find_effort(peer, target_recall: float, units, queries) -> int:
    """Return the lowest effort that reaches `target_recall`, or else the highest."""
    low, high = peer.MIN_EFFORT, peer.MAX_EFFORT
    while high > low * EFFORT_TOLERANCE:
        middle = round(math.sqrt(low * high))
        is_enough = measure_batch(peer, middle, units, **queries)[0] >= target_recall
        low, high = (low, middle) if is_enough else (middle, high)
    return high


def main(kind: str, directory: str, query_set: str, recall: str, mode: str = "time") -> None:
    effort_path = Path(directory, f"{kind}-{query_set}-{recall}.effort")
    if mode == "tune" and effort_path.exists():
        return
    units = np.load(Path(directory, "units.npy"))
    queries = dict(np.load(Path(directory, f"{query_set}.npz")))
    peer = {"ScaNN": Scann, "HNSW": Hnsw}[kind](units, Path(directory, kind))
    if mode == "tune":
        effort_path.write_text(str(find_effort(peer, float(recall), units, queries)))
        return
    effort, count = int(effort_path.read_text()), K + queries["inputs"].shape[1]
    rows = queries["directions"][:SINGLE_QUERIES, None]
    peer.search(rows[-20:, 0], count, effort)  # Warms up.
    measured_recall, batch_seconds = measure_batch(peer, effort, units, **queries)
    _, seconds = time_call(lambda: [peer.search(row, count, effort) for row in rows])
    print(json.dumps([measured_recall, batch_seconds, seconds / len(rows), effort]))


if __name__ == "__main__":
    main(*sys.argv[1:])
