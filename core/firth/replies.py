"""The JSON types that the replies of several queries share."""

from typing import Literal, NotRequired, TypedDict

Source = Literal["vocabulary", "tokens", "subwords", "spelling", "context", "text"]
ExpansionSource = Literal["query", "spelling", "inflection", "synonym", "related"]


class InputReply(TypedDict):
    """How an input string was resolved to a vector."""

    text: str
    word: str
    source: Source
    coverage: NotRequired[float]
    confidence: NotRequired[float]
    missing: NotRequired[list[str]]


class Answer(TypedDict):
    inputs: list[InputReply]


class ScoredReply(TypedDict):
    word: str
    score: float


class ScoredAnswer(Answer):
    results: list[ScoredReply]
