"""The query results that Python callers get."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple, Self, override

import numpy as np
from numpy.typing import NDArray

from firth.rendering.tables import HeaderAndRows, render_table
from firth.replies import ExpansionSource, InputReply, ScoredReply, Source

# How a table marks an input whose vector is not that of a word spelt the same.
SOURCE_MARKS = {"subwords": "(guessed)", "spelling": "(corrected)", "tokens": "(averaged)"}


@dataclass(frozen=True)
class Input:
    """How an input string was resolved to a vector.

    `coverage` is the fraction of its n-grams that the vocabulary has, if subwords made the vector, and
    `missing` lists the tokens that had no vector, if it is a mean of tokens or a text. `confidence` is the
    probability that a guessed vector is close to the one that the word would have been given.
    """

    text: str
    word: str
    source: Source
    coverage: float | None = None
    missing: list[str] | None = None
    confidence: float | None = None


class Result:
    """The base of every query's result. A notebook shows it as a table."""

    # A string stands for an exact key. Most callers never read `inputs`, so it is built lazily.
    _inputs: Sequence[InputReply | str] = ()

    def attach_inputs(self, inputs: Sequence[InputReply | str]) -> Self:
        self._inputs = inputs
        return self

    @cached_property
    def inputs(self) -> list[Input]:
        """How each of the query's words was resolved. Empty if the query takes no words."""
        return [
            Input(reply, reply, "vocabulary") if isinstance(reply, str) else Input(**reply)
            for reply in self._inputs
        ]

    def _tabulate(self) -> HeaderAndRows | None:
        """Return the header and rows that a notebook shows, or None to show the `repr`."""
        return None

    def _repr_html_(self) -> str | None:
        if (table := self._tabulate()) is None:
            return None
        marks = [
            f"{resolved.text} {SOURCE_MARKS[resolved.source]}"
            for resolved in self.inputs
            if resolved.source in SOURCE_MARKS
        ]
        return render_table(table, f"Not in the vocabulary: {', '.join(marks)}" if marks else "")


class Ngram(NamedTuple):
    ngram: str
    known: bool


class Vector(Result, np.ndarray[Any, np.dtype[np.float32]]):
    """A word's vector. Arithmetic on it returns plain arrays."""

    ngrams: list[Ngram] | None = None
    """With `explain=True`, the word's n-grams."""
    columns: list[str] | None = None
    """With `explain=True`, the context word of each component of a `counts` model's vector."""

    @override
    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_vector, (np.asarray(self), vars(self))

    @override
    def __repr__(self) -> str:
        return repr(np.asarray(self))

    @override
    def _tabulate(self) -> HeaderAndRows | None:
        if self.columns:
            cells = zip(self.columns, self.tolist(), strict=True)
            return ("column", "value"), [cell for cell in cells if cell[0]]
        return (Ngram._fields, self.ngrams) if self.ngrams else None


def _restore_vector(array: NDArray[np.float32], attributes: dict[str, Any]) -> Vector:
    vars(vector := array.view(Vector)).update(attributes)
    return vector


class Similarity(Result, float):
    """The similarity of two words, or of two texts."""

    distance: float | None = None
    """With `metric="wmd"`, the word mover's distance."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        words = {name: resolved.word for name, resolved in zip("ab", self.inputs, strict=False)}
        return [*words, "similarity"], [[*words.values(), self]]


class Embeddings(NamedTuple):
    """A unit vector for each text, and the indexes of the texts that have no usable token."""

    vectors: NDArray[np.float32]
    unusable: list[int]


class Scored(NamedTuple):
    word: str
    score: float


def build_named_tuples[T: NamedTuple](
    tuple_class: type[T], replies: Iterable[Mapping[str, Any]]
) -> Iterator[T]:
    """Return a named tuple for each reply, several times as fast as calling `tuple_class`."""
    return map(partial(tuple.__new__, tuple_class), map(itemgetter(*tuple_class._fields), replies))


class Ranking(Result, list[Scored]):
    """(word, score) pairs. `exact` is false if an approximate index may have missed a word."""

    def __init__(
        self, results: Iterable[ScoredReply], inputs: Sequence[InputReply], exact: bool
    ) -> None:
        super().__init__(build_named_tuples(Scored, results))
        self._inputs, self.exact = inputs, exact

    @override
    def _tabulate(self) -> HeaderAndRows:
        return Scored._fields, self


class Entry(NamedTuple):
    """A word of the vocabulary. `count` is None for vectors imported without counts."""

    word: str
    count: int | None  # type: ignore[assignment]
    rank: int


class Entries(Result, list[Entry]):
    """A page of the vocabulary."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        return Entry._fields, self


