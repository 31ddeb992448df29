"""The base class of queries. A query's routes and command are generated from its class."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from firth.arrays import Array
from firth.errors import FirthError, InvalidRequest, validate_fields
from firth.loaded_model import LoadedModel
from firth.parts.spec import PartSpec
from firth.replies import InputReply, ScoredAnswer, ScoredReply
from firth.results import SOURCE_MARKS, Ranking
from firth.search.filtering import is_blocked
from firth.search.neighbors import SCORE_DECIMALS
from firth.search.resolution import (
    MAX_WORD_LENGTH,
    MIN_COVERAGE,
    OovPolicy,
    ResolvedWord,
    resolve_word,
)

MAX_INPUTS = 10_000

Word = Annotated[str, Field(min_length=1, max_length=MAX_WORD_LENGTH)]
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Words = Annotated[list[Word], Field(max_length=MAX_INPUTS, fail_fast=True), ONE_OR_MORE]
NonEmptyWords = Annotated[
    list[Word], Field(min_length=1, max_length=MAX_INPUTS, fail_fast=True), ONE_OR_MORE
]
# A filter has no length limit, because its words are only looked up.
WordFilter = Annotated[list[Word], Field(fail_fast=True), ONE_OR_MORE]

type Reply = Mapping[str, Any]
type Outcome = Reply | FirthError
type Table = Sequence[Sequence[object]]


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    reply_type: ClassVar[type] = ScoredAnswer
    positional_parameters: ClassVar[tuple[str, ...]] = ("word",)
    """The command's arguments. A string in a batch is the value of the first one."""
    example: ClassVar[dict[str, Any]]
    limit_parameter: ClassVar[str | None] = None
    """The parameter that sets the number of results, which a server limits."""
    required_part: ClassVar[PartSpec[Any] | None] = None
    """The part without which the query raises `MissingPart`. The OpenAPI schema names it."""

    oov: OovPolicy = Field(
        "subwords",
        description="How to handle an unknown word: compose a vector from its n-grams, correct"
        " its spelling, or return an error.",
    )
    min_coverage: float = Field(
        MIN_COVERAGE,
        ge=0,
        le=1,
        description="The fraction of an unknown word's n-grams that must occur in the vocabulary."
        " At 0, a guess is also accepted whatever its confidence.",
    )

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        return validate_fields(cls, fields)

    @classmethod
    def parse_batch(
        cls, items: Sequence[Any], shared: Mapping[str, Any]
    ) -> Sequence[Self | FirthError]:
        """Return a query or an error for each item. An item's options override `shared`."""
        if shared and (unknown_names := shared.keys() - cls.model_fields.keys()):
            param = min(unknown_names)[:64]
            raise InvalidRequest(f"{param}: no such parameter", param)
        parsed: list[Self | FirthError] = []
        for item in items:
            try:
                if isinstance(item, str) and cls.positional_parameters:
                    item = {cls.positional_parameters[0]: item}
                elif not isinstance(item, dict | Mapping):  # Checking for dict first is faster.
                    expected = "an object" + " or a string" * bool(cls.positional_parameters)
                    raise InvalidRequest(
                        f"queries: expected {expected}, got {type(item).__name__}", "queries"
                    )
                parsed.append(cls.parse({**shared, **item}))
            except FirthError as error:
                parsed.append(error)
        return parsed

    @classmethod
    def get_in_process_class(cls) -> type[Query]:
        """Return the class that executes this query when its reply will not be serialized."""
        return cls

    @property
    def is_batchable(self) -> bool:
        """Whether a server should execute this query in a batch with other clients' searches."""
        return False

    def estimate_cost(self, model: LoadedModel) -> int:
        """Return the cost in word lookups, excluding that of resolving the inputs."""
        return 0

    @classmethod
    def estimate_batch_cost(cls, model: LoadedModel, queries: Sequence[Self | FirthError]) -> int:
        return sum(
            [query.estimate_cost(model) for query in queries if not isinstance(query, FirthError)]
        )

    def execute(self, model: LoadedModel) -> Reply:
        return self.finish_batch(model, [self.prepare(model)])[0]

    def execute_for_table(self, model: LoadedModel) -> Reply:
        """Return the reply, with any other fields that `tabulate_reply` shows."""
        return self.execute(model)

    @classmethod
    def execute_batch(
        cls, model: LoadedModel, queries: Sequence[Self | FirthError]
    ) -> list[Outcome]:
        """Return a reply or an error for each query, in order. Errors in `queries` pass through."""
        steps: list[Any] = []
        for query in queries:
            try:
                steps.append(query if isinstance(query, FirthError) else query.prepare(model))
            except FirthError as error:
                steps.append(error.with_traceback(None))
        replies = iter(
            cls.finish_batch(model, [step for step in steps if not isinstance(step, FirthError)])
        )
        return [step if isinstance(step, FirthError) else next(replies) for step in steps]

    @abstractmethod
    def prepare(self, model: LoadedModel) -> Any:
        """Run the step that is specific to this query and may fail. By default, return its reply."""

    @classmethod
    def finish_batch(cls, model: LoadedModel, prepared: list[Any]) -> Sequence[Reply]:
        """Run the step that a batch shares, and return a reply for each result of `prepare`."""
        return prepared

    @classmethod
    def parse_reply(cls, reply: Reply) -> Any:
        """Return the value that Python callers get for `reply`."""
        return build_ranking(reply)

    @classmethod
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        """Return the tables that the command prints for `reply`.

        By default there is one, with a row for each scalar field and for each item of a list.
        If the reply has several fields, a row starts with the name of its field. The row of an
        input that is not in the vocabulary ends with a mark.
        """
        marks = {
            resolved["word"]: [SOURCE_MARKS[resolved["source"]]]
            for resolved in reply.get("inputs", ())
            if resolved["source"] in SOURCE_MARKS
        }
        keys = [key for key in reply if key not in ("inputs", "exact")]
        rows = [
            [key, *item.values(), *marks.get(item.get("word"), ())]
            if isinstance(item, dict)
            else [key, item]
            for key in keys
            for item in (reply[key] if isinstance(reply[key], list) else [reply[key]])
        ]
        return [rows if len(keys) > 1 else [row[1:] for row in rows]]

    def resolve_input(self, model: LoadedModel, text: str, param: str) -> ResolvedWord:
        return resolve_word(model, text, self.oov, self.min_coverage, param)

    def resolve_inputs(self, model: LoadedModel, param: str) -> list[ResolvedWord]:
        return [self.resolve_input(model, text, param) for text in getattr(self, param) or ()]


