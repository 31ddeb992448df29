"""Streaming of selected columns from CSV or TSV, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from firth.errors import quote_text
from firth_trainer.readers.fields import (
    Values,
    find_named_field,
    is_prose,
    is_usual_field_name,
    select_fields,
)
from firth_trainer.readers.report import FileContext
from firth_trainer.readers.tables import (
    HEADER_SEARCH_ROWS,
    MISSING_MARKERS,
    Row,
    detect_delimiter,
    get_mode,
    parse_rows,
    sample_rows,
)

TABLE_SUFFIXES = (".csv", ".tsv")

_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:-]*(?: [\w.:-]+){0,2})?")
_NUMBER_START = re.compile(r"\s*[-+.$€£]?\d\S*(?: \S+){0,2}\s*")

type CellKind = Literal["missing", "number", "prose", "name"]


class TableHead(NamedTuple):
    delimiter: str
    header: Row | None
    body: list[Row]
    """The first data rows."""


def _classify_cell(cell: str) -> CellKind:
    if cell.strip() in MISSING_MARKERS:
        return "missing"
    if is_prose(cell):
        return "prose"
    return "number" if _NUMBER_START.fullmatch(cell) else "name"


def _count_filled_cells(row: Row) -> int:
    return sum(map(bool, row.cells))


def _list_column_kinds(rows: list[Row]) -> list[CellKind]:
    """Return each column's commonest kind of value."""
    width = get_mode(len(row.cells) for row in rows)
    columns = (Counter(_classify_cell(row.get_cell(i)) for row in rows) for i in range(width))
    return [max(kinds, key=lambda kind: (kind != "missing", kinds[kind])) for kinds in columns]


def _is_header(row: Row, below: list[Row], column_kinds: list[CellKind], fields: list[str]) -> bool:
    """Return whether `row` names the columns. Without evidence that it does, it is data."""
    if _has_requested_name(row, fields):
        return True
    labels = row.cells[1:] if row.cells[0] == "" else row.cells
    if labels == list(map(str, range(len(labels)))) and "prose" in column_kinds:
        return True  # pandas numbers unnamed columns from 0.
    cell_kinds = list(zip(map(_classify_cell, row.cells), column_kinds, strict=False))
    over_numbers = {kind for kind, column_kind in cell_kinds if column_kind == "number"}
    if over_numbers - {"missing"} == {"number"}:
        return False
    is_above_numbers = "name" in over_numbers and "number" not in over_numbers
    if (
        is_above_numbers
        and all(kind != "number" for kind, _ in cell_kinds)
        and ("prose", "prose") not in cell_kinds
    ):
        return True
    is_repeated = any(
        cell and other.get_cell(i) == cell
        for other in below
        if other.cells != row.cells
        for i, cell in enumerate(row.cells)
    )
    return any(map(is_usual_field_name, row.cells)) and (
        is_above_numbers or not (is_repeated or ("prose", "prose") in cell_kinds)
    )


def parse_table_head(first_block: str, fields: list[str]) -> TableHead:
    """Find the delimiter and the header, which may follow titles but never a data row."""
    delimiter = detect_delimiter(first_block) or ","
    rows = sample_rows(first_block, delimiter)
    if not rows:
        return TableHead(delimiter, None, [])
    # Counted from the end, so that in a tie the titles and the header lose.
    filled_count = get_mode(map(_count_filled_cells, reversed(rows)))
    kinds = _list_column_kinds(rows[:0:-1] or rows)
    headers: list[int] = []
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if _is_header(row, rows[index + 1 :], kinds, fields):
            headers.append(index)
            if _count_filled_cells(row) > 1 and _names_field(row, fields):
                break
        elif _count_filled_cells(row) >= filled_count and _may_be_data(row, kinds):
            break
    if headers:
        # A title can look like a header too, so prefer a row that names a field, then the widest.
        index = max(
            headers, key=lambda i: (_names_field(rows[i], fields), _count_filled_cells(rows[i]), i)
        )
        if (
            _names_field(rows[index], fields)
            or _count_filled_cells(rows[index]) >= filled_count - 1 > 0
        ):
            return TableHead(delimiter, rows[index], rows[index + 1 :])
    start = next(
        i for i, row in enumerate(rows) if _count_filled_cells(row) >= min(filled_count, 2)
    )
    return TableHead(delimiter, None, rows[start:])


