"""Blocked phrases in generated text, where a phrase can span several tokens.

Entries and tokens are compared as sequences of *pieces*, so `new york times` matches `New_York`
followed by `times`. A phrase's *head* is the pieces that precede the token that completes it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
import regex

from firth.arrays import Ints
from firth.loaded_model import LoadedModel
from firth.search.filtering import get_blocked_ranks, has_blocklist
from firth.text.segmentation import UNSPACED
from firth.text.tokenizer import fold_case
from firth.text.vocabulary import Vocabulary

type Pieces = tuple[str, ...]

# An emoji or a character of an unspaced script is a piece by itself. Punctuation is not a piece.
_PIECE = regex.compile(rf"[{UNSPACED}\p{{So}}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)


def _split_pieces(text: str) -> Pieces:
    text = fold_case(text)
    return (text,) if text.isascii() and text.isalnum() else tuple(_PIECE.findall(text))


class PhraseFilter:
    """Finds the words of a vocabulary that would complete an entry of several pieces."""

    def __init__(self, entries: Iterable[str], words: Vocabulary) -> None:
        phrases = {pieces for pieces in map(_split_pieces, entries) if len(pieces) > 1}
        self._phrases, self._phrase_lengths = phrases, set(map(len, phrases))
        self._word_pieces = list(map(_split_pieces, words.list_words())) if phrases else []
        max_length = max(map(len, self._word_pieces), default=0)
        heads_by_tail = defaultdict(list)
        for phrase in phrases:
            for length in range(1, min(len(phrase), max_length) + 1):
                heads_by_tail[phrase[-length:]].append(phrase[:-length])
        # The empty head has the words that contain a whole phrase.
        self._ranks_by_head: dict[Pieces, list[int]] = defaultdict(list)
        for rank, pieces in enumerate(self._word_pieces):
            for end in range(1, len(pieces) + 1):
                for head in heads_by_tail.get(pieces[:end], ()):
                    self._ranks_by_head[head].append(rank)
                if end > 2 and any(pieces[start:end] in phrases for start in range(1, end - 1)):
                    self._ranks_by_head[()].append(rank)
        self._head_lengths = set(map(len, self._ranks_by_head))

    def list_blocked_ranks(self, tokens: Sequence[str] = ()) -> list[int]:
        """Return the ranks of the words that would complete a phrase if they followed `tokens`."""
        pieces = _split_pieces(" ".join(tokens)) if self._head_lengths else ()
        heads = (pieces[len(pieces) - n :] for n in self._head_lengths if n <= len(pieces))
        return list(chain.from_iterable(self._ranks_by_head.get(head, ()) for head in heads))

    def forms_phrase(
        self, prefix: Sequence[str], words: Sequence[str], tokens: Sequence[str], index: int
    ) -> bool:
        """Return whether `words`, between `prefix` and `tokens[index:]`, are part of a phrase."""
        for length in self._phrase_lengths:
            groups = prefix[-length:], words, tokens[index : index + length]
            before, inside, after = (_split_pieces(" ".join(group)) for group in groups)
            pieces = before[1 - length :] + inside + after[: length - 1]
            if any(pieces[i : i + length] in self._phrases for i in range(len(pieces))):
                return True
        return False

    def list_blocked_bigrams(self) -> Ints:
        """Return the pairs of ranks whose second word completes a phrase in some context.

        The shape is (pair_count, 2).
        """
        # A word can precede the completion if it ends with the head, or the head ends with it.
        equal_to, ending_with = defaultdict(list), defaultdict(list)
        for rank, pieces in enumerate(self._word_pieces):
            equal_to[pieces].append(rank)
            for start in range(len(pieces)):
                ending_with[pieces[start:]].append(rank)
        pairs = [
            (first, second)
            for head, ranks in self._ranks_by_head.items()
            for start in range(len(head) + 1 if head else 0)
            for first in (equal_to if start else ending_with).get(head[start:], ())
            for second in ranks
        ]
        return np.array(pairs, np.int64).reshape(-1, 2)


_FILTERS: WeakKeyDictionary[Vocabulary, dict[frozenset[str], PhraseFilter]] = WeakKeyDictionary()


def get_phrase_filter(model: LoadedModel, words: Vocabulary) -> PhraseFilter:
    """Return the filter of `model`'s blocklist for `words`, cached until the entries change."""
    entries = model.blocklist.adapt_to_tokenizer(model.tokenizer).entries
    if (phrase_filter := _FILTERS.get(words, {}).get(entries)) is None:
        phrase_filter = PhraseFilter(entries, words)
        _FILTERS[words] = {entries: phrase_filter}
    return phrase_filter


def find_allowed_contexts(
    model: LoadedModel, words: Vocabulary, ranks: Ints, targets: Sequence[str]
) -> Iterator[int]:
    """Yield the indexes of the `ranks` that are not blocked, alone or next to one of `targets`."""
    blocked, phrase_filter = get_blocked_ranks(model, words), get_phrase_filter(model, words)
    for index, rank in enumerate(map(int, ranks)):
        if rank not in blocked and not (
            has_blocklist(model)
            and any(phrase_filter.forms_phrase([t], [words[rank]], [t], 0) for t in targets)
        ):
            yield index
