"""Grouping of rows into baskets or sequences, by an external merge sort."""

import heapq
import marshal
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from itertools import batched, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from xxhash import xxh3_64_intdigest

from firth.errors import BadFile, quote_text
from firth.text.tokenizer import escape_id
from firth_trainer.readers.fields import Values, format_scalar
from firth_trainer.readers.tables import parse_number

# A run of this many rows is grouped in memory, and read back from disk in batches of groups.
RUN_ROWS, BATCH_GROUPS = 500_000, 64

_INTEGER = re.compile(r"[-+]?\d{1,30}")
# The unambiguous formats besides ISO 8601. The last one used is first, since a failed try is slow.
_date_formats = [
    f"{day} {time}".strip()
    for day in ("%Y/%m/%d", "%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "")
    for time in ("%H:%M:%S", "%H:%M", "", "%H:%M:%S.%f")
]
_escape_cached_id = lru_cache(1 << 16)(escape_id)

# The group, the sort key, and the row's items separated by spaces.
type GroupedRow = tuple[str, float, str]
# The hash of the group, the group, and the sort key and items of each of its rows.
type Group = tuple[int, str, list[tuple[float, str]]]


def parse_grouped_row(values: Values) -> GroupedRow | None:
    """Convert a record's items, group and optional sort key. Return None if any is missing."""
    if isinstance(values[0], list | tuple):
        items = " ".join(filter(None, map(escape_id, map(format_scalar, values[0]))))
    else:
        items = _escape_cached_id(format_scalar(values[0]))
    group = format_scalar(values[1]).strip()
    # pandas writes integer keys as floats if any is missing. Items stay: 250.0 may be a code.
    if group.endswith(".0") and _INTEGER.fullmatch(group[:-2]):
        group = group[:-2]
    order = _parse_order_key(values[2]) if len(values) > 2 else 0
    return (group, order, items) if items and group and order is not None else None


def _parse_order_key(value: Any) -> float | None:
    """Return a number that sorts as the number, date or time `value` does, or None if it is missing."""
    text = value.isoformat() if isinstance(value, date) else format_scalar(value).strip()
    return _parse_order_text(text) if text else None


@lru_cache(1024)
def _parse_order_text(text: str) -> float:
    if _INTEGER.fullmatch(text):
        return int(text)  # Nanoseconds exceed the precision of a float.
    if (number := parse_number(text)) is not None:
        return number
    moment = _parse_date(text.removesuffix(" UTC"))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parse_date(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    for index, date_format in enumerate(_date_formats):
        with suppress(ValueError):
            moment = datetime.strptime(text, date_format)
            _date_formats.insert(0, _date_formats.pop(index))
            return moment
    raise BadFile(
        f"--order-by: expected a number or a date such as 2024-01-31 13:05, got"
        f" {quote_text(text)}; write dates with the year first, since 01/02/2024 is ambiguous"
    )


def _group_run(rows: Iterable[GroupedRow]) -> list[Group]:
    """Return the groups of `rows` in order of their hashes, which shuffles them reproducibly."""
    rows_by_group = defaultdict(list)
    for group, order, items in rows:
        rows_by_group[group].append((order, items))
    return sorted(
        (xxh3_64_intdigest(group.encode()), group, members)
        for group, members in rows_by_group.items()
    )


def _spill_run(groups: list[Group], file: IO[bytes]) -> Iterator[Group]:
    """Append `groups` to `file`, and return an iterator that reads them back."""
    extents = []
    for batch in batched(groups, BATCH_GROUPS, strict=False):
        offset = file.tell()
        extents.append((file.write(marshal.dumps(batch)), offset))
    file.flush()
    return (
        group for extent in extents for group in marshal.loads(os.pread(file.fileno(), *extent))
    )


def group_items(
    rows: Iterable[GroupedRow], is_ordered: bool, work_directory: Path | None
) -> Iterator[str]:
    """Yield each group's items: by sort key if `is_ordered`, else each once in a shuffled order.

    The order of `rows` affects only items with equal sort keys. Memory holds one run or one group.
    """
    rows, runs = iter(rows), []
    with tempfile.TemporaryFile(dir=work_directory) as file:
        while groups := _group_run(islice(rows, RUN_ROWS)):
            runs.append(_spill_run(groups, file))
            del groups
        get_key = itemgetter(0, 1)
        for (seed, _), parts in groupby(heapq.merge(*runs, key=get_key), get_key):
            members = [member for _, _, part in parts for member in part]
            if is_ordered:
                yield " ".join(items for _, items in sorted(members, key=itemgetter(0)))
            else:
                distinct = set(" ".join(map(itemgetter(1), members)).split())
                yield " ".join(
                    sorted(distinct, key=lambda item: xxh3_64_intdigest(item.encode(), seed))
                )
