"""Parquet files, read in batches of rows."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, cast

from firth.errors import BadFile
from firth_trainer.readers.fields import (
    SAMPLE_RECORDS,
    Values,
    collect_samples,
    get_values,
    select_fields,
)
from firth_trainer.readers.report import FileContext
from firth_trainer.readers.streams import (
    Stream,
    check_expansion,
    compute_expansion_limit,
    translate_read_errors,
)

PARQUET_SUFFIXES = (".parquet", ".pq")
BATCH_ROWS = 1024


def is_parquet(stream: Stream) -> bool:
    # The magic number, then a page header or, in a file without rows, the footer.
    return stream.peek(5) == b"PAR1\x15" or stream.name.lower().endswith(PARQUET_SUFFIXES)


@contextmanager
def _translate_arrow_errors(name: str) -> Iterator[None]:
    try:
        with translate_read_errors(name):
            yield
    except BaseException as error:  # A Rust panic does not derive from Exception.
        if type(error).__name__ != "PanicException":
            raise
        raise BadFile(f"cannot read {name}: it is corrupt or unsupported ({error})") from None


def _check_footer(path: Path) -> None:
    """Detect a truncated file before arro3 does, which prints a Rust panic."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        if file.read() != b"PAR1":
            raise ValueError("no Parquet footer")


def _read_batches(stream: Stream) -> Iterator[Any]:
    from arro3.io import read_parquet

    with tempfile.NamedTemporaryFile(prefix="firth-") as copy:
        # The schema is at the end, so a pipe or an archive's member is copied to a file first.
        if not stream.path:
            shutil.copyfileobj(stream, copy)
            copy.flush()
        max_bytes, byte_count = compute_expansion_limit(stream.size or copy.tell()), 0
        with _translate_arrow_errors(stream.name):
            _check_footer(path := stream.path or Path(copy.name))
            for batch in read_parquet(path, batch_size=BATCH_ROWS):
                byte_count += batch.nbytes
                check_expansion(stream.name, byte_count, max_bytes)
                yield batch


def _list_records(batch: Any, columns: list[str]) -> Iterator[dict[str, Any]]:
    values = (_list_values(batch.column(column)) for column in columns)
    return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))


def _list_values(array: Any) -> list[Any]:
    from arro3.core import DataType

    # As integers, timestamps sort correctly and need no time zone database.
    if DataType.is_timestamp(array.type):
        array = array.cast(DataType.int64())
    return cast("list[Any]", array.to_pylist())


def read_parquet_rows(stream: Stream) -> Iterator[Values]:
    """Yield the column names, and then each row."""
    with _translate_arrow_errors(stream.name):
        for index, batch in enumerate(_read_batches(stream)):
            if not index:
                yield batch.column_names
            yield from zip(*map(_list_values, batch.columns), strict=True)


def read_parquet_values(stream: Stream, context: FileContext) -> Iterator[Values]:
    """Yield the selected values of each row. Other columns are not converted to Python objects."""
    batches = _read_batches(stream)
    if (first := next(batches, None)) is None:
        return
    with _translate_arrow_errors(stream.name):
        sample = first.slice(0, min(SAMPLE_RECORDS, first.num_rows))
        names = select_fields(collect_samples(_list_records(sample, first.column_names)), context)
        columns = [
            column
            for column in first.column_names
            if any(f"{name}.".startswith(f"{column}.") for name in names)
        ]
        for batch in chain([first], batches):
            yield from (get_values(record, names) for record in _list_records(batch, columns))
