"""Query dispatch: read a request, select its model, and schedule its work by cost."""

from bisect import bisect_left
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import Any

from fastapi import Request, Response

from firth.errors import FirthError, InvalidRequest
from firth.loaded_model import LoadedModel
from firth.queries.base import Outcome, Query
from firth.search.neighbors import estimate_search_cost
from firth_service.bodies import read_body
from firth_service.executors import BoundedExecutor, SearchBatcher, cancel_on_disconnect
from firth_service.limits import MAX_SLICE_COST, check_cost, estimate_json_cost
from firth_service.metrics import Metrics, count_word_sources
from firth_service.planning import build_plan
from firth_service.registry import ModelRegistry
from firth_service.request_parser import parse_body, parse_query_string, pop_reference
from firth_service.responses import (
    build_error_response,
    build_json_response,
    build_list_response,
    encode_items,
)
from firth_service.settings import ServeSettings

# The highest cost of work on the event loop, and in the light and the medium executor.
MAX_INLINE_COST, MAX_LIGHT_COST, MAX_MEDIUM_COST = 30, 1000, MAX_SLICE_COST
# The highest cost of a search that is batched with others, and how much more than a default
# search one may cost and still share a batch with default searches.
MAX_BATCHED_COST, MAX_EXTRA_SEARCH_COST = 2000, 100
# The queues of searches and light requests hold this many for each slot of `max_queue`.
LIGHT_REQUESTS_PER_QUEUE_SLOT = 16
# The bytes of a request that are parsed or validated in the time of one word lookup.
PARSED_BYTES_PER_LOOKUP = 32
# A smaller body is cheap to parse, whatever it holds.
MAX_UNCHECKED_JSON_BYTES = 256 << 10


class QueryDispatcher:
    """The state that the routes share, and the handler of every query route.

    Each class of cost has its own thread and queue, so cheap work never waits behind costly work.
    """

    def __init__(self, paths: Sequence[str], settings: ServeSettings, metrics: Metrics) -> None:
        self.settings, self.metrics = settings, metrics
        self.registry = ModelRegistry(paths, settings.default_model, metrics.count_rejection)
        light_queue_size = LIGHT_REQUESTS_PER_QUEUE_SLOT * settings.max_queue
        self._executors = [
            BoundedExecutor("light", light_queue_size),
            BoundedExecutor("medium", settings.max_queue),
            BoundedExecutor("heavy", settings.max_queue),
        ]
        self._opening_executor = BoundedExecutor("open", settings.max_queue)
        self._light_batcher = SearchBatcher(light_queue_size)
        self._heavy_batcher = SearchBatcher(light_queue_size)

    def refresh_models(self) -> None:
        self.registry.refresh_models()
        self.metrics.set_versions(
            {name: model.version.number for name, model in self.registry.current_models.items()}
        )

    async def run_slices[R](
        self, request: Request, cost: int, slices: Sequence[Callable[[], R]]
    ) -> list[R]:
        """Return the results of `slices`, which cost `cost` in total. Stop if the client leaves."""
        if cost <= MAX_INLINE_COST:
            return [function() for function in slices]
        executor = self._executors[bisect_left((MAX_LIGHT_COST, MAX_MEDIUM_COST), cost)]
        return await cancel_on_disconnect(request, executor.run_slices(slices))

    async def read_fields(
        self, request: Request, max_body_bytes: int, list_parameters: Container[str] = ()
    ) -> tuple[dict[str, Any], int]:
        """Return the request's parameters, and the cost of parsing or validating them."""
        query_string, is_post = request.scope["query_string"], request.scope["method"] == "POST"
        body = await read_body(request, max_body_bytes) if is_post else b""

        def parse_fields() -> dict[str, Any]:
            if not is_post:
                return parse_query_string(query_string, list_parameters)
            if len(body) > MAX_UNCHECKED_JSON_BYTES:
                check_cost(estimate_json_cost(body), self.settings.max_work)
            return parse_body(body, query_string)

        cost = (len(query_string) + len(body)) // PARSED_BYTES_PER_LOOKUP
        (fields,) = await self.run_slices(request, cost, [parse_fields])
        return fields, cost

    async def open_model(self, request: Request, reference: str | None) -> LoadedModel:
        model = self.registry.get_model(reference)
        if model is None:  # A pinned version that is not open yet.
            opening = self._opening_executor.run_slices(
                [partial(self.registry.open_model, reference)]
            )
            (model,) = await cancel_on_disconnect(request, opening)
        request.scope["firth.model"] = model.name
        return model

    async def dispatch_request(
        self,
        request: Request,
        query_class: type[Query],
        list_parameters: Container[str] = (),
        requires_batch: bool = False,
    ) -> Response:
        """Answer one query, or a batch if the body has `queries`."""
        settings = self.settings
        fields, parse_cost = await self.read_fields(
            request, settings.max_body_bytes, list_parameters
        )
        model = await self.open_model(request, pop_reference(fields))
        items = fields.pop("queries", None) if request.scope["method"] == "POST" else None
        if requires_batch and items is None:
            raise InvalidRequest("queries: field required", "queries")
        plan_request = partial(build_plan, query_class, model, fields, items, settings)
        (plan,) = await self.run_slices(request, parse_cost, [plan_request])

        def encode_outcomes(outcomes: list[Outcome]) -> Any:
            """Return the response to a single query, or the JSON of a slice of a batch."""
            self.metrics.count_words(model.version.model_name, count_word_sources(outcomes))
            if items is not None:
                return encode_items(outcomes)
            if isinstance(outcome := outcomes[0], FirthError):
                return build_error_response(outcome)
            return build_json_response({"model": model.name, **outcome})

        def execute_slice(part: slice) -> Any:
            return encode_outcomes(query_class.execute_batch(model, plan.queries[part]))

        # The clients send a single query as a batch of one.
        query = plan.queries[0] if len(plan.queries) == 1 else None
        is_batched = MAX_INLINE_COST < plan.cost <= MAX_BATCHED_COST
        if is_batched and isinstance(query, Query) and query.is_batchable:
            is_light = plan.cost <= estimate_search_cost(model) + MAX_EXTRA_SEARCH_COST
            batcher = self._light_batcher if is_light else self._heavy_batcher
            outcome = await cancel_on_disconnect(request, batcher.submit_query(model, query))
            parts = [encode_outcomes([outcome])]
        else:
            slices = [partial(execute_slice, part) for part in plan.slices]
            parts = await self.run_slices(request, plan.cost, slices)
        if items is None:
            return parts[0]  # type: ignore[no-any-return]
        return build_list_response({"model": model.name}, "answers", parts)
