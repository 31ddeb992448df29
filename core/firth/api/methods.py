"""The methods that `Model`, `Client` and `AsyncClient` share.

A method only builds a `Call`. Each subclass executes it, in this process or over HTTP.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import wraps
from operator import attrgetter
from typing import Any, Concatenate, NamedTuple, Protocol, cast, overload

from firth.arrays import Floats
from firth.errors import FirthError, InvalidRequest, quote_text
from firth.queries import QUERIES
from firth.queries.base import Outcome, Reply
from firth.results import (
    Affect,
    Embeddings,
    Entries,
    Expansion,
    Input,
    NextWords,
    Perplexity,
    Projection,
    Ranking,
    Relations,
    Senses,
    Similarity,
    Spelling,
    Vector,
)
from firth.study_results import Association, Contexts, Topics
from firth.text.tokenizer import is_text

EMBEDDINGS_ROUTE = "embeddings"


class Call[R](NamedTuple):
    """Queries or texts for one route, and the function that converts their outcomes to a result."""

    route: str
    items: Sequence[Any]
    options: Mapping[str, Any]
    parse_outcomes: Callable[[Any], R]


def _build_call(
    route: str, query: Mapping[str, Any], parse_reply: Callable[[Reply], Any] | None = None
) -> Call[Any]:
    """Return a call of one query, which raises the query's error instead of returning it."""

    def parse_outcomes(outcomes: list[Outcome]) -> Any:
        if isinstance(outcomes[0], FirthError):
            raise outcomes[0]
        return (parse_reply or QUERIES[route].parse_reply)(outcomes[0])

    return Call(route, [query], {}, parse_outcomes)


def _require_texts(texts: Iterable[str]) -> list[str]:
    items = _require_list(texts, "texts")
    for i, text in enumerate(items):
        if not is_text(text):
            raise InvalidRequest(f"input[{i}] is not a string of UTF-8 text", f"input[{i}]")
    return items


def _require_list(items: Iterable[Any], param: str) -> list[Any]:
    if isinstance(items, str | Mapping):
        raise InvalidRequest(
            f"{param}: expected a list, got {type(items).__name__}; wrap a single item in a list",
            param,
        )
    return list(items)


class Asynchronous:
    """Marks a class whose methods must be awaited."""


class _QueryMethod[**P, R](Protocol):
    @overload
    def __get__(self, instance: Asynchronous, owner: type) -> Callable[P, Awaitable[R]]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Callable[P, R]: ...


