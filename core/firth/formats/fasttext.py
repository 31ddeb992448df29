"""fastText's `.bin`: settings, a dictionary, then a row for each word and each n-gram bucket."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import IO, NamedTuple

import numpy as np

from firth.arrays import Floats, split_rows
from firth.formats.base import BLOCK_BYTES, MAX_KEY_BYTES, Cursor, RowBlock
from firth.storage.manifest import MAX_WORDS
from firth.text.ngrams import NgramScheme

MAGIC, VERSION = struct.pack("<i", 793712314), 12
NEGATIVE_SAMPLING, SKIPGRAM, SUPERVISED = 2, 2, 3
MAX_NGRAM_LENGTH = 64

_ARGUMENTS = struct.Struct("<12id")
_DICTIONARY = struct.Struct("<3iq")
_ENTRY = struct.Struct("<qb")
_SHAPE = struct.Struct("<2q")


class Arguments(NamedTuple):
    dim: int
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVE_SAMPLING
    model: int = SKIPGRAM
    buckets: int = 0
    shortest: int = 0
    longest: int = 0
    rate_updates: int = 100
    sample: float = 1e-4


def is_fasttext(head: bytes) -> bool:
    """Detect fastText by its magic number or, in old files without one, by plausible settings."""
    if head.startswith(MAGIC) or len(head) < _ARGUMENTS.size:
        return head.startswith(MAGIC)
    arguments = Arguments(*_ARGUMENTS.unpack_from(head))
    return (
        0 < arguments.dim < 1 << 16
        and 0 < arguments.loss <= 4
        and 0 < arguments.model <= SUPERVISED
    )


class FastTextFile:
    """Call `read_rows`, then `read_bucket_rows`. A word's row does not yet include its n-grams."""

    format, has_keys = "fasttext", True

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._has_magic = cursor.peek(4) == MAGIC
        version = self._unpack("<2i")[1] if self._has_magic else 11
        if version not in (11, VERSION):
            raise cursor.build_error(f"is a fastText file of version {version}, expected 11 or 12")
        arguments = Arguments(*self._unpack(_ARGUMENTS.format))
        self.dim, self._bucket_count = arguments.dim, arguments.buckets
        cursor.check_dim(self.dim)
        entry_count, word_count, _, _ = self._unpack(_DICTIONARY.format)
        pruned_count = self._unpack("<q")[0] if self._has_magic else -1
        longest = 0 if version == 11 and arguments.model == SUPERVISED else arguments.longest
        if not (
            0 <= word_count <= entry_count <= MAX_WORDS
            and self._bucket_count >= 0
            and longest <= MAX_NGRAM_LENGTH
        ):
            raise cursor.build_error("is damaged: its header has values out of range")
        cursor.check_size(entry_count, 2 + _ENTRY.size)
        dictionary = [self._read_entry() for _ in range(entry_count)][:word_count]
        self.words = [word for word, _ in dictionary]
        self.counts = np.array([count for _, count in dictionary], np.int64)
        if self._has_magic and (pruned_count >= 0 or self._read_exactly(1) != b"\0"):
            raise cursor.build_error(
                "is a quantised fastText model; import the .bin that it was built from, or the"
                " output of `fasttext print-word-vectors`"
            )
        if self._unpack(_SHAPE.format) != (word_count + self._bucket_count, self.dim):
            raise cursor.build_error("is damaged: its matrix does not match its header")
        cursor.check_size(word_count + self._bucket_count, 4 * self.dim)
        shortest = max(arguments.shortest, 1)
        has_ngrams = self._bucket_count and shortest <= longest
        self.scheme = NgramScheme(shortest, longest, self._bucket_count) if has_ngrams else None

    def _read_exactly(self, size: int) -> bytes:
        data = self._cursor.read(size)
        if len(data) < size:
            raise self._cursor.build_error("is truncated: it ends inside a fastText model")
        return data

    def _unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._read_exactly(struct.calcsize(layout)))

    def _read_entry(self) -> tuple[bytes, int]:
        end = self._cursor.peek(MAX_KEY_BYTES).find(b"\0")
        entry = self._read_exactly((end if end >= 0 else MAX_KEY_BYTES) + 1 + _ENTRY.size)
        count, entry_type = _ENTRY.unpack(entry[-_ENTRY.size :])
        if end < 0 or not 0 <= count < 1 << 48 or entry_type not in (0, 1):
            raise self._cursor.build_error("is damaged: its dictionary cannot be read")
        return entry[:end], count

    def _read_matrix(self, row_count: int) -> Iterator[tuple[slice, Floats]]:
        step = BLOCK_BYTES // (4 * self.dim)
        # Not `split_rows`: `row_count` comes from the file, and may be too large for a list.
        for start in range(0, row_count, step):
            data = self._read_exactly(4 * self.dim * min(step, row_count - start))
            yield slice(start, start + step), np.frombuffer(data, "<f4").reshape(-1, self.dim)

    def read_rows(self) -> Iterator[RowBlock]:
        return (
            RowBlock(self.words[block], rows) for block, rows in self._read_matrix(len(self.words))
        )

    def read_bucket_rows(self) -> Iterator[Floats]:
        yield from (rows for _, rows in self._read_matrix(self._bucket_count))
        # The output matrix is not needed, but is read to detect truncation.
        self._read_exactly(self._has_magic)
        row_count, dim = self._unpack(_SHAPE.format)
        if dim != self.dim or row_count < 0:
            raise self._cursor.build_error(
                "is damaged: its output matrix does not match its header"
            )
        for _ in self._read_matrix(row_count):
            pass


def write_model(
    file: IO[bytes],
    words: Sequence[bytes],
    counts: Sequence[int],
    dim: int,
    scheme: NgramScheme | None,
    rows: Iterable[Floats],
) -> None:
    """Write a fastText model. `rows` yields the word rows, then all bucket rows, in blocks."""
    arguments = Arguments(dim, **asdict(scheme)) if scheme else Arguments(dim)
    file.write(MAGIC + struct.pack("<i", VERSION) + _ARGUMENTS.pack(*arguments))
    file.write(_DICTIONARY.pack(len(words), len(words), 0, sum(counts)) + struct.pack("<q", -1))
    file.writelines(
        word + b"\0" + _ENTRY.pack(count, 0) for word, count in zip(words, counts, strict=True)
    )
    file.write(b"\0" + _SHAPE.pack(len(words) + arguments.buckets, dim))
    file.writelines(np.ascontiguousarray(block, "<f4").data for block in rows)
    file.write(b"\0" + _SHAPE.pack(len(words), dim))
    file.writelines(
        bytes(4 * dim * (block.stop - block.start)) for block in split_rows(len(words), dim)
    )
