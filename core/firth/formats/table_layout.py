"""Inference of a text table's delimiter, header, key column and value columns from its first lines."""

import csv
import re
import statistics
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from firth.errors import BadFile
from firth.formats.base import BLOCK_BYTES, CONTROL_BYTE, Cursor, UnknownFormat
from firth.formats.word2vec import NUMBER

SAMPLE_ROWS = 24
MISSING_VALUES = (b"", b"NA", b"#N/A")

_INTEGER = re.compile(rb"[-+]?\d+")
KEY_NAME = re.compile(rb"(?i)(?:word|token|term|key|label|name|text|item|node|vocab)s?|(?:.*_)?id")
_NUMBERED_NAME = re.compile(rb"\D*\d+(?:\.0+)?")
_STATISTIC_NAME = re.compile(rb"(?i)count|freq|weight|score|idf|norm|prob")
_LIST_SEPARATOR = re.compile(rb"[\s,]+")
# R's `write.table` escapes a quote with a backslash, but does not escape a backslash.
_ESCAPED_QUOTE = re.compile(rb'\\"(?=[^"]*")')

type Cells = list[bytes]


class Dialect(NamedTuple):
    delimiter: bytes
    has_list: bool = False
    """Whether the last cell holds the whole vector, such as `[0.1, 0.2]`."""
    has_backslash_escapes: bool = False

    def split_cells(self, line: bytes) -> Cells:
        line = line.strip() if self.delimiter == b" " else line.rstrip(b"\r\n")
        cells = self._split_quoted(line) if b'"' in line else None
        cells = cells or line.split(self.delimiter.strip(b" ") or None) or [b""]
        if self.has_list:
            cells[-1:] = _LIST_SEPARATOR.split(cells[-1].strip(b"[]() "))
        return cells

    def _split_quoted(self, line: bytes) -> Cells | None:
        """Return the cells of `line`, or None if its quotes are unbalanced and therefore literal."""
        if self.has_backslash_escapes:
            line = _ESCAPED_QUOTE.sub(b'""', line)
        # Latin-1 maps each byte to one character, so the keys' encoding is preserved.
        lines, delimiter = [line.decode("latin-1")], self.delimiter.decode()
        with suppress(csv.Error):
            cells = next(csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True))
            return "\n".join(cells).encode("latin-1").split(b"\n")
        return None

    def normalize_number(self, cell: bytes) -> bytes:
        """Return `cell` without padding, and with a decimal point in place of a decimal comma."""
        return cell.strip() if self.has_list else cell.strip().replace(b",", b".")

    def is_number(self, cell: bytes) -> bool:
        return bool(NUMBER.fullmatch(self.normalize_number(cell)))

    def is_fraction(self, cell: bytes) -> bool:
        return self.is_number(cell) and not _INTEGER.fullmatch(cell.strip())


# In order of priority.
_DIALECTS = [
    Dialect(delimiter, has_list)
    for has_list in (False, True)
    for delimiter in (b"\t", b";", b"|", b",", b" ")
]


class TableLayout(NamedTuple):
    dialect: Dialect
    header_bytes: int
    """The length of the title and header lines."""
    width: int
    key_column: int | None
    value_columns: slice
    is_glove: bool = False
    """Whether each line is an unquoted key and its numbers, separated by whitespace."""

    @property
    def dim(self) -> int:
        return len(range(self.width)[self.value_columns])


class _Sample:
    """The first lines as `dialect` splits them. `body` is those with the commonest cell count."""

    def __init__(self, dialect: Dialect, lines: list[bytes]) -> None:
        self.dialect, self.rows = dialect, [dialect.split_cells(line) for line in lines]
        self.width = statistics.mode(map(len, reversed(self.rows)))
        self.body = [row for row in self.rows if len(row) == self.width]
        self.numeric_columns, self.fraction_columns = [], set()
        for column, cells in enumerate(zip(*self.body, strict=True)):
            values = [cell for cell in cells if cell.strip() not in MISSING_VALUES]
            if values and 2 * sum(map(dialect.is_number, values)) >= len(values):
                self.numeric_columns.append(column)
                if any(map(dialect.is_fraction, values)):
                    self.fraction_columns.add(column)

    def get_score(self) -> tuple[bool, int]:
        # Integers count only in a table without fractions, since a key may end with one.
        return bool(self.fraction_columns), len(self.fraction_columns or self.numeric_columns)

    def count_header_rows(self) -> int:
        """Return the number of leading rows that are titles or column names."""

        def is_title(row: Cells) -> bool:
            number_count = sum(map(self.dialect.is_number, row))
            return 2 * number_count < len(self.numeric_columns) and not any(
                map(self.dialect.is_fraction, row)
            )

        count = len(list(takewhile(is_title, self.rows[:-1])))
        return count + (count + 1 < len(self.rows) and self._is_numbered_header(self.rows[count]))

    def _is_numbered_header(self, row: Cells) -> bool:
        """Return whether `row` names the columns 0, 1, 2 and so on, as pandas does."""
        numbers = [cell for cell in row if self.dialect.is_number(cell)]
        names = [cell.strip() for cell in row if not self.dialect.is_number(cell)]
        if not (_are_row_numbers(numbers) and self.fraction_columns):
            return False
        # A short vector can be 1, 2, 3, so its key must be a usual column name.
        is_long = len(numbers) >= (8 if self.dialect.delimiter == b" " else 3)
        return is_long or all(not name or KEY_NAME.fullmatch(name) for name in names)


