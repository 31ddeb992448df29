"""The similarity of two words, or of two texts by word mover's distance."""

import math
from typing import Annotated, Literal, NotRequired, override

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from firth.arrays import Floats
from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel
from firth.parts.encoder import find_occurrence
from firth.queries import transport
from firth.queries.base import Reply
from firth.queries.contextual import Context, ContextualQuery, estimate_context_cost
from firth.replies import Answer
from firth.results import Similarity
from firth.search.neighbors import SCORE_DECIMALS
from firth.search.resolution import MAX_WORD_LENGTH

WordOrText = Annotated[str, Field(min_length=1, max_length=transport.MAX_TEXT_LENGTH)]


def compute_dot_product(a: Floats, b: Floats) -> float:
    return float(a.astype(np.float64).dot(b))


def compute_cosine(a: Floats, b: Floats) -> float:
    x, y = a.astype(np.float64), b.astype(np.float64)
    return round(float(x.dot(y)) / math.sqrt(x.dot(x) * y.dot(y)), SCORE_DECIMALS)


class SimilarityAnswer(Answer):
    similarity: float
    distance: NotRequired[float]


class SimilarityQuery(ContextualQuery):
    """The cosine or dot product of two words, or the word mover's distance of two texts."""

    name = "similarity"
    reply_type = SimilarityAnswer
    positional_parameters = ("a", "b")
    example = {"a": "cat", "b": "dog"}

    # Fields are validated in this order, and the check of `a` and `b` reads `metric`.
    metric: Literal["cosine", "dot", "wmd"] = Field(
        "cosine",
        description="Cosine, plain dot product, or for two texts 1 / (1 + word mover's distance).",
    )
    a: WordOrText = Field(description="A word; with metric wmd, a text.")
    b: WordOrText = Field(description="Another word or text.")
    context_b: Context = Field(None, description="A separate context for `b`.")

    @field_validator("a", "b")
    @classmethod
    def _check_word_length(cls, text: str, info: ValidationInfo) -> str:
        if len(text) > MAX_WORD_LENGTH and info.data.get("metric") != "wmd":
            raise ValueError(
                f"expected at most {MAX_WORD_LENGTH:,} characters, unless metric is wmd"
            )
        return text

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        if self.metric == "wmd":
            return transport.estimate_wmd_cost(model, self.a, self.b)
        return super().estimate_cost(model) + estimate_context_cost(
            model, self.context_b or self.context
        )

    @override
    def prepare(self, model: LoadedModel) -> SimilarityAnswer:
        if self.metric == "wmd":
            return self._compare_texts(model)
        context_a, context_b = self.context, self.context_b
        # A single context applies to each of the words that occurs in it.
        if context_a and not context_b and find_occurrence(self.b, context_a):
            context_a, context_b = (
                context_a if find_occurrence(self.a, context_a) else None,
                context_a,
            )
        a = self.resolve_in_context(model, self.a, "a", context_a)
        b = self.resolve_in_context(model, self.b, "b", context_b)
        compute_metric = compute_cosine if self.metric == "cosine" else compute_dot_product
        return {"inputs": [a.reply, b.reply], "similarity": compute_metric(a.vector, b.vector)}

    def _compare_texts(self, model: LoadedModel) -> SimilarityAnswer:
        if self.context or self.context_b:
            raise InvalidRequest("context: does not apply to metric wmd; omit it", "context")
        a, b = (
            transport.build_bag(model, getattr(self, param), self.oov, self.min_coverage, param)
            for param in "ab"
        )
        distance = transport.compute_wmd(a, b)
        return {
            "inputs": [a.reply, b.reply, *a.guesses, *b.guesses],
            "similarity": round(1 / (1 + distance), SCORE_DECIMALS),
            "distance": round(distance, SCORE_DECIMALS),
        }

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Similarity:
        similarity = Similarity(reply["similarity"])
        similarity.distance = reply.get("distance")
        return similarity.attach_inputs(reply["inputs"])
