"""A bounded cache of the results of recent unfiltered searches for vocabulary words."""

from array import array
from collections import OrderedDict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from firth.loaded_model import LoadedModel

# A full cache takes about 13 MB at k = 10, and 18 MB at most.
MAX_CACHED_SEARCHES, MAX_CACHED_K = 32_768, 20

# An entry is `exact`, the ranks and the scores in one array, a fifth of the size of a result.
# A new version or a changed blocklist is a new `LoadedModel`, so it starts with an empty cache.
# There is no lock: each operation is atomic, and a race at worst drops an entry.
_caches: WeakKeyDictionary[LoadedModel, OrderedDict[int, array[float]]] = WeakKeyDictionary()


@dataclass
class SearchResult:
    ranks: list[int]
    words: list[str]
    scores: list[float]
    exact: bool


def get_cached_result(model: LoadedModel, word_rank: int, k: int) -> SearchResult | None:
    """Return the `k` neighbors of the word at `word_rank`, or None if they are not cached."""
    cache, key = _caches.get(model), word_rank * MAX_CACHED_K + k
    if not cache or not 0 < k <= MAX_CACHED_K or (values := cache.pop(key, None)) is None:
        return None
    cache[key] = values
    exact, *numbers = values
    ranks = list(map(int, numbers[: len(numbers) // 2]))
    return SearchResult(ranks, model.words.get_words(ranks), numbers[len(ranks) :], bool(exact))


def cache_result(model: LoadedModel, word_rank: int, k: int, result: SearchResult) -> None:
    """Store a word's `k` neighbors, and evict the least recently used entry if the cache is full."""
    if k <= MAX_CACHED_K:
        cache = _caches.setdefault(model, OrderedDict())
        values = [result.exact, *result.ranks, *result.scores]
        cache[word_rank * MAX_CACHED_K + k] = array("d", values)
        if len(cache) > MAX_CACHED_SEARCHES:
            cache.popitem(last=False)
