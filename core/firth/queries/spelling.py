"""Spelling correction of a text."""

from typing import TypedDict, override

from pydantic import Field

from firth.loaded_model import LoadedModel
from firth.queries.base import Query, Reply, Table
from firth.replies import ScoredReply
from firth.results import Correction, Scored, Spelling, build_named_tuples
from firth.search.spelling import MIN_CONFIDENCE, correct_tokens, estimate_spelling_cost
from firth.text.tokenizer import fold_case
from firth.text.word_spans import find_word_spans, restore_case

MAX_TEXT_LENGTH = 100_000
PROBABILITY_DECIMALS = 4


class CorrectionReply(TypedDict):
    """`word` is the input from `start` to `end`, in code points. The first result replaces it."""

    start: int
    end: int
    word: str
    confidence: float
    results: list[ScoredReply]


class SpellingAnswer(TypedDict):
    text: str
    corrections: list[CorrectionReply]


class SpellingQuery(Query):
    """A text with its misspelled words corrected, and the alternatives for each."""

    name = "spelling"
    reply_type = SpellingAnswer
    positional_parameters = ("text",)
    example = {"text": "The goverment of the Untied States"}
    limit_parameter = "k"

    text: str = Field(max_length=MAX_TEXT_LENGTH, description="The text to correct.")
    min_confidence: float = Field(
        MIN_CONFIDENCE, ge=0, le=1, description="The probability that a correction must reach."
    )
    k: int = Field(3, ge=1, description="How many alternatives to return for each correction.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return estimate_spelling_cost(model, self.text)

    @override
    def prepare(self, model: LoadedModel) -> SpellingAnswer:
        spans = find_word_spans(self.text, model.tokenizer)
        tokens = [span.token for span in spans]
        replies: list[CorrectionReply] = []
        pieces, position = [], 0
        for correction in correct_tokens(model, tokens, self.min_confidence, spans):
            start, end = spans[correction.start].start, spans[correction.end - 1].end
            typed = self.text[start:end]
            results: list[ScoredReply] = [
                {
                    "word": restore_case(fold_case(" ".join(words)), typed),
                    "score": round(probability, PROBABILITY_DECIMALS),
                }
                for words, probability in correction.results[: self.k]
            ]
            replies.append(
                CorrectionReply(
                    start=start,
                    end=end,
                    word=typed,
                    confidence=results[0]["score"],
                    results=results,
                )
            )
            pieces += [self.text[position:start], results[0]["word"]]
            position = end
        return {"text": "".join([*pieces, self.text[position:]]), "corrections": replies}

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Spelling:
        corrections = [
            Correction(**item | {"results": list(build_named_tuples(Scored, item["results"]))})
            for item in reply["corrections"]
        ]
        return Spelling(reply["text"], corrections)

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        rows = [
            [item["start"], item["end"], item["word"], result["word"], result["score"]]
            for item in reply["corrections"]
            for result in item["results"]
        ]
        return [[[line] for line in reply["text"].splitlines()], rows]
