"""The results of `association`, `contexts` and `topics` that Python callers get."""

from typing import NamedTuple, override

from firth.rendering.tables import HeaderAndRows
from firth.results import Ranking, Result, Scored


class _AssociationFields(NamedTuple):
    effect_size: float
    p_value: float
    results: Ranking


class Association(Result, _AssociationFields):
    """An association test's effect size, its one-sided p-value, and each target's score."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        totals = ("(effect size)", self.effect_size), ("(p-value)", self.p_value)
        return Scored._fields, [*totals, *self.results]


class ContextWord(NamedTuple):
    """A context's smoothed PPMI in bits, its count, and skip-gram's probability of the pair."""

    word: str
    score: float
    count: int  # type: ignore[assignment]
    probability: float | None


class Contexts(Result, list[ContextWord]):
    """Context words, highest score first."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        return ContextWord._fields, self


class Topic(NamedTuple):
    """A topic's share of a text, a word or the corpus, and its words with their probabilities."""

    id: int
    share: float
    results: Ranking

    def format_row(self) -> tuple[int, float, str]:
        return self.id, self.share, ", ".join(word for word, _ in self.results)


class Topics(Result, list[Topic]):
    """Topics, largest share first."""

    @override
    def _tabulate(self) -> HeaderAndRows:
        return ("id", "share", "words"), [topic.format_row() for topic in self]
