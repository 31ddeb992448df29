"""word2vec's binary format: each row is a key, a space, the float32 vector and an optional newline.

Nothing marks the end of a key that contains a space, and gensim writes such keys. A row that is split
at the wrong space has components of implausible magnitude, so those identify the right space.
"""

import re
from collections.abc import Iterator

import numpy as np

from firth.arrays import Array, Floats
from firth.errors import BadFile
from firth.formats.base import (
    BLOCK_BYTES,
    CONTROL_BYTE,
    MAX_KEY_BYTES,
    Cursor,
    RowBlock,
    RowFile,
    is_utf8,
)

# Real components are zero or within this range. Three quarters of random bit patterns are outside
# it, and so is any float32 whose last byte is a space.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-15, 1e9
# This many components at each end of a vector are checked. Shorter vectors are weak evidence.
CHECKED_COMPONENTS = 12

_KEY_SEGMENT = re.compile(rb"[^\0-\x20]{0,256}+ ")
# A short vector may be filled by the rest of its key.
_KEY_START = re.compile(rb"[^\0-\x20]*+(?: |\Z)")
_NEXT_KEY = re.compile(rb"\n*+(?:([^\0-\x20]{1,%d}+) |\Z)" % MAX_KEY_BYTES)


def _find_implausible_rows(vectors: Floats) -> tuple[Array, Array]:
    """Return boolean masks of the rows with a tiny component, and of those with a huge one."""
    ends = (vectors[:, :CHECKED_COMPONENTS], vectors[:, -CHECKED_COMPONENTS:])
    magnitudes = np.abs(np.concatenate(ends, axis=1))
    return (
        ((magnitudes > 0) & (magnitudes < MIN_MAGNITUDE)).any(axis=1),
        ((magnitudes > MAX_MAGNITUDE) & (magnitudes < np.inf)).any(axis=1),
    )


class BinaryFile(RowFile):
    format = "word2vec"

    def __init__(self, cursor: Cursor, declared_rows: int, dim: int) -> None:
        super().__init__(cursor, declared_rows, dim, 4)
        self._vector_bytes = 4 * dim
        # Matches a row whose key ends at the first space, or else the remaining bytes.
        self._row_pattern = re.compile(
            rb"(?s)\n*+([^ ]{0,%d}+) (.{%d})|(.+)" % (MAX_KEY_BYTES, self._vector_bytes)
        )

    def read_rows(self) -> Iterator[RowBlock]:
        while True:
            block = self._cursor.peek(BLOCK_BYTES)
            matches = self._row_pattern.findall(block)
            end = len(block) - len(matches.pop()[2] if matches and matches[-1][2] else b"")
            if not matches:
                break
            words, rows, _ = map(list, zip(*matches, strict=True))
            vectors = self._join_rows(rows)
            is_tiny, is_huge = _find_implausible_rows(vectors)
            suspects = np.flatnonzero(is_tiny | is_huge | (self.dim < CHECKED_COMPONENTS))
            if any(_KEY_START.match(rows[i]) for i in suspects.tolist()):
                words, vectors, end = self._split_ambiguous_rows(block)
                is_tiny, is_huge = _find_implausible_rows(vectors)
            self._check_alignment(words, end, is_tiny, is_huge)
            self._cursor.skip(end)
            self._row_count += len(words)
            yield RowBlock(words, vectors)
        if len(block) > self._vector_bytes + MAX_KEY_BYTES:
            raise self._build_row_error(0, f"expected a space within {MAX_KEY_BYTES:,} bytes")
        if block.strip():
            raise self._build_truncation_error(self._row_count + 1)
        self._check_row_count()

    def _join_rows(self, rows: list[bytes]) -> Floats:
        return np.frombuffer(b"".join(rows), "<f4").reshape(-1, self.dim)

    def _split_ambiguous_rows(self, block: bytes) -> tuple[list[bytes], Floats, int]:
        """Return the keys and vectors of `block`, and the end of the last row. Keys may have spaces."""
        words: list[bytes] = []
        rows, offset = [], 0
        # Except in the last block, a row is read only if the following key is in the block too.
        lookahead = (len(block) == BLOCK_BYTES) * (self._vector_bytes + 3 * MAX_KEY_BYTES)
        while (row := self._row_pattern.match(block, offset)) and not row[3]:
            if words and row.start(1) + lookahead > len(block):
                break
            start = self._find_vector_start(block, row)
            offset = start + self._vector_bytes
            words.append(block[row.start(1) : start - 1])
            rows.append(block[start:offset])
        return words, self._join_rows(rows), offset

    def _find_vector_start(self, block: bytes, row: re.Match[bytes]) -> int:
        """Return the offset after the space that most plausibly ends the key of `row`."""
        starts = [row.start(2)]
        limit = min(len(block) - self._vector_bytes, row.start(1) + MAX_KEY_BYTES)
        while segment := _KEY_SEGMENT.match(block, starts[-1], limit):
            starts.append(segment.end())
        if len(starts) == 1:
            return starts[0]
        ends = [start + self._vector_bytes for start in starts]
        vectors = self._join_rows(
            [block[start:end] for start, end in zip(starts, ends, strict=True)]
        )
        is_implausible = np.logical_or(*_find_implausible_rows(vectors))
        expects_newline = row.start(1) > row.start()

        def list_defects(i: int) -> tuple[bool, ...]:
            next_key = _NEXT_KEY.match(block, ends[i])
            return (
                expects_newline and block[ends[i] : ends[i] + 1] not in (b"\n", b""),
                bool(is_implausible[i]),
                not (next_key and is_utf8(next_key[1] or b"")),
            )

        return starts[min(range(len(starts)), key=list_defects)]

    def _check_alignment(
        self, words: list[bytes], end: int, is_tiny: Array, is_huge: Array
    ) -> None:
        """Raise `BadFile` if the rows that occupy `end` bytes were not split at their boundaries."""
        keys = b" ".join(words)
        if b"\0" in keys:
            index = [b"\0" in word for word in words].index(True)
            raise self._build_row_error(index, "its word contains a NUL byte")
        newline_count = end - len(keys) - 1 - len(words) * self._vector_bytes
        # The header's newline, which precedes the first row, has been consumed.
        expected_count = len(words) - (self._row_count == 0)
        if newline_count >= max(expected_count, 1):
            return
        is_misaligned = is_tiny & is_huge
        if not is_utf8(keys):
            is_invalid = np.array([not is_utf8(word) for word in words])
            is_implausible = is_tiny | is_huge
            is_misaligned |= is_invalid & (is_implausible | np.r_[False, is_implausible[:-1]])
            is_binary = is_invalid & [b"\n" in w or bool(CONTROL_BYTE.search(w)) for w in words]
            is_misaligned |= is_binary & (100 * is_binary.sum() > len(words))
        # One row has no newline to compare, and the end of the file confirms its length.
        if (is_misaligned.any() and expected_count) or 2 * newline_count > expected_count:
            raise self._build_row_error(
                int(is_misaligned.argmax()),
                f"from there on, the bytes are not rows of a word and {self.dim} float32 numbers",
            )

    def _build_row_error(self, index: int, reason: str) -> BadFile:
        return self._cursor.build_error(
            f"is damaged at row {self._row_count + index + 1:,}: {reason}"
        )
