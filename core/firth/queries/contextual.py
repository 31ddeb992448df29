"""The base class of queries that can encode a word in the context of a sentence."""

from typing import Annotated, override

from pydantic import Field

from firth.errors import InvalidRequest, UnknownWord, quote_text
from firth.loaded_model import LoadedModel
from firth.parts.encoder import ENCODER, find_occurrence
from firth.queries.base import Query, describe_requirement
from firth.search.embedding import estimate_encoding_cost
from firth.search.resolution import ResolvedWord, find_joined_rank

MAX_CONTEXT_LENGTH = 100_000
# The encoder reads about this many characters around a word.
CONTEXT_WINDOW_LENGTH = 3000

Context = Annotated[
    str | None,
    Field(
        min_length=1, max_length=MAX_CONTEXT_LENGTH, json_schema_extra=describe_requirement(ENCODER)
    ),
]


class ContextualQuery(Query):
    context: Context = Field(
        None, description="A sentence that contains the word. Requires a model with an encoder."
    )

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return estimate_context_cost(model, self.context) + super().estimate_cost(model)

    def resolve_in_context(
        self, model: LoadedModel, text: str, param: str, context: str | None
    ) -> ResolvedWord:
        if context is None:
            return self.resolve_input(model, text, param)
        encoder = model.get_part(ENCODER)
        if not (occurrence := find_occurrence(text, context)):
            raise InvalidRequest(
                f"context: {quote_text(text)} does not occur in the context", "context"
            )
        if not (pieces := encoder.tokenize_word(*occurrence)):
            raise UnknownWord(f"{model.name} has no vector for {quote_text(text)}", param)
        ((_, vector),) = encoder.encode_inputs([pieces])
        rank = find_joined_rank(model, text)
        word, ranks = (text, ()) if rank is None else (model.words[rank], (rank,))
        return ResolvedWord({"text": text, "word": word, "source": "context"}, vector, ranks)


def estimate_context_cost(model: LoadedModel, context: str | None) -> int:
    return estimate_encoding_cost(model, [context[:CONTEXT_WINDOW_LENGTH]]) if context else 0
