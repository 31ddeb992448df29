"""Operational routes: the model list, health probes and metrics."""

import asyncio
from typing import Literal, TypedDict

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from firth.api.info import Info, describe_model
from firth.errors import InvalidRequest
from firth_service.dispatcher import QueryDispatcher
from firth_service.request_parser import parse_query_string
from firth_service.responses import build_json_response
from firth_service.routes.openapi import ERROR_RESPONSES


class ModelList(TypedDict):
    object: Literal["list"]
    data: list[Info]
    default: str | None
    """The server's `--default-model`."""


class Health(TypedDict):
    status: Literal["ok"]


def _reject_parameters(request: Request) -> None:
    for name in parse_query_string(request.scope["query_string"]):
        raise InvalidRequest(f"{name[:64]}: no such parameter", name[:64])


def add_routes(router: APIRouter, dispatcher: QueryDispatcher) -> None:
    registry = dispatcher.registry
    name_parameter = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}

    @router.get("/v1/models", tags=["Models"], response_model=ModelList, responses=ERROR_RESPONSES)
    async def list_models(request: Request) -> Response:
        """List the current version of each model."""
        _reject_parameters(request)
        data = list(map(describe_model, registry.current_models.values()))
        default = dispatcher.settings.default_model
        return build_json_response({"object": "list", "data": data, "default": default})

    @router.get(
        "/v1/models/{name}",
        tags=["Models"],
        response_model=Info,
        responses=ERROR_RESPONSES,
        openapi_extra={"parameters": [{**name_parameter, "example": "wiki"}]},
    )
    async def get_model(request: Request) -> Response:
        """Describe a model, such as `wiki`, or one of its versions, such as `wiki:3`."""
        _reject_parameters(request)
        model = await dispatcher.open_model(request, request.path_params["name"])
        return build_json_response(describe_model(model))

    # A route's `name` determines its operation ID and summary in the OpenAPI schema.
    @router.get(
        "/healthz",
        name="health",
        tags=["Operation"],
        response_model=Health,
        openapi_extra={"security": []},
    )
    async def check_health(request: Request) -> Response:
        """Return 200 while the process is alive."""
        return build_json_response({"status": "ok"})

    @router.get(
        "/readyz",
        name="ready",
        tags=["Operation"],
        response_model=Health,
        responses={503: ERROR_RESPONSES[503]},
        openapi_extra={"security": []},
    )
    async def check_readiness(request: Request) -> Response:
        """Return 200 if the models, including the default, are verified and being served."""
        registry.require_models()
        return build_json_response({"status": "ok"})

    @router.get(
        "/metrics",
        name="metrics",
        tags=["Operation"],
        response_class=Response,
        responses={200: {"content": {"text/plain": {}}}, 401: ERROR_RESPONSES[401]},
    )
    async def get_metrics(request: Request) -> Response:
        """Return Prometheus metrics, summed over all workers."""
        return Response(
            await asyncio.to_thread(dispatcher.metrics.render_text), media_type=CONTENT_TYPE_LATEST
        )
