"""Executors for requests too slow for the event loop. Each raises `Overloaded` when it is full."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import ClientDisconnect, Request

from firth.errors import Overloaded
from firth.loaded_model import LoadedModel
from firth.queries.base import Outcome, Query
from firth.vector_index import QUERIES_PER_SCAN

MAX_SEARCHES_PER_BATCH = 30
# More would hold more partial responses, and under overload none would finish in time.
MAX_INTERLEAVED_REQUESTS = 4
QUEUE_FULL_MESSAGE = "the server's request queue is full; retry shortly, or raise --max-queue"


async def cancel_on_disconnect[R](request: Request, awaitable: Awaitable[R]) -> R:
    """Return the result of `awaitable`, or cancel it and raise `ClientDisconnect`."""

    async def wait_for_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        future.cancel()

    watcher, future = asyncio.create_task(wait_for_disconnect()), asyncio.ensure_future(awaitable)
    try:
        return await future
    except asyncio.CancelledError:
        if watcher.done():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()


class BoundedExecutor:
    """A thread with a bounded queue, on which requests take turns, one slice at a time."""

    def __init__(self, name: str, max_pending: int) -> None:
        self._slots = asyncio.Semaphore(max_pending)
        self._running_slots = asyncio.Semaphore(MAX_INTERLEAVED_REQUESTS)
        self._pool = ThreadPoolExecutor(1, name)

    async def run_slices[R](self, slices: Iterable[Callable[[], R]]) -> list[R]:
        """Return the result of each function in `slices`. If cancelled, start no more of them."""
        if self._slots.locked():
            raise Overloaded(QUEUE_FULL_MESSAGE)
        loop = asyncio.get_running_loop()
        async with self._slots, self._running_slots:
            return [await loop.run_in_executor(self._pool, function) for function in slices]


class SearchBatcher:
    """Executes pending single searches together, since FAISS scans for several queries at once.

    Batching adds no delay: a batch holds the searches that arrived while the previous one ran.
    """

    def __init__(self, max_pending: int) -> None:
        self._max_pending = max_pending
        self._pending: list[tuple[LoadedModel, Query, asyncio.Future[Outcome]]] = []
        self._pool = ThreadPoolExecutor(1, "search")
        self._task: asyncio.Task[None] | None = None

    def submit_query(self, model: LoadedModel, query: Query) -> asyncio.Future[Outcome]:
        if len(self._pending) >= self._max_pending:
            raise Overloaded(QUEUE_FULL_MESSAGE)
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._pending.append((model, query, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain_queue())
        return future

    async def _drain_queue(self) -> None:
        while pending := [search for search in self._pending if not search[2].cancelled()]:
            self._pending = pending
            batch_size = min(len(self._pending), MAX_SEARCHES_PER_BATCH)
            if batch_size > QUERIES_PER_SCAN:
                batch_size -= batch_size % QUERIES_PER_SCAN  # The remainder joins the next batch.
            batch, self._pending = self._pending[:batch_size], self._pending[batch_size:]
            for model in dict.fromkeys(model for model, _, _ in batch):
                query_by_future = {
                    future: query for query_model, query, future in batch if query_model is model
                }
                queries = list(query_by_future.values())
                execution = asyncio.get_running_loop().run_in_executor(
                    self._pool, queries[0].execute_batch, model, queries
                )
                await asyncio.wait([execution])
                for index, future in enumerate(query_by_future):
                    if future.done():  # The request was cancelled.
                        continue
                    if error := execution.exception():
                        future.set_exception(error)
                    else:
                        future.set_result(execution.result()[index])
        self._pending = []
