"""The separate word list of a matrix that has no keys."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import orjson

from firth.errors import BadFile, InvalidRequest, quote_text
from firth.formats.arrays import NPY_MAGIC, read_npy_header
from firth.formats.base import BLOCK_BYTES, Cursor, RowBlock, VectorFile
from firth.formats.table_layout import KEY_NAME
from firth_trainer.readers.decoding import decode_blocks
from firth_trainer.readers.sources import Source

_INTEGER = re.compile(r"\d{1,18}")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


class WordList(NamedTuple):
    name: str
    words: list[bytes]


def read_matrix_words(source: Source, encoding: str) -> WordList:
    """Read the word of each matrix row from lines, a table, JSON or a `.npy` array of strings."""
    with source.open() as stream:
        if stream.peek(len(NPY_MAGIC)) == NPY_MAGIC:
            words = _read_array(Cursor(stream))
        else:
            text = "".join(decode_blocks(stream, encoding))
            words = _parse_json(text, source.name) or _parse_lines(text, source.suffix)
    return WordList(source.name, list(map(encode_key, words)))


def encode_key(key: object) -> bytes:
    return key if isinstance(key, bytes) else str(key).encode(errors="backslashreplace")


def _read_array(cursor: Cursor) -> list[Any]:
    header = read_npy_header(cursor)
    data = b"".join(iter(lambda: cursor.read(BLOCK_BYTES), b""))
    if header.dtype.kind not in "USiu" or header.shape != (
        len(data) / (header.dtype.itemsize or 1),
    ):
        raise BadFile(
            f"{cursor.name}: expected a complete array of words, got shape {header.shape} of {header.dtype}"
        )
    return list(np.frombuffer(data, header.dtype).tolist())


def _order_by_index(words: list[str], indexes: list[int]) -> list[str] | None:
    """Return `words` sorted by `indexes`, or None if those are not row numbers from 0 or 1."""
    first = min(indexes, default=0)
    if first > 1 or sorted(indexes) != list(range(first, first + len(words))):
        return None
    return [word for _, word in sorted(zip(indexes, words, strict=True))]


def _parse_json(text: str, name: str) -> list[Any] | None:
    """Return the words of a list, a word-to-index object or a `tokenizer.json`; None if not JSON."""
    try:
        value = orjson.loads(text) if text.lstrip()[:1] in ("[", "{") else None
    except orjson.JSONDecodeError:
        return None
    with suppress(KeyError, TypeError):
        value = value["model"]["vocab"]  # type: ignore[index]
    if isinstance(value, list):  # A unigram tokenizer lists [piece, score] pairs.
        words = [item[0] if isinstance(item, list) and item else item for item in value]
        if all(isinstance(word, str | int) for word in words):
            return words
    elif not isinstance(value, dict):
        return None
    elif all(isinstance(index, int) for index in value.values()):
        if ordered := _order_by_index(list(value), list(value.values())):
            return ordered
    elif all(_INTEGER.fullmatch(key) and isinstance(word, str) for key, word in value.items()) and (
        ordered := _order_by_index(list(value.values()), list(map(int, value)))
    ):
        return ordered
    raise BadFile(
        f"{name}: expected a JSON list of words, or an object of words and consecutive row numbers"
    )


def _parse_lines(text: str, suffix: str) -> list[str]:
    """Return a word for each line. If every line has several cells, one column holds the words."""
    lines = text.rstrip("\n").split("\n")
    if suffix == ".csv":
        delimiter = ";" if all(";" in line for line in lines) else ","
        with suppress(csv.Error):
            rows = [
                row or [""]
                for row in csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter)
            ]
            return _select_column(rows, is_header_required=False) or lines
    if all("\t" in line for line in lines):
        # The Embedding Projector requires a header in a file with several columns.
        return (
            _select_column([line.split("\t") for line in lines], is_header_required=True) or lines
        )
    pairs = [line.split() for line in lines]
    if all(len(pair) == 2 and any(map(_INTEGER.fullmatch, pair)) for pair in pairs):
        words = _select_column(pairs, is_header_required=False)
        # In `item 1`, `item 2`, the number is part of the key.
        if len(set(words)) == len(words) > 1:
            return words
    return [line.strip(" \t") for line in lines]


def _select_column(rows: list[list[str]], is_header_required: bool) -> list[str]:
    """Return the column of words, ordered by a column of row numbers if there is one."""
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return []
    columns = [list(cells) for cells in zip(*rows, strict=True)]
    numeric = [cells for cells in columns if all(map(_NUMBER.fullmatch, cells[1:]))]
    named = [cells for cells in columns if KEY_NAME.fullmatch(cells[0].strip().encode())]
    has_header = (
        not all(_NUMBER.fullmatch(cells[0]) for cells in numeric)
        if numeric
        else is_header_required or bool(named)
    )
    candidates = (named if has_header else []) + columns
    selected = next((cells for cells in candidates if cells not in numeric), candidates[0])
    words = [word.strip(" ") for word in selected[has_header:]]
    for cells in numeric:
        indexes = cells[has_header:]
        is_count = has_header and re.search("(?i)count|freq", cells[0])
        if cells is not selected and not is_count and all(map(_INTEGER.fullmatch, indexes)):
            numbers = list(map(int, indexes))
            # Descending numbers are counts, even if they are consecutive.
            if numbers != sorted(numbers, reverse=True) or 0 in numbers:
                words = _order_by_index(words, numbers) or words
    return words


def attach_words(file: VectorFile, word_list: WordList | None, name: str) -> Iterator[RowBlock]:
    """Return the rows of `file`, with the keys of `word_list` if the file has none of its own."""
    if file.has_keys and word_list:
        raise InvalidRequest(f"words: {name} has a word in each row already; omit --words", "words")
    if word_list:
        return _zip_words(file, word_list, name)
    if not file.has_keys:
        hint = " If its first column is the keys, add a first line with the row count and the dimension."
        raise BadFile(
            f"{name} is a matrix without words; pass --words FILE, with the word of each row on a line."
            + hint * (file.format == "table")
        )
    return file.read_rows()


def _zip_words(file: VectorFile, word_list: WordList, name: str) -> Iterator[RowBlock]:
    words, row_count = word_list.words, 0
    for _, vectors in file.read_rows():
        row_count += len(vectors)
        if row_count <= len(words):
            yield RowBlock(words[row_count - len(vectors) : row_count], vectors)
    if row_count != len(words):
        first_word = quote_text(b"".join(words[:1]).decode(errors="replace"))
        hints = {
            row_count + 1: f"; if {first_word} is a header, remove it",
            row_count - 1: "; if row 0 is padding, start the list with an empty line",
        }
        raise BadFile(
            f"{word_list.name} has {len(words):,} words, but {name} has {row_count:,} rows;"
            f" expected one word for each row{hints.get(len(words), '')}"
        )
