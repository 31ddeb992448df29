"""The registry of queries.

A query's module is imported on first use, so that listing the queries needs no NumPy or pydantic.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, override

if TYPE_CHECKING:
    from firth.queries.base import Query

_import_class = cache(resolve_name)


class QueryRegistry(Mapping[str, "type[Query]"]):
    """Query classes by name, from entries of name, `module:class` and summary for `--help`."""

    def __init__(self, *entries: tuple[str, str, str]) -> None:
        self._paths = {name: f"{__name__}.{path}" for name, path, _ in entries}
        self.summaries = {name: summary for name, _, summary in entries}

    @override
    def __getitem__(self, name: str) -> type[Query]:
        return _import_class(self._paths[name])  # type: ignore[no-any-return]

    @override
    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    @override
    def __len__(self) -> int:
        return len(self._paths)


QUERIES = QueryRegistry(
    ("vector", "vector:VectorQuery", "The vector of a word, known or not."),
    ("similarity", "similarity:SimilarityQuery", "The similarity of two words or texts."),
    ("neighbors", "nearest:NeighborsQuery", "The words nearest to a word."),
    ("analogy", "nearest:AnalogyQuery", "A is to B as C is to what?"),
    ("odd-one-out", "odd_one_out:OddOneOutQuery", "The word that fits a list least."),
    ("words", "words:WordsQuery", "The words that start with a prefix."),
    ("projection", "projection:ProjectionQuery", "Words and their neighbours on a map."),
    ("senses", "senses:SensesQuery", "A word's neighbours, grouped by sense."),
    ("field", "field:FieldQuery", "The semantic field around some words."),
    ("axis", "axis:AxisQuery", "Words on a scale between two poles."),
    ("association", "association:AssociationQuery", "Test two sets of words for a bias (WEAT)."),
    ("contexts", "contexts:ContextsQuery", "The contexts that mark a word, or that two share."),
    ("topics", "topics:TopicsQuery", "The topics of the corpus, a word or a text."),
    ("affect", "affect:AffectQuery", "A word's valence, arousal and dominance."),
    ("relations", "relations:RelationsQuery", "A word's WordNet relations, ranked by the model."),
    ("spelling", "spelling:SpellingQuery", "A text with its typos corrected."),
    ("expand", "expansion:ExpandQuery", "A search query as weighted terms."),
    ("next-word", "language_model:NextWordQuery", "The most probable next words."),
    ("perplexity", "language_model:PerplexityQuery", "The perplexity of a text."),
)
