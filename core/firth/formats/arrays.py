"""Matrices without keys: NumPy's `.npy` and safetensors."""

import io
import math
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson
from pydantic import BaseModel, NonNegativeInt, ValidationError

from firth.arrays import Array, Floats, split_rows
from firth.errors import quote_text
from firth.formats.base import BLOCK_BYTES, Cursor, RowBlock, UnknownFormat

NPY_MAGIC = b"\x93NUMPY"
MAX_HEADER_BYTES = 16 << 20

# A bfloat16 is the upper half of a float32, and is read as an integer.
_SAFETENSORS_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1"}
_EMBEDDING_NAME = re.compile(r"(?i)embed|wte")


class MatrixHeader(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Literal["C", "F"] = "C"
    is_bfloat16: bool = False

    def convert_values(self, values: Array) -> Floats:
        if self.is_bfloat16:
            return (values.astype(np.uint32) << 16).view(np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            return values.astype(np.float32, order="C", copy=False)


class MatrixFile:
    """A matrix whose values start at the cursor. `work_directory` is for transposing it."""

    has_keys = False

    def __init__(
        self, cursor: Cursor, format: str, header: MatrixHeader, work_directory: Path
    ) -> None:
        if len(header.shape) != 2 or header.dtype.kind not in "fiu" or min(header.shape) < 0:
            raise UnknownFormat(
                f"{cursor.name}: expected a numeric matrix with a row for each word,"
                f" got shape {header.shape} of {header.dtype}"
            )
        self.format, (self._row_count, self.dim) = format, header.shape
        self._cursor, self._header, self._work_directory = cursor, header, work_directory
        cursor.check_dim(self.dim)
        cursor.check_size(self._row_count, self.dim * header.dtype.itemsize)

    def _read_blocks(self) -> Iterator[Array]:
        """Yield the values in the file's order, in blocks of shape (n, dim)."""
        row_bytes = self.dim * self._header.dtype.itemsize
        step = BLOCK_BYTES // row_bytes
        for start in range(0, self._row_count, step):
            size = row_bytes * min(step, self._row_count - start)
            if len(data := self._cursor.read(size)) < size:
                raise self._cursor.build_error(
                    f"is truncated: its header declares {self._row_count:,} rows,"
                    f" but it has {start + len(data) // row_bytes:,}"
                )
            yield np.frombuffer(data, self._header.dtype).reshape(-1, self.dim)

    def _transpose_blocks(self) -> Iterator[Array]:
        """Yield the rows of a column-major matrix, as pandas saves, by way of a temporary file."""
        with tempfile.TemporaryFile(dir=self._work_directory) as file:
            file.writelines(block.data for block in self._read_blocks())
            file.flush()
            matrix = np.memmap(file, self._header.dtype, "r", 0, self._header.shape, "F")
            yield from (matrix[block] for block in split_rows(self._row_count, self.dim))

    def read_rows(self) -> Iterator[RowBlock]:
        is_transposed = self._header.order == "F" and self._row_count
        for block in self._transpose_blocks() if is_transposed else self._read_blocks():
            yield RowBlock([], self._header.convert_values(block))


def read_npy_header(cursor: Cursor) -> MatrixHeader:
    """Return the header of a `.npy` file, and advance `cursor` to the values."""
    head = io.BytesIO(cursor.peek(BLOCK_BYTES))
    try:
        with warnings.catch_warnings(action="ignore"):
            is_version_1 = np.lib.format.read_magic(head) == (1, 0)
            shape, is_fortran, dtype = (
                np.lib.format.read_array_header_1_0(head)
                if is_version_1
                else np.lib.format.read_array_header_2_0(head)
            )
    except Exception as error:  # NumPy passes on the errors of Python's tokenizer and parser.
        raise cursor.build_error("is damaged: its .npy header cannot be read") from error
    if dtype.hasobject:
        raise UnknownFormat(
            f"{cursor.name} holds pickled objects, and loading them can run arbitrary code;"
            " save an array of numbers or of strings"
        )
    cursor.skip(head.tell())
    return MatrixHeader(shape, dtype, "F" if is_fortran else "C")


class Tensor(BaseModel, defer_build=True):
    """An entry in the header of a safetensors file."""

    dtype: str
    shape: tuple[NonNegativeInt, ...]
    data_offsets: tuple[NonNegativeInt, NonNegativeInt]


def is_safetensors(head: bytes) -> bool:
    return head[8:9] == b"{" and int.from_bytes(head[:8], "little") <= MAX_HEADER_BYTES


def _read_tensors(cursor: Cursor) -> dict[str, Tensor]:
    try:
        entries = orjson.loads(cursor.read(int.from_bytes(cursor.read(8), "little")))
        entries.pop("__metadata__", None)
        return {name: Tensor.model_validate(entry) for name, entry in entries.items()}
    except (orjson.JSONDecodeError, ValidationError) as error:
        raise cursor.build_error("is damaged: its safetensors header cannot be read") from error


def _build_tensor_header(cursor: Cursor, tensor: Tensor) -> MatrixHeader:
    if tensor.dtype not in _SAFETENSORS_DTYPES:
        raise cursor.build_error(
            f"has values of type {quote_text(tensor.dtype)}, expected {', '.join(_SAFETENSORS_DTYPES)}"
        )
    dtype, (start, end) = np.dtype(_SAFETENSORS_DTYPES[tensor.dtype]), tensor.data_offsets
    if end - start != math.prod(tensor.shape) * dtype.itemsize:
        raise cursor.build_error("is damaged: a tensor's shape does not match its length")
    return MatrixHeader(tensor.shape, dtype, is_bfloat16=tensor.dtype == "BF16")


def read_safetensors_header(cursor: Cursor, word_count: int | None) -> MatrixHeader:
    """Return the header of the matrix that has a row for each word, and advance `cursor` to it."""
    matrices = {name: t for name, t in _read_tensors(cursor).items() if len(t.shape) == 2}
    names = [name for name in matrices if matrices[name].shape[0] == word_count] or list(matrices)
    names = [name for name in names if _EMBEDDING_NAME.search(name)] or names
    # Without `word_count`, any matrix serves: the caller reports that the words are missing.
    if not names or (len(names) > 1 and word_count is not None):
        listing = ", ".join(f"{quote_text(name)} {matrices[name].shape}" for name in names[:8])
        raise cursor.build_error(
            f"has {len(names)} matrices, expected 1 with a row for each word: {listing or 'none'}"
        )
    tensor = matrices[names[0]]
    header, remaining = _build_tensor_header(cursor, tensor), tensor.data_offsets[0]
    while remaining and (skipped := cursor.read(min(remaining, BLOCK_BYTES))):
        remaining -= len(skipped)
    return header


def load_tensors(cursor: Cursor) -> dict[str, Floats]:
    """Return every tensor of a small safetensors file of known size, as float32."""
    tensors, data, arrays = _read_tensors(cursor), cursor.read(cursor.size or 0), {}
    for name, tensor in tensors.items():
        header, (start, end) = _build_tensor_header(cursor, tensor), tensor.data_offsets
        if end > len(data):
            raise cursor.build_error(f"is truncated: it ends inside {quote_text(name)}")
        values = np.frombuffer(data[start:end], header.dtype).reshape(header.shape)
        arrays[name] = header.convert_values(values)
    return arrays