class Point(NamedTuple):
    """A word's coordinates in a projection whose longer side runs from -1 to 1."""

    word: str
    x: float
    y: float
    cluster: int


class Projection(Result, list[Point]):
    """The points of a map. A notebook shows the map itself."""

    def to_svg(self) -> str:
        """Return the map as an SVG document, with the query's words in bold."""
        from firth.rendering.maps import render_map

        return render_map(self, {resolved.word for resolved in self.inputs})

    _repr_svg_ = to_svg


# A named tuple cannot have attributes besides its fields, such as `inputs`; its subclass can.
class _SensesFields(NamedTuple):
    senses: list[Ranking]
    active: int | None


class Senses(Result, _SensesFields):
    """A word's neighbours by sense, and the index of the sense that a context uses."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        return ("sense", "words"), [
            (f"{i}{'*' * (i == self.active)}", ", ".join(word for word, _ in sense))
            for i, sense in enumerate(self.senses)
        ]


class _AffectFields(NamedTuple):
    valence: float
    arousal: float
    dominance: float


class Affect(Result, _AffectFields):
    """Predicted ratings, on the scales of the table that the part was trained on."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        return self._fields, [self]


class _RelationsFields(NamedTuple):
    lemmas: list[str]
    synonyms: Ranking
    antonyms: Ranking
    hypernyms: Ranking


class Relations(Result, _RelationsFields):
    """A word's WordNet lemmas, and their related words."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        rankings = zip(self._fields[1:], self[1:], strict=True)
        return ("relation", *Scored._fields), [
            *(("lemmas", lemma, None) for lemma in self.lemmas),
            *((relation, *scored) for relation, ranking in rankings for scored in ranking),
        ]


class NextWords(Ranking):
    """(word, probability) pairs. `unknown` counts the text's tokens that the model does not have.

    The probabilities of all words, `end_probability` and `unknown_probability` sum to 1.
    """

    def __init__(
        self,
        results: Iterable[ScoredReply],
        end_probability: float,
        unknown_probability: float,
        unknown: int,
    ) -> None:
        super().__init__(results, [], exact=True)
        self.end_probability, self.unknown_probability = end_probability, unknown_probability
        self.unknown = unknown


class Token(NamedTuple):
    token: str
    logprob: float
    known: bool


class _PerplexityFields(NamedTuple):
    perplexity: float
    unknown: int
    tokens: list[Token]


class Perplexity(Result, _PerplexityFields):
    """A text's perplexity, its number of unknown tokens, and each token's log probability."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        return Token._fields, [*self.tokens, ("(perplexity)", self.perplexity, None)]


class Correction(NamedTuple):
    """A misspelled `word`, its offsets in the input, and its replacements with their probabilities."""

    start: int
    end: int
    word: str
    confidence: float
    results: list[Scored]


class _SpellingFields(NamedTuple):
    text: str
    corrections: list[Correction]


class Spelling(Result, _SpellingFields):
    """The corrected text, and its corrections in order."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        rows = [(c.word, *result) for c in self.corrections for result in c.results]
        return ("typed", *Scored._fields), rows


class WeightedWord(NamedTuple):
    word: str
    score: float
    source: ExpansionSource


class ExpandedTerm(NamedTuple):
    """A word or phrase of a search query, and the words to search for, highest weight first."""

    text: str
    results: list[WeightedWord]


class Expansion(Result, list[ExpandedTerm]):
    """The terms of a search query, in order."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        rows = [(text, *result) for text, results in self for result in results]
        return ("term", *WeightedWord._fields), rows
