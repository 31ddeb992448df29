"""The options of `firth add lm`."""

from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
)

from firth.storage.manifest import MAX_WORDS
from firth_trainer.settings import PathName, ReadingSettings

OnRetrain = Annotated[
    Literal["auto", "rebuild", "keep"],
    Field(
        description="What a retrain does with the part. auto: rebuild it from the new text,"
        " unless it was built from other text than the vectors."
    ),
]


class LanguageModelSettings(ReadingSettings):
    kind: Literal["ngram", "neural", "mixed"] = Field(
        "ngram", description="Kneser-Ney n-grams, a fixed-window network, or both."
    )
    order: int = Field(5, ge=1, le=10, description="The longest n-gram.")
    min_count: int = Field(2, ge=1, description="A rarer word counts as unknown.")
    min_ngram_count: int = Field(
        2, ge=1, description="Omit rarer n-grams. With 1, next-word can recite any sentence."
    )
    max_words: int | None = Field(
        None,
        ge=2,
        le=MAX_WORDS,
        description="Keep the first N words. Default: all; with a network, 30,000.",
    )
    window: int = Field(4, ge=1, le=32, description="The number of context words for the network.")
    epochs: int = Field(6, ge=1, le=1000, description="The network's passes over the corpus.")
    validation: PathName | None = Field(
        None,
        description="Text for choosing the epoch and the mixture. Default: held-out corpus lines.",
    )
    seed: int = Field(0, ge=0, description="The random seed for the network.")
    on_retrain: OnRetrain = "auto"

    @field_validator("order", "min_ngram_count", "window", "epochs", "validation", "seed")
    @classmethod
    def _reject_unused_option(cls, value: Any, info: ValidationInfo) -> Any:
        unsupported_kind = "neural" if info.field_name in ("order", "min_ngram_count") else "ngram"
        if info.data.get("kind") == unsupported_kind:
            raise ValueError(f"not used by --kind {unsupported_kind}; omit it")
        return value

    @property
    def vocabulary_limit(self) -> int:
        return self.max_words or (MAX_WORDS if self.kind == "ngram" else 30_000)
