"""The options of `firth refine` and `firth synonyms`."""

from pathlib import Path

from pydantic import (
    Field,
)

from firth_trainer.settings import Encoding, Force, PathName, Settings


class RefineSettings(Settings):
    synonyms: Path | None = Field(
        None, description="A file of pairs to pull together, instead of WordNet's."
    )
    antonyms: Path | None = Field(
        None, description="A file of pairs to push apart, instead of WordNet's."
    )
    withhold: Path | None = Field(
        None, description="A file of pairs to exclude, such as a test set."
    )
    encoding: Encoding = "utf-8"
    force: Force = False


class _OutputSettings(Settings):
    encoding: Encoding = "utf-8"
    force: bool = Field(False, description="Overwrite an existing file.")


class SynonymSettings(_OutputSettings):
    previous: Path | None = Field(
        None,
        description="The last reviewed table, whose decisions are carried over. By default, the"
        " model's own.",
    )
    max_rank: int = Field(20_000, ge=2, description="Use only the first N words.")
    k: int = Field(
        5, ge=1, le=100, description="Each word of a pair must be among the other's k nearest."
    )
    min_score: float = Field(0.55, description="The minimum cosine of a pair.")
    antonyms: Path | None = Field(None, description="A file of pairs never to propose.")


class RuleSettings(_OutputSettings):
    stop_words: PathName = Field(
        "english",
        description="With --reviewed, the words that the engine removes before it applies synonyms:"
        " english, none or a file.",
    )


class SynonymCommandSettings(SynonymSettings, RuleSettings):
    """The options of both steps."""
