"""Clients for a running service, with the methods of a local model.

A call is a generator of requests and delays, so the clients differ only in how they send and sleep.
"""

import asyncio
import random
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Self, override
from urllib.parse import quote

import httpx
import numpy as np
import orjson

from firth.api.methods import EMBEDDINGS_ROUTE, Asynchronous, Call, QueryMethods
from firth.errors import (
    FirthError,
    InvalidRequest,
    Overloaded,
    ServerError,
    TooLarge,
    parse_error_body,
)
from firth.queries.vector import decode_vector
from firth.results import Embeddings
from firth.storage.model_directory import split_version

RETRY_STATUSES = frozenset({408, 429, 502, 503, 504})
MAX_RETRY_DELAY = 60.0

type Steps = Generator[httpx.Request | float, Any, Any]


def _convert_to_json(value: Any) -> Any:
    """Return a plain float or list for a value that orjson refuses, such as an earlier result."""
    if isinstance(value, float):
        return float(value)
    return value.tolist() if isinstance(value, np.ndarray) else list(value)


def _compute_retry_delay(response: httpx.Response | httpx.RequestError, attempt: int) -> float:
    """Return the seconds in `Retry-After`, or else an exponential backoff, with jitter."""
    seconds = 0.25 * 2**attempt
    if isinstance(response, httpx.Response) and (
        retry_after := response.headers.get("retry-after")
    ):
        with suppress(ValueError):
            seconds = (
                float(retry_after)
                if retry_after.isdecimal()
                else parsedate_to_datetime(retry_after).timestamp() - time.time()
            )
    return float(min(max(seconds, 0) * random.uniform(1, 1.25), MAX_RETRY_DELAY))


def _parse_error(response: httpx.Response) -> FirthError:
    try:
        return parse_error_body(orjson.loads(response.content)["error"])
    except ValueError, KeyError, TypeError:  # The response came from a proxy.
        error_class = {413: TooLarge, 429: Overloaded}.get(response.status_code, ServerError)
        return error_class(
            f"{response.url.host} returned {response.status_code} {response.reason_phrase}"
        )


class _BaseClient(QueryMethods):
    _http_class: type[httpx.Client | httpx.AsyncClient]

    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        model: str | None = None,
        *,
        timeout: float = 30.0,
        retries: int = 3,
        batch_size: int = 1000,
        **httpx_options: Any,
    ) -> None:
        """`model` is `wiki`, or a pin: `wiki@3f9c1a7e` or `wiki:3`. `timeout` is seconds per attempt."""
        if retries < 0 or batch_size < 1:
            raise InvalidRequest(
                f"expected retries >= 0 and batch_size >= 1, got {retries} and {batch_size}"
            )
        if not url.lower().startswith(("http://", "https://")):
            raise InvalidRequest("url: expected a URL that starts with http:// or https://", "url")
        self.model, self._retries, self._batch_size = model, retries, batch_size
        self._embedding_model = model if model and split_version(model)[1] else None
        base_url = url.rstrip("/").removesuffix("/v1") + "/v1/"
        self._http: Any = self._http_class(base_url=base_url, timeout=timeout, **httpx_options)
        self._http.headers["content-type"] = "application/json"
        self._build_url = cache(self._http.base_url.join)  # Parsing a URL for each call is slow.
        if api_key:
            self._http.headers["authorization"] = f"Bearer {api_key}"

    def _post(self, route: str, body: Mapping[str, Any]) -> Steps:
        try:
            content = orjson.dumps(body, _convert_to_json, orjson.OPT_SERIALIZE_NUMPY)
        except TypeError as error:
            raise InvalidRequest(f"the query cannot be sent as JSON: {error}") from None
        return self._request("POST", route, content)

    def _request(self, method: str, route: str, content: bytes | None = None) -> Steps:
        """Send a request, with retries, and return its JSON reply."""
        request = self._http.build_request(method, self._build_url(route), content=content)
        for attempt in range(self._retries + 1):
            response = yield request
            failed = isinstance(response, httpx.RequestError)
            if attempt == self._retries or not (failed or response.status_code in RETRY_STATUSES):
                break
            yield _compute_retry_delay(response, attempt)
        if failed:
            raise ServerError(f"no response from {request.url.host}: {response!r}") from response
        if response.is_success:
            with suppress(ValueError):
                return orjson.loads(response.content)
        raise _parse_error(response)

    def _generate_steps(self, call: Call[Any]) -> Steps:
        """Send the items in batches, all to one version. Halve the batch size on `TooLarge`."""
        model = self.model
        if call.route == EMBEDDINGS_ROUTE:
            if not self._embedding_model:
                probe = yield from self._post("words", {"model": model, "limit": 1})
                info = yield from self._request("GET", f"models/{quote(probe['model'], safe='')}")
                self._embedding_model = self._embedding_model or info.get("content_id", info["id"])
            model = self._embedding_model
            if not call.items:  # The embeddings route rejects an empty input.
                info = yield from self._request("GET", f"models/{quote(model, safe='')}")
                vectors = np.zeros((0, info["embedding_dim"]), np.float32)
                return call.parse_outcomes(Embeddings(vectors, []))
        outcomes: list[Any] = []
        batch_size = min(self._batch_size, len(call.items))
        while batch := call.items[len(outcomes) : len(outcomes) + batch_size]:
            try:
                name, answers = yield from self._send_batch(call, model, batch)
                # Another replica may have other vectors under the number, but not under the id.
                model = model if model and isinstance(split_version(model)[1], str) else name
                outcomes += answers
            except TooLarge:
                if len(batch) == 1:
                    raise
                batch_size = (len(batch) + 1) // 2
        if call.route == EMBEDDINGS_ROUTE:
            vectors = np.array([decode_vector(item["embedding"]) for item in outcomes])
            unusable = [i for i, item in enumerate(outcomes) if item.get("unusable")]
            return call.parse_outcomes(Embeddings(vectors, unusable))
        return call.parse_outcomes(outcomes)

    def _send_batch(self, call: Call[Any], model: str | None, items: Sequence[Any]) -> Steps:
        encoding = (
            {"encoding_format": "base64"} if call.route in ("vector", EMBEDDINGS_ROUTE) else {}
        )
        body = {"model": model, **encoding, **call.options}
        if call.route != EMBEDDINGS_ROUTE:
            reply = yield from self._post(call.route, {**body, "queries": items})
            return reply["model"], [
                parse_error_body(answer["error"]) if "error" in answer else answer
                for answer in reply["answers"]
            ]
        reply = yield from self._post(call.route, {**body, "input": items})
        return reply["model"], reply["data"]


class Client(_BaseClient):
    """`Client("http://localhost:8000").neighbors("apricot")`. Threads can share one."""

    _http_class = httpx.Client

    @override
    def _execute_call(self, call: Call[Any]) -> Any:
        steps, result = self._generate_steps(call), None
        while True:
            try:
                step = steps.send(result)
                result = time.sleep(step) if isinstance(step, float) else self._http.send(step)  # type: ignore[func-returns-value]
            except httpx.RequestError as error:
                result = error
            except StopIteration as stop:
                return stop.value

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_BaseClient, Asynchronous):
    """`await AsyncClient("http://localhost:8000").neighbors("apricot")`."""

    _http_class = httpx.AsyncClient

    @override
    async def _execute_call(self, call: Call[Any]) -> Any:
        steps, result = self._generate_steps(call), None
        while True:
            try:
                step = steps.send(result)
                result = await (
                    asyncio.sleep(step) if isinstance(step, float) else self._http.send(step)
                )
            except httpx.RequestError as error:
                result = error
            except StopIteration as stop:
                return stop.value

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