def _names_field(row: Row, fields: list[str]) -> bool:
    if all(map(str.isdecimal, fields)):
        return any(map(is_usual_field_name, row.cells))
    return _has_requested_name(row, fields)


def _has_requested_name(row: Row, fields: list[str]) -> bool:
    return any(find_named_field(row.cells, field) for field in fields if not field.isdecimal())


def _may_be_data(row: Row, column_kinds: list[CellKind]) -> bool:
    """Return whether `row` has a number or prose where its column does, or the table has neither."""
    matches = [
        _classify_cell(row.get_cell(column)) == kind
        for column, kind in enumerate(column_kinds)
        if kind in ("number", "prose")
    ]
    return any(matches) or not matches


def looks_like_table(first_block: str, fields: list[str]) -> bool:
    """Return whether a file without a table's suffix has the columns `fields`, or any header."""
    delimiter = detect_delimiter(first_block)
    rows = sample_rows(first_block, delimiter or ",")[:6]
    if not rows:
        return False
    names = rows[0].cells
    if _has_requested_name(rows[0], fields):
        return True
    if len(names) < 2 or len(rows) < 2 or any(len(row.cells) != len(names) for row in rows):
        return False
    if fields:
        return all(map(str.isdecimal, fields))
    if not (all(map(_COLUMN_NAME.fullmatch, names)) and all(names[1:])):
        return False
    # Tabs also separate tokens in plain text, and a space follows the commas of prose.
    is_ambiguous = delimiter == "\t" or f"{delimiter} " in first_block.lstrip().partition("\n")[0]
    return not is_ambiguous or any(map(is_usual_field_name, names))


def is_basket_table(head: TableHead) -> bool:
    """Return whether each row is a list of items: rows differ in length, and no cell is prose."""
    lengths = set(map(_count_filled_cells, head.body))
    cells = [cell for row in head.body for cell in row.cells if cell]
    return (
        not head.header
        and len(lengths) > 2
        and 10 * sum(map(is_prose, cells)) < len(cells)
        and all(all(row.cells[: _count_filled_cells(row)]) for row in head.body)
    )


def read_rows(
    lines: Iterator[str], head: TableHead, context: FileContext
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and cells of each data row of the table that starts with `head`."""
    first_row = head.header or (head.body[0] if head.body else Row(1, []))
    for _ in range(first_row.line_number - 1):
        next(lines)
    header_cells = head.header.cells if head.header else None
    for line_number, cells in parse_rows(
        lines, first_row.line_number, head.delimiter, context.report_bad_record
    ):
        if cells != header_cells and any(cells):
            yield line_number, cells


def read_table_values(
    lines: Iterator[str], head: TableHead, context: FileContext
) -> Iterator[Values]:
    """Yield the selected cells of each row, with None for a missing value."""
    if not (head.header or head.body):
        return
    choices = None
    if head.header:
        names = _make_names_unique(head.header.cells)
    else:
        names = [str(i + 1) for i in range(get_mode(len(row.cells) for row in head.body))]
        examples = zip(names[:30], head.body[0].cells, strict=False)
        choices = ", ".join(f"{name} ({quote_text(cell, 30)})" for name, cell in examples)
    samples = {name: [row.get_cell(i) for row in head.body] for i, name in enumerate(names)}
    columns = list(map(names.index, select_fields(samples, context, choices)))
    width = len(names)
    for line_number, cells in read_rows(lines, head, context):
        if len(cells) != width:
            if width == 1:
                cells = [head.delimiter.join(cells)]
            elif any(cells[width:]):
                context.report_bad_record(
                    line_number,
                    f"expected {width} fields, got {len(cells)};"
                    f" quote text that contains {head.delimiter!r}",
                )
                continue
            cells += [""] * (width - len(cells))
        yield [None if cells[i] in MISSING_MARKERS else cells[i] for i in columns]


def _make_names_unique(cells: list[str]) -> list[str]:
    """Return the header's names, with the column number appended to a repeated one."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        names[f"{cell} ({number})" if cell in names else cell] = None
    return list(names)
