"""word2vec's text format, of which GloVe's and fastText's `.vec` are variants, and the writers."""

import re
import statistics
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import numpy as np
import orjson

from firth.arrays import Floats
from firth.formats.base import Cursor, RowBlock, RowFile

MAX_LINE_BYTES = 1 << 20

NUMBER = re.compile(rb"(?i)[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)")
# Matches vector components in what would be the word, as when two rows are merged.
_COMPONENTS = re.compile(rb"(?:^|\s)-?\d+\.\d{3,}(?:e-?\d+)?$|(?:\s-?\d+\.\d+){2}")


def count_numbers(line: bytes) -> int:
    """Return the number of numeric fields at the end of `line`, excluding the first field."""
    fields = line.split()[:0:-1]
    return next((i for i, field in enumerate(fields) if not NUMBER.fullmatch(field)), len(fields))


class TextFile(RowFile):
    # The bytes of which a blank line consists; None is whitespace.
    _padding: bytes | None = None

    def __init__(self, cursor: Cursor, declared_rows: int | None, dim: int) -> None:
        super().__init__(cursor, declared_rows, dim, 2)
        self.format = "glove" if declared_rows is None else "word2vec-text"
        self._pack = struct.Struct(f"<{dim}f").pack

    def read_rows(self) -> Iterator[RowBlock]:
        newline = b"\n" if b"\n" in self._cursor.peek(MAX_LINE_BYTES) else b"\r"
        previous = b""
        while block := self._cursor.peek(MAX_LINE_BYTES):
            *lines, rest = block.split(newline)
            if not lines and len(block) == MAX_LINE_BYTES:
                raise self._cursor.build_error(
                    f"is damaged at row {self._row_count + 1:,}:"
                    f" expected a newline within {MAX_LINE_BYTES:,} bytes"
                )
            if not lines and rest.strip():
                self._check_last_row(rest, previous)
            self._cursor.skip(len(block) - len(rest) if lines else len(block))
            parsed = [
                self._parse_row(line) for line in lines or [rest] if line.strip(self._padding)
            ]
            if parsed:
                words, vectors = zip(*parsed, strict=True)
                yield RowBlock(
                    list(words), np.frombuffer(b"".join(vectors), "<f4").reshape(-1, self.dim)
                )
            previous = lines[-1] if lines else b""
        self._check_row_count()

    def _parse_row(self, line: bytes) -> tuple[bytes, bytes]:
        self._row_count += 1
        # Most rows become a JSON array, which orjson reads exactly and several times as fast as NumPy.
        word, _, numbers = line.partition(b" ")
        if b"\t" not in word and b"r" not in numbers and b"l" not in numbers:  # No true or false.
            try:
                return word, self._pack(
                    *orjson.loads(b"[%s]" % numbers.rstrip().replace(b" ", b","))
                )
            except ValueError, struct.error, OverflowError:
                pass
        fields = line.rsplit(None, self.dim)
        if len(fields) == self.dim and line[:1].isspace():
            fields.insert(0, b"")  # The word is itself a space.
        if len(fields) > self.dim and not _COMPONENTS.search(
            b" " + fields[0].strip().partition(b" ")[2]
        ):
            with suppress(ValueError), np.errstate(over="ignore"):
                return fields[0].strip(), np.array(list(map(float, fields[1:])), "<f4").tobytes()
        raise self._cursor.build_error(
            f"is damaged at row {self._row_count:,}: expected {self.dim} numbers after the word,"
            f" got {count_numbers(line)}"
        )

    def _check_last_row(self, line: bytes, previous: bytes) -> None:
        """Reject a last row without a newline unless its last number has the usual digit count."""
        if count_numbers(line) < self.dim:
            raise self._build_truncation_error(self._row_count + 1)
        numbers = previous.split()[-self.dim :] + line.split()[-self.dim :]
        *others, last = (len(number.partition(b".")[2]) for number in numbers)
        if (
            others
            and not line[-1:].isspace()
            and last < max(min(others), statistics.median(others) - 3)
        ):
            raise self._build_truncation_error(
                self._row_count + 1, "; if that row is complete, end it with a newline"
            )


def format_rows(vectors: Floats, separator: bytes) -> list[bytes]:
    """Return each row as text, with the shortest digits that round-trip as float32."""
    text = orjson.dumps(np.ascontiguousarray(vectors), option=orjson.OPT_SERIALIZE_NUMPY)
    return [row.replace(b",", separator) for row in text[2:-2].split(b"],[")]


def write_header(file: IO[bytes], word_count: int, dim: int) -> None:
    file.write(b"%d %d\n" % (word_count, dim))


def write_text(file: IO[bytes], rows: RowBlock) -> None:
    pairs = zip(rows.words, format_rows(rows.vectors, b" "), strict=True)
    file.write(b"".join(b"%s %s\n" % pair for pair in pairs))


def write_binary(file: IO[bytes], rows: RowBlock) -> None:
    pairs = zip(rows.words, rows.vectors, strict=True)
    file.write(b"".join(piece for word, row in pairs for piece in (word, b" ", row.data, b"\n")))
