"""Compare searches in Python with ScaNN and FAISS's HNSW at equal recall, on one core.

Firth is timed from words to (word, score) pairs, with default settings and an empty cache. The
peers are timed from vectors to row numbers.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import firth
import firth_trainer
from benchmarks.harness import (
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.peers.search import SINGLE_QUERIES, K
from benchmarks.peers.timing import time_call
from firth.arrays import normalize_rows
from firth.loaded_model import open_model

QUERY_COUNT = 1000
ROUTE_PARAMETERS = {"neighbors": ["word"], "analogy": ["a", "b", "c"]}
PEERS = ("ScaNN", "HNSW")


def build_queries(model_directory: Path, route: str, inputs: np.ndarray) -> list[dict[str, str]]:
    words = open_model(model_directory).words
    return [dict(zip(ROUTE_PARAMETERS[route], words.get_words(row), strict=True)) for row in inputs]


def save_queries(model_directory: Path, route: str, directory: Path) -> None:
    """Save the unit vectors, and uniformly random queries with the score of their tenth result."""
    matrix, model = open_model(model_directory).matrix, firth.load(model_directory)
    if not (directory / "units.npy").exists():
        np.save(directory / "units.npy", matrix.get_unit_rows(slice(None)))
    shape = QUERY_COUNT, len(ROUTE_PARAMETERS[route])
    inputs = np.random.default_rng(2024).choice(len(matrix), shape, replace=False)
    rows = [matrix.get_unit_rows(ranks) for ranks in inputs.T]
    directions = normalize_rows(rows[0] if route == "neighbors" else rows[1] - rows[0] + rows[2])
    rankings = model.batch(route, build_queries(model_directory, route, inputs), exact=True)
    thresholds = np.array([ranking[-1].score - 2e-6 for ranking in rankings])
    np.savez(directory / route, inputs=inputs, directions=directions, thresholds=thresholds)


def measure_firth(model_directory: Path, route: str, directory: Path) -> tuple[float, float, float]:
    """Return the recall, and the seconds per query in one batch and in single calls."""
    saved = np.load(directory / f"{route}.npz")
    queries = build_queries(model_directory, route, saved["inputs"])

    def load_model() -> firth.Model:
        """Return a model whose vectors are paged in, and whose cache holds none of `queries`."""
        model = firth.load(model_directory)
        for exact in (True, False):
            model.neighbors(vector=[1.0] * model.dim, exact=exact)
        return model

    rankings, batch_seconds = time_call(load_model().batch, route, queries)
    search = getattr(load_model(), route)
    _, seconds = time_call(lambda: [search(**query) for query in queries[:SINGLE_QUERIES]])
    scores = np.array([[score for _, score in ranking] for ranking in rankings])
    recall = (scores >= saved["thresholds"][:, None]).sum() / (K * len(queries))
    return recall, batch_seconds / len(queries), seconds / SINGLE_QUERIES


def compare_searches(model_directory: Path, route: str, directory: Path, peer_commands: dict):
    recall, *firth_seconds = measure_firth(model_directory, route, directory)
    yield [f"{route}: Firth", f"{recall:.3f}", *(f"{1000 * s:.2f}" for s in firth_seconds)]
    for peer, command in peer_commands.items():
        recall, *seconds, effort = json.loads(run_command(*command).output)
        pairs = zip(seconds, firth_seconds, strict=True)
        cells = (f"{1000 * s:.2f} ({s / reference:.1f}x)" for s, reference in pairs)
        yield [f"{peer} at {effort}", f"{recall:.3f}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="by default, web-343k is imported")
    parser.add_argument("--directory", type=Path, help="keeps the queries and the peers' indexes")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--routes", nargs="+", choices=ROUTE_PARAMETERS, default=ROUTE_PARAMETERS)
    parser.add_argument("--recall", type=float, default=0.99, help="that the peers are tuned to")
    parser.add_argument("--prepare", action="store_true", help="build and tune, but do not time")
    arguments = parser.parse_args()
    with open_workspace(arguments.directory) as directory:
        model_directory = arguments.model or directory / "web"
        if not arguments.model and not model_directory.exists():
            firth_trainer.import_vectors(get_data_path("pretrained/web-343k.bin"), model_directory)
        commands = {}
        for route in arguments.routes:
            if not (directory / f"{route}.npz").exists():
                save_queries(model_directory, route, directory)
            commands[route] = {
                peer: (*build_peer_command("search"), peer, directory, route, arguments.recall)
                for peer in arguments.peers
            }
            for command in commands[route].values():
                run_command(*command, "tune")
        if arguments.prepare:
            return
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        with threadpool_limits(1):
            print_table(
                "Milliseconds per query (Firth is faster by)",
                ["Search", "Recall@10", "In one batch", "One at a time"],
                (
                    row
                    for route in commands
                    for row in compare_searches(model_directory, route, directory, commands[route])
                ),
            )


if __name__ == "__main__":
    main()
