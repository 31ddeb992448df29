"""A reader for test collections in BEIR's layout: documents, queries and relevance judgements."""

import logging
from pathlib import Path
from typing import NamedTuple

from firth.errors import BadFile, quote_text
from firth_trainer.readers.decoding import read_lines
from firth_trainer.readers.fields import find_named_field, format_scalar, format_text
from firth_trainer.readers.json_records import parse_json_lines
from firth_trainer.readers.report import FileContext
from firth_trainer.readers.tables import build_row_error, parse_number, read_table

JUDGEMENT_FILES = ("qrels/test.tsv", "qrels.tsv", "qrels/dev.tsv", "qrels.txt", "qrels.csv")
ID_FIELDS = ("_id", "doc_id", "query_id")

log = logging.getLogger(__name__)


class Collection(NamedTuple):
    documents: list[str]
    queries: list[str]
    """The queries that have a relevant document."""
    gains: list[dict[int, float]]
    """For each query, the positive grade of each relevant document, by its index."""
    excluded: list[int | None]
    """For each query, the document that has its id and its text, and so is no result."""


def _find_file(directory: Path, *names: str) -> Path:
    paths = (directory / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    if path := next(filter(Path.is_file, paths), None):
        return path
    raise BadFile(
        f"{directory} has no {names[0]}; expected a directory in BEIR's layout, with corpus.jsonl,"
        " queries.jsonl and qrels/test.tsv or qrels.tsv"
    )


def _read_texts(path: Path, encoding: str) -> dict[str, str]:
    """Return the title and text of each record, by its id."""
    texts: dict[str, str] = {}
    records = parse_json_lines(read_lines(path, encoding), FileContext(str(path), {}))
    for number, record in enumerate(records, 1):
        id_field = next(filter(None, (find_named_field(record, name) for name in ID_FIELDS)), None)
        text_fields = list(filter(None, (find_named_field(record, n) for n in ("title", "text"))))
        try:
            key = format_scalar(record[id_field]).strip() if id_field else ""
            text = " ".join(format_text(record[name]) for name in text_fields).strip()
        except TypeError:
            key = ""
        if not key or not text_fields:
            raise BadFile(f"{path}, record {number}: expected the strings `_id` and `text`")
        if texts.setdefault(key, text) != text:
            raise BadFile(f"{path}, record {number}: the _id {quote_text(key)} is repeated")
    return texts


def _read_judgements(path: Path, encoding: str) -> list[tuple[str, str, float]]:
    """Return (query id, document id, grade) for rows of three cells, or of TREC's four."""
    judgements = []
    for row in read_table(path, encoding):
        cells = row.cells[0].split() if len(row.cells) == 1 else row.cells
        grade = parse_number(cells[-1]) if len(cells) in (3, 4) else None
        if grade is not None:
            judgements.append((cells[0], cells[-2], grade))
        elif judgements:  # Earlier rows are the header.
            raise build_row_error(path, row, "a query id, a document id and a score")
    return judgements


def read_collection(directory: Path, encoding: str = "utf-8") -> Collection:
    documents, queries = (
        _read_texts(_find_file(directory, name), encoding)
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    path = _find_file(directory, *JUDGEMENT_FILES)
    indexes = {key: index for index, key in enumerate(documents)}
    gains: dict[str, dict[int, float]] = {}
    unmatched_count = 0
    for query_id, document_id, grade in _read_judgements(path, encoding):
        if query_id not in queries or document_id not in indexes:
            unmatched_count += 1
        elif grade > 0:
            gains.setdefault(query_id, {})[indexes[document_id]] = grade
    if not gains:
        raise BadFile(
            f"{path} judges no document relevant; expected rows of a query's _id, a document's"
            " _id and a positive score"
        )
    if unmatched_count:
        log.warning("%s: skipped %d judgements with an unknown id", path, unmatched_count)
    excluded = [
        indexes[key]
        if documents.get(key) == queries[key] and indexes[key] not in relevant
        else None
        for key, relevant in gains.items()
    ]
    texts = list(documents.values())
    return Collection(texts, [queries[key] for key in gains], list(gains.values()), excluded)