def _query_method[**P, R](build_call: Callable[Concatenate[Any, P], Call[R]]) -> _QueryMethod[P, R]:
    @wraps(build_call)
    def method(self: QueryMethods, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self._execute_call(build_call(self, *args, **kwargs))

    return cast("_QueryMethod[P, R]", method)


class QueryMethods(ABC):
    """Each query takes the options of its route, such as `oov` and `min_coverage`."""

    @abstractmethod
    def _execute_call(self, call: Call[Any]) -> Any: ...

    @_query_method
    def vector(self, /, word: str, **options: Any) -> Call[Vector]:
        """Return a word's vector, of length 1 if `normalize=True`, with `ngrams` if `explain=True`."""
        return _build_call("vector", {"word": word, **options})

    @_query_method
    def resolve(self, /, text: str, **options: Any) -> Call[Input]:
        """Return the word that `text` resolves to, and the source of its vector."""
        return _build_call(
            "vector", {"word": text, **options}, lambda reply: Input(**reply["inputs"][0])
        )

    @_query_method
    def similarity(self, /, a: str, b: str, **options: Any) -> Call[Similarity]:
        """Return the cosine of two words, or their dot product if `metric="dot"`.

        With `metric="wmd"`, `a` and `b` are texts, and the result has their word mover's `distance`.
        """
        return _build_call("similarity", {"a": a, "b": b, **options})

    @_query_method
    def neighbors(self, /, word: str | None = None, k: int = 10, **options: Any) -> Call[Ranking]:
        """Return the words nearest to `word`, to `positive` minus `negative`, or to `vector`."""
        return _build_call("neighbors", {"word": word, "k": k, **options})

    @_query_method
    def analogy(self, /, a: str, b: str, c: str, k: int = 10, **options: Any) -> Call[Ranking]:
        """Return the words that are to `c` as `b` is to `a`. `method="mul"` uses 3CosMul."""
        return _build_call("analogy", {"a": a, "b": b, "c": c, "k": k, **options})

    @_query_method
    def odd_one_out(self, /, word: Iterable[str], **options: Any) -> Call[Ranking]:
        """Rank three or more words by their cosine with their mean, lowest first."""
        return _build_call("odd-one-out", {"word": _require_list(word, "word"), **options})

    @_query_method
    def words(self, /, prefix: str = "", limit: int = 100, offset: int = 0) -> Call[Entries]:
        """Return a page of the words that start with `prefix`, most frequent first."""
        return _build_call("words", {"prefix": prefix, "limit": limit, "offset": offset})

    @_query_method
    def projection(self, /, word: str | Sequence[str], **options: Any) -> Call[Projection]:
        """Project words and `k` neighbours of each to 2D, by t-SNE or with `method="pca"`."""
        return _build_call("projection", {"word": word, **options})

    @_query_method
    def senses(self, /, word: str, context: str | None = None, **options: Any) -> Call[Senses]:
        """Return a word's neighbours grouped by sense, and the sense that `context` uses."""
        return _build_call("senses", {"word": word, "context": context, **options})

    @_query_method
    def field(self, /, word: str | Sequence[str], **options: Any) -> Call[Ranking]:
        """Return the `k` words of the semantic field around some seeds."""
        return _build_call("field", {"word": word, **options})

    @_query_method
    def axis(
        self,
        /,
        word: str | Sequence[str],
        low: str | Sequence[str],
        high: str | Sequence[str],
        **options: Any,
    ) -> Call[Ranking]:
        """Rank words on a scale that has `low` at -1 and `high` at 1, highest first."""
        return _build_call("axis", {"word": word, "low": low, "high": high, **options})

    @_query_method
    def association(
        self,
        /,
        x: str | Sequence[str],
        y: str | Sequence[str],
        a: str | Sequence[str],
        b: str | Sequence[str],
        **options: Any,
    ) -> Call[Association]:
        """Test whether the targets `x` lean more to the attributes `a`, against `b`, than `y` do."""
        return _build_call("association", {"x": x, "y": y, "a": a, "b": b, **options})

    @_query_method
    def contexts(
        self, /, word: str, other: str | None = None, k: int = 10, **options: Any
    ) -> Call[Contexts]:
        """Return the contexts of `word`, or those shared with `other`. Requires `firth add contexts`."""
        return _build_call("contexts", {"word": word, "other": other, "k": k, **options})

    @_query_method
    def topics(
        self, /, text: str | None = None, *, word: str | None = None, k: int = 10, **options: Any
    ) -> Call[Topics]:
        """Return the topics of `text`, of `word` or of the corpus. Requires `firth add topics`."""
        return _build_call("topics", {"text": text, "word": word, "k": k, **options})

    @_query_method
    def affect(self, /, word: str, **options: Any) -> Call[Affect]:
        """Return a word's valence, arousal and dominance. Requires `firth add affect`."""
        return _build_call("affect", {"word": word, **options})

    @_query_method
    def relations(self, /, word: str, **options: Any) -> Call[Relations]:
        """Return a word's lemmas, synonyms, antonyms and hypernyms. Requires `firth add wordnet`."""
        return _build_call("relations", {"word": word, **options})

    @_query_method
    def spelling(self, /, text: str, k: int = 3, **options: Any) -> Call[Spelling]:
        """Return `text` with its typos corrected, and up to `k` alternatives for each of them."""
        return _build_call("spelling", {"text": text, "k": k, **options})

    @_query_method
    def expand(self, /, text: str, **options: Any) -> Call[Expansion]:
        """Return each term of a search query with its weighted corrections, forms and synonyms."""
        return _build_call("expand", {"text": text, **options})

    @_query_method
    def next_word(self, /, text: str = "", prefix: str = "", k: int = 10) -> Call[NextWords]:
        """Return probable words after `text` that start with `prefix`. Requires `firth add lm`."""
        return _build_call("next-word", {"text": text, "prefix": prefix, "k": k})

    @_query_method
    def perplexity(self, /, text: str) -> Call[Perplexity]:
        """Return a text's perplexity and its tokens' log probabilities. Requires `firth add lm`."""
        return _build_call("perplexity", {"text": text})

    @_query_method
    def embed(self, /, texts: Iterable[str]) -> Call[Floats]:
        """Return a unit vector for each text; shape (len(texts), embedding_dim)."""
        return Call(EMBEDDINGS_ROUTE, _require_texts(texts), {}, attrgetter("vectors"))

    @_query_method
    def embed_with_report(self, /, texts: Iterable[str]) -> Call[Embeddings]:
        """Return the vectors of `embed`, and the indexes of the texts that have no usable token."""
        return Call(EMBEDDINGS_ROUTE, _require_texts(texts), {}, lambda embeddings: embeddings)

    @_query_method
    def batch(
        self, /, route: str, queries: Iterable[str | Mapping[str, Any]], **options: Any
    ) -> Call[list[Any]]:
        """Run many queries on one route, with shared `options`, and return the results in order.

        A query is a dict of parameters, or a string for its first parameter. The result of a query
        that fails is its `FirthError`.
        """
        route = route.replace("_", "-")
        if route not in QUERIES:
            raise InvalidRequest(
                f"route: expected one of {', '.join(QUERIES)}, got {quote_text(route)}"
            )
        parse_reply = QUERIES[route].parse_reply

        def parse_outcomes(outcomes: list[Outcome]) -> list[Any]:
            return [
                outcome if isinstance(outcome, FirthError) else parse_reply(outcome)
                for outcome in outcomes
            ]

        return Call(route, _require_list(queries, "queries"), options, parse_outcomes)
