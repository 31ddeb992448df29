"""A file of int32 word ids."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from firth.arrays import Array
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.runtime.jit import compile_kernel

DROPPED = -2


def read_id_blocks(path: Path) -> Iterator[Array]:
    with path.open("rb") as file:
        while len(ids := np.fromfile(file, np.int32, 1 << 20)):
            yield ids


def renumber_ids(path: Path, ranks: Array) -> None:
    """Replace each id with `ranks[id]` in place, removing `DROPPED` words and empty lines."""
    previous = LINE_END
    with path.open("r+b") as file:
        for ids in read_id_blocks(path):
            size, previous = _renumber_block(ids, ranks, previous)
            file.write(ids[:size].data)
        file.truncate()


@compile_kernel
def _renumber_block(ids: Array, ranks: Array, previous: int) -> tuple[int, int]:
    size = 0
    for word in ids:
        rank = LINE_END if word == LINE_END else ranks[word]
        if rank >= 0 or (rank == LINE_END and previous != LINE_END):
            ids[size] = previous = rank
            size += 1
    return size, previous
