"""A draft's matrices, written in blocks of rows so that none has to fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from firth.arrays import Array, Floats, Ints, split_rows
from firth.storage.draft import Draft
from firth.storage.matrix import VECTORS_FILE
from firth.storage.subword_rows import FINGERPRINTS_FILE, ROW_OF_BUCKET_FILE, ROWS_FILE
from firth.text.subwords import QuantizedRows

SUBWORD_ROWS_FILE = ROWS_FILE


class RowWriter:
    """Appends blocks of rows to a `.npy` file."""

    def __init__(self, file: IO[bytes], dim: int, dtype: str) -> None:
        self._dtype = dtype
        self._file, self._dim, self._row_count = file, dim, 0
        self.write_header()

    def write_header(self) -> None:
        # NumPy pads the header, so its length does not depend on the row count.
        self._file.seek(0)
        header = {
            "descr": self._dtype,
            "fortran_order": False,
            "shape": (self._row_count, self._dim),
        }
        np.lib.format.write_array_header_1_0(self._file, header)

    def append(self, rows: Array) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).data)
        self._row_count += len(rows)


@contextmanager
def open_row_writer(path: Path, dim: int, dtype: str = "<f4") -> Iterator[RowWriter]:
    with path.open("wb") as file:
        yield (writer := RowWriter(file, dim, dtype))
        writer.write_header()


def get_vectors_path(draft: Draft) -> Path:
    return draft.get_path(f"{VECTORS_FILE}.npy")


def open_vectors(draft: Draft) -> Floats:
    """Return the draft's word vectors as a read-only memory map."""
    return np.asarray(np.load(get_vectors_path(draft), mmap_mode="r"))


def save_rows(
    draft: Draft, name: str, matrix: Floats | QuantizedRows, rotation: Floats | None = None
) -> None:
    with open_row_writer(draft.get_path(f"{name}.npy"), matrix.shape[1]) as writer:
        for block in split_rows(*matrix.shape):
            writer.append(matrix[block] if rotation is None else matrix[block] @ rotation)


def save_buckets(draft: Draft, row_of_bucket: Array, fingerprints: Ints) -> None:
    draft.save_array(ROW_OF_BUCKET_FILE, row_of_bucket)
    draft.save_array(FINGERPRINTS_FILE, fingerprints)
