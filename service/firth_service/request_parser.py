"""Parsing of a request's parameters, from its query string or its JSON body."""

import codecs
from collections.abc import Container
from functools import partial
from typing import Any
from urllib.parse import unquote_plus

import orjson

from firth.errors import InvalidRequest


def _split_query_string(query_string: bytes) -> list[tuple[str, str]]:
    """Return the decoded (name, value) pairs, as `parse_qsl` does in several times the time."""
    try:
        text = query_string.decode()
        pairs = [field.partition("=")[::2] for field in text.split("&") if field]
        if "%" not in text and "+" not in text:
            return pairs
        decode = partial(unquote_plus, errors="strict")
        return [(decode(name), decode(value)) for name, value in pairs]
    except UnicodeDecodeError:
        raise InvalidRequest("the query string is not valid UTF-8") from None


def parse_query_string(query_string: bytes, list_parameters: Container[str] = ()) -> dict[str, Any]:
    """Return the parameters by name. Only those in `list_parameters` may be repeated."""
    fields: dict[str, Any] = {}
    for name, value in _split_query_string(query_string):
        if name in list_parameters:
            fields.setdefault(name, []).append(value)
        elif name in fields:
            raise _build_duplicate_error(name)
        else:
            fields[name] = value
    return fields


def _build_duplicate_error(name: str) -> InvalidRequest:
    return InvalidRequest(f"{name[:64]}: expected one value, got several", name[:64])


def parse_body(body: bytes, query_string: bytes) -> dict[str, Any]:
    """Return the JSON object in `body`, merged with the parameters in `query_string`."""
    try:
        fields = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise InvalidRequest(f"the body is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidRequest(f"expected a JSON object as the body, got {type(fields).__name__}")
    for name, value in parse_query_string(query_string).items():
        if fields.setdefault(name, value) != value:
            raise _build_duplicate_error(name)
    return fields


def pop_reference(fields: dict[str, Any]) -> str | None:
    reference = fields.pop("model", None)
    if not isinstance(reference, str | None):
        raise InvalidRequest(
            f"model: expected a string such as 'wiki' or 'wiki:3', got {type(reference).__name__}",
            "model",
        )
    return reference
