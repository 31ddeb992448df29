"""The context words that mark a word, or that two words share."""

import math
from itertools import islice
from typing import override

import numpy as np
from pydantic import Field

from firth.loaded_model import LoadedModel
from firth.parts.contexts import CONTEXTS
from firth.queries.base import Query, Reply, Word
from firth.replies import Answer, ScoredReply
from firth.results import build_named_tuples
from firth.search.filtering import has_blocklist
from firth.search.phrases import find_allowed_contexts
from firth.study_results import Contexts, ContextWord

DECIMALS = 4
INTERSECTED_CELLS_PER_LOOKUP = 50


class ContextReply(ScoredReply):
    count: int
    probability: float | None


class ContextsAnswer(Answer):
    results: list[ContextReply]


class ContextsQuery(Query):
    """The context words that mark a word, or that two words share, by smoothed PPMI.

    `probability` is skip-gram's own, that the pair is real and not noise. For two words, each
    figure is the lower of the two.
    """

    name = "contexts"
    reply_type = ContextsAnswer
    positional_parameters = ("word", "other")
    example = {"word": "coffee", "other": "tea", "k": 5}
    limit_parameter = "k"
    required_part = CONTEXTS

    word: Word = Field(description="A word of the corpus.")
    other: Word | None = Field(None, description="A second word, to get the contexts of both.")
    k: int = Field(10, ge=1, description="How many context words to return.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        max_contexts: int = model.manifest.parts.get(CONTEXTS.name, {}).get("max_contexts", 0)
        intersection_cost = max_contexts // INTERSECTED_CELLS_PER_LOOKUP if self.other else 0
        return 15 + min(self.k, max_contexts) + intersection_cost

    @override
    def prepare(self, model: LoadedModel) -> ContextsAnswer:
        table = model.get_part(CONTEXTS)
        inputs = [self.resolve_input(model, self.word, "word").reply]
        if self.other:
            inputs.append(self.resolve_input(model, self.other, "other").reply)
            cells = table.find_shared_cells(inputs[0]["word"], inputs[1]["word"])
        else:
            cells = table.find_cells(inputs[0]["word"], None if has_blocklist(model) else self.k)[
                None
            ]
        allowed_indexes = find_allowed_contexts(
            model, table.words, table.columns[cells[0]], [reply["word"] for reply in inputs]
        )
        cells = cells[:, list(islice(allowed_indexes, min(self.k, cells.shape[1])))]
        scores, probabilities = (
            values[cells].min(axis=0).astype(np.float64).round(DECIMALS).tolist()
            for values in (table.scores, table.probabilities)
        )
        words = table.words.get_words(table.columns[cells[0]])
        counts = table.counts[cells].min(axis=0).tolist()
        results: list[ContextReply] = [
            {
                "word": word,
                "score": score,
                "count": count,
                "probability": None if math.isnan(probability) else probability,
            }
            for word, score, count, probability in zip(
                words, scores, counts, probabilities, strict=True
            )
        ]
        return {"inputs": inputs, "results": results}

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Contexts:
        contexts = Contexts(build_named_tuples(ContextWord, reply["results"]))
        return contexts.attach_inputs(reply["inputs"])
