"""Parsing of delimited tables, with detection of the delimiter, the header and missing values."""

import csv
import logging
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from firth.errors import BadFile, quote_text
from firth.storage.model_directory import StrPath
from firth_trainer.readers.decoding import MAX_RECORD_LENGTH, decode_lines, open_stream
from firth_trainer.readers.fields import SAMPLE_RECORDS, format_text
from firth_trainer.readers.parquet import is_parquet, read_parquet_rows
from firth_trainer.readers.report import FileContext, format_count

# Titles often precede a header, so this many leading rows are searched for it.
HEADER_SEARCH_ROWS = 20
SAMPLE_LENGTH = 100_000
# How spreadsheets, R, pandas and databases write a missing value.
MISSING_MARKERS = frozenset(
    ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"]
)
# Unclosed quotes may cause this many lines to be parsed again, and 10 more for each line read.
MAX_REPARSED_LINES = 1_000_000

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
_COMMENT = re.compile(r'\s*"?(#(?:[\s#]|$)|//|sep=.$)')
# In order of priority. In a line with spaces, a comma between digits is a decimal comma.
_DELIMITER_PATTERNS = {
    "\t": r"\S.*\t.*\S|\t\t",
    ";": ";",
    "|": r"\|",
    ",": r"(?<!\d),|,(?!\d)|^\S*,\S*$",
}
_MALFORMED_NUMBER = re.compile(r"(?i)#?n/?a|nan|null|none|[-+]?inf|[-–?]*|#\S+[!?]|[\W\d]*\d.*")

log = logging.getLogger(__name__)


class Row(NamedTuple):
    line_number: int
    cells: list[str]
    is_title: bool = False
    """Whether the row lacks the table's delimiter."""
    column_count: int = 0
    """The number of cells in the file, including the empty ones at the end."""

    def get_cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def find_columns(self, patterns: Iterable[str]) -> list[int]:
        """Return the first column that matches each regular expression, ignoring case.

        A pattern that matches no whole cell is omitted from the result.
        """
        matches = (
            [i for i, cell in enumerate(self.cells) if re.fullmatch(pattern, cell, re.IGNORECASE)]
            for pattern in patterns
        )
        return [columns[0] for columns in matches if columns]


class Header(NamedTuple):
    """The result of `find_header`. Without a header: index 0, no columns, and all rows as body."""

    row_index: int
    columns: list[int]
    body: list[Row]


def find_header(
    rows: list[Row],
    find_columns: Callable[[Row], list[int]],
    min_columns: int = 1,
    max_rows: int = HEADER_SEARCH_ROWS,
) -> Header:
    """Return the first of `rows[:max_rows]` in which `find_columns` finds at least `min_columns`."""
    for index, columns in enumerate(map(find_columns, rows[:max_rows])):
        if len(columns) >= min_columns:
            return Header(index, columns, rows[index + 1 :])
    return Header(0, [], rows)


def find_numeric_columns(rows: list[Row], width: int) -> list[int]:
    """Return those of the first `width` columns in which most rows have a number."""
    return [
        column
        for column in range(width)
        if 2 * sum(parse_number(row.get_cell(column)) is not None for row in rows) > len(rows)
    ]


def build_row_error(path: StrPath, row: Row, expected: str) -> BadFile:
    actual = quote_text(" | ".join(row.cells))
    return BadFile(f"{path}, line {row.line_number}: expected {expected}, got {actual}")


def parse_number(cell: str) -> float | None:
    """Return the number in `cell`, written with a decimal point or comma, or None."""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def is_missing_number(cell: str) -> bool:
    return cell in MISSING_MARKERS or cell.lower() in ("na", "n.a.", "-", "–", "—", "?", ".")


def skip_incomplete_rows(
    path: StrPath, rows: list[Row], text_columns: list[int], number_columns: list[int]
) -> list[Row]:
    """Return the rows that have no missing value in these columns, and log how many do.

    Only an empty text is missing, since `null` and `none` are words too.
    """
    complete = [
        row
        for row in rows
        # Without a delimiter, a short row does not show which value is missing.
        if (row.column_count == 1 and len(row.cells) <= max(text_columns + number_columns))
        or (
            all(map(row.get_cell, text_columns))
            and not any(is_missing_number(row.get_cell(i)) for i in number_columns)
        )
    ]
    log_skipped_rows(path, len(rows) - len(complete))
    return complete


def log_skipped_rows(path: StrPath, count: int) -> None:
    if count:
        log.warning("%s: skipped %s with a missing value", path, format_count(count, "row"))


def get_mode(values: Iterable[int]) -> int:
    """Return the commonest of `values`, the first in a tie, or 0 if there are none."""
    counts = Counter(values)
    return max(counts, key=counts.__getitem__, default=0)


def is_column_name(cell: str) -> bool:
    """Return whether `cell` can name a numeric column: it is no missing or malformed number."""
    return not _MALFORMED_NUMBER.fullmatch(cell)


