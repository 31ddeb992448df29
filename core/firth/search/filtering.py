"""Blocklist filtering. Queries apply a model's blocklist only through this package."""

from collections.abc import Iterable
from functools import cached_property, reduce

import numpy as np

from firth.arrays import Floats, Ints
from firth.loaded_model import LoadedModel
from firth.text.vocabulary import Vocabulary


def has_blocklist(model: LoadedModel) -> bool:
    return bool(model.blocklist.entries)


def get_blocked_ranks(model: LoadedModel, words: Vocabulary | None = None) -> frozenset[int]:
    """Return the blocked ranks of a part's `words`, or by default of the model's."""
    blocklist = model.blocklist.adapt_to_tokenizer(model.tokenizer)
    return blocklist.match_words(model.words if words is None else words)


def is_blocked(model: LoadedModel, ranks: Iterable[int | None], word: str = "") -> bool:
    """Return whether any of `ranks` is blocked, or `word`, which need not be in the vocabulary."""
    if not has_blocklist(model):
        return False
    blocklist = model.blocklist.adapt_to_tokenizer(model.tokenizer)
    return not get_blocked_ranks(model).isdisjoint(ranks) or blocklist.matches_key(word)


def list_column_names(model: LoadedModel) -> list[str] | None:
    """Return the context word of each dimension of a `counts` model; empty for a blocked one."""
    if not model.dimensions:
        return None
    blocked = model.blocklist.adapt_to_tokenizer(model.tokenizer).match_words(model.dimensions)
    return ["" if i in blocked else name for i, name in enumerate(model.dimensions.list_words())]


class AllowedRows:
    """A model's words and read-only vectors without the blocked ones, each built on first use."""

    def __init__(self, model: LoadedModel) -> None:
        self.model = model

    @cached_property
    def words(self) -> tuple[str, ...]:
        blocked, words = get_blocked_ranks(self.model), self.model.words.list_words()
        return tuple(word for rank, word in enumerate(words) if rank not in blocked)

    @cached_property
    def vectors(self) -> Floats:
        model = self.model
        ranks = list_allowed_ranks(model, model.words) if get_blocked_ranks(model) else slice(None)
        vectors = model.matrix.get_rows(ranks)
        vectors.flags.writeable = False
        return vectors


def list_allowed_ranks(
    model: LoadedModel, words: Vocabulary, prefixes: Iterable[str] = (), limit: int | None = None
) -> Ints:
    """Return the first `limit` ranks of unblocked `words` that start with any of `prefixes`.

    `words` is the vocabulary of the model or of one of its parts. With no prefix, all words match.
    """
    blocked = get_blocked_ranks(model, words)
    end = len(words) if limit is None else min(limit + len(blocked), len(words))
    matches = [words.find_by_prefix(prefix) for prefix in set(prefixes) if prefix]
    ranks = reduce(np.union1d, matches)[:end] if matches else np.arange(end)
    return (ranks[~np.isin(ranks, list(blocked))] if blocked else ranks)[:limit]
