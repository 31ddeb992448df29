"""Middleware: Host and API key checks, request IDs, metrics, the access log and direct routing."""

import hashlib
import hmac
import itertools
import logging
import re
import secrets
import time
from collections.abc import Sequence
from functools import lru_cache
from http import HTTPMethod
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from firth.errors import FirthError, ServerError, Unauthorized
from firth_service.access_log import log_request
from firth_service.metrics import Metrics
from firth_service.responses import (
    CLIENT_CLOSED_STATUS,
    build_error_response,
    build_http_error_response,
)
from firth_service.settings import ServeSettings, is_loopback

PROBE_PATHS = frozenset({"/healthz", "/readyz"})
PUBLIC_PATHS = frozenset({"/", "/docs", "/openapi.json"})
HTTP_METHODS = frozenset(HTTPMethod.__members__)

_REQUEST_ID_PATTERN = re.compile(rb"[\w.:-]{1,128}")

log = logging.getLogger(__name__)


def _hash_key(key: bytes) -> bytes:
    """Return a fixed-length digest, so that a comparison does not leak the length of `key`."""
    return hashlib.blake2s(key).digest()


class AccessPolicy:
    def __init__(self, settings: ServeSettings) -> None:
        self._key_digests = [_hash_key(key.encode()) for key in settings.read_api_keys()]
        self._allowed_hosts = {_parse_host_name(host) for host in settings.allowed_hosts}
        # Without this check, any web page could reach a server without keys by DNS rebinding.
        self._checks_host = "*" not in self._allowed_hosts and bool(
            self._allowed_hosts or not (self._key_digests or settings.public)
        )
        self._is_host_allowed = lru_cache(64)(self._matches_allowed_host)

    def _matches_allowed_host(self, header: bytes) -> bool:
        host = _parse_host_name(header.decode("latin-1"))
        suffixes = (name[1:] for name in self._allowed_hosts if name.startswith("*."))
        return is_loopback(host) or host in self._allowed_hosts or host.endswith(tuple(suffixes))

    def check_access(self, path: str, headers: dict[bytes, bytes]) -> Response | None:
        """Return an error response if the Host or the API key is rejected, otherwise None."""
        if path in PROBE_PATHS:
            return None
        if self._checks_host and not self._is_host_allowed(headers.get(b"host", b"")):
            message = "the Host header is not allowed; add the host to the server's --allowed-hosts"
            return build_http_error_response(400, "invalid_request", message)
        if not self._key_digests or path in PUBLIC_PATHS or path.startswith("/static/"):
            return None
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        digest = _hash_key(key.strip())
        # Compare with every key, so that the timing does not reveal which one matched.
        matches = [hmac.compare_digest(digest, expected) for expected in self._key_digests]
        if any(matches) and scheme.lower() == b"bearer":
            return None
        return build_error_response(
            Unauthorized(
                "the API key is missing or invalid; send it as `Authorization: Bearer KEY`"
            )
        )


class RequestRecorder:
    """Assigns request IDs, and records each request in the metrics and the access log."""

    def __init__(self, settings: ServeSettings, metrics: Metrics) -> None:
        self._metrics, self._access_log = metrics, settings.access_log
        self._request_ids = map(f"{secrets.token_hex(6)}-{{:x}}".format, itertools.count())

    def get_request_id(self, headers: dict[bytes, bytes]) -> str:
        client_id = headers.get(b"x-request-id")
        if client_id and _REQUEST_ID_PATTERN.fullmatch(client_id):
            return client_id.decode()
        return next(self._request_ids)

    def record_request(
        self,
        request_id: str,
        method: str,
        route: str,
        status: int,
        start_time: float,
        model_name: str | None,
    ) -> None:
        seconds = time.perf_counter() - start_time
        self._metrics.count_request(route, method, status, seconds)
        if self._access_log and (route not in PROBE_PATHS or status != 200):
            log_request(
                {
                    "request_id": request_id,
                    "method": method,
                    "route": route,
                    "status": status,
                    "ms": round(100_000 * seconds) / 100,
                    "model": model_name,
                }
            )


def build_common_headers(request_id: str) -> list[tuple[bytes, bytes]]:
    return [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]


class RequestMiddleware:
    def __init__(self, app: ASGIApp, policy: AccessPolicy, recorder: RequestRecorder) -> None:
        self._app, self._policy, self._recorder = app, policy, recorder

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time, headers, status = time.perf_counter(), dict(scope["headers"]), 0
        request_id = self._recorder.get_request_id(headers)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], *build_common_headers(request_id)]
            await send(message)

        try:
            handler = self._policy.check_access(scope["path"], headers) or self._app
            await handler(scope, receive, send_with_headers)
        except ClientDisconnect:
            status = CLIENT_CLOSED_STATUS
        except Exception:
            log.exception("unhandled error in a request", extra={"request_id": request_id})
            if not status:
                error = ServerError(f"internal error; see request {request_id} in the server's log")
                await build_error_response(error)(scope, receive, send_with_headers)

        # Record the route's pattern, never the path, which the client controls.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTP_METHODS else "other"
        self._recorder.record_request(
            request_id, method, route, status, start_time, scope.get("firth.model")
        )


class DirectRoutingMiddleware:
    """Calls the endpoint of a route without path parameters, found by one dict lookup.

    The framework's inner layers and its linear search of the routes take longer than a word lookup.
    They handle every other request.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[Route]) -> None:
        self._app = app
        self._routes = {
            (method, route.path): route
            for route in routes
            for method in route.methods or ()
            if not route.param_convertors
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get((scope.get("method", ""), scope.get("path", "")))
        if route is None:
            await self._app(scope, receive, send)
            return
        scope["route"] = route
        try:
            response = await route.endpoint(Request(scope, receive))
        except FirthError as error:
            response = build_error_response(error)
        await response(scope, receive, send)


def _parse_host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or header
    except ValueError:
        return ""