def _are_row_numbers(cells: Cells) -> bool:
    """Return whether `cells` count up from 0 or 1."""
    numbers = [float(cell) if NUMBER.fullmatch(cell.strip()) else None for cell in cells]
    return bool(cells) and numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))


def _find_value_columns(sample: _Sample, names: Cells, first_cells: Cells) -> list[int]:
    """Return the numeric columns. If most have numbered names, such as `V1`, omit ids and counts."""
    columns = [column for column in sample.numeric_columns if column]
    if not (names and KEY_NAME.fullmatch(names[0])) and _is_value_column(first_cells, sample):
        columns.insert(0, 0)
    if len(names) != sample.width:
        return columns
    numbered = {column for column in columns if _NUMBERED_NAME.fullmatch(names[column])}
    if 2 * len(numbered) <= len(columns):
        return columns
    return [
        column
        for column in columns
        if column in numbered
        or (column in sample.fraction_columns and not _STATISTIC_NAME.search(names[column]))
    ]


def _is_value_column(cells: Cells, sample: _Sample) -> bool:
    """Return whether the first column, which has no name, holds vector components and not keys."""
    dialect = sample.dialect
    numbers = [cell for cell in cells if dialect.is_number(cell) or cell in MISSING_VALUES]
    if 10 * len(numbers) < 9 * len(cells):
        return False
    # Ids are distinct integers beside fractions.
    return (
        2 * sum(map(dialect.is_fraction, cells)) >= len(cells)
        or 2 * len(set(cells)) <= len(cells)
        or not sample.fraction_columns
    )


def infer_layout(cursor: Cursor, expects_keys: bool) -> TableLayout | None:
    """Return the layout of the table at `cursor`, or None if it has no numeric columns.

    If `expects_keys` is false, a column of row numbers is not taken for the keys.
    """
    block = cursor.peek(BLOCK_BYTES)
    all_lines = block.splitlines(keepends=True)[: -1 if len(block) == BLOCK_BYTES else None]
    line_numbers = [i for i, line in enumerate(all_lines) if line.strip(b' \t\r\n,;|"')]
    lines = [all_lines[i] for i in line_numbers]
    head = lines[:SAMPLE_ROWS]
    if not head or 100 * len(CONTROL_BYTE.findall(block[:4096])) > max(len(block[:4096]), 1000):
        return None
    is_quoted = all(line.startswith(b'"') for line in head[len(head) // 2 :])
    sample = max(
        (
            _Sample(
                dialect._replace(has_backslash_escapes=is_quoted and dialect.delimiter.isspace()),
                head,
            )
            for dialect in _DIALECTS
            if dialect.delimiter in head[-1] or dialect.delimiter == b" "
        ),
        key=_Sample.get_score,
    )
    if not sample.numeric_columns:
        return None
    header_count, dialect = sample.count_header_rows(), sample.dialect
    names = [name.strip() for name in sample.rows[header_count - 1]] if header_count else []
    # R omits the name of the column of row names.
    names = [b""] * (len(names) == sample.width - 1) + names
    if len(names) != sample.width or dialect.has_list:
        names = []
    sample = _Sample(dialect, head[header_count:])
    # A sorted vocabulary starts with numbers, so the first column is sampled through the whole block.
    first_cells = [row[0] for row in sample.rows] + [
        dialect.split_cells(line)[0] for line in lines[SAMPLE_ROWS :: len(lines) // 100 + 1]
    ]
    if not (values := _find_value_columns(sample, names, first_cells)):
        return None
    layout = TableLayout(
        dialect,
        sum(map(len, all_lines[: line_numbers[header_count]])) if header_count else 0,
        sample.width,
        0,
        slice(values[0], values[-1] + 1),
    )
    is_plain = not (header_count or is_quoted or dialect.has_list or 0 in values) and expects_keys
    if (
        is_plain
        and (dialect.delimiter == b" " or (dialect.delimiter == b"\t" and values[0] == 1))
        and b"," not in b"".join(sample.body[-1][layout.value_columns])
    ):
        return layout._replace(is_glove=True)
    if layout.dim != len(values):
        raise UnknownFormat(
            f"{cursor.name} is not a table of vectors: its numeric columns are not adjacent"
        )
    return layout._replace(key_column=_find_key_column(cursor, sample, names, values, expects_keys))


def _find_key_column(
    cursor: Cursor, sample: _Sample, names: Cells, values: list[int], expects_keys: bool
) -> int | None:
    """Return the column of the keys, or None if there are only values and row numbers."""
    columns = {
        column: list(cells)
        for column, cells in enumerate(zip(*sample.body, strict=True))
        if not values[0] <= column <= values[-1] and any(map(bytes.strip, cells))
    }
    # pandas and R write their row numbers as a first column without a name.
    is_index = len(columns) > 1 or not expects_keys or (names and not names[0])
    if is_index and _are_row_numbers(columns.get(0, [])):
        del columns[0]
    texts = [column for column in columns if column not in sample.numeric_columns]
    candidates = texts or list(columns)
    if len(candidates) > 1 and len(names) == sample.width:
        candidates = [
            c for c in candidates if KEY_NAME.fullmatch(names[c]) or not names[c]
        ] or candidates
    if len(candidates) > 1:
        error_class = UnknownFormat if len(values) <= len(candidates) else BadFile
        raise error_class(
            f"{cursor.name}: expected 1 column of words beside the numbers, got {len(candidates)};"
            " name that column `word` in a header, or remove the others"
        )
    return candidates[0] if candidates else None
