"""Item vectors from a shop's invoice lines, beside item2vec and the cosine of co-occurrence.

The score is the share of an item's 10 neighbours that are in its held-out basket, averaged over
each basket's items and then over baskets. Items need 5 training baskets.
"""

import argparse
import csv
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy

import firth
from benchmarks.harness import (
    FIRTH_COMMAND,
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from firth.arrays import normalize_rows
from firth_trainer import import_vectors

NEIGHBOR_COUNT, MIN_BASKETS = 10, 5


def read_baskets(path: Path) -> list[set[str]]:
    baskets = defaultdict(set)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            baskets[row["InvoiceNo"]].add(row["StockCode"])
    return list(baskets.values())


def build_incidence_matrix(baskets: list[set[str]], items: list[str]):
    """Return a sparse matrix of shape (baskets, items), with 1 where a basket has an item."""
    indices = {item: index for index, item in enumerate(items)}
    cells = [
        (i, indices[item]) for i, basket in enumerate(baskets) for item in basket & indices.keys()
    ]
    return scipy.sparse.csr_array(
        (np.ones(len(cells)), np.transpose(cells)), (len(baskets), len(items))
    )


def compute_precision(scores: np.ndarray, held_out) -> str:
    """Return precision@10 in percent, for item-by-item `scores` and an incidence matrix."""
    held_out = held_out[held_out.sum(axis=1) > 1]
    shares = (held_out.T @ scipy.sparse.diags_array(1 / held_out.sum(axis=1)) @ held_out).toarray()
    np.fill_diagonal(scores, -np.inf)
    neighbors = np.argpartition(-scores, NEIGHBOR_COUNT)[:, :NEIGHBOR_COUNT]
    return (
        f"{100 * np.take_along_axis(shares, neighbors, 1).mean(axis=1).sum() / shares.trace():.2f}"
    )


def compute_cosines(model: firth.Model, items: list[str]) -> np.ndarray:
    vectors = normalize_rows(np.array([model.vector(item) for item in items], np.float32))
    return vectors @ vectors.T


def measure_rows(workspace: Path, with_peer: bool) -> Iterator[list[object]]:
    source = get_data_path("domain/retail/train.csv")
    baskets = read_baskets(source)
    counts = Counter(item for basket in baskets for item in basket)
    items = sorted(item for item, count in counts.items() if count >= MIN_BASKETS)
    held_out = build_incidence_matrix(read_baskets(get_data_path("domain/retail/test.csv")), items)
    incidence = build_incidence_matrix(baskets, items)
    pairs = (incidence.T @ incidence).toarray()
    totals = pairs.diagonal()
    yield ["Popularity", compute_precision(np.tile(totals, (len(items), 1)), held_out), "", ""]
    yield ["Cosine of co-occurrence", compute_precision(pairs / np.sqrt(totals), held_out), "", ""]

    header, *lines = source.read_bytes().splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    (shuffled := workspace / "shuffled.csv").write_bytes(b"".join([header, *lines]))
    # The first run also compiles the kernels, so it is not reported.
    for label, path in [(None, source), ("Firth", source), ("Firth, shuffled rows", shuffled)]:
        output = workspace / (path.stem if label else "warm-up")
        result = run_command(*FIRTH_COMMAND, "train", path, "--group-by", "InvoiceNo", "-o", output)
        if label:
            precision = compute_precision(compute_cosines(firth.load(output), items), held_out)
            yield [label, precision, result.seconds, result.megabytes]
    if with_peer:
        result = run_command(*build_peer_command("item2vec"), source, workspace / "peer.bin")
        model = import_vectors(workspace / "peer.bin", workspace / "peer", subwords="off")
        precision = compute_precision(compute_cosines(model, items), held_out)
        yield ["gensim, window 50, 10 epochs", precision, result.seconds, result.megabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="omit gensim")
    arguments = parser.parse_args()
    with open_workspace() as workspace:
        header = ["", "Precision@10, %", "Seconds", "Peak MB"]
        print_table("Baskets", header, measure_rows(workspace, not arguments.no_peer))


if __name__ == "__main__":
    main()
