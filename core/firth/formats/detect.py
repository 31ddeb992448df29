"""Format detection by content, since word2vec and fastText both use the suffix `.bin`."""

import codecs
import re
import statistics
from itertools import islice
from pathlib import Path

from firth.errors import BadFile
from firth.formats import arrays
from firth.formats.base import (
    BLOCK_BYTES,
    CONTROL_BYTE,
    Cursor,
    Readable,
    UnknownFormat,
    VectorFile,
)
from firth.formats.fasttext import FastTextFile, is_fasttext
from firth.formats.table import TableFile
from firth.formats.table_layout import infer_layout
from firth.formats.word2vec import TextFile, count_numbers
from firth.formats.word2vec_binary import BinaryFile

# The row count and the dimension. Deeplearning4j adds a document count.
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})( \d{1,18})?[ \t]*(?:\r\n|\n|\r|\Z)")
_UTF16_START = re.compile(rb"(?s)\xff\xfe|\xfe\xff|(?:[^\0]\0){8}|(?:\0[^\0]){8}")
_SAVE_MATRIX = "save its matrix with `numpy.save`, and import that with --words"
_UNSUPPORTED_FORMATS = {
    rb"\x80[\x02-\x05]": (
        "is a pickle, as gensim saves, and loading one can run arbitrary code; convert it in gensim"
        " with `save_word2vec_format`, or `save_facebook_model` to keep subwords"
    ),
    rb"PK\x03\x04": f"is a zip archive, such as an .npz file or a PyTorch checkpoint; {_SAVE_MATRIX}",
    rb"\x89HDF\r\n": f"is an HDF5 file; {_SAVE_MATRIX}",
    rb"PAR1[\0-\x1f]": f"is a Parquet file; {_SAVE_MATRIX}",
    rb"SQLite format 3\0": f"is an SQLite database; {_SAVE_MATRIX}",
}


class _Utf8Stream:
    """A UTF-16 or UTF-32 stream, converted to UTF-8."""

    size: int | None = None

    def __init__(self, cursor: Cursor, encoding: str) -> None:
        self.name, self._cursor, self._encoding = cursor.name, cursor, encoding
        self._decoder = codecs.getincrementaldecoder(encoding)()

    def read(self, size: int, /) -> bytes:
        """Return at least `size` bytes, or fewer at the end of the stream."""
        data = self._cursor.read(4 * size + 8)
        try:
            return self._decoder.decode(data, final=not self._cursor.peek(1)).encode()
        except UnicodeError as error:
            raise BadFile(
                f"{self.name}: cannot decode as {self._encoding}; check --encoding"
            ) from error


def open_vector_file(
    stream: Readable, work_directory: Path, encoding: str = "utf-8", word_count: int | None = None
) -> VectorFile:
    """Return the reader of the format of `stream`. `word_count` is the length of a separate word list.

    Keys are returned as stored, except that UTF-16 and UTF-32 are converted to UTF-8.
    """
    cursor = Cursor(stream)
    head = cursor.peek(64)
    if head.startswith(arrays.NPY_MAGIC):
        return arrays.MatrixFile(cursor, "npy", arrays.read_npy_header(cursor), work_directory)
    if arrays.is_safetensors(head):
        header = arrays.read_safetensors_header(cursor, word_count)
        return arrays.MatrixFile(cursor, "safetensors", header, work_directory)
    for signature, reason in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, head):
            raise UnknownFormat(f"{cursor.name} {reason}")
    if is_fasttext(head):
        return FastTextFile(cursor)
    if _UTF16_START.match(head):
        if b"\0" not in "a".encode(encoding):
            raise UnknownFormat(f"{cursor.name} is not in {encoding}; pass --encoding utf-16")
        cursor = Cursor(_Utf8Stream(cursor, encoding))
    cursor.skip(len(codecs.BOM_UTF8) * (cursor.peek(3) == codecs.BOM_UTF8))
    header_line = _HEADER.match(cursor.peek(256))
    if header_line and (not header_line[3] or _has_text_rows(cursor, header_line)):
        cursor.skip(header_line.end())
        return _open_word2vec(cursor, int(header_line[1]), int(header_line[2]), word_count is None)
    return _open_headerless(cursor, word_count is None)


