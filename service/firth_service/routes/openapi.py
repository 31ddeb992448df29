"""The OpenAPI schema: its route, and the fragments that the other routes share."""

import json
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.openapi.utils import get_openapi

from firth.errors import FirthError
from firth.loaded_model import LoadedModel
from firth_service.dispatcher import QueryDispatcher
from firth_service.request_parser import parse_query_string, pop_reference
from firth_service.responses import STATUS_BY_CODE, ErrorReply, build_json_response
from firth_service.routes.examples import insert_examples

# The cost of fitting the examples and serializing the schema, in word lookups.
SCHEMA_COST = 2000

ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {
        "model": ErrorReply,
        "description": ", ".join(code for code in STATUS_BY_CODE if STATUS_BY_CODE[code] == status),
    }
    for status in STATUS_BY_CODE.values()
}
ERROR_RESPONSES[408] = {"model": ErrorReply, "description": "The request stalled."}
ERROR_RESPONSES[431] = {"model": ErrorReply, "description": "The URL and headers are too long."}
ERROR_RESPONSES[400] = {
    "model": ErrorReply,
    "description": "The Host is not allowed; or, as plain text, the HTTP request is malformed or"
    " its URL is too long.",
    "content": {"text/plain": {}},
}


def _move_defaults_to_descriptions(schema: Any) -> Any:
    """Return `schema` without `default` keywords.

    A generated client would require or send each default, and so override a batch's options.
    """
    if isinstance(schema, list):
        return list(map(_move_defaults_to_descriptions, schema))
    if not isinstance(schema, dict):
        return schema
    schema = {key: _move_defaults_to_descriptions(value) for key, value in schema.items()}
    if (default := schema.pop("default", None)) is not None:
        schema["description"] = f"{schema.get('description', '')} Default: {json.dumps(default)}."
    return schema


def describe_json_body(schema: dict[str, Any], examples: dict[str, Any]) -> dict[str, Any]:
    schema = _move_defaults_to_descriptions(schema)
    named_examples = {name: {"value": value} for name, value in examples.items()}
    content = {"application/json": {"schema": schema, "examples": named_examples}}
    return {"requestBody": {"required": True, "content": content}}


def _extract_components(node: Any, components: dict[str, Any]) -> Any:
    """Return `node` with a reference for each titled object schema, which moves to `components`."""
    if isinstance(node, list):
        return [_extract_components(item, components) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _extract_components(value, components) for key, value in node.items()}
    if node.get("type") != "object" or "title" not in node:
        return node
    components[node["title"]] = node
    return {"$ref": f"#/components/schemas/{node['title']}"}


def add_routes(router: APIRouter, dispatcher: QueryDispatcher) -> None:
    security: list[dict[str, Any]] = [{"key": []}] if dispatcher.settings.read_api_keys() else []

    @cache
    def build_schema() -> dict[str, Any]:
        schema = get_openapi(
            title="Firth",
            summary="Word embeddings over HTTP.",
            version=version("firth"),
            routes=router.routes,
        )
        components = schema["components"]["schemas"]
        schema["paths"] = _extract_components(schema["paths"], components)
        # Generators name classes by title, and every `Batch[...]` has the same one.
        for name, component in components.items():
            component["title"] = name
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return {**schema, "security": security}

    async def list_example_models(request: Request) -> list[LoadedModel]:
        """Return the model that `request` names, or else every served model, the default first."""
        if reference := pop_reference(parse_query_string(request.scope["query_string"])):
            return [await dispatcher.open_model(request, reference)]
        models = list(dispatcher.registry.current_models.values())
        with suppress(FirthError):
            models.insert(0, await dispatcher.open_model(request, None))
        return models

    def render_schema(models: list[LoadedModel], server_url: str) -> Response:
        schema: dict[str, Any] = build_schema() | {"servers": [{"url": server_url}]}
        if models:
            schema["paths"] = insert_examples(schema["paths"], models, dispatcher.settings.max_k)
        return build_json_response(schema)

    async def respond_with_schema(
        request: Request, models: list[LoadedModel], server_url: str
    ) -> Response:
        render = partial(render_schema, models, server_url)
        # A request without a key must not take a slot in a queue.
        return (await dispatcher.run_slices(request, SCHEMA_COST if models else 0, [render]))[0]

    # Each server URL is relative to its document, so it stays inside any path prefix of a proxy.
    @router.get("/openapi.json", include_in_schema=False)
    async def get_public_schema(request: Request) -> Response:
        """Return the schema. It needs no key, so with keys it reveals no model's name or words."""
        return await respond_with_schema(
            request, [] if security else await list_example_models(request), "."
        )

    @router.get("/v1/openapi.json", include_in_schema=False)
    async def get_served_schema(request: Request) -> Response:
        return await respond_with_schema(request, await list_example_models(request), "..")
