"""The reader and the writer of review tables, in which a person accepts or rejects synonyms."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from firth.errors import BadFile, quote_text
from firth.parts.synonyms import normalize_term
from firth.search.resolution import MAX_WORD_LENGTH
from firth.storage.model_directory import StrPath
from firth_trainer.readers.tables import build_row_error, find_header, read_table

COLUMNS = (
    "keep",
    "word",
    "synonym",
    "score",
    "word_count",
    "synonym_count",
    "inflection",
    "status",
)
REQUIRED_COLUMNS = COLUMNS[:3]
ACCEPT_VALUES, REJECT_VALUES = ("yes", "y", "x", "1", "true"), ("no", "n", "", "0", "false")

# A spreadsheet evaluates a cell that starts with one of these characters as a formula.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

type PairKey = frozenset[str]

log = logging.getLogger(__name__)


class Decision(NamedTuple):
    word: str
    synonym: str
    is_accepted: bool
    notes: Mapping[str, str] = {}
    """The cells of the columns that the reviewer added, by column name."""


def build_pair_key(word: str, synonym: str) -> PairKey:
    """Return the identity of a pair, which ignores order, case, and underscores for spaces."""
    return frozenset(map(normalize_term, (word, synonym)))


def _escape_cell(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _unescape_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def read_decisions(table: StrPath, encoding: str) -> dict[PairKey, Decision]:
    """Return the decision on each pair of `table`, in order. Any rejection of a pair prevails."""
    rows = read_table(table, encoding)
    header = find_header(rows, lambda row: row.find_columns(REQUIRED_COLUMNS), min_columns=3)
    if not header.columns:
        raise BadFile(f"{table}: expected a header with the columns {', '.join(REQUIRED_COLUMNS)}")
    names = list(map(_unescape_cell, rows[header.row_index].cells))
    decisions: dict[PairKey, Decision] = {}
    for row in header.body:
        cells = row._replace(cells=list(map(_unescape_cell, row.cells)))
        keep, word, synonym = map(cells.get_cell, header.columns)
        if keep.lower() not in (*ACCEPT_VALUES, *REJECT_VALUES):
            raise build_row_error(table, row, "yes or no in the `keep` column")
        is_accepted = keep.lower() in ACCEPT_VALUES
        if not all(
            0 < len(term) <= MAX_WORD_LENGTH and "\0" not in term for term in (word, synonym)
        ):
            if is_accepted:
                expected = f"a word and a synonym of at most {MAX_WORD_LENGTH:,} characters"
                raise build_row_error(table, row, expected)
            continue
        notes = {
            name: cell
            for name, cell in zip(names, cells.cells, strict=False)
            if name and cell and name.lower().replace(" ", "_") not in COLUMNS
        }
        key = build_pair_key(word, synonym)
        earlier = decisions.setdefault(key, Decision(word, synonym, is_accepted, notes))
        if earlier.is_accepted != is_accepted:
            log.warning(
                "%s, line %d: %s and %s are both accepted and rejected; treating them as rejected",
                *(table, row.line_number, quote_text(word), quote_text(synonym)),
            )
        decisions[key] = earlier._replace(
            is_accepted=earlier.is_accepted and is_accepted, notes={**notes, **earlier.notes}
        )
    return decisions


def encode_table(rows: Iterable[tuple[Decision, Sequence[object]]]) -> bytes:
    """Return the CSV of `rows`: each is a decision, and its values for the computed columns."""
    rows = list(rows)
    note_names = list(dict.fromkeys(name for decision, _ in rows for name in decision.notes))
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*COLUMNS, *map(_escape_cell, note_names)])
    for (word, synonym, is_accepted, notes), values in rows:
        writer.writerow(
            [
                "yes" if is_accepted else "no",
                *map(_escape_cell, (word, synonym)),
                *values,
                *(_escape_cell(notes.get(name, "")) for name in note_names),
            ]
        )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the BOM to detect UTF-8.
