"""Limits on a single request. Cost is measured in word lookups, of about 10 µs each."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from firth.errors import FirthError, InvalidRequest, TooLarge
from firth.queries.base import Query

CHARACTERS_PER_LOOKUP = 8
LOOKUPS_PER_SPELLING_SEARCH = 25
# A request executes in slices of at most this cost, unless a single item costs more.
MAX_SLICE_COST = 20_000


def _measure_size(values: Iterable[Any]) -> int:
    """Return the size of JSON `values` in characters, plus one lookup's worth for each string."""
    size = 0
    for value in values:
        if type(value) is str:
            size += CHARACTERS_PER_LOOKUP + len(value)
        elif type(value) is list:
            size += sum([CHARACTERS_PER_LOOKUP + len(v) if type(v) is str else 1 for v in value])
        else:
            size += 1
    return size


def estimate_input_cost(items: Sequence[Any], shared_fields: dict[str, Any]) -> int:
    """Return the cost of the raw input, since parsing copies `shared_fields` into every item."""
    size = _measure_size(items) + len(items) * _measure_size(shared_fields.values())
    uses_spelling = shared_fields.get("oov") == "spelling"
    for item in items:
        if type(item) is dict and item:
            size += _measure_size(item.values())
            uses_spelling |= item.get("oov") == "spelling"
    return size // CHARACTERS_PER_LOOKUP * (LOOKUPS_PER_SPELLING_SEARCH if uses_spelling else 1)


def estimate_json_cost(body: bytes) -> int:
    """Return the cost of the values in `body` without parsing it, which holds the GIL throughout."""
    characters = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    is_quote = characters == ord('"')
    syntax = characters[~np.logical_xor.accumulate(is_quote)]
    strings, commas, lists, objects = (np.count_nonzero(syntax == byte) for byte in b'",[{')
    return int(strings + lists + objects + commas // CHARACTERS_PER_LOOKUP)


def split_by_cost(items: slice, cost: int, estimate_cost: Callable[[slice], int]) -> list[slice]:
    """Split `items`, which cost `cost` in total, into slices of at most `MAX_SLICE_COST`."""
    count = items.stop - items.start
    if cost <= MAX_SLICE_COST or count <= 1:
        return [items]
    step = max(count * MAX_SLICE_COST // cost, 1)
    parts = (slice(i, min(i + step, items.stop)) for i in range(items.start, items.stop, step))
    return [
        piece for part in parts for piece in split_by_cost(part, estimate_cost(part), estimate_cost)
    ]


def check_batch_size(items: Any, parameter: str, max_batch: int) -> None:
    if not isinstance(items, list):
        raise InvalidRequest(f"{parameter}: expected a list, got {type(items).__name__}", parameter)
    if len(items) > max_batch:
        raise TooLarge(
            f"{parameter}: expected at most {max_batch:,} items, got {len(items):,};"
            " send several smaller requests",
            parameter,
        )


def check_cost(cost: int, max_cost: int) -> int:
    if cost > max_cost:
        raise TooLarge(
            f"the request costs {cost:,} word lookups, and --max-work allows {max_cost:,};"
            " send several smaller requests"
        )
    return cost


def check_result_count(
    query: Query | FirthError, parameter: str, max_count: int
) -> Query | FirthError:
    """Return `query`, or an error to replace it if its `parameter` exceeds `max_count`."""
    if isinstance(query, Query) and getattr(query, parameter) > max_count:
        return InvalidRequest(
            f"{parameter}: expected at most {max_count:,}, got {getattr(query, parameter):,}",
            parameter,
        )
    return query
