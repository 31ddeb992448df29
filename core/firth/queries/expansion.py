"""The expansion of a search query into weighted terms."""

from typing import TypedDict, override

from pydantic import Field

from firth.loaded_model import LoadedModel
from firth.queries.base import Query, Reply, Table
from firth.replies import ExpansionSource, ScoredReply
from firth.results import ExpandedTerm, Expansion, WeightedWord, build_named_tuples
from firth.search.expansion import DEFAULT_K, estimate_expansion_cost, expand_text

MAX_TEXT_LENGTH = 10_000


class WeightedReply(ScoredReply):
    source: ExpansionSource


class TermReply(TypedDict):
    """A word or phrase of the query, and the words to search for, highest weight first."""

    text: str
    results: list[WeightedReply]


class ExpandAnswer(TypedDict):
    terms: list[TermReply]


class ExpandQuery(Query):
    """A search query as weighted words: its own, their corrections, inflections and synonyms."""

    name = "expand"
    reply_type = ExpandAnswer
    positional_parameters = ("text",)
    example = {"text": "cheap flights"}
    limit_parameter = "k"

    text: str = Field(max_length=MAX_TEXT_LENGTH, description="The search query.")
    k: int = Field(
        DEFAULT_K,
        ge=0,
        description="The most inflections and related words for each term. Corrections and"
        " reviewed synonyms are always returned.",
    )

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return estimate_expansion_cost(model, self.text)

    @override
    def prepare(self, model: LoadedModel) -> ExpandAnswer:
        terms: list[TermReply] = [
            {
                "text": text,
                "results": [
                    WeightedReply(word=w, score=score, source=s) for w, score, s in results
                ],
            }
            for text, results in expand_text(model, self.text, self.k)
        ]
        return {"terms": terms}

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Expansion:
        return Expansion(
            ExpandedTerm(term["text"], list(build_named_tuples(WeightedWord, term["results"])))
            for term in reply["terms"]
        )

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        rows = [
            [term["text"], *result.values()]
            for term in reply["terms"]
            for result in term["results"]
        ]
        return [rows]
