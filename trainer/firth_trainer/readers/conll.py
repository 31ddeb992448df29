"""Tagged sentences in CoNLL, where the tag is the last column, and CoNLL-U, where it is UPOS."""

import re
from collections.abc import Iterable, Iterator
from itertools import batched, chain, groupby, islice

from firth.errors import quote_text
from firth_trainer.readers.report import FileContext

CONLL_SUFFIXES = (".conll", ".conllu", ".conllx", ".iob", ".iob2", ".bio")
CONLLU_COLUMNS, CONLLU_FORM, CONLLU_TAG = 10, 1, 3
SAMPLE_LINES, MAX_SENTENCE_LINES = 100, 100_000

_CONLLU_ROW = re.compile(r"\d+(?:[-.]\d+)?(?:\t[^\t]*){9}")
_CHUNK_TAG = re.compile(r"O|[BIESLUM]-\S+")
_PART_OF_SPEECH_TAG = re.compile(r"[A-Z]{1,6}\$?|[^\w\s]{1,2}|-[A-Z]+-")

# (token, tag) pairs.
type Sentence = list[tuple[str, str]]


def _split_cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()


def looks_like_conll(first_block: str) -> bool:
    """Return whether each line is a token with its tags, and blank lines separate sentences."""
    lines = [line.strip() for line in first_block.lstrip().split("\n", SAMPLE_LINES)[:-1]]
    if lines and lines[0].startswith("-DOCSTART-"):
        return True
    token_lines = [line for line in lines if line and not line.startswith("#")]
    rows = list(map(_split_cells, token_lines))
    if len(rows) < 3 or any(len(row) != len(rows[0]) or len(row) < 2 for row in rows):
        return False
    if all(map(_CONLLU_ROW.fullmatch, token_lines)):
        # A table of ten columns may number its rows too, but has no column of `_`.
        return rows[0][0].startswith("1") and all("_" in row for row in rows)
    tags = [row[-1] for row in rows]
    if any(" " in row[0] for row in rows):
        return False
    return all(map(_CHUNK_TAG.fullmatch, tags)) or (
        0 < 2 * lines.count("") < len(rows)
        and all(map(_PART_OF_SPEECH_TAG.fullmatch, tags))
        and any(map(str.isupper, tags))
        and any(row[0].islower() for row in rows)
    )


def _parse_line(
    line_number: int, line: str, is_conllu: bool, context: FileContext
) -> tuple[str, str] | None:
    """Return a line's token and tag, or None for a comment or marker. In CoNLL, `#` is a token."""
    cells = _split_cells(line)
    if cells[0] == "-DOCSTART-" or (line.startswith("#") and (is_conllu or " = " in line)):
        return None
    if len(cells) < (CONLLU_COLUMNS if is_conllu else 2):
        context.report_bad_record(
            line_number, f"expected a token and its tag, got {quote_text(line)}"
        )
        return None
    if is_conllu:
        return (cells[CONLLU_FORM], cells[CONLLU_TAG]) if cells[0].isdecimal() else None
    return cells[0], cells[-1]


def read_sentences(lines: Iterable[str], context: FileContext) -> Iterator[Sentence]:
    stripped = map(str.strip, lines)
    head = list(islice(stripped, SAMPLE_LINES))
    is_conllu = any(map(_CONLLU_ROW.fullmatch, head))
    for is_blank, group in groupby(enumerate(chain(head, stripped), 1), lambda pair: not pair[1]):
        for batch in () if is_blank else batched(group, MAX_SENTENCE_LINES, strict=False):
            tokens = (_parse_line(number, line, is_conllu, context) for number, line in batch)
            if sentence := list(filter(None, tokens)):
                yield sentence
