"""The options of `firth add contexts` and `firth add topics`."""

from pydantic import Field

from firth_trainer.settings import GroupingSettings
from firth_trainer.settings.language_model import OnRetrain

# A rarer pair is weak evidence, and could reveal a single passage.
MIN_PAIR_COUNT = 5


class CorpusPartSettings(GroupingSettings):
    on_retrain: OnRetrain = "auto"


class ContextSettings(CorpusPartSettings):
    window: int = Field(4, ge=1, le=1024, description="The number of context words on each side.")
    min_count: int = Field(MIN_PAIR_COUNT, ge=MIN_PAIR_COUNT, description="Omit rarer pairs.")


class TopicSettings(CorpusPartSettings):
    topics: int = Field(20, ge=2, le=500, description="The number of topics.")
    stop_word: list[str] = Field(
        [], description="A word to ignore, besides the commonest of the language. Repeatable."
    )
    iterations: int = Field(300, ge=1, description="The Gibbs sampler's passes over the corpus.")
    seed: int = Field(0, ge=0, lt=2**32, description="The random seed.")