def describe_requirement(part: PartSpec[Any] | None) -> dict[str, Any]:
    """Return the OpenAPI extension that marks an operation or a parameter as requiring `part`."""
    return {"x-required-part": {"name": part.name, "command": part.command}} if part else {}


def build_ranking(reply: Reply, key: str = "results") -> Ranking:
    return Ranking(reply[key], reply["inputs"], reply.get("exact", True))


def build_text_reply(text: str, is_used: Mapping[str, bool]) -> InputReply:
    """Return the input of a text that is taken word by word. `is_used` has its distinct tokens."""
    return {
        "text": text,
        "word": " ".join(token for token in is_used if is_used[token]),
        "source": "text",
        "missing": [token for token in is_used if not is_used[token]],
    }


def build_scored_replies(words: Iterable[str], scores: Array) -> list[ScoredReply]:
    rounded = np.asarray(scores, np.float64).round(SCORE_DECIMALS).tolist()
    return [{"word": word, "score": score} for word, score in zip(words, rounded, strict=True)]


def rank_inputs(
    model: LoadedModel, inputs: Sequence[ResolvedWord], scores: Array, lowest_first: bool = False
) -> ScoredAnswer:
    """Return an answer that ranks the first `len(scores)` inputs, without blocked words."""
    ranked = build_scored_replies(
        [resolved.reply["word"] for resolved in inputs[: len(scores)]], scores
    )
    results = [
        ranked[i]
        for i in (scores if lowest_first else -scores).argsort(kind="stable").tolist()
        if not is_blocked(model, inputs[i].ranks, ranked[i]["word"])
    ]
    return {"inputs": [resolved.reply for resolved in inputs], "results": results}
