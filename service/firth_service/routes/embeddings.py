"""The OpenAI-compatible embeddings route."""

from collections import Counter
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator

from firth.errors import InvalidRequest, validate_fields
from firth.loaded_model import LoadedModel
from firth.queries.vector import EncodedVector, VectorEncoding, encode_vector, estimate_vector_cost
from firth.search.embedding import embed_texts, estimate_encoding_cost, get_embedding_dim
from firth_service.dispatcher import QueryDispatcher
from firth_service.limits import check_batch_size, check_cost, estimate_input_cost, split_by_cost
from firth_service.metrics import Metrics
from firth_service.responses import build_list_response, encode_items
from firth_service.routes.examples import EXAMPLE_TEXTS
from firth_service.routes.openapi import ERROR_RESPONSES, describe_json_body

# A text of OpenAI's limit, 8,192 tokens, is shorter than this.
MAX_UNLIMITED_TEXT_LENGTH = 100_000


class EmbeddingsRequest(BaseModel):
    # Frameworks add fields of their own, such as LiteLLM's `drop_params`.
    model_config = ConfigDict(extra="ignore")

    input: str | Annotated[list[str], Field(min_length=1, fail_fast=True)] = Field(
        description="A text, or several."
    )
    model: str | None = Field(
        None, description="A content id, such as `wiki@3f9c1a7e`, or a version, `wiki:3`."
    )
    encoding_format: VectorEncoding | None = "float"
    dimensions: int | None = Field(None, description="If given, it must equal the model's.")
    user: str | None = Field(None, description="Accepted and ignored.")

    @field_validator("input", mode="before")
    @classmethod
    def _reject_token_ids(cls, value: Any) -> Any:
        if isinstance(value, list) and value and isinstance(value[0], int | list):
            raise ValueError(
                "expected text, got token IDs; in LangChain, set check_embedding_ctx_length=False"
            )
        return value


class Embedding(TypedDict):
    object: Literal["embedding"]
    index: int
    embedding: EncodedVector
    unusable: NotRequired[Literal[True]]
    """Present if the model knows no token of the text, whose vector then matches nothing well."""


class Usage(TypedDict):
    prompt_tokens: int
    total_tokens: int


class EmbeddingsReply(TypedDict):
    object: Literal["list"]
    data: list[Embedding]
    model: str
    usage: Usage


def _check_version(dispatcher: QueryDispatcher, reference: str | None) -> None:
    current, version = dispatcher.registry.resolve_reference(reference)
    if version is None or not reference:
        raise InvalidRequest(
            f"model: expected a content id, such as {current.content_id}, or a version, such as"
            f" {current.name}, because vectors from different versions must not be stored together",
            "model",
        )


def _estimate_cost(model: LoadedModel, texts: list[str]) -> int:
    return (
        estimate_input_cost(texts, {})
        + estimate_encoding_cost(model, texts)
        + len(texts) * estimate_vector_cost(model, get_embedding_dim(model))
    )


def _embed_slice(
    model: LoadedModel, metrics: Metrics, texts: list[str], encoding: VectorEncoding, items: slice
) -> tuple[bytes, int]:
    """Return the JSON of the embeddings of `texts[items]`, and their token count."""
    source_counts = Counter[str]()
    vectors, is_usable, token_count = embed_texts(model, texts[items], source_counts)
    metrics.count_words(model.version.model_name, source_counts)
    embeddings: list[Embedding] = [
        {"object": "embedding", "index": index, "embedding": encode_vector(vector, encoding)}
        for index, vector in enumerate(vectors, items.start)
    ]
    for index in (~is_usable).nonzero()[0]:
        embeddings[index]["unusable"] = True
    return encode_items(embeddings), token_count


async def _create_embeddings(dispatcher: QueryDispatcher, request: Request) -> Response:
    settings = dispatcher.settings
    fields, _ = await dispatcher.read_fields(request, settings.max_embeddings_bytes)
    if isinstance(fields.get("input"), list):
        check_batch_size(fields["input"], "input", settings.max_batch)
    parameters = validate_fields(EmbeddingsRequest, fields)
    _check_version(dispatcher, parameters.model)
    model = await dispatcher.open_model(request, parameters.model)
    if parameters.dimensions not in (None, dim := get_embedding_dim(model)):
        raise InvalidRequest(
            f"dimensions: expected {dim}, got {parameters.dimensions};"
            f" the vectors of {model.name} cannot be truncated",
            "dimensions",
        )
    texts = [parameters.input] if isinstance(parameters.input, str) else parameters.input
    # OpenAI's clients cannot split a request, so `max_work` limits a slice instead of the total.
    if len(longest := max(texts, key=len)) > MAX_UNLIMITED_TEXT_LENGTH:
        check_cost(_estimate_cost(model, [longest]), settings.max_work)
    cost = _estimate_cost(model, texts)
    slices = split_by_cost(
        slice(0, len(texts)), cost, lambda items: _estimate_cost(model, texts[items])
    )
    encoding = parameters.encoding_format or "float"
    embed_slice = partial(_embed_slice, model, dispatcher.metrics, texts, encoding)
    results = await dispatcher.run_slices(request, cost, [partial(embed_slice, s) for s in slices])
    parts, token_counts = zip(*results, strict=True)
    usage: Usage = {"prompt_tokens": sum(token_counts), "total_tokens": sum(token_counts)}
    fields = {"object": "list", "model": model.name, "usage": usage}
    return build_list_response(fields, "data", parts)


def add_routes(router: APIRouter, dispatcher: QueryDispatcher) -> None:
    example = {"model": "wiki@3f9c1a7e", "input": EXAMPLE_TEXTS}

    @router.post(
        "/v1/embeddings",
        summary="A vector of length 1 for each text, as OpenAI's clients expect.",
        operation_id="post_embeddings",
        tags=["Queries"],
        response_model=EmbeddingsReply,
        responses=ERROR_RESPONSES,
        openapi_extra=describe_json_body(EmbeddingsRequest.model_json_schema(), {"texts": example}),
    )
    async def create_embeddings(request: Request) -> Response:
        return await _create_embeddings(dispatcher, request)
