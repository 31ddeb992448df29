"""Query plans: a request's validated queries, their estimated cost, and their slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from firth.errors import FirthError
from firth.loaded_model import LoadedModel
from firth.queries.base import Query
from firth_service import limits
from firth_service.settings import ServeSettings


@dataclass(slots=True)
class QueryPlan:
    queries: Sequence[Query | FirthError]
    cost: int
    slices: list[slice]


def build_plan(
    query_class: type[Query],
    model: LoadedModel,
    fields: dict[str, Any],
    items: Any | None,
    settings: ServeSettings,
) -> QueryPlan:
    """Plan a batch of `items` that share `fields`, or the query `fields` if `items` is None."""
    is_batch = items is not None
    if is_batch:
        limits.check_batch_size(items, "queries", settings.max_batch)
    raw_queries: Any = items if is_batch else [{}]
    cost = limits.check_cost(limits.estimate_input_cost(raw_queries, fields), settings.max_work)
    queries = (
        query_class.parse_batch(raw_queries, fields) if is_batch else [query_class.parse(fields)]
    )
    if parameter := query_class.limit_parameter:
        queries = [limits.check_result_count(query, parameter, settings.max_k) for query in queries]
    cost += query_class.estimate_batch_cost(model, queries)
    limits.check_cost(cost, settings.max_work)

    def estimate_slice_cost(part: slice) -> int:
        input_cost = limits.estimate_input_cost(raw_queries[part], fields)
        return input_cost + query_class.estimate_batch_cost(model, queries[part])

    slices = limits.split_by_cost(slice(0, len(queries)), cost, estimate_slice_cost)
    return QueryPlan(queries, cost, slices)
