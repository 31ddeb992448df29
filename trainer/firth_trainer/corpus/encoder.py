"""Conversion of text to word ids. The tokenizer runs once per distinct whitespace-separated chunk."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap

import numpy as np
import regex

from firth.arrays import Array, Ints
from firth.errors import TooLarge
from firth_trainer.corpus.interner import LINE_END, NUMBER_CHARACTERS, Interner, grow_array
from firth_trainer.readers.decoding import BLOCK_BYTES
from firth_trainer.runtime.jit import compile_function
from firth_trainer.runtime.threads import map_in_threads

MAX_TOKEN_LENGTH = 100
MAX_DISTINCT_TOKENS = 200_000_000
# Unspaced text has few repeated chunks, so the chunk table is cleared at this size.
CHUNK_TABLE_BYTES = 16 << 20

_LINE_END = regex.compile(r"(?r)\n")
# Within a line, a space between two words is outside any number or tag.
_SAFE_BOUNDARY = regex.compile(
    rf"(?r)(?<![\s{regex.escape(NUMBER_CHARACTERS)}]|<[^<>]{{0,500}})[ \t](?!\S{0, 8}\d)"
)
_SPACE = regex.compile(r"(?r)\s")
_TOKEN_END = regex.compile(r"(?r)[。，、;!?\"]")
_HAN = regex.compile(r"(?r)\p{Han}")


def split_at_token_boundaries(pieces: Iterable[str]) -> Iterator[str]:
    """Yield the text in blocks of bounded size, split between tokens even within a long line."""
    buffer: list[str] = []
    size = 0
    for piece in pieces:
        for start in range(0, len(piece), BLOCK_BYTES):
            buffer.append(piece[start : start + BLOCK_BYTES])
            size += len(buffer[-1])
            if size >= BLOCK_BYTES:
                text = "".join(buffer)
                matches = (
                    boundary.search(text, 0 if boundary is _LINE_END else len(text) // 2)
                    for boundary in (_LINE_END, _SAFE_BOUNDARY, _SPACE, _TOKEN_END, _HAN)
                )
                # If there is no boundary, both sides stay longer than `MAX_TOKEN_LENGTH`.
                end = next(
                    (boundary.end() for boundary in matches if boundary),
                    len(text) - 2 * MAX_TOKEN_LENGTH,
                )
                yield text[:end]
                buffer, size = [text[end:]], len(text) - end
    yield "".join(buffer)


class TokenEncoder:
    """Assigns ids to words in order of first appearance, and counts them."""

    def __init__(
        self,
        split: Callable[[str], list[str]],
        keep_numbers_whole: bool = False,
        prepare_block: Callable[[str], str] = str,
    ) -> None:
        """`prepare_block` rewrites each block of lines before `split` is applied to its chunks."""
        self.words = Interner()
        self._counts = np.zeros(1, np.int64)
        self._split, self._prepare_block = split, prepare_block
        self._chunks = Interner(keep_numbers_whole)
        # Chunk c has the word ids `_chunk_tokens[_ends[c] + 1:_ends[c + 1]]`.
        self._chunk_tokens, self._ends = np.zeros(0, np.int32), np.array([-1])
        # Every overlong token becomes NUL, which decoded text never contains.
        self.overlong_id = int(self.words.intern_text("\0")[0])

    @property
    def counts(self) -> Ints:
        return self._counts[: self.words.count]

    def get_word_counts(self) -> dict[str, int]:
        return dict(zip(self.words.list_strings_from(0), self.counts.tolist(), strict=True))

    def add_words(self, words: Iterable[str]) -> Array:
        ids = self.words.intern_text(" ".join(words))
        self._counts = grow_array(self._counts, self.words.count)
        return ids

    def encode(self, pieces: Iterable[str]) -> Iterator[Array]:
        """Yield blocks of word ids, with `LINE_END` for each newline."""
        # One thread finds the next block's chunks while this one tokenizes the previous block's.
        with map_in_threads(
            self._find_chunks, split_at_token_boundaries(pieces), 1
        ) as chunked_blocks:
            yield from starmap(self._encode_chunks, chunked_blocks)

    def _find_chunks(self, text: str) -> tuple[Array, int, list[str], int]:
        """Return the chunk ids, the number of earlier chunks, the new chunks and `len(text)`."""
        if self._chunks.nbytes > CHUNK_TABLE_BYTES:
            self._chunks.clear()
        known_count, text = self._chunks.count, self._prepare_block(text)
        return (
            self._chunks.intern_text(text),
            known_count,
            self._chunks.list_strings_from(known_count),
            len(text),
        )

    def _encode_chunks(
        self, chunks: Array, known_count: int, new_chunks: list[str], text_length: int
    ) -> Array:
        chunk_tokens = self.add_words(map(self._tokenize_chunk, new_chunks))
        count = known_count + len(new_chunks)
        if self.words.count > MAX_DISTINCT_TOKENS:
            raise TooLarge(f"the corpus has more than {MAX_DISTINCT_TOKENS:,} distinct tokens")
        offset = self._ends[known_count] + 1
        self._chunk_tokens = grow_array(self._chunk_tokens, offset + len(chunk_tokens))
        self._chunk_tokens[offset : offset + len(chunk_tokens)] = chunk_tokens
        self._ends = grow_array(self._ends, count + 1)
        self._ends[known_count + 1 : count + 1] = offset + np.flatnonzero(chunk_tokens == LINE_END)
        # Normalization can turn one character into three tokens.
        return _expand_chunks(chunks, self._chunk_tokens, self._ends, self._counts, 3 * text_length)

    def _tokenize_chunk(self, chunk: str) -> str:
        tokens = self._split(chunk)
        if len(chunk) > MAX_TOKEN_LENGTH:
            tokens = [token if len(token) <= MAX_TOKEN_LENGTH else "\0" for token in tokens]
        return " ".join(tokens) + "\n"


@compile_function
def _expand_chunks(
    chunks: Array, chunk_tokens: Array, ends: Ints, counts: Ints, max_tokens: int
) -> Array:
    ids = np.empty(max_tokens, np.int32)
    size = 0
    for chunk in chunks:
        if chunk == LINE_END:
            ids[size] = LINE_END
            size += 1
            continue
        for i in range(ends[chunk] + 1, ends[chunk + 1]):
            ids[size] = chunk_tokens[i]
            counts[chunk_tokens[i]] += 1
            size += 1
    return ids[:size]
