"""Readers for downstream tasks: tagged sentences, labelled texts and rated pairs of texts."""

import re
from collections.abc import Iterator
from pathlib import Path

from firth.errors import BadFile, quote_text
from firth_trainer.evaluation.sets import SCORE_NAMES, parse_rated_rows
from firth_trainer.readers.conll import Sentence as Sentence
from firth_trainer.readers.conll import read_sentences
from firth_trainer.readers.decoding import read_lines
from firth_trainer.readers.delimited import TABLE_SUFFIXES
from firth_trainer.readers.fields import TEXT_FIELD_NAMES, TEXT_OPTION, format_text
from firth_trainer.readers.json_records import JSON_SUFFIXES
from firth_trainer.readers.parquet import PARQUET_SUFFIXES
from firth_trainer.readers.records import read_contents
from firth_trainer.readers.report import FileContext
from firth_trainer.readers.tables import (
    MISSING_MARKERS,
    Row,
    build_row_error,
    find_header,
    find_numeric_columns,
    get_mode,
    is_column_name,
    log_skipped_rows,
    read_table,
)

LABEL_NAMES = ("label", "class", "category", "sentiment", "intent", "target", "topic")
MAX_LABELS = 1000
# `None` is a common name for the negative class.
_MISSING_LABELS = MISSING_MARKERS - {"None"}


def read_tagged(path: Path, encoding: str) -> list[Sentence]:
    """Read the sentences of CoNLL (the tag is the last column) or CoNLL-U (the tag is UPOS)."""
    sentences = list(read_sentences(read_lines(path, encoding), FileContext(str(path), {})))
    _check_labels(path, [tag for sentence in sentences for _, tag in sentence])
    return sentences


def _check_labels(path: Path, labels: list[str]) -> None:
    distinct_count = len(set(labels))
    if not labels:
        raise BadFile(f"{path} contains no examples")
    if distinct_count > min(MAX_LABELS, max(len(labels) // 2, 20)):
        raise BadFile(
            f"{path} has {distinct_count:,} different labels, such as {quote_text(labels[-1])}, for"
            f" {len(labels):,} examples; check that the labels are in the expected column"
        )


def _read_without_titles(path: Path, encoding: str) -> list[Row]:
    """Return a table from its first delimited row, which is the header if there is one."""
    rows = read_table(path, encoding)
    width = get_mode(len(row.cells) for row in rows)
    header = find_header(
        rows,
        lambda row: [] if row.is_title else list(range(len(row.cells))),
        min_columns=min(width, 2),
    )
    return rows[header.row_index :]


def _find_column(row: Row, names: tuple[str, ...]) -> int | None:
    return next(iter(row.find_columns(map(re.escape, names))), None)


def _sort_by_word_count(rows: list[Row], columns: list[int]) -> list[int]:
    return sorted(columns, key=lambda i: -sum(len(row.get_cell(i).split()) for row in rows))


def _read_labelled_table(path: Path, encoding: str) -> list[tuple[str, str]]:
    """Return each row's text and label.

    Unless a header names them, labels have the fewest distinct values, and texts the most words.
    """
    rows = _read_without_titles(path, encoding)
    if not rows:
        return []
    label, text = _find_column(rows[0], LABEL_NAMES), _find_column(rows[0], TEXT_FIELD_NAMES)
    width = len(rows[0].cells)
    if label is None and width != 2:
        raise BadFile(f"{path} has {width} columns; name two of them `text` and `label`")
    body = rows if label is None and text is None else rows[1:]
    if label is None:
        label = (
            min(range(2), key=lambda i: len({row.get_cell(i) for row in body}))
            if text is None
            else 1 - text
        )
    if text is None:
        text = _sort_by_word_count(body, [i for i in range(max(width, 2)) if i != label])[0]
    for row in body:
        if len(row.cells) > width or (row.is_title and width > 1):
            raise build_row_error(path, row, f"{width} cells")
    return [(row.get_cell(text), row.get_cell(label)) for row in body]


def _read_labelled_json(path: Path, lines: list[str]) -> list[tuple[str, str]]:
    context = FileContext(str(path), {TEXT_OPTION: None, "label": "label"})
    records = read_contents(iter(["".join(lines)]), ".json", context).records or ()
    try:
        return [(format_text(text), format_text(label)) for text, label in records]
    except TypeError:
        raise BadFile(f"{path}: expected a text and a label, got nested lists or objects") from None


def _parse_labelled_lines(path: Path, lines: list[str]) -> Iterator[tuple[str, str]]:
    for line_number, line in enumerate(lines, 1):
        if fields := line.strip().split(None, 1):
            label, text = fields[0], "".join(fields[1:])
            if text.startswith("__label__"):
                raise BadFile(f"{path}, line {line_number}: expected a text and exactly 1 label")
            yield text, label.removeprefix("__label__")


def read_labelled(path: Path, encoding: str) -> tuple[list[str], list[str]]:
    """Read texts and labels from a table, JSON Lines, or lines that start with their label."""
    suffixes = {suffix.lower() for suffix in path.suffixes}
    is_table = bool(suffixes & {*TABLE_SUFFIXES, *PARQUET_SUFFIXES})
    lines = [] if is_table else read_lines(path, encoding)
    if suffixes & {*JSON_SUFFIXES}:
        examples = _read_labelled_json(path, lines)
    elif is_table or all("\t" in line for line in list(filter(str.strip, lines))[1:]):
        examples = _read_labelled_table(path, encoding)
    else:
        examples = list(_parse_labelled_lines(path, lines))
    complete = [(text, label) for text, label in examples if text and label not in _MISSING_LABELS]
    log_skipped_rows(path, len(examples) - len(complete))
    _check_labels(path, labels := [label for _, label in complete])
    return [text for text, _ in complete], labels


def read_rated(path: Path, encoding: str) -> tuple[list[str], list[str], list[float]]:
    """Read pairs of texts, from the two columns with the most words, and their ratings."""
    rows = _read_without_titles(path, encoding)
    width = get_mode(len(row.cells) for row in reversed(rows))
    numeric = find_numeric_columns(rows, width)
    texts = sorted(_sort_by_word_count(rows, [i for i in range(width) if i not in numeric])[:2])
    if len(texts) < 2 or not numeric:
        raise BadFile(f"{path}: expected 2 texts and a rating on each row")
    column = _find_column(rows[0], (*SCORE_NAMES, "label"))
    if column not in numeric:
        # The STS benchmark's files have a year and an id before the rating.
        column, *others = [i for i in numeric if i > texts[1]] or numeric[-1:]
        if others:
            raise BadFile(
                f"{path}: expected 1 numeric column, got {len(others) + 1}; name the rating"
                " column `score`"
            )
    body = rows[1:] if is_column_name(rows[0].get_cell(column)) else rows
    rated = parse_rated_rows(path, body, [*texts, column])
    return [a for a, _ in rated.pairs], [b for _, b in rated.pairs], rated.ratings
