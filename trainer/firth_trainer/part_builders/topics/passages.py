"""The documents that LDA is fitted to: passages of content words, of about one paragraph each."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array, Ints
from firth.text.masking import PLACEHOLDERS
from firth.text.tokenizer import Tokenizer, fold_case
from firth_trainer.corpus.general_words import detect_list_language, list_commonest_words
from firth_trainer.corpus.id_file import DROPPED, renumber_ids
from firth_trainer.corpus.interner import LINE_END
from firth_trainer.part_builders.known_words import KnownText

STOP_WORD_COUNT, MIN_WORD_COUNT, MAX_WORDS = 150, 5, 50_000
# A word that is in more than this share of the passages separates no topics.
MAX_PASSAGE_SHARE = 0.5
# A longer corpus is sampled, in evenly spaced runs of tokens.
MAX_TOKENS, SAMPLE_RUN_LENGTH = 2_000_000, 2000
# Short lines are joined to this many tokens, and documents of twice as many are split.
PASSAGE_LENGTH, MAX_SHORT_LINE_LENGTH = 100, 25
# Lines continue each other if adjacent ones share words this many times as often as by chance.
MIN_ADJACENCY_RATIO = 2.5


class Passages(NamedTuple):
    tokens: Array
    """Indexes into the text's words."""
    indexes: Ints
    """The passage of each token, in ascending order."""

    def list_occurrences(self) -> tuple[Ints, Ints]:
        """Return the word and the passage of each distinct pair of them, sorted by word."""
        keys = np.unique(self.tokens.astype(np.int64) << 32 | self.indexes)
        return keys >> 32, keys & 0xFFFFFFFF

    def split_tokens(self) -> list[Array]:
        return np.split(self.tokens, np.flatnonzero(np.diff(self.indexes)) + 1)


def build_passages(text: KnownText, tokenizer: Tokenizer, stop_words: list[str]) -> Passages:
    """Return the passages of `text`, whose file loses its stop words."""
    is_content = _find_content_words(text, tokenizer, stop_words)
    renumber_ids(text.path, np.where(is_content, np.arange(len(text.words)), DROPPED))
    ids = _sample_ids(text)
    is_token = ids != LINE_END
    lines = Passages(ids[is_token], np.cumsum(~is_token)[is_token])
    if not len(lines.tokens):
        return lines
    passages = _resize_lines(lines)
    frequencies = np.bincount(passages.list_occurrences()[0])
    is_kept = frequencies[passages.tokens] <= MAX_PASSAGE_SHARE * (passages.indexes[-1] + 1)
    return Passages(passages.tokens[is_kept], passages.indexes[is_kept])


def _find_content_words(text: KnownText, tokenizer: Tokenizer, stop_words: list[str]) -> Array:
    """Return a mask of the frequent words, without stop words, placeholders, numbers or initials."""
    excluded = {*PLACEHOLDERS, *(fold_case(tokenizer.normalize(word)) for word in stop_words)}
    has_ids = tokenizer.kind == "ids"
    if not has_ids and (language := detect_list_language(text.words)):
        excluded.update(list_commonest_words(language, STOP_WORD_COUNT))
    is_content = np.array(
        [fold_case(word) not in excluded and (has_ids or _is_word(word)) for word in text.words]
    )
    is_content &= text.counts >= MIN_WORD_COUNT
    return np.asarray(is_content & (is_content.cumsum() <= MAX_WORDS))


def _is_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not (len(token) == 1 and token.isascii())


def _sample_ids(text: KnownText) -> Array:
    length = text.path.stat().st_size // 4
    if length <= MAX_TOKENS:
        return np.fromfile(text.path, np.int32)
    starts = np.linspace(0, length - SAMPLE_RUN_LENGTH, MAX_TOKENS // SAMPLE_RUN_LENGTH, dtype=int)
    runs = np.array(
        [np.fromfile(text.path, np.int32, SAMPLE_RUN_LENGTH, offset=4 * start) for start in starts]
    )
    runs[:, -1] = LINE_END
    return runs.ravel()


def _resize_lines(lines: Passages) -> Passages:
    """Join short lines that continue each other, as in wrapped text, and split long ones evenly."""
    _, indexes, lengths = np.unique(lines.indexes, return_inverse=True, return_counts=True)
    positions = np.arange(len(indexes))
    if lengths.mean() < MAX_SHORT_LINE_LENGTH and _are_lines_continuous(lines, len(lengths)):
        return Passages(lines.tokens, positions // PASSAGE_LENGTH)
    part_counts = (lengths // PASSAGE_LENGTH).clip(1)
    offsets = positions - (lengths.cumsum() - lengths)[indexes]
    parts = offsets * part_counts[indexes] // lengths[indexes]
    return Passages(lines.tokens, (part_counts.cumsum() - part_counts)[indexes] + parts)


def _are_lines_continuous(lines: Passages, line_count: int) -> bool:
    words, indexes = lines.list_occurrences()
    frequencies = np.bincount(words)
    repeated = words[1:][(np.diff(words) == 0) & (np.diff(indexes) == 1)]
    # In shuffled lines, a word in f of n lines is in f (f - 1) / n adjacent pairs. Dividing by
    # f - 1 keeps common words from dominating.
    observed = (1 / (frequencies[repeated] - 1)).sum()
    return bool(observed > MIN_ADJACENCY_RATIO * len(words) / line_count)
