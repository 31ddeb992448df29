"""Word pairs as vocabulary ranks, from a model's WordNet part or from a file."""

import re
from collections.abc import Iterable

from firth.errors import BadFile
from firth.loaded_model import LoadedModel
from firth.parts.wordnet import WORDNET
from firth.search.resolution import find_joined_rank
from firth.storage.model_directory import StrPath
from firth_trainer.readers.tables import (
    Row,
    build_row_error,
    find_header,
    log_skipped_rows,
    parse_number,
    read_table,
)

type RankPairs = set[tuple[int, int]]

_WORD_COLUMN = re.compile(r"(?i)(word|term|synonym|antonym|opposite)s?[ _]?[\dab]?|w\d|[ab]")


def _symmetrize_pairs(pairs: Iterable[tuple[int | None, int | None]]) -> RankPairs:
    """Return the pairs of two different known words, in both orders."""
    known = {(a, b) for a, b in pairs if a is not None and b is not None and a != b}
    return known | {(b, a) for a, b in known}


def _find_word_columns(row: Row) -> list[int]:
    return [i for i, cell in enumerate(row.cells) if _WORD_COLUMN.fullmatch(cell)]


def read_pairs(model: LoadedModel, file: StrPath | None, encoding: str) -> RankPairs:
    """Read rows of a word and one or more partners. Numbers after the first partner are skipped.

    With a header, only its word columns are read, since the others may be notes.
    """
    rows = read_table(file, encoding) if file else []
    _, columns, body = find_header(rows, _find_word_columns, min_columns=2, max_rows=5)
    pairs: list[tuple[int | None, int | None]] = []
    skipped_count = 0
    for row in body:
        cells = list(filter(None, map(row.get_cell, columns) if columns else row.cells))
        partners = cells[1:2] + [cell for cell in cells[2:] if parse_number(cell) is None]
        if not partners and row.column_count > 1:
            skipped_count += 1
        elif pairs and not partners:
            raise build_row_error(str(file), row, "at least 2 words")
        pairs += [
            (find_joined_rank(model, cells[0]), find_joined_rank(model, partner))
            for partner in partners
        ]
    log_skipped_rows(str(file), skipped_count)
    known_pairs = _symmetrize_pairs(pairs)
    if file and not known_pairs:
        raise BadFile(f"{file} contains no pair of words in the vocabulary of {model.name}")
    return known_pairs


def list_wordnet_pairs(model: LoadedModel, *relations: str) -> list[RankPairs]:
    wordnet = model.get_part(WORDNET)
    ranks = [find_joined_rank(model, term[2:]) for term in wordnet.terms.list_words()]
    known = [term for term, rank in enumerate(ranks) if rank is not None]
    return [
        _symmetrize_pairs(
            (ranks[term], ranks[other])
            for term in known
            for other in wordnet.get_related_terms(relation, term)
        )
        for relation in relations
    ]
