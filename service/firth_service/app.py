"""The FastAPI application."""

import asyncio
import gc
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, override

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Match, Route
from starlette.types import Scope

from firth.errors import FirthError
from firth_service.bodies import BufferLimitMiddleware
from firth_service.dispatcher import QueryDispatcher
from firth_service.lookups import LookupShortcut
from firth_service.metrics import Metrics
from firth_service.middleware import (
    AccessPolicy,
    DirectRoutingMiddleware,
    RequestMiddleware,
    RequestRecorder,
)
from firth_service.responses import build_error_response, build_http_error_response
from firth_service.routes import embeddings, openapi, operations, pages, queries
from firth_service.settings import ServeSettings

log = logging.getLogger(__name__)


async def _poll_for_versions(dispatcher: QueryDispatcher) -> None:
    while True:
        await asyncio.sleep(dispatcher.settings.reload_seconds)
        try:
            await asyncio.to_thread(dispatcher.refresh_models)
        except (OSError, FirthError) as error:
            log.error("cannot scan for new versions: %s", error)


async def _handle_firth_error(_: Request, error: Any) -> Response:
    return build_error_response(error)


async def _handle_http_error(request: Request, error: Any) -> Response:
    if error.status_code != 405:
        message = "no such route; /docs lists the routes"
        return build_http_error_response(error.status_code, "not_found", message)
    allowed = ", ".join(sorted(request.scope["route"].methods - {"HEAD"}))
    message = f"method: expected one of {allowed}, got {request.method}"
    return build_http_error_response(405, "method_not_allowed", message, {"allow": allowed})


class PlainRoute(Route):
    """A Starlette route that records itself in the scope, as FastAPI's routes do."""

    @override
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        match, child_scope = super().matches(scope)
        return match, {**child_scope, "route": self}


def _build_routes(dispatcher: QueryDispatcher) -> list[Route]:
    """Return a plain Starlette route for each path and endpoint that the route modules declare.

    Plain routes skip FastAPI's dependency solver, which takes longer on a query's parameters than
    the query takes to execute. The endpoints validate their parameters with the same pydantic
    classes that generate the OpenAPI schema.
    """
    router = APIRouter()
    for module in (queries, embeddings, operations, pages, openapi):
        module.add_routes(router, dispatcher)
    methods = defaultdict[tuple[str, Any], set[str]](set)
    for route in router.routes:
        assert isinstance(route, Route)
        methods[route.path, route.endpoint].update(route.methods or ())
    return [
        PlainRoute(path, endpoint, methods=methods[path, endpoint]) for path, endpoint in methods
    ]


def create_app(paths: Sequence[str], settings: ServeSettings, metrics: Metrics) -> FastAPI:
    dispatcher = QueryDispatcher(paths, settings, metrics)
    # The models load while the routes are declared.
    initial_load = ThreadPoolExecutor(1).submit(dispatcher.refresh_models)
    policy, recorder = AccessPolicy(settings), RequestRecorder(settings, metrics)

    @asynccontextmanager
    async def manage_lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        initial_load.result()
        # Otherwise each full collection traverses every imported module while requests wait.
        gc.freeze()
        polling_task = asyncio.create_task(_poll_for_versions(dispatcher))
        # The HTTP protocol reads this state.
        yield {"answer_lookup": LookupShortcut(dispatcher, policy, recorder).answer_request}
        polling_task.cancel()

    routes = _build_routes(dispatcher)
    app = FastAPI(
        routes=list(routes),
        openapi_url=None,  # routes/openapi.py serves the schema.
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={FirthError: _handle_firth_error, HTTPException: _handle_http_error},
        lifespan=manage_lifespan,
    )
    # The middleware that is added last runs first.
    app.add_middleware(DirectRoutingMiddleware, routes)
    app.add_middleware(BufferLimitMiddleware, settings.max_buffered_bytes)
    app.add_middleware(RequestMiddleware, policy, recorder)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["retry-after", "x-request-id"],
        )
    return app
