"""Streaming text decoding with universal newlines."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from firth.errors import BadFile, TooLarge
from firth.storage.model_directory import StrPath
from firth_trainer.readers.signatures import reject_unsupported_format
from firth_trainer.readers.sources import open_sources
from firth_trainer.readers.streams import Stream as FileStream
from firth_trainer.settings import ReadingSettings

BLOCK_BYTES = 1 << 19
MAX_RECORD_LENGTH = 64 << 20


class Stream(Protocol):
    name: str

    def read(self, size: int, /) -> bytes: ...


def decode_blocks(stream: Stream, encoding: str) -> Iterator[str]:
    """Yield the text in blocks that may end mid-line. Raise `BadFile` on undecodable bytes."""
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    line_number, is_first_block = 1, True
    while True:
        data = stream.read(BLOCK_BYTES)
        if is_first_block:
            reject_unsupported_format(data, stream.name)
            is_first_block = False
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            if b"\0" in data and codec == "utf-8-sig":
                raise _build_binary_file_error(stream, line_number) from error
            valid_bytes = (
                error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            )
            line_number += len((valid_bytes + b".").splitlines()) - 1
            raise BadFile(
                f"{stream.name}, line {line_number}: cannot decode as {encoding}; specify the file's"
                " encoding with --encoding, such as cp1252"
            ) from error
        if "\0" in text:
            raise _build_binary_file_error(
                stream, line_number + text.count("\n", 0, text.index("\0"))
            )
        if text:
            yield text
        if not data:
            return
        line_number += text.count("\n")


def _build_binary_file_error(stream: Stream, line_number: int) -> BadFile:
    return BadFile(
        f"{stream.name}, line {line_number}: expected text, got a NUL byte; omit the file if it is"
        " binary, or pass --encoding utf-16 if it is UTF-16"
    )


def check_record_length(length: int, name: str) -> None:
    if length > MAX_RECORD_LENGTH:
        raise TooLarge(
            f"{name} has a record of more than {MAX_RECORD_LENGTH >> 20} million characters"
        )


def split_lines(blocks: Iterable[str], name: str) -> Iterator[str]:
    """Yield the lines of `blocks`, each with its newline."""
    fragments: list[str] = []
    for block in blocks:
        *lines, rest = block.split("\n")
        if lines:
            lines[0], fragments = "".join([*fragments, lines[0]]), []
            yield from (line + "\n" for line in lines)
        fragments.append(rest)
        check_record_length(sum(map(len, fragments)), name)
    if last_line := "".join(fragments):
        yield last_line


def read_head(pieces: Iterator[str], min_length: int) -> list[str]:
    """Consume and return the first `pieces` that total `min_length` characters, or else all."""
    head, length = [], 0
    while length < min_length and (piece := next(pieces, None)) is not None:
        head.append(piece)
        length += len(piece)
    return head


@contextmanager
def open_stream(path: StrPath) -> Iterator[FileStream]:
    """Open one local file, which may be compressed or be a member of an archive."""
    with ExitStack() as stack:
        source, *others = open_sources(Path(path), stack)
        if others:
            raise BadFile(
                f"{path}: expected 1 file, got {len(others) + 1}; name one, such as {source.name}"
            )
        yield stack.enter_context(source.open())


def read_lines(path: StrPath, encoding: str) -> list[str]:
    """Return the lines of a small, possibly compressed file, such as a word list."""
    with open_stream(path) as stream:
        return decode_lines(stream, encoding)


def decode_lines(stream: Stream, encoding: str) -> list[str]:
    encoding = ReadingSettings.parse({"encoding": encoding}).encoding
    return list(split_lines(decode_blocks(stream, encoding), stream.name))
