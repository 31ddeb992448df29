"""uvicorn's httptools protocol, with timeouts, limits, ignored upgrades and the lookup shortcut.

uvicorn has no setting for these. This is the only module that uses its internals; pyproject.toml bounds
its version, and tests/service/test_protocol.py checks the members that are overridden here.
"""

import asyncio
import math
from dataclasses import dataclass, field
from typing import Any, override

import httptools
from starlette.responses import Response
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from firth.errors import Overloaded
from firth_service.responses import build_error_response, build_http_error_response

# The URL, which httptools limits to 64 KiB, and the headers.
MAX_HEAD_BYTES = 128 << 10
# A body must advance by this much within each timeout, so that trickling it keeps nothing open.
MIN_PROGRESS_BYTES = 16 << 10
CHECKS_PER_TIMEOUT = 4


@dataclass
class ConnectionLimits:
    """The limits and the state that a worker's connections share."""

    timeout_seconds: float
    max_connections: int
    new_connections: dict[HttpProtocol, None] = field(default_factory=dict)
    """The connections that have not sent a request's headers yet, oldest first."""


class HttpProtocol(HttpToolsProtocol):
    def __init__(self, limits: ConnectionLimits, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._limits = limits
        self._read_deadline: float | None = None  # None unless a request is incomplete.
        self._write_deadline, self._unsent_bytes = 0.0, 0
        self._head_bytes = self._progress_bytes = 0
        self._idle_deadline = math.inf
        self._is_reading_body = self._is_upgrade = self._has_answered = False

    @property
    def _is_responding(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @override
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._limits.new_connections[self] = None
        self._read_deadline = self._compute_deadline()
        self._schedule_check()
        if len(self.connections) > self._limits.max_connections:
            self._evict_connection()

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._limits.new_connections.pop(self, None)
        self._timer.cancel()

    def _evict_connection(self) -> None:
        """Close the oldest connection without a request, else an idle one, else this one."""
        oldest = next(iter(self._limits.new_connections))
        idle = (
            other
            for other in self.connections
            if isinstance(other, HttpProtocol) and other is not self and not other._is_responding
        )
        if oldest is self and (evicted := next(idle, None)):
            evicted.transport.close()
        else:
            evicted = oldest
            message = "the server has too many connections; retry shortly"
            evicted._reject_request(build_error_response(Overloaded(message)))
        self.connections.discard(evicted)
        self._limits.new_connections.pop(evicted, None)

    @override
    def data_received(self, data: bytes | memoryview) -> None:
        if self.transport.is_closing():
            return
        self._unset_keepalive_if_required()
        self._read_deadline = self._read_deadline or self._compute_deadline()
        self._head_bytes += len(data)  # The parser's callbacks reset it.
        self._has_answered = False
        while True:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                data = self._remove_upgrade() + data[upgrade.args[0] :]
                continue
            except httptools.HttpParserError as error:
                if isinstance(error.__context__, OverflowError):
                    self._reject_long_head()
                else:
                    self.send_400_response("Invalid HTTP request received.")
                return
            break
        if self._head_bytes > MAX_HEAD_BYTES:
            self._reject_long_head()

    def _remove_upgrade(self) -> bytes:
        """Return the request's head without `Upgrade`, and reset the parser to read it again.

        A server may ignore the offer (RFC 9110, 7.8), but httptools skips such a request's body.
        """
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser, self._is_upgrade = httptools.HttpRequestParser(self), False
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)
        return b"\r\n".join([*lines, b"", b""])

    @override
    def on_headers_complete(self) -> None:
        # `_head_bytes` may include a part of the body, so it is only an upper bound.
        if self._head_bytes > MAX_HEAD_BYTES:
            header_bytes = sum(len(name) + len(value) for name, value in self.headers)
            if len(self.url) + header_bytes > MAX_HEAD_BYTES:
                raise OverflowError
        if self.parser.should_upgrade():
            if self.parser.get_method() == b"CONNECT":
                raise httptools.HttpParserError("CONNECT is not supported")
            self._is_upgrade = True
            return
        self._limits.new_connections.pop(self, None)
        # Only one request of each read, so that pipelined ones cannot occupy the event loop.
        if not self._has_answered and self._answer_lookup():
            self._has_answered = True
            return
        self._head_bytes, self._progress_bytes, self._is_reading_body = 0, 0, True
        self._read_deadline = self._compute_deadline()
        super().on_headers_complete()

    def _answer_lookup(self) -> bool:
        """Answer an ordinary keep-alive GET through `LookupShortcut`; return whether it did."""
        parser, headers = self.parser, dict(self.headers)
        if (
            parser.get_method() != b"GET"
            or parser.get_http_version() != "1.1"
            or not parser.should_keep_alive()
            or self._is_responding
            or self.flow.write_paused
            or self.deadline != math.inf  # The server is draining.
            or len(headers) != len(self.headers)
            or b"host" not in headers
            or b"content-length" in headers
            or b"transfer-encoding" in headers
        ):
            return False
        if response := self.app_state["answer_lookup"](self.url, headers):
            self._write_response(200, *response)
        return response is not None

    @override
    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._progress_bytes += len(body)
        if self._progress_bytes >= MIN_PROGRESS_BYTES:
            self._read_deadline, self._progress_bytes = self._compute_deadline(), 0
        super().on_body(body)

    @override
    def on_message_complete(self) -> None:
        if self._is_upgrade:
            return
        self._read_deadline, self._head_bytes, self._is_reading_body = None, 0, False
        if self._is_responding:
            self._idle_deadline = math.inf
            super().on_message_complete()
        else:  # uvicorn times only the idleness that directly follows its own response.
            self._idle_deadline = self.loop.time() + self.timeout_keep_alive

    def _compute_deadline(self) -> float:
        return self.loop.time() + self._limits.timeout_seconds

    def _schedule_check(self) -> None:
        interval = min(self._limits.timeout_seconds, self.timeout_keep_alive) / CHECKS_PER_TIMEOUT
        self._timer = self.loop.call_later(interval, self._check_deadlines)

    def _check_deadlines(self) -> None:
        """Close the connection if the client has stopped sending a request or reading a response."""
        self._schedule_check()
        now, unsent_bytes = self.loop.time(), self.transport.get_write_buffer_size()
        if not unsent_bytes or unsent_bytes != self._unsent_bytes:
            self._write_deadline, self._unsent_bytes = self._compute_deadline(), unsent_bytes
        elif now > self._write_deadline:
            self.transport.abort()
        if now < (self._read_deadline or self._idle_deadline) or self.transport.is_closing():
            return
        if self.flow.read_paused or (self._is_responding and not self._is_reading_body):
            self._read_deadline = self._compute_deadline()  # The client is waiting for the server.
        elif self._is_responding or (self._head_bytes and not self._is_reading_body):
            message = f"the request stalled for {self._limits.timeout_seconds:g} seconds"
            self._reject_request(build_http_error_response(408, "invalid_request", message))
        else:
            self.transport.close()

    def _reject_long_head(self) -> None:
        message = f"the URL and headers exceed {MAX_HEAD_BYTES:,} bytes"
        self._reject_request(build_http_error_response(431, "too_large", message))

    def _reject_request(self, response: Response) -> None:
        """Send `response`, unless another is being sent, and close the connection."""
        if self.transport.is_closing():
            return
        if self.cycle is None or self.cycle.response_started == self.cycle.response_complete:
            headers = [*response.raw_headers, (b"connection", b"close")]
            self._write_response(response.status_code, headers, bytes(response.body))
        self.transport.close()

    def _write_response(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
        lines = b"\r\n".join(map(b": ".join, self.server_state.default_headers + headers))
        self.transport.write(b"%s%s\r\n\r\n%s" % (STATUS_LINE[status], lines, body))