def _split_first_lines(block: bytes, count: int) -> list[bytes]:
    return list(islice(filter(bytes.strip, block.splitlines()), count))


def _has_text_rows(cursor: Cursor, header_line: re.Match[bytes]) -> bool:
    """Return whether a line of three integers is a header, and not a key with two components."""
    lines = _split_first_lines(cursor.peek(BLOCK_BYTES)[header_line.end() :], 1)
    return any(
        line.startswith(b"B64:") or count_numbers(line) == int(header_line[2]) != 2
        for line in lines
    )


def _open_word2vec(cursor: Cursor, row_count: int, dim: int, expects_keys: bool) -> VectorFile:
    cursor.check_dim(dim)
    sample = cursor.peek(BLOCK_BYTES)
    lines = _split_first_lines(sample, 10)
    number_counts = list(map(count_numbers, lines))
    is_text_row = [count >= dim for count in number_counts[:3]]
    # A short binary row can look like text by chance, so a small `dim` needs more evidence.
    is_text = (
        any(is_text_row) if dim > 8 else all(is_text_row) and not CONTROL_BYTE.search(sample[:4096])
    )
    if is_text and len(set(number_counts)) == 1 and number_counts[0] > dim and len(lines) > 2:
        raise cursor.build_error(
            f"is damaged: its header declares {dim} dimensions, but its rows have {number_counts[0]}"
        )
    if is_text and not all(line.startswith(b'"') for line in lines[1:] or [b""]):
        return TextFile(cursor, row_count, dim)
    layout = infer_layout(cursor, expects_keys)
    if (
        layout
        and (layout.dim, layout.header_bytes, layout.is_glove) == (dim, 0, False)
        and layout.key_column in (0, None)
        and not CONTROL_BYTE.search(sample[:4096])
    ):
        return TableFile(cursor, row_count, layout)
    if not is_text and _is_binary(sample, row_count, dim, any(is_text_row)):
        return BinaryFile(cursor, row_count, dim)
    return TextFile(cursor, row_count, dim)


def _is_binary(sample: bytes, row_count: int, dim: int, has_text_row: bool) -> bool:
    if CONTROL_BYTE.search(sample) or "\ufffd" in sample[:4096].decode(errors="replace"):
        return True
    # Every byte of a tiny binary file may be printable. Its rows still have the exact length.
    rows = rb"(?s)(?:[^ ]++ .{%d}\n?+){%d}" % (4 * dim, min(row_count, len(sample)))
    return not has_text_row and row_count * dim <= 16 and bool(re.fullmatch(rows, sample))


def _open_headerless(cursor: Cursor, expects_keys: bool) -> VectorFile:
    layout, sample = infer_layout(cursor, expects_keys), cursor.peek(BLOCK_BYTES)
    if layout and not layout.is_glove:
        cursor.check_dim(layout.dim)
        return TableFile(cursor, None, layout)
    lines = _split_first_lines(sample, 10)
    if not lines:
        raise UnknownFormat(f"{cursor.name} contains no vectors")
    # Between spaces, a key may occupy several columns.
    is_tab_separated = layout and layout.dialect.delimiter == b"\t"
    dim = layout.dim if layout and is_tab_separated else statistics.mode(map(count_numbers, lines))
    if not (layout and dim):
        hint = (
            "; it may be the raw binary output of the GloVe tool, which has no words:"
            " import the vectors.txt that the tool also writes"
        )
        raise UnknownFormat(
            f"{cursor.name} is not a word2vec, GloVe, fastText, .npy or safetensors file, or a table"
            f" of vectors{hint if CONTROL_BYTE.search(sample) else ''}"
        )
    cursor.check_dim(dim)
    return TextFile(cursor, None, dim)