def parse_rows(
    lines: Iterator[str], line_number: int, delimiter: str, report_error: Callable[[int, str], None]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and cells. In a TSV, an unbalanced quote is literal text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
    consumed: list[str] = []
    # Lines that an unbalanced quote consumed, to be parsed again.
    pending: deque[str] = deque()

    def feed_lines() -> Iterator[str]:
        while line := pending.popleft() if pending else next(lines, ""):
            consumed.append(line)
            yield line

    reparsed_count = 0
    while True:
        try:
            for row in csv.reader(
                feed_lines(), delimiter=delimiter, strict=True, skipinitialspace=True
            ):
                yield line_number, row
                line_number += len(consumed)
                consumed.clear()
            return
        except csv.Error:
            is_bounded = reparsed_count < MAX_REPARSED_LINES + 10 * line_number
            if delimiter == "\t" and is_bounded:
                yield line_number, consumed[0].rstrip("\n").split(delimiter)
            else:
                report_error(line_number, "a quoted field is not closed properly")
            if not is_bounded:
                line_number += len(consumed) - 1
                del consumed[1:]
            reparsed_count += len(consumed) - 1
            line_number += 1
            pending.extendleft(reversed(consumed[1:]))
            consumed.clear()


def sample_rows(text: str, delimiter: str) -> list[Row]:
    """Return the first well-formed rows of `text` that are neither blank nor comments."""
    *lines, last_line = text.split("\n", 10 * SAMPLE_RECORDS)
    if (len(text) < SAMPLE_LENGTH and "\n" not in last_line) or not lines:
        lines.append(last_line)  # Otherwise it may be incomplete.
    parsed = parse_rows((line + "\n" for line in lines), 1, delimiter, lambda *_: None)
    rows = (Row(number, cells) for number, cells in parsed if any(map(str.strip, cells)))
    return list(islice((row for row in rows if not _is_preamble(row, lines)), SAMPLE_RECORDS))


def _is_preamble(row: Row, lines: list[str]) -> bool:
    return (
        row.line_number <= HEADER_SEARCH_ROWS
        and bool(_COMMENT.match(lines[row.line_number - 1]))
        and len(row.cells) < 3
    )


def detect_delimiter(text: str, candidates: Iterable[str] = _DELIMITER_PATTERNS) -> str | None:
    """Return the candidate that best splits the first rows of `text` into columns, or None."""
    samples = {delimiter: sample_rows(text, delimiter) for delimiter in candidates}
    row_count = max(map(len, samples.values()), default=0)

    def score_delimiter(delimiter: str) -> tuple[float, ...]:
        widths = [len(row.cells) for row in samples[delimiter] if len(row.cells) > 1]
        width = get_mode(widths)
        head = text[:SAMPLE_LENGTH]
        # In prose, a space follows each comma and semicolon.
        is_punctuation = 10 * head.count(f"{delimiter} ") > 9 * head.count(delimiter)
        return (
            2 * len(widths) > row_count,
            not is_punctuation,
            2 * widths.count(width) > row_count,
            delimiter == "\t" and bool(widths),
            width,
            widths.count(width),
        )

    splitting = [d for d, rows in samples.items() if any(len(row.cells) > 1 for row in rows)]
    return max(splitting, key=score_delimiter, default=None)


def read_table(path: StrPath, encoding: str) -> list[Row]:
    """Return the rows that are neither blank nor comments, without trailing empty cells."""
    with open_stream(path) as stream:
        if is_parquet(stream):
            values = read_parquet_rows(stream)
            return _clean_rows(enumerate((list(map(_format_cell, row)) for row in values), 1), True)
        lines = ["\n" if _COMMENT.match(line) else line for line in decode_lines(stream, encoding)]
    nonblank = [line.rstrip("\n") for line in lines if line.strip()]
    candidates = [
        delimiter
        for delimiter, pattern in _DELIMITER_PATTERNS.items()
        if 2 * sum(map(bool, map(re.compile(pattern).search, nonblank))) > len(nonblank)
    ]
    if not candidates:
        return _clean_rows(enumerate(([line] for line in lines), 1), False)
    delimiter = detect_delimiter("".join(lines[:1000]), candidates) or candidates[0]
    report_error = FileContext(str(path), {}).report_bad_record
    return _clean_rows(parse_rows(iter(lines), 1, delimiter, report_error), True)


def _format_cell(value: object) -> str:
    try:
        return format_text(value)
    except TypeError, UnicodeError:  # A column of objects or binary data, which no caller reads.
        return ""


def _clean_rows(parsed_rows: Iterable[tuple[int, list[str]]], is_delimited: bool) -> list[Row]:
    rows: list[Row] = []
    for line_number, fields in parsed_rows:
        cells = fields[0].strip().strip('"').split() if len(fields) == 1 else fields
        cells = [" ".join(cell.split()) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        # Above the first row, `#text` is a comment too, unless the row ends with a number.
        if cells and (rows or not cells[0].startswith("#") or parse_number(cells[-1]) is not None):
            rows.append(Row(line_number, cells, is_delimited and len(fields) == 1, len(fields)))
    return rows
