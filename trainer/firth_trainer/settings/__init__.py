"""The trainer's options, each declared once for both Python and the command line."""

import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from firth.errors import quote_text, validate_fields
from firth.storage.manifest import MAX_WORDS
from firth.text.ngrams import NgramScheme
from firth.text.tokenizer import RULES_VERSION, Tokenizer
from firth_trainer.runtime.threads import count_usable_cores

MAX_EMBEDDING_DIM = 512


def _parse_ngram_lengths(value: Any) -> str:
    text = "-".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    text = {"False": "off", "None": "off", "True": "3-6"}.get(text, text)
    match = re.fullmatch(r"([0-9]{1,2})-([0-9]{1,2})", text)
    if text != "off" and not (match and 1 <= int(match[1]) <= int(match[2]) <= 16):
        raise ValueError("expected n-gram lengths MIN-MAX from 1 to 16, such as 3-6, or off")
    return text


def _validate_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(
            f"unknown encoding {quote_text(name)}; try utf-8, utf-16 or cp1252"
        ) from None
    return name


def _validate_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.PatternError, OverflowError) as error:
        raise ValueError(f"invalid regular expression {quote_text(pattern)}: {error}") from None
    return pattern


Encoding = Annotated[
    str, AfterValidator(_validate_encoding), Field(description="The files' text encoding.")
]
Force = Annotated[
    bool, Field(description="Publish even with under half the words of the previous version.")
]
PathName = Annotated[
    str, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
]
FieldName = Annotated[
    str | None, BeforeValidator(lambda field: str(field) if isinstance(field, int) else field)
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @field_validator("*")
    @classmethod
    def _check_integer_range(cls, value: Any, info: ValidationInfo) -> Any:
        """Reject an integer that NumPy and JSON cannot represent. A seed is unsigned."""
        bit_count = 64 if info.field_name == "seed" else 63
        if isinstance(value, int) and value.bit_length() > bit_count:
            raise ValueError(f"expected an integer below 2**{bit_count}")
        return value

    @classmethod
    def parse(cls, options: dict[str, Any]) -> Self:
        return validate_fields(cls, options)


class ReadingSettings(Settings):
    text_field: FieldName = Field(
        None,
        description="The field of a table, JSON or Parquet to read: a name, or a number from 1.",
    )
    encoding: Encoding = "utf-8"
    skip_bad_records: bool = Field(False, description="Skip and count malformed records.")


class GroupingSettings(ReadingSettings):
    group_by: FieldName = Field(
        None, description="Make one basket of the items in the rows that share this field."
    )
    order_by: FieldName = Field(
        None, description="With --group-by, make each basket a sequence in order of this field."
    )

    @model_validator(mode="after")
    def _check_order_has_groups(self) -> Self:
        if self.order_by and not self.group_by:
            raise ValueError("--order-by requires --group-by")
        return self


class BuildSettings(ReadingSettings):
    subwords: Annotated[str, BeforeValidator(_parse_ngram_lengths)] = Field(
        "3-6", description="The lengths of the n-grams that give unknown words vectors, or off."
    )
    max_words: int = Field(MAX_WORDS, ge=2, le=MAX_WORDS, description="Keep the first N words.")
    threads: int = Field(
        default_factory=count_usable_cores,
        ge=1,
        le=1024,
        description="The number of threads. Default: every usable core.",
    )
    drop_parts: bool = Field(
        False, description="Do not inherit the previous version's parts. The blocklist stays."
    )
    force: Force = False

    @property
    def scheme(self) -> NgramScheme | None:
        return None if self.subwords == "off" else NgramScheme(*map(int, self.subwords.split("-")))


class ImportSettings(BuildSettings):
    max_words: int = Field(MAX_WORDS, ge=1, le=MAX_WORDS, description="Keep the first N words.")
    vocabulary: PathName | None = Field(
        None, description="For an encoder: a model, or a file with a word on each line."
    )
    words: PathName | None = Field(
        None, description="For a matrix without words: a file with the word of each row."
    )
    strip: Annotated[str, AfterValidator(_validate_pattern)] | None = Field(
        None, description="A regular expression to remove from every key, such as ^/c/en/."
    )


class CorpusSettings(BuildSettings):
    """The options that decide how text becomes word ids."""

    phrases: bool = Field(False, description="Join collocations such as new_york.")
    memory: int = Field(
        1024, ge=1, description="Megabytes of co-occurrence counts to hold before spilling to disk."
    )
    min_count: int = Field(5, ge=1, description="Drop words that occur less often.")
    tokenizer: Literal["unicode", "whitespace", "ids"] = Field(
        "unicode",
        description="Find words in raw text, take tokens exactly as they are, or split ids at"
        " spaces and commas. A corpus of ids is detected.",
    )
    keep_case: bool = Field(False, description="Do not lower-case.")
    keep_identifiers: bool = Field(
        False, description="Do not mask e-mail addresses, URLs, or personal numbers."
    )
    embedding_dim: int | None = Field(
        None,
        ge=0,
        le=MAX_EMBEDDING_DIM,
        description=f"The dimension of text embeddings; {MAX_EMBEDDING_DIM} by default. With 0,"
        " they are means of the word vectors.",
    )

    @property
    def text_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.keep_case, self.keep_identifiers, RULES_VERSION)
