"""Reading of request bodies, and a limit on the total size of the bodies that a worker holds."""

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from firth.errors import Overloaded, TooLarge
from firth_service.responses import build_error_response

# Smaller bodies are never refused, so that stalled uploads cannot lock out ordinary requests.
MAX_UNLIMITED_BYTES = 64 << 10
RESPONSE_CHUNK_BYTES = 256 << 10


def _check_body_size(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise TooLarge(f"the body exceeds {max_bytes:,} bytes; send several smaller requests")


async def read_body(request: Request, max_bytes: int) -> bytes:
    """Return the body. Raise `TooLarge` once its declared or received size exceeds `max_bytes`."""
    _check_body_size(int(request.headers.get("content-length", 0)), max_bytes)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check_body_size(len(body), max_bytes)
    return bytes(body)


class BufferLimitMiddleware:
    """Returns 429 to a POST whose request or response body takes the total above `max_bytes`.

    A request's bodies count until the client has received the response.
    """

    def __init__(self, app: ASGIApp, max_bytes: int) -> None:
        self._app, self._max_bytes, self._total_bytes = app, max_bytes, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            await self._app(scope, receive, send)
            return
        held_bytes = 0

        def reserve_bytes(byte_count: int) -> None:
            nonlocal held_bytes
            held_bytes += byte_count
            self._total_bytes += byte_count
            # A request that is alone always passes, or it could never succeed.
            is_over_limit = self._total_bytes > max(self._max_bytes, held_bytes)
            if byte_count and is_over_limit and held_bytes > MAX_UNLIMITED_BYTES:
                raise Overloaded(
                    "the server's buffers are full; retry shortly, or raise --max-buffered-bytes"
                )

        async def receive_counted() -> Message:
            message = await receive()
            reserve_bytes(len(message.get("body", b"")))
            return message

        async def send_counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                byte_count = int(dict(message["headers"]).get(b"content-length", 0))
                if byte_count > MAX_UNLIMITED_BYTES:
                    reserve_bytes(byte_count)
            elif len(body := message["body"]) > RESPONSE_CHUNK_BYTES:
                # `send` waits until the client has read the previous chunk.
                for start in range(0, len(body), RESPONSE_CHUNK_BYTES):
                    chunk = body[start : start + RESPONSE_CHUNK_BYTES]
                    await send({**message, "body": chunk, "more_body": True})
                message = {**message, "body": b""}
            await send(message)

        try:
            await self._app(scope, receive_counted, send_counted)
        except Overloaded as error:
            await build_error_response(error)(scope, receive, send)
        finally:
            self._total_bytes -= held_bytes
