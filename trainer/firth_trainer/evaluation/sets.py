"""Readers for analogy and word similarity sets, as published or as saved by a spreadsheet."""

import math
import re
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from firth.errors import BadFile
from firth.storage.model_directory import StrPath
from firth_trainer.readers.tables import (
    Row,
    build_row_error,
    find_header,
    find_numeric_columns,
    get_mode,
    is_column_name,
    log_skipped_rows,
    parse_number,
    read_table,
    skip_incomplete_rows,
)

# Names of the rating column, in order of priority, for files with several numeric columns.
SCORE_NAMES = (
    "simlex999",
    "average score",
    "human (mean)",
    "similarity",
    "score",
    "mean",
    "average",
    "rating",
)
_ANALOGY_HEADERS = (
    "a b c d",
    "word1 word2 word3 word4",
    "w1 w2 w3 w4",
    "a b c answer",
    "a b c expected",
)


@dataclass(frozen=True)
class AnalogySet:
    name: str
    questions: list[list[str]]
    sections: list[str]
    """The section name of each question."""


@dataclass(frozen=True)
class RatedPairSet:
    name: str
    pairs: list[tuple[str, str]]
    ratings: list[float]


def get_set_name(path: StrPath) -> str:
    return Path(str(path).removesuffix(".gz")).stem


def read_set(path: StrPath, encoding: str = "utf-8") -> AnalogySet | RatedPairSet:
    """Read a set of analogies (rows of four words) or rated pairs (two words and a number)."""
    rows = read_table(path, encoding)
    rated_count = sum(
        any(parse_number(cell) is not None for cell in row.cells) and len(row.cells) > 2
        for row in rows
    )
    if 2 * rated_count >= len(rows) > 0 and not any(map(_is_section_header, rows)):
        return _parse_rated_pairs(path, rows)
    return _parse_analogies(path, rows)


def _is_section_header(row: Row) -> bool:
    return row.cells[0].startswith(":")


def _parse_analogies(path: StrPath, rows: list[Row]) -> AnalogySet:
    analogies, section, skipped_count = AnalogySet(get_set_name(path), [], []), "", 0
    # Rows above the first section header are titles, even if they have four words.
    header = find_header(rows, lambda row: [0] if _is_section_header(row) else [], max_rows=5)
    for row in rows[header.row_index :]:
        words = row.cells[0].split() if len(row.cells) == 1 else row.cells
        names = " ".join(words).lower().replace("word ", "word").replace("_", "")
        has_started = analogies.questions or section
        if _is_section_header(row):
            section = " ".join(row.cells).lstrip(": ")
        elif names in _ANALOGY_HEADERS or (row.is_title and not has_started):
            continue
        elif len(words) == 4 and all(words):
            analogies.questions.append(words)
            analogies.sections.append(section)
        elif row.column_count == 4:
            skipped_count += 1
        elif has_started or len(row.cells) == 3:
            raise build_row_error(path, row, "an analogy of 4 words")
    log_skipped_rows(path, skipped_count)
    if not analogies.questions:
        raise BadFile(
            f"{path} contains neither analogies (4 words) nor pairs (2 words and a rating)"
        )
    return analogies


def _is_rated_pair(row: Row) -> bool:
    # A header may contain numbers too, as the names of its raters' columns.
    is_header = row.cells[-1].lower() in SCORE_NAMES or row.get_cell(2).lower() in SCORE_NAMES
    return (
        len(row.cells) > 2
        and not (row.is_title or is_header)
        and any(parse_number(cell) is not None for cell in (row.cells[0], *row.cells[2:]))
    )


def _is_index_column(rows: list[Row], column: int) -> bool:
    return any(
        all(row.get_cell(column) == str(index) for index, row in enumerate(rows, start))
        for start in (0, 1)
    )


def _select_rating_column(path: StrPath, preamble: list[Row], candidates: list[int]) -> int:
    """Return the candidate that a row of `preamble` names as a rating, or the only one."""
    header = find_header(
        preamble[::-1],
        lambda row: [i for i in row.find_columns(map(re.escape, SCORE_NAMES)) if i in candidates],
    )
    if not header.columns and len(candidates) != 1:
        raise BadFile(
            f"{path}: expected 1 numeric column, got {len(candidates)}; name the rating column"
            " `score`"
        )
    return (header.columns or candidates)[0]


def _parse_rated_pairs(path: StrPath, rows: list[Row]) -> RatedPairSet:
    width = get_mode(len(row.cells) for row in reversed(rows))
    start = next((i for i, row in enumerate(rows) if _is_rated_pair(row)), None)
    if start is None:
        raise build_row_error(path, rows[-1], "2 words and a rating")
    has_header = start and is_column_name(rows[start - 1].get_cell(2))
    names = [cell.lower() for cell in rows[start - 1].cells] if has_header else []
    body = [row for row in rows[start:] if [cell.lower() for cell in row.cells] != names]
    numeric = find_numeric_columns(body, width)
    texts = [i for i in range(width) if i not in numeric and any(row.get_cell(i) for row in body)]
    a, b = texts[:2] if len(texts) >= 2 else (0, 1)
    column = _select_rating_column(
        path,
        rows[:start],
        [i for i in numeric if i > b] or [i for i in numeric if not _is_index_column(body, i)],
    )
    # A full row above the first rating is either the header or a pair with a malformed rating.
    above = list(
        dropwhile(
            lambda row: len(row.cells) != width and row is not rows[start - 1],
            (row for row in rows[:start] if row.get_cell(b) and not row.is_title),
        )
    )
    malformed = [
        row for i, row in enumerate(above) if i or not is_column_name(row.get_cell(column))
    ]
    return parse_rated_rows(path, malformed + body, [a, b, column], max(width, len(names)))


def parse_rated_rows(
    path: StrPath, rows: list[Row], columns: list[int], max_width: float = math.inf
) -> RatedPairSet:
    """Parse `rows`, in which `columns` are the two items of a pair and their rating."""
    rated_pairs = RatedPairSet(get_set_name(path), [], [])
    for row in skip_incomplete_rows(path, rows, columns[:2], columns[2:]):
        first, second, cell = map(row.get_cell, columns)
        rating = parse_number(cell)
        if rating is None or not (first and second) or len(row.cells) > max_width:
            raise build_row_error(path, row, "2 words or texts and a rating")
        rated_pairs.pairs.append((first, second))
        rated_pairs.ratings.append(rating)
    if not rated_pairs.pairs:
        raise BadFile(f"{path} contains no pair with a rating")
    return rated_pairs
