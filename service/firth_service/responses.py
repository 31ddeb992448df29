"""JSON responses, and the mapping from error codes to HTTP statuses."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import orjson
from starlette.responses import Response

from firth.errors import ErrorBody, FirthError

STATUS_BY_CODE = {
    "unauthorized": 401,
    "unknown_word": 404,
    "unknown_model": 404,
    "missing_part": 404,
    "too_large": 413,
    "invalid_request": 422,
    "overloaded": 429,
    "not_ready": 503,
}
# nginx's status for a request that the client abandoned. Only logs and metrics show it.
CLIENT_CLOSED_STATUS = 499
ITEMS_PER_GROUP = 64
_HEADERS_BY_STATUS = {
    401: {"www-authenticate": "Bearer"},
    429: {"retry-after": "1"},
    503: {"retry-after": "1"},
}


class ErrorReply(TypedDict):
    error: ErrorBody


def _serialize_error(error: FirthError) -> ErrorReply:
    return {"error": error.to_body()}


def encode_json(content: Any) -> bytes:
    return orjson.dumps(content, _serialize_error, orjson.OPT_SERIALIZE_NUMPY)


def build_json_response(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(encode_json(content), status, headers, "application/json")


def encode_items(items: Sequence[Any]) -> bytes:
    """Return `items` as JSON separated by commas. The GIL can switch threads between groups."""
    groups = (items[i : i + ITEMS_PER_GROUP] for i in range(0, len(items), ITEMS_PER_GROUP))
    return b",".join([encode_json(group)[1:-1] for group in groups])


def build_list_response(fields: Mapping[str, Any], key: str, parts: Iterable[bytes]) -> Response:
    """Return `fields` and, under `key`, a list of the items in results of `encode_items`."""
    head = encode_json({**fields, key: []}).removesuffix(b"]}")
    return Response(b"".join([head, b",".join(parts), b"]}"]), media_type="application/json")


def build_error_response(error: FirthError) -> Response:
    status = STATUS_BY_CODE.get(error.code, 500)
    return build_json_response(error, status, _HEADERS_BY_STATUS.get(status))


def build_http_error_response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    """Return an error response for a request that fails at the HTTP level, before any endpoint."""
    return build_json_response(
        {"error": {**FirthError(message).to_body(), "code": code}}, status, headers
    )
