"""Selection of the fields to read from records, and conversion of their values to text."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import batched, islice
from typing import Any

from firth.errors import BadFile, quote_text
from firth_trainer.readers.report import FileContext

TEXT_OPTION, GROUP_OPTION, ORDER_OPTION = "--text-field", "--group-by", "--order-by"
TEXT_FIELD_NAMES = (
    "text",
    "content",
    "body",
    "sentence",
    "document",
    "message",
    "review",
    "comment",
)
# The default text field is the only match of the first pattern that has any.
_TEXT_PATTERNS = [
    "text",
    "|".join(TEXT_FIELD_NAMES),
    "description|tweet|abstract|article|transcript|contents|comments|tokens"
    "|(full|review|tweet|comment|message)(text|body)",
]
_ITEM_PATTERNS = [
    "(item|product|article|stock|track|song|movie|node|page)(id|code|no|number)|sku|ean|upc|asin",
    "item|product|token|word",
]
SAMPLE_RECORDS, MAX_FIELD_SEARCH_RECORDS = 100, 10_000
MAX_NAME_WORDS, MAX_NAME_LENGTH, MAX_NESTING = 3, 40, 8

# The values of a record's selected fields, in the order of `FileContext.fields`.
type Values = Sequence[Any]


def is_prose(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) > MAX_NAME_WORDS
    return isinstance(value, str) and (
        len(value) > MAX_NAME_LENGTH or len(value.split()) > MAX_NAME_WORDS
    )


@lru_cache(1024)
def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _match_names(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, _normalize_name(name))]


def is_usual_field_name(name: str) -> bool:
    return bool(_match_names([name], "|".join(_TEXT_PATTERNS + _ITEM_PATTERNS)))


def find_named_field(names: Collection[str], field: str) -> str | None:
    """Return `field` or its only variant in case and spacing among `names`, or None."""
    if field in names:
        return field
    matches = _match_names(names, re.escape(_normalize_name(field)))
    return matches[0] if len(matches) == 1 else None


def _find_default_field(samples: Mapping[str, Values], is_grouped: bool) -> str | None:
    """Return the field that plainly holds the text, or the items if `is_grouped`, or None."""
    if len(samples) == 1:
        return next(iter(samples))
    prose_names = [name for name, values in samples.items() if any(map(is_prose, values))]
    for pattern in _ITEM_PATTERNS if is_grouped else _TEXT_PATTERNS:
        matches = _match_names(samples, pattern)
        if prose_names and not is_grouped and pattern != "text":
            # A field such as `review` may hold a rating, while the text is in another.
            matches = [name for name in matches if name in prose_names or not any(samples[name])]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def select_fields(
    samples: Mapping[str, Values], context: FileContext, choices: str | None = None
) -> list[str]:
    """Return the field for each option of `context`, given each field's first values.

    Raise `BadFile` listing `choices`, or by default the names, if an option has no field.
    """
    names, selected = list(samples), dict[str, str]()
    for option, field in reversed(context.fields.items()):
        if field is None:
            others = {name: samples[name] for name in names if name not in selected.values()}
            match = _find_default_field(others, GROUP_OPTION in context.fields)
        else:
            match = find_named_field(samples, field)
            if (
                match is None
                and re.fullmatch("[1-9][0-9]{0,5}", field)
                and int(field) <= len(names)
            ):
                match = names[int(field) - 1]
        if match is None:
            problem = f"no field {quote_text(field)}" if field else "no unambiguous text field"
            choices = choices or ", ".join(quote_text(name, 30) for name in islice(names, 30))
            remedy = (
                "its fields are"
                if context.skip_bad_records is None
                else f"pass {option} with one of"
            )
            raise BadFile(f"{context.name} has {problem}; {remedy}: {choices}")
        selected[option] = match
    context.selected_field = selected[TEXT_OPTION]
    return [selected[option] for option in context.fields]


def flatten_record(record: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    """Return the fields of `record`, with nested ones under dotted names.

    The values of one field in a list of objects become a tuple.
    """
    fields: dict[str, Any] = {}
    for key, value in record.items():
        if depth < MAX_NESTING and isinstance(value, dict):
            nested = flatten_record(value, depth + 1)
        elif (
            depth < MAX_NESTING and isinstance(value, list) and value and isinstance(value[0], dict)
        ):
            columns: dict[str, list[Any]] = {}
            for element in value:
                if isinstance(element, dict):
                    for name, nested_value in flatten_record(element, depth + 1).items():
                        columns.setdefault(name, []).extend(
                            nested_value if isinstance(nested_value, tuple) else [nested_value]
                        )
            nested = {name: tuple(column) for name, column in columns.items()}
        else:
            fields[key] = value
            continue
        fields |= {f"{key}.{name}": nested_value for name, nested_value in nested.items()}
    return fields


def collect_samples(records: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    samples: dict[str, list[Any]] = {}
    for record in records:
        for name, value in flatten_record(record).items():
            samples.setdefault(name, []).append(value)
    return samples


def get_values(record: Mapping[str, Any], names: Sequence[str]) -> Values:
    values = [record.get(name) for name in names]
    if None in values or not all(isinstance(value, str | int) for value in values):
        return list(map(flatten_record(record).get, names))
    return values


def select_values(records: Iterator[Mapping[str, Any]], context: FileContext) -> Iterator[Values]:
    """Yield the selected values of each record. The first records need not have the fields."""
    samples: dict[str, list[Any]] = {}
    skipped_count, error = 0, None
    for batch in batched(records, SAMPLE_RECORDS, strict=False):
        samples |= collect_samples(batch)
        try:
            names = select_fields(samples, context)
        except BadFile as field_error:
            skipped_count, error = skipped_count + len(batch), field_error
            if skipped_count >= MAX_FIELD_SEARCH_RECORDS or None in context.fields.values():
                raise
            continue
        context.report.missing_count += skipped_count
        yield from (get_values(record, names) for record in batch)
        yield from (get_values(record, names) for record in records)
        return
    if error:
        raise error


def is_null(value: Any) -> bool:
    """Return whether `value` is None, NaN, or pandas' `NA` or `NaT`."""
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (not isinstance(value, str | Iterable) and value != value)
    )


def format_scalar(value: Any) -> str:
    """Return `value` as text, which is empty if the value is missing."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, dict | list | tuple):
        raise TypeError(type(value).__name__)
    # pandas stores a column of integer ids as floats if any is missing.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if is_null(value) else str(value)


def format_text(value: Any) -> str:
    """Return a field's text. A list is one line of tokens, and a tuple has a line for each value."""
    if isinstance(value, tuple):
        return "\n".join(map(format_text, value))
    return " ".join(map(format_scalar, value)) if isinstance(value, list) else format_scalar(value)


def format_items(values: Iterable[Any]) -> list[str]:
    """Return each value that is not missing as one token, with underscores for its spaces."""
    return [item for value in values if (item := "_".join(format_scalar(value).split()))]
