"""The result of a comparison."""

from dataclasses import dataclass, field

from firth.rendering.tables import render_table
from firth_trainer.comparison.scoring import MIN_SCORED_WORDS


@dataclass(frozen=True)
class Change:
    """A word, with its neighbours in each model. A model that lacks it gives no neighbours."""

    word: str
    score: float | None
    """How far it moved, in standard deviations above words of its frequency; None if unscored."""
    significant: bool
    """Whether the score stands out from noise."""
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Comparison:
    """The differences between model `a` and model `b`. `changed` has the highest score first."""

    a: str
    b: str
    shared: int
    added: list[str] = field(repr=False)
    removed: list[str] = field(repr=False)
    overlap: float | None
    """The mean fraction of a frequent word's neighbours that both models give."""
    significant: int
    """The number of words whose change stands out from noise, listed or not."""
    changed: list[Change]

    def describe_changes(self) -> str:
        """Return a sentence that says how many words stand out from noise."""
        if self.shared < MIN_SCORED_WORDS:
            return (
                f"Changes cannot be told from noise: expected at least {MIN_SCORED_WORDS} shared"
                f" words, got {self.shared}."
            )
        if not self.significant:
            return "No word's change stands out from noise."
        subject = "word stands" if self.significant == 1 else "words stand"
        return f"{self.significant:,} changed {subject} out from noise."

    def _repr_html_(self) -> str:
        rows = [
            (change.word, change.score, ", ".join(change.before), ", ".join(change.after))
            for change in self.changed
        ]
        return render_table((("word", "score", self.a, self.b), rows), self.describe_changes())
