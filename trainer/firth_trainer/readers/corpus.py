"""The text of a corpus: as blocks for training, as documents, or as groups of items."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from firth.errors import BadFile, InvalidRequest, quote_text
from firth_trainer.readers.decoding import decode_blocks, read_head, split_lines
from firth_trainer.readers.fields import (
    GROUP_OPTION,
    ORDER_OPTION,
    TEXT_OPTION,
    Values,
    format_items,
    format_scalar,
    format_text,
    is_null,
)
from firth_trainer.readers.grouping import group_items, parse_grouped_row
from firth_trainer.readers.json_records import remove_surrogates
from firth_trainer.readers.parquet import is_parquet, read_parquet_values
from firth_trainer.readers.records import FileContents, read_contents
from firth_trainer.readers.report import FileContext, ReadReport
from firth_trainer.readers.streams import Source, Stream
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings import GroupingSettings, ReadingSettings

# Among several files, plain text of up to this many characters is one document.
MAX_DOCUMENT_FILE_LENGTH = 1 << 16


class Document(str):
    """A piece of text that is one whole record, which may have several lines."""

    __slots__ = ()


def create_context(name: str, settings: ReadingSettings, report: ReadReport) -> FileContext:
    fields = {TEXT_OPTION: settings.text_field or None}
    if isinstance(settings, GroupingSettings):
        options = {GROUP_OPTION: settings.group_by, ORDER_OPTION: settings.order_by}
        fields |= {option: field for option, field in options.items() if field}
    return FileContext(name, fields, report, settings.skip_bad_records)


def open_files(
    sources: Sequence[Source], settings: ReadingSettings, progress: Progress, report: ReadReport
) -> Generator[tuple[FileContents, FileContext]]:
    """Yield the contents of each source, which must be consumed before the next is requested."""
    total, done = sum(source.size or 0 for source in sources) or None, 0

    def read_blocks(stream: Stream) -> Iterator[str]:
        for block in decode_blocks(stream, settings.encoding):
            progress(Status("Reading", done + stream.position, total, "bytes"))
            yield block

    for source in sources:
        context = create_context(source.name, settings, report)
        with source.open() as stream:
            if is_parquet(stream):
                progress(Status("Reading", done, total, "bytes"))
                yield FileContents("Parquet", read_parquet_values(stream, context)), context
            else:
                yield read_contents(read_blocks(stream), source.suffix, context), context
        done += source.size or 0


def _convert_records[T](
    contents: FileContents, context: FileContext, convert: Callable[[Values], T | None]
) -> Iterator[T]:
    """Yield each record that `convert` finds complete, and add the file to the report."""
    record_count = 0
    for values in contents.records or ():
        try:
            record = convert(values)
        except (TypeError, UnicodeError) as error:
            actual = "nested lists or objects" if isinstance(error, TypeError) else "binary data"
            field = quote_text(context.selected_field or "")
            raise BadFile(f"{context.name}: expected text in {field}, got {actual}") from None
        if record is None:
            context.report.missing_count += 1
        else:
            record_count += 1
            yield record
    description = contents.format_name
    if context.selected_field is not None:
        description += f", field {quote_text(context.selected_field)}"
    context.report.file_counts[description] += not context.is_continuation
    context.report.record_counts[description] += record_count


def _to_lines(text: str) -> str | None:
    """Return a record's `text` with a final newline, or None if it is blank."""
    if not text or text.isspace():
        return None
    return Document(text.replace("\r", "\n").replace("\0", " ") + "\n")


def extract_text(contents: FileContents, context: FileContext) -> Iterator[str]:
    """Yield each record whole, or blocks of a file without records. The last ends with a newline."""
    yield from contents.blocks or ()
    yield from _convert_records(contents, context, lambda values: _to_lines(format_text(values[0])))


def read_sources(
    sources: Sequence[Source],
    settings: ReadingSettings,
    progress: Progress,
    work_directory: Path | None = None,
) -> Iterator[str]:
    """Yield the text in pieces that may end mid-line, and then log what was read.

    With `group_by`, each line is a group's items, and rows are sorted in `work_directory`.
    """
    files = open_files(sources, settings, progress, report := ReadReport())
    if isinstance(settings, GroupingSettings) and settings.group_by:
        rows = (row for file in files for row in _convert_records(*file, parse_grouped_row))
        yield from filter(
            None, map(_to_lines, group_items(rows, bool(settings.order_by), work_directory))
        )
    else:
        for contents, context in files:
            yield from extract_text(contents, context)
    report.write_log()


def read_documents(
    sources: Sequence[Source], settings: ReadingSettings, progress: Progress
) -> Iterator[str]:
    """Yield each document, which may have several lines, and then log what was read.

    A document is a record. In a format without records, it is a whole file if that is short and
    one of several, and otherwise a line.
    """
    for contents, context in open_files(sources, settings, progress, report := ReadReport()):
        pieces = extract_text(contents, context)
        if contents.blocks:
            head = read_head(pieces, MAX_DOCUMENT_FILE_LENGTH + 1)
            is_document = len(sources) > 1 and sum(map(len, head)) <= MAX_DOCUMENT_FILE_LENGTH
            pieces = (
                iter(["".join(head)])
                if is_document
                else split_lines(chain(head, pieces), context.name)
            )
        yield from filter(None, map(str.strip, pieces))
    report.write_log()


def read_texts(texts: Iterable[Any]) -> Iterator[str]:
    """Yield a line for each string or list of tokens. Spaces in a token become underscores."""
    if hasattr(texts, "columns"):
        raise InvalidRequest("texts: expected one column of the table, such as df['text']", "texts")
    report = ReadReport()
    for index, text in enumerate(texts):
        try:
            is_scalar = (
                isinstance(text, str | bytes) or is_null(text) or not isinstance(text, Iterable)
            )
            line = format_scalar(text) if is_scalar else " ".join(format_items(text))
        except TypeError, UnicodeError:
            raise InvalidRequest(
                f"texts[{index}]: expected a string or a list of tokens, got {quote_text(repr(text))}",
                "texts",
            ) from None
        if lines := _to_lines(remove_surrogates(line)):
            yield lines
        else:
            report.missing_count += 1
    report.write_log()
