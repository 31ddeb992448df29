"""Types and the buffered cursor that the readers of vector files share."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from firth.arrays import Floats
from firth.errors import BadFile, TooLarge
from firth.storage.manifest import MAX_DIM

BLOCK_BYTES = 1 << 20
MAX_KEY_BYTES = 4096

CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")

log = logging.getLogger(__name__)


class UnknownFormat(BadFile):
    """The file is in no format that holds readable vectors, as opposed to a damaged vector file."""


class Readable(Protocol):
    name: str
    size: int | None
    """The length in bytes, if it is known without reading."""

    def read(self, size: int, /) -> bytes: ...


class RowBlock(NamedTuple):
    words: list[bytes]
    """Meaningless if the file has no keys."""
    vectors: Floats


class VectorFile(Protocol):
    format: str
    dim: int
    has_keys: bool

    def read_rows(self) -> Iterator[RowBlock]: ...


class Cursor:
    """A buffered stream with lookahead."""

    def __init__(self, stream: Readable) -> None:
        self.name, self.size = stream.name, stream.size
        self._stream, self._buffer, self._offset = stream, b"", 0

    def peek(self, size: int) -> bytes:
        if (missing := self._offset + size - len(self._buffer)) > 0:
            # A whole block is not read ahead, so that it is returned without another copy.
            more = self._stream.read(max(missing, BLOCK_BYTES - size))
            self._buffer, self._offset = self._buffer[self._offset :] + more, 0
        return self._buffer[self._offset : self._offset + size]

    def read(self, size: int) -> bytes:
        """Return `size` bytes, or fewer at the end of the stream."""
        data = self.peek(size)
        self._offset += len(data)
        return data

    def skip(self, size: int) -> None:
        self._offset += size

    def build_error(self, reason: str) -> BadFile:
        return BadFile(f"{self.name} {reason}")

    def check_dim(self, dim: int) -> None:
        if dim > MAX_DIM:
            raise TooLarge(f"{self.name} has {dim:,} dimensions, and the limit is {MAX_DIM:,}")
        if dim < 1:
            raise self.build_error(f"has {dim} dimensions, expected at least 1")

    def check_size(self, row_count: int, row_bytes: int) -> None:
        if self.size is not None and row_count * row_bytes > self.size:
            raise self.build_error(
                f"is truncated or damaged: its {self.size:,} bytes end by row"
                f" {self.size // row_bytes + 1:,}, but its header declares at least {row_count:,} rows"
            )


class RowFile:
    """The base of the formats that store one row after another, with an optional row count."""

    has_keys = True

    def __init__(
        self, cursor: Cursor, declared_rows: int | None, dim: int, number_bytes: int
    ) -> None:
        cursor.check_size((declared_rows or 0) - 1, 1 + number_bytes * dim)
        self.dim, self._cursor, self._declared_rows, self._row_count = dim, cursor, declared_rows, 0

    def _check_row_count(self) -> None:
        """Compare the row count with the header's. Official files are often off by one."""
        if self._declared_rows is None or self._declared_rows == self._row_count:
            return
        counts = f"its header declares {self._declared_rows:,} rows, but it has {self._row_count:,}"
        if self._row_count < self._declared_rows - 1:
            raise self._cursor.build_error(f"is truncated at row {self._row_count + 1:,}: {counts}")
        if self._row_count > self._declared_rows + 1:
            raise self._cursor.build_error(f"is damaged: {counts}")
        log.warning("%s: %s", self._cursor.name, counts)

    def _build_truncation_error(self, row: int, hint: str = "") -> BadFile:
        return self._cursor.build_error(f"is truncated: it ends inside row {row:,}{hint}")


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
