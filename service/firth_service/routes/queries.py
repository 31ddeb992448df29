"""The GET, POST and batch routes of each query, generated from its class."""

import re
import types
from typing import Any, TypedDict

from fastapi import APIRouter, Request, Response

from firth.queries import QUERIES
from firth.queries.base import Query, describe_requirement
from firth_service.dispatcher import QueryDispatcher
from firth_service.responses import ErrorReply
from firth_service.routes.openapi import ERROR_RESPONSES, describe_json_body

MODEL_PARAMETER_SCHEMA = {
    "type": "string",
    "description": "`wiki`, or `wiki:3` for one version. Optional if there is one model or a default.",
}


class Versioned(TypedDict):
    model: str


class Batch[A](Versioned):
    answers: list[A | ErrorReply]


def _omit_keys(schema: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key not in keys}


def _remove_null(schema: dict[str, Any]) -> dict[str, Any]:
    """Return `schema` without its null type and default, which a query string cannot express."""
    keywords = {key: value for key, value in schema.items() if value is not None}
    return {**schema.get("anyOf", [{}])[0], **_omit_keys(keywords, "anyOf", "title")}


def _describe_parameters(query_class: type[Query], schema: dict[str, Any]) -> list[dict[str, Any]]:
    properties, example = schema["properties"], query_class.example
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": properties[name]["description"],
            "schema": _remove_null(properties[name]),
            **({"example": example[name]} if name in example else {}),
        }
        for name in dict.fromkeys([*query_class.positional_parameters, *properties])
        if name != "vector"
    ]


def _describe_batch_body(
    schema: dict[str, Any], example: dict[str, Any], max_batch: int
) -> dict[str, Any]:
    base_schema, title = _omit_keys(schema, "required", "description"), schema["title"]
    item_schema = {
        **base_schema,
        "title": f"{title}Item",
        "properties": _omit_keys(schema["properties"], "model"),
    }
    queries_schema = {
        "type": "array",
        "maxItems": max_batch,
        "items": {"anyOf": [{"type": "string"}, item_schema]},
    }
    batch_schema = {
        **base_schema,
        "title": f"{title}Batch",
        "description": "Options beside `queries` are defaults for every query in the batch.",
        "properties": {"queries": queries_schema, **schema["properties"]},
        "required": ["queries"],
    }
    return describe_json_body(batch_schema, {"batch": {"queries": [example], "oov": "spelling"}})


def _add_query_routes(
    router: APIRouter, dispatcher: QueryDispatcher, query_class: type[Query]
) -> None:
    schema = query_class.model_json_schema()
    schema["properties"]["model"] = MODEL_PARAMETER_SCHEMA
    if query_class.limit_parameter:
        schema["properties"][query_class.limit_parameter]["maximum"] = dispatcher.settings.max_k
    parameters = _describe_parameters(query_class, schema)
    list_parameters = {
        parameter["name"] for parameter in parameters if parameter["schema"].get("type") == "array"
    }

    async def handle_query(request: Request) -> Response:
        return await dispatcher.dispatch_request(request, query_class, list_parameters)

    async def handle_batch(request: Request) -> Response:
        return await dispatcher.dispatch_request(request, query_class, requires_batch=True)

    reply_type: Any = types.new_class(
        query_class.__name__.replace("Query", "Reply"), (Versioned, query_class.reply_type)
    )
    batch_type: Any = Batch[query_class.reply_type]  # type: ignore[name-defined]
    body = describe_json_body(schema, {"one": query_class.example})
    batch_body = _describe_batch_body(schema, query_class.example, dispatcher.settings.max_batch)
    for method, path, endpoint, response_model, openapi_extra in (
        ("GET", query_class.name, handle_query, reply_type, {"parameters": parameters}),
        ("POST", query_class.name, handle_query, reply_type, body),
        ("POST", f"{query_class.name}/batch", handle_batch, batch_type, batch_body),
    ):
        router.add_api_route(
            f"/v1/{path}",
            endpoint,
            methods=[method],
            summary=query_class.__doc__,
            operation_id=f"{method.lower()}_{re.sub('[-/]', '_', path)}",
            tags=["Queries"],
            response_model=response_model,
            responses=ERROR_RESPONSES,
            openapi_extra=openapi_extra | describe_requirement(query_class.required_part),
        )


def add_routes(router: APIRouter, dispatcher: QueryDispatcher) -> None:
    for query_class in QUERIES.values():
        _add_query_routes(router, dispatcher, query_class)
