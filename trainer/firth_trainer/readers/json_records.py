"""JSON records: one on each line, in an array, or one after another in any layout."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from firth.errors import BadFile
from firth_trainer.readers.decoding import check_record_length
from firth_trainer.readers.report import FileContext

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*JSON_LINES_SUFFIXES, ".json")
MAX_DEPTH = 1024

JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
# An array, an object that opens on a line of its own, or objects with no newline between them.
_NOT_ONE_PER_LINE = re.compile(r"\s*(?:\[|\{\s*\n|\{[^\n]*[,\[{][ \t]*\n[ \t])")
_SEPARATORS = re.compile(r"[\s,]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TOO_DEEP = f"the record is nested more than {MAX_DEPTH} levels deep"
# The longest prefix of a value that Python's decoder reports as an error at its start: -Infinity.
_MAX_LITERAL_LENGTH = 16

_decoder = json.JSONDecoder(strict=False)


def is_one_record_per_line(first_block: str) -> bool:
    return not _NOT_ONE_PER_LINE.match(first_block)


def remove_surrogates(text: str) -> str:
    """Return `text` without the halves of characters that a UTF-16 string was truncated in."""
    return text if text.isascii() else _SURROGATE.sub("", text)


def _decode_value(text: str, start: int) -> tuple[Any, int]:
    """Return the value at `start` and its end, accepting NaN and lone surrogates as Python does."""
    value, end = _decoder.raw_decode(text, start)
    if end - start > 2 * MAX_DEPTH:
        level = [value]
        for _ in range(MAX_DEPTH + 1):
            containers = (item for item in level if isinstance(item, dict | list))
            level = [
                child
                for item in containers
                for child in (item.values() if isinstance(item, dict) else item)
            ]
            if not level:
                break
        else:
            raise RecursionError
    if _SURROGATE_ESCAPE.search(text, start, end):
        value = json.loads(remove_surrogates(json.dumps(value, ensure_ascii=False)))
    return value, end


def _decode_line(line: str) -> list[Any]:
    """Return the values of a line that orjson rejected. Raise `ValueError` if it is malformed."""
    values, position = [], 0
    while (position := _skip_separators(line, position)) < len(line):
        value, position = _decode_value(line, position)
        values.append(value)
    return values


def _skip_separators(text: str, position: int) -> int:
    match = _SEPARATORS.match(text, position)
    return match.end() if match else position


def _to_record(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, str) or value is None:
        return {"text": value}
    raise ValueError("expected a JSON object or string")


def _is_truncated(error: Exception) -> bool:
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(error.doc) - error.pos < _MAX_LITERAL_LENGTH
    )


def _describe_error(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return str(error)
    if error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip():
        return "the JSON record is cut short"
    return f"invalid JSON at column {error.colno} ({error.msg})"


def parse_json_lines(lines: Iterable[str], context: FileContext) -> Iterator[dict[str, Any]]:
    for line_number, line in enumerate(lines, 1):
        try:
            try:
                records = [_to_record(orjson.loads(line))]
            except orjson.JSONDecodeError:
                records = list(map(_to_record, _decode_line(line)))
        except (ValueError, RecursionError) as error:
            context.report_bad_record(line_number, _describe_error(error))
        else:
            yield from records


def parse_json_stream(blocks: Iterator[str], context: FileContext) -> Iterator[dict[str, Any]]:
    """Yield each top-level object, and each element of a top-level array, in bounded memory."""
    text, position, line_number, in_array = "", 0, 1, False

    def read_more() -> bool:
        """Double the unparsed text, so that a long record is parsed only a few times."""
        nonlocal text, position, line_number
        check_record_length(len(text) - position, context.name)
        added, added_length = [], 0
        while added_length <= len(text) - position and (block := next(blocks, "")):
            added.append(block)
            added_length += len(block)
        if added:
            line_number += text.count("\n", 0, position)
            text, position = "".join([text[position:], *added]), 0
        return bool(added)

    while (position := _skip_separators(text, position)) < len(text) or read_more():
        if (position := _skip_separators(text, position)) == len(text):
            continue
        if text[position] == "[]"[in_array]:
            position, in_array = position + 1, not in_array
            continue
        try:
            value, end = _decode_value(text, position)
            record = _to_record(value)
        except (ValueError, RecursionError) as error:
            if _is_truncated(error) and read_more():
                continue
            line_number += text.count("\n", 0, getattr(error, "pos", position))
            raise BadFile(f"{context.name}, line {line_number}: {_describe_error(error)}") from None
        position = end
        yield record
    if in_array:
        raise BadFile(f"{context.name} is cut short: expected `]` at the end of the JSON array")
